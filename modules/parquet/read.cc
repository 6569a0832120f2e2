/* read.cc: answering a request, whatever the file's format. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <arrow/array.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>

#include "modules/parquet/worker.h"

using namespace std::string_view_literals;

std::shared_ptr<arrow::io::RandomAccessFile> open_file(int fd, arrow::MemoryPool *pool) {
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? throw Error(errno) : take(arrow::io::ReadableFile::Open(copy, pool));
}

namespace {

bool has_at(int fd, off_t offset, std::string_view mark) {
    std::string found(mark.size(), '\0');
    ssize_t got = offset < 0 ? 0 : pread(fd, found.data(), found.size(), offset);
    if (got < 0)
        throw Error(errno);
    return static_cast<size_t>(got) == mark.size() && found == mark;
}

/* Each format has a mark at both ends. */
bool is_framed(int fd, off_t size, std::string_view first, std::string_view last) {
    if (!has_at(fd, 0, first))
        return false;
    off_t end = size - static_cast<off_t>(last.size());
    if (end < static_cast<off_t>(first.size()) || !has_at(fd, end, last))
        throw Error(ENODATA, "it has no end: it is cut short, or still being written");
    return true;
}

Tables no_bounds() {
    return {arrow::schema(arrow::FieldVector{}), 0, [] { return nullptr; }};
}

Tables open_tables(int fd, const Channel &channel, const Request &request,
                   arrow::MemoryPool *pool) {
    struct stat file;
    if (fstat(fd, &file))
        throw Error(errno);
    if (!S_ISREG(file.st_mode))
        return read_ipc_stream(fd, channel, request, pool);
    if (is_framed(fd, file.st_size, "PAR1", "PAR1"))
        return read_parquet(fd, request, pool);
    if (is_framed(fd, file.st_size, "ARROW1", "ARROW1"))
        return request.bounds ? no_bounds() : read_ipc_file(fd, request, pool);
    if (is_framed(fd, file.st_size, "\xFF\xFF\xFF\xFF", "\xFF\xFF\xFF\xFF\0\0\0\0"sv))
        return request.bounds ? no_bounds() : read_ipc_stream(fd, channel, request, pool);
    if (has_at(fd, 0, "\x1F\x8B") || has_at(fd, 0, "\x28\xB5\x2F\xFD"))
        throw Error(EINVAL, "it is compressed as a whole, and must be unpacked first");
    throw Error(EINVAL, has_at(fd, 0, "PARE") ? "it is encrypted"
                                              : "it starts like neither Parquet nor Arrow IPC");
}

void note_sizes(const arrow::ArrayData &data, BufferSizes &sizes) {
    for (const auto &buffer : data.buffers)
        if (buffer)
            sizes[buffer->data()] =
                std::max(sizes[buffer->data()], static_cast<size_t>(buffer->size()));
    for (const auto &child : data.child_data)
        note_sizes(*child, sizes);
    if (data.dictionary)
        note_sizes(*data.dictionary, sizes);
}

/* Exporting adds one buffer to an array of views: the sizes of all but its first two. */
void note_added_sizes(const ArrowArray &array, BufferSizes &sizes) {
    if (array.n_buffers >= 3)
        sizes.emplace(array.buffers[array.n_buffers - 1], 8 * (array.n_buffers - 3));
    for (int64_t i = 0; i < array.n_children; i++)
        note_added_sizes(*array.children[i], sizes);
    if (array.dictionary)
        note_added_sizes(*array.dictionary, sizes);
}

template <typename T> struct Exported : T {
    Exported() : T{} {}
    ~Exported() {
        ARROW_RELEASE(this);
    }
};

void send_rows(Channel &channel, const arrow::RecordBatch &table) {
    Exported<ArrowArray> array;
    BufferSizes sizes;
    check(arrow::ExportRecordBatch(table, &array));
    for (const auto &column : table.column_data())
        note_sizes(*column, sizes);
    note_added_sizes(array, sizes);
    send_table(channel, array, sizes);
}

} // namespace

void serve_read(Channel &channel, int fd, arrow::MemoryPool *pool) {
    Request request = request_of(channel.receive());
    Tables tables = open_tables(fd, channel, request, pool);
    Exported<ArrowSchema> schema;
    check(arrow::ExportSchema(*tables.schema, &schema));
    send_schema(channel, schema);
    Table table;
    for (int64_t row = tables.first; row < request.end && (table = tables.next());) {
        int64_t from = std::max<int64_t>(request.first - row, 0);
        int64_t to = std::min(request.end - row, table->num_rows());
        if (__builtin_add_overflow(row, table->num_rows(), &row))
            throw Error(EINVAL, "it has too many rows");
        if (from >= to)
            continue;
        channel.receive();
        send_rows(channel, *table->Slice(from, to - from));
        table.reset();
    }
    channel.send(Kind::end);
}
