/* module.cc: cql-parquet.so, which starts the worker and speaks to it. It links nothing of Arrow's,
 * and no exception leaves it. */
#include <climits>
#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "modules/parquet/wire.h"

struct arrow_worker {
    Channel channel;
    pid_t pid = 0;
    bool has_answered = false;
};

namespace {

/* ---- The worker's life ---- */

std::string worker_path() {
    Dl_info info;
    if (!dladdr(reinterpret_cast<void *>(worker_path), &info))
        throw Error(ENOENT);
    std::string own = info.dli_fname;
    return own.substr(0, own.rfind('/') + 1) + "cql-parquet-worker";
}

/* Its input is its channel, and it ends when that does. It takes no signal, since it must outlive a
 * Ctrl-C to finish a file; and no environment, which could choose other libraries for it. */
pid_t spawn(int socket, size_t limit) {
    std::string path = worker_path(), bytes = std::to_string(limit);
    char *arguments[] = {path.data(), bytes.data(), nullptr}, *environment[] = {nullptr};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t how;
    sigset_t all;
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&how);
    posix_spawnattr_setsigmask(&how, &all);
    posix_spawnattr_setflags(&how, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
    for (int fd : {STDOUT_FILENO, STDERR_FILENO})
        if (!error)
            error = posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_WRONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    pid_t pid = 0;
    if (!error)
        error = posix_spawn(&pid, path.c_str(), &files, &how, arguments, environment);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&how);
    return error ? throw Error(error) : pid;
}

using Words = char[400];

template <typename Work> int guarded(char *why, Work work) noexcept {
    try {
        work();
        return 0;
    } catch (const std::exception &failure) {
        const auto *own = dynamic_cast<const Error *>(&failure);
        if (why)
            std::snprintf(why, sizeof(Words), "%s", failure.what());
        return own ? own->code : dynamic_cast<const std::bad_alloc *>(&failure) ? ENOMEM : EPROTO;
    }
}

int start(size_t limit, arrow_worker **out) {
    return guarded(nullptr, [&] {
        auto [ours, theirs] = socket_pair();
        auto worker = std::make_unique<arrow_worker>(arrow_worker{Channel(std::move(ours))});
        worker->pid = spawn(theirs.get(), limit);
        *out = worker.release();
    });
}

/* A host may have reaped it already, and its number may then be another's. */
void stop(arrow_worker *worker) {
    if (!waitpid(worker->pid, nullptr, WNOHANG) && !kill(worker->pid, SIGKILL))
        while (waitpid(worker->pid, nullptr, 0) < 0 && errno == EINTR)
            continue;
    delete worker;
}

/* ---- One file ---- */

Channel open_channel(arrow_worker &worker) {
    auto [ours, theirs] = socket_pair();
    worker.channel.send(Kind::open, 0, theirs.get());
    return Channel(std::move(ours));
}

/* The worker's first word says that its libraries have loaded. */
Error explain_hangup(arrow_worker &worker) {
    if (!worker.has_answered)
        worker.has_answered = !guarded(nullptr, [&] { worker.channel.receive(); });
    if (worker.has_answered)
        return {EINVAL, "Arrow's library crashed, as it may on a damaged file"};
    return {EIO, "cql-parquet-worker cannot load Arrow's library; run `make parquet` again"};
}

struct Conversation {
    arrow_worker &worker;
    Channel channel;
    Words why = "";

    explicit Conversation(arrow_worker &worker) : worker(worker), channel(open_channel(worker)) {}

    Message reply() try {
        Message message = channel.receive();
        if (message.kind == Kind::error)
            throw Error(message.number, std::string(message.bytes.get(), message.size));
        return message;
    } catch (const Hangup &) {
        throw explain_hangup(worker);
    }
};

/* ---- Reading ---- */

constexpr int TABLES_AHEAD = 4;

struct Reading : Conversation {
    int interrupt_fd, patience_ms;
    Message schema{};
    bool ended = false;

    Reading(arrow_worker &worker, const arrow_request &request)
        : Conversation(worker), interrupt_fd(request.interrupt_fd),
          patience_ms(request.patience_ms) {}

