/* ipc.cc: Arrow IPC files and streams. Their buffers are used as they lie, so every column that is
 * passed on is validated in full. */
#include <poll.h>
#include <unistd.h>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/reader.h>

#include "modules/parquet/worker.h"

namespace {

/* The chosen columns of tables that have the top-level fields that those are in. */
struct Selection {
    std::vector<int> fields;
    std::vector<size_t> places; /* Of each column, among those of `fields`. */
    std::shared_ptr<arrow::Schema> schema;

    Selection(const arrow::Schema &all, const Request &request) {
        arrow::FieldVector flat = flatten(all.fields()), kept;
        std::vector<int32_t> chosen = chosen_columns(request, flat.size());
        size_t first = 0, taken = 0;
        for (int i = 0; i < all.num_fields(); i++) {
            size_t width = flatten({all.field(i)}).size(), had = kept.size();
            while (kept.size() < chosen.size() && size_t(chosen[kept.size()]) < first + width) {
                places.push_back(taken + chosen[kept.size()] - first);
                kept.push_back(flat[chosen[kept.size()]]);
            }
            /* Even a count of rows is checked against some column. */
            if (kept.size() > had || (chosen.empty() && !i)) {
                fields.push_back(i);
                taken += width;
            }
            first += width;
        }
        schema = arrow::schema(kept);
    }

    Table apply(const Table &table, arrow::MemoryPool *pool) const {
        check(table->ValidateFull());
        arrow::ArrayVector all = flatten(*table, pool), kept;
        for (size_t place : places)
            kept.push_back(all.at(place));
        return arrow::RecordBatch::Make(schema, table->num_rows(), kept);
    }
};

arrow::ipc::IpcReadOptions options_for(const Request &request, arrow::MemoryPool *pool) {
    auto options = arrow::ipc::IpcReadOptions::Defaults();
    options.memory_pool = pool;
    options.use_threads = request.parallel;
    options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
    return options;
}

/* A file from its start, or a pipe. A whole stream has a mark at its end, and is not read past
 * that; so running out of bytes is always a fault. */
class StreamInput : public arrow::io::InputStream {
    int fd, channel;
    arrow::MemoryPool *pool;
    bool is_file = lseek(fd, 0, SEEK_CUR) >= 0;
    int64_t position = 0;

    ssize_t read_some(char *to, size_t size) {
        if (is_file)
            return pread(fd, to, size, position);
        pollfd fds[] = {{fd, POLLIN, 0}, {channel, POLLRDHUP, 0}};
        if (poll(fds, 2, -1) < 0)
            return -1;
        return fds[1].revents ? throw Hangup() : read(fd, to, size);
    }

  public:
    StreamInput(int fd, int channel, arrow::MemoryPool *pool)
        : fd(fd), channel(channel), pool(pool) {}

    arrow::Result<int64_t> Read(int64_t size, void *out) override {
        bool is_first = !position;
        for (int64_t done = 0; done < size;) {
            ssize_t got = read_some(static_cast<char *>(out) + done, size - done);
            if (!got)
                throw Error(ENODATA, "the stream has no end: it is cut short");
            if (got < 0 && errno != EINTR && errno != EAGAIN)
                throw Error(errno);
            done += std::max<ssize_t>(got, 0);
            position += std::max<ssize_t>(got, 0);
        }
        if (is_first && (size < 4 || std::memcmp(out, "\xFF\xFF\xFF\xFF", 4) != 0))
            throw Error(EINVAL, "only an Arrow IPC stream can come through a pipe; "
                                "give a Parquet or Arrow file by its path");
        return size;
    }
    arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
        std::shared_ptr<arrow::Buffer> buffer = take(arrow::AllocateBuffer(size, pool));
        take(Read(size, buffer->mutable_data()));
        return buffer;
    }
    arrow::Result<int64_t> Tell() const override {
        return position;
    }
    arrow::Status Close() override {
        return arrow::Status::OK();
    }
    bool closed() const override {
        return false;
    }
};

} // namespace

Tables read_ipc_file(int fd, const Request &request, arrow::MemoryPool *pool) {
    using arrow::ipc::RecordBatchFileReader;
    auto file = open_file(fd, pool);
    auto options = options_for(request, pool);
    Selection selection(*take(RecordBatchFileReader::Open(file, options))->schema(), request);
    options.included_fields = selection.fields;
    auto reader = take(RecordBatchFileReader::Open(file, options));
    return {selection.schema, 0, [=, done = 0]() mutable -> Table {
                if (done == reader->num_record_batches())
                    return nullptr;
                return selection.apply(take(reader->ReadRecordBatch(done++)), pool);
            }};
}

Tables read_ipc_stream(int fd, const Channel &channel, const Request &request,
                       arrow::MemoryPool *pool) {
    auto input = std::make_shared<StreamInput>(fd, channel.descriptor(), pool);
    auto reader =
        take(arrow::ipc::RecordBatchStreamReader::Open(input, options_for(request, pool)));
    Selection selection(*reader->schema(), request);
    return {selection.schema, 0, [=]() -> Table {
                Table table = take(reader->Next());
                if (table)
                    return selection.apply(take(table->SelectColumns(selection.fields)), pool);
                char more;
                if (pread(fd, &more, 1, take(input->Tell())) > 0)
                    throw Error(EINVAL, "there is more after the end of its stream");
                return nullptr;
            }};
}
