/* worker.cc: cql-parquet-worker LIMIT. It serves each file on a thread of its own, and ends with
 * the channel that is its input. Only the module starts it. */
#include "modules/parquet/worker.h"

#include <malloc.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

#include <arrow/memory_pool.h>
#include <arrow/util/io_util.h>
#include <parquet/exception.h>

void check(const arrow::Status &status) {
    if (status.ok())
        return;
    if (int code = arrow::internal::ErrnoFromStatus(status))
        throw Error(code);
    throw Error(status.IsOutOfMemory() ? ENOMEM : EINVAL, status.message());
}

namespace {

/* Runs `work`, with any failure as an Error. */
void attempt(const std::function<void()> &work) {
    try {
        work();
    } catch (const Error &) {
        throw;
    } catch (const parquet::ParquetStatusException &failure) {
        check(failure.status());
    } catch (const std::bad_alloc &) {
        throw Error(ENOMEM);
    } catch (const std::exception &failure) {
        throw Error(EINVAL, failure.what());
    }
}

/* Arrow's messages may have several lines, and quote a damaged file's bytes. */
std::string one_line(std::string text) {
    text.resize(std::min(text.size(), text.find('\n')));
    for (char &c : text)
        c = c >= ' ' && c <= '~' ? c : '?';
    return text;
}

void serve(Descriptor socket, arrow::MemoryPool *pool) {
    Channel channel(std::move(socket));
    try {
        attempt([&] {
            Message first = channel.receive();
            if (first.kind == Kind::read)
                serve_read(channel, first.fd.get(), pool);
            else
                serve_write(channel, first.fd.get(), first.number, pool);
        });
    } catch (const Hangup &) {
        return;
    } catch (const Error &failure) {
        channel.send(Kind::error, failure.code, one_line(failure.what()));
    }
}

/* Each table needs the same buffers as the last, which are not worth giving back in between. */
void set_limits() {
    constexpr int KEPT_BYTES = 16 << 20;
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 4);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
    rlimit files, no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    if (getrlimit(RLIMIT_NOFILE, &files))
        return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

} // namespace

/* It leaves by _exit, since other threads may be at work. */
int main(int count, char **arguments) {
    uint64_t limit = count == 2 ? std::strtoull(arguments[1], nullptr, 10) : 0;
    try {
        set_limits();
        auto *pool =
            new arrow::CappedMemoryPool(arrow::system_memory_pool(),
                                        static_cast<int64_t>(std::min<uint64_t>(limit, INT64_MAX)));
        Channel channel{Descriptor(STDIN_FILENO)};
        channel.send(Kind::more);
        for (;;)
            std::thread(serve, channel.receive().fd, pool).detach();
    } catch (const Hangup &) {
        _exit(0);
    } catch (const std::exception &) {
        _exit(1);
    }
}