    Message await() {
        pollfd fds[] = {{channel.descriptor(), POLLIN, 0}, {interrupt_fd, POLLIN, 0}};
        for (bool interrupted = false; !fds[0].revents; interrupted |= fds[1].revents != 0) {
            int ready = interrupted ? poll(fds, 1, patience_ms) : poll(fds, 2, -1);
            if (!ready || (ready < 0 && errno != EINTR))
                throw Error(ready ? errno : EINTR);
        }
        return reply();
    }
    void await_schema() {
        if (!schema.bytes)
            schema = await();
    }
};

Reading &reading_of(const ArrowArrayStream *stream) {
    return *static_cast<Reading *>(stream->private_data);
}

int get_schema(ArrowArrayStream *stream, ArrowSchema *out) {
    Reading &r = reading_of(stream);
    return guarded(r.why, [&] {
        r.await_schema();
        schema_of(r.schema, out);
    });
}

int get_next(ArrowArrayStream *stream, ArrowArray *out) {
    Reading &r = reading_of(stream);
    out->release = nullptr;
    return r.ended ? 0 : guarded(r.why, [&] {
        r.await_schema();
        Message message = r.await();
        if ((r.ended = message.kind == Kind::end))
            return;
        r.channel.send(Kind::more);
        table_of(message, out);
    });
}

const char *get_last_error(ArrowArrayStream *stream) {
    return reading_of(stream).why;
}

void release_stream(ArrowArrayStream *stream) {
    delete &reading_of(stream);
    stream->release = nullptr;
}

int read_file(arrow_worker *worker, const arrow_request *request, ArrowArrayStream *out) {
    return guarded(nullptr, [&] {
        auto r = std::make_unique<Reading>(*worker, *request);
        r->channel.send(Kind::read, 0, request->fd);
        send_request(r->channel, *request);
        for (int i = 0; i < (request->parallel ? TABLES_AHEAD : 1); i++)
            r->channel.send(Kind::more);
        *out = {get_schema, get_next, get_last_error, release_stream, r.release()};
    });
}

int descriptor(const ArrowArrayStream *stream) {
    return reading_of(stream).channel.descriptor();
}

size_t size(const ArrowArray *table) {
    return table_size(*table);
}

} // namespace

/* ---- Writing ---- */

struct arrow_writer : Conversation {
    using Conversation::Conversation;
    std::string kinds; /* The first letter of each column's format. */
};

namespace {

BufferSizes measure(const ArrowArray &table, const std::string &kinds) {
    BufferSizes sizes;
    auto rows = static_cast<size_t>(table.length);
    size_t bits = (rows + CHAR_BIT - 1) / CHAR_BIT;
    for (size_t i = 0; i < kinds.size(); i++) {
        const void **buffers = table.children[i]->buffers;
        if (kinds[i] == 'n')
            continue;
        sizes[buffers[0]] = bits;
        sizes[buffers[1]] = kinds[i] == 'b' ? bits : kinds[i] == 'u' ? 4 * (rows + 1) : 8 * rows;
        if (kinds[i] == 'u')
            sizes[buffers[2]] = static_cast<size_t>(static_cast<const int32_t *>(buffers[1])[rows]);
    }
    return sizes;
}

int create(arrow_worker *worker, int fd, bool is_parquet, const ArrowSchema *schema,
           arrow_writer **out) {
    *out = nullptr;
    return guarded(nullptr, [&] {
        arrow_writer *w = *out = new arrow_writer(*worker);
        for (int64_t i = 0; i < schema->n_children; i++)
            w->kinds += *schema->children[i]->format;
        w->channel.send(Kind::write, is_parquet, fd);
        send_schema(w->channel, *schema);
    });
}

/* The answer to one table is awaited only when the next is ready. */
int write_table(arrow_writer *w, const ArrowArray *table) {
    return guarded(w->why, [&] {
        w->reply();
        if (table)
            return send_table(w->channel, *table, measure(*table, w->kinds));
        w->channel.send(Kind::end);
        w->reply();
    });
}

const char *last_error(const arrow_writer *w) {
    return w ? w->why : "";
}

void close_writer(arrow_writer *w) {
    delete w;
}

} // namespace

extern "C" __attribute__((visibility("default")))
const parquet_module cql_module = {PARQUET_MODULE_VERSION,
                                   start,
                                   stop,
                                   read_file,
                                   descriptor,
                                   size,
                                   create,
                                   write_table,
                                   last_error,
                                   close_writer};
