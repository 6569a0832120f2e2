#include "modules/parquet/channel.h"

#include <atomic>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

namespace {

/* A slot starts with its mark. */
constexpr size_t MARK_BYTES = 64;
/* Up to this, copying is cheaper than mapping. */
constexpr size_t SMALL_BYTES = 16 << 10;

struct Header {
    Kind kind;
    int32_t number;
    int64_t slot; /* -1 if the bytes follow. If it is new, its memory comes as the descriptor. */
    size_t capacity, size;
};

struct Envelope {
    iovec parts[2];
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr message = {};

    Envelope(Header &header, iovec bytes, bool has_fd) : parts{{&header, sizeof header}, bytes} {
        message.msg_iov = parts;
        message.msg_iovlen = 2;
        message.msg_control = has_fd ? control : nullptr;
        message.msg_controllen = has_fd ? sizeof control : 0;
    }
};

void post(int socket, Header header, iovec bytes, int fd) {
    Envelope envelope(header, bytes, fd >= 0);
    if (cmsghdr *extra = CMSG_FIRSTHDR(&envelope.message)) {
        extra->cmsg_level = SOL_SOCKET;
        extra->cmsg_type = SCM_RIGHTS;
        extra->cmsg_len = CMSG_LEN(sizeof fd);
        std::memcpy(CMSG_DATA(extra), &fd, sizeof fd);
    }
    while (sendmsg(socket, &envelope.message, MSG_NOSIGNAL) < 0 && errno != EPIPE &&
           errno != ECONNRESET)
        if (errno != EINTR)
            throw Error(errno);
}

/* A reset only says that the other end left something unread. What it sent is still there. */
Descriptor collect(int socket, Header &header, iovec room) {
    Envelope envelope(header, room, true);
    ssize_t got;
    while ((got = recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC)) < 0)
        if (errno != EINTR && errno != ECONNRESET)
            throw Error(errno);
    if (static_cast<size_t>(got) != sizeof header + (header.slot < 0 ? header.size : 0))
        throw Hangup();
    if (envelope.message.msg_flags & MSG_CTRUNC)
        throw Error(EMFILE);
    int fd = -1;
    if (const cmsghdr *extra = CMSG_FIRSTHDR(&envelope.message))
        std::memcpy(&fd, CMSG_DATA(extra), sizeof fd);
    return Descriptor(fd);
}

} // namespace

Descriptor::~Descriptor() {
    if (fd >= 0)
        close(fd);
}

std::pair<Descriptor, Descriptor> socket_pair() {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        throw Error(errno);
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

struct Channel::Slot {
    size_t capacity;
    void *start;

    Slot(int fd, size_t capacity)
        : capacity(capacity), start(mmap(nullptr, MARK_BYTES + capacity, PROT_READ | PROT_WRITE,
                                         MAP_SHARED | MAP_POPULATE, fd, 0)) {
        if (start == MAP_FAILED)
            throw Error(errno);
    }
    Slot(const Slot &) = delete;
    ~Slot() {
        munmap(start, MARK_BYTES + capacity);
    }
    std::atomic<bool> &in_use() const {
        return *static_cast<std::atomic<bool> *>(start);
    }
    char *bytes() const {
        return static_cast<char *>(start) + MARK_BYTES;
    }
};

/* A free slot that is too small gives up its place to a new one. */
size_t Channel::choose_slot(size_t size, Descriptor &made) {
    size_t place = ours.size(), capacity = size + size / 16;
    for (size_t i = 0; i < ours.size(); i++) {
        if (ours[i]->in_use())
            continue;
        if (ours[i]->capacity >= size)
            return i;
        place = i;
    }
    made = Descriptor(memfd_create("cql-parquet", MFD_CLOEXEC));
    if (made.get() < 0 || ftruncate(made.get(), static_cast<off_t>(MARK_BYTES + capacity)))
        throw Error(errno);
    auto slot = std::make_shared<Slot>(made.get(), capacity);
    ours.resize(std::max(ours.size(), place + 1));
    ours[place] = slot;
    return place;
}

void Channel::send(Kind kind, int32_t number, int fd) {
    post(socket.get(), {kind, number, -1, 0, 0}, {}, fd);
}

void Channel::send(Kind kind, int32_t number, size_t size,
                   const std::function<void(char *)> &fill) {
    if (size <= SMALL_BYTES) {
        std::vector<char> bytes(size);
        fill(bytes.data());
        return post(socket.get(), {kind, number, -1, 0, size}, {bytes.data(), size}, -1);
    }
    Descriptor made;
    size_t place = choose_slot(size, made);
    const Slot &slot = *ours[place];
    slot.in_use() = true;
    fill(slot.bytes());
    post(socket.get(), {kind, number, static_cast<int64_t>(place), slot.capacity, size}, {},
         made.get());
}

void Channel::send(Kind kind, int32_t number, const std::string &bytes) {
    send(kind, number, bytes.size(), [&](char *to) { bytes.copy(to, bytes.size()); });
}

Message Channel::receive() {
    Header header{};
    char room[SMALL_BYTES];
    Descriptor fd = collect(socket.get(), header, {room, sizeof room});
    if (header.slot < 0) {
        auto copy = std::make_shared<std::vector<char>>(room, room + header.size);
        return {header.kind, header.number, std::move(fd), {copy, copy->data()}, header.size};
    }
    auto place = static_cast<size_t>(header.slot);
    if (place == theirs.size())
        theirs.emplace_back();
    if (fd.get() >= 0)
        theirs.at(place) = std::make_shared<Slot>(fd.get(), header.capacity);
    std::shared_ptr<Slot> slot = theirs.at(place);
    if (!slot || header.size > slot->capacity)
        throw Error(EPROTO);
    std::shared_ptr<const char> bytes(slot->bytes(),
                                      [slot](const char *) { slot->in_use() = false; });
    return {header.kind, header.number, Descriptor(), bytes, header.size};
}
