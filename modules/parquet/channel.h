/* channel.h: messages between the module and its worker.
 *
 * A small message passes through the socket. A large one's bytes are in a *slot* of shared memory,
 * which the receiver uses in place for as long as it likes, and then marks as free, on any thread.
 * So a table is copied once, and the sender has as many slots as were ever in use together. */
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

struct Error : std::runtime_error {
    int code; /* A value of errno. */
    Error(int code, const std::string &why) : std::runtime_error(why), code(code) {}
    explicit Error(int code) : Error(code, std::strerror(code)) {}
};

/* The other process has closed its end, or died. */
struct Hangup : Error {
    Hangup() : Error(EPIPE) {}
};

class Descriptor {
    int fd = -1;

  public:
    Descriptor() = default;
    explicit Descriptor(int fd) : fd(fd) {}
    Descriptor(Descriptor &&other) noexcept : fd(std::exchange(other.fd, -1)) {}
    Descriptor &operator=(Descriptor &&other) noexcept {
        std::swap(fd, other.fd);
        return *this;
    }
    ~Descriptor();
    int get() const {
        return fd;
    }
};

std::pair<Descriptor, Descriptor> socket_pair();

/* The worker's first channel brings it an `open` for each file, with a channel for that:
 *
 *     read, request  ->  schema, a table for each `more`, end
 *     write, schema  ->  more;  each table  ->  more;  end  ->  end
 *
 * An `error` may take the place of any reply, and is the last. */
enum class Kind : int32_t { open, read, write, request, schema, table, more, end, error };

struct Message {
    Kind kind;
    int32_t number;                    /* An error's code; for `write`, whether it is Parquet. */
    Descriptor fd;                     /* With open, read and write. */
    std::shared_ptr<const char> bytes; /* Aligned to 16. Any slot is free once no copy is left. */
    size_t size;
};

class Channel {
    struct Slot;
    Descriptor socket;
    std::vector<std::shared_ptr<Slot>> ours, theirs;
    size_t choose_slot(size_t size, Descriptor &made);

  public:
    explicit Channel(Descriptor socket) : socket(std::move(socket)) {}
    int descriptor() const {
        return socket.get();
    }
    /* Sending to an end that is closed does nothing: its last words are still to be received. */
    void send(Kind kind, int32_t number = 0, int fd = -1);
    void send(Kind kind, int32_t number, size_t size, const std::function<void(char *)> &fill);
    void send(Kind kind, int32_t number, const std::string &bytes);
    Message receive();
};
