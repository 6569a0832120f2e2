/* plain.h: the commonest Parquet columns, decoded by the library straight into an array's buffer.
 *
 * They are numbers that Arrow lays out as Parquet does, and text that is all in a dictionary; not
 * in a struct or a list. The library's reader of Arrow tables makes a bitmap and new buffers for
 * every table, and hashes every dictionary. This makes a bitmap only where there is a NULL. */
#pragma once

#include <parquet/file_reader.h>

#include "modules/parquet/worker.h"

class PlainColumn {
  public:
    virtual ~PlainColumn() = default;
    virtual void start(parquet::RowGroupReader &group) = 0;
    /* The array is good until the next call. */
    virtual std::shared_ptr<arrow::Array> read(int64_t rows) = 0;

    /* NULL if the file's column `leaf`, which is read as `type`, is not such a one. A dictionary
     * must have the values of every page that will be read. */
    static std::unique_ptr<PlainColumn> make(const parquet::SchemaDescriptor &file, int leaf,
                                             const std::shared_ptr<arrow::DataType> &type,
                                             arrow::MemoryPool *pool);
};
