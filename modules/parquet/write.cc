/* write.cc: writing a file. It gets its footer only when the module asks for that, so what a failed
 * run leaves in a pipe cannot pass for a whole file. */
#include <unistd.h>

#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/io_util.h>
#include <parquet/arrow/writer.h>

#include "modules/parquet/worker.h"

namespace {

/* A row group is held, encoded, until it is full. */
constexpr int64_t GROUP_ROWS = 256 << 10;
constexpr size_t GROUP_BYTES = 32 << 20;

/* Arrow's own class for files asks a descriptor for its position, which a pipe does not have. */
class Output : public arrow::io::OutputStream {
    int fd;
    int64_t position = 0;

  public:
    int error = 0; /* Once it is set, nothing more is written. */

    explicit Output(int fd) : fd(fd) {}

    arrow::Status Write(const void *bytes, int64_t size) override {
        for (int64_t done = 0; done < size && !error;) {
            ssize_t written = write(fd, static_cast<const char *>(bytes) + done, size - done);
            error = written < 0 && errno != EINTR ? errno : 0;
            done += std::max<ssize_t>(written, 0);
        }
        position += size;
        return error ? arrow::internal::IOErrorFromErrno(error, "write") : arrow::Status::OK();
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

class Writer {
    std::shared_ptr<Output> output;
    std::shared_ptr<arrow::Schema> schema;
    std::unique_ptr<parquet::arrow::FileWriter> parquet;
    std::shared_ptr<arrow::ipc::RecordBatchWriter> ipc;
    size_t group_bytes = 0;

  public:
    Writer(int fd, const Message &columns) : output(std::make_shared<Output>(fd)) {
        ArrowSchema given;
        schema_of(columns, &given);
        schema = take(arrow::ImportSchema(&given));
    }
    /* Parquet's writer would write a footer as it is destroyed. */
    ~Writer() {
        output->error = ECANCELED;
    }

    void start_parquet(arrow::MemoryPool *pool) {
        parquet::WriterProperties::Builder file;
        file.memory_pool(pool)->compression(parquet::Compression::SNAPPY);
        file.max_row_group_length(GROUP_ROWS)->enable_page_checksum();
        parquet::ArrowWriterProperties::Builder types;
        parquet = take(parquet::arrow::FileWriter::Open(*schema, pool, output, file.build(),
                                                        types.store_schema()->build()));
    }
    void start_ipc(arrow::MemoryPool *pool) {
        auto options = arrow::ipc::IpcWriteOptions::Defaults();
        options.memory_pool = pool;
        ipc = take(arrow::ipc::MakeFileWriter(output, schema, options));
    }
    void add(const Message &rows) {
        ArrowArray given;
        table_of(rows, &given);
        Table table = take(arrow::ImportRecordBatch(&given, schema));
        if (ipc)
            return check(ipc->WriteRecordBatch(*table));
        if (group_bytes >= GROUP_BYTES) {
            check(parquet->NewBufferedRowGroup());
            group_bytes = 0;
        }
        group_bytes += rows.size;
        check(parquet->WriteRecordBatch(*table));
    }
    void finish() {
        check(ipc ? ipc->Close() : parquet->Close());
    }
};

} // namespace

void serve_write(Channel &channel, int fd, bool is_parquet, arrow::MemoryPool *pool) {
    Writer writer(fd, channel.receive());
    is_parquet ? writer.start_parquet(pool) : writer.start_ipc(pool);
    for (;;) {
        channel.send(Kind::more);
        Message message = channel.receive();
        if (message.kind == Kind::end)
            break;
        writer.add(message);
    }
    writer.finish();
    channel.send(Kind::end);
}
