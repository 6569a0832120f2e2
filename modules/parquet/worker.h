/* worker.h: the parts of cql-parquet-worker, the program that has Arrow's library. */
#pragma once

#include <arrow/record_batch.h>
#include <arrow/result.h>

#include "modules/parquet/wire.h"

/* These turn Arrow's statuses into exceptions. */
void check(const arrow::Status &status);
template <typename T> T take(arrow::Result<T> result) {
    check(result.status());
    return std::move(result).ValueUnsafe();
}

using Table = std::shared_ptr<arrow::RecordBatch>;

/* What a request is answered from. */
struct Tables {
    std::shared_ptr<arrow::Schema> schema;
    int64_t first = 0;           /* The row with which they start: at most the one asked for. */
    std::function<Table()> next; /* NULL at the end. A table is good until the next call. */
};

/* ---- flat.cc: structs as columns ---- */

const arrow::DataType &storage_of(const arrow::DataType &type);
/* Whether a field's children stand in its place. */
bool is_spread(const arrow::Field &field);
arrow::FieldVector flatten(const arrow::FieldVector &fields);
arrow::ArrayVector flatten(const arrow::RecordBatch &table, arrow::MemoryPool *pool);
/* The positions that a request names, among `count` columns. */
std::vector<int32_t> chosen_columns(const Request &request, size_t count);

/* The descriptors are borrowed. A wait for a pipe ends when `channel` is closed. */
Tables read_parquet(int fd, const Request &request, arrow::MemoryPool *pool);
Tables read_ipc_file(int fd, const Request &request, arrow::MemoryPool *pool);
Tables read_ipc_stream(int fd, const Channel &channel, const Request &request,
                       arrow::MemoryPool *pool);
std::shared_ptr<arrow::io::RandomAccessFile> open_file(int fd, arrow::MemoryPool *pool);

void serve_read(Channel &channel, int fd, arrow::MemoryPool *pool);
void serve_write(Channel &channel, int fd, bool is_parquet, arrow::MemoryPool *pool);
