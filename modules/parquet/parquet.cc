/* parquet.cc: Parquet files, a row group at a time, with a page of each column in memory. */
#include <algorithm>

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/scalar.h>
#include <arrow/util/parallel.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "modules/parquet/plain.h"

namespace {

using parquet::arrow::SchemaField;
/* The file's columns that a flat one is made of. Only a list or a map has several. */
using Leaves = std::vector<int>;

constexpr int64_t READ_BYTES = 64 << 10, TABLE_BYTES = 2 << 20, LEAST_ROWS = 16;
/* A chunk of text that has less than this for each value has few values that differ. */
constexpr int64_t DICTIONARY_BYTES = 3;

/* Nanoseconds reach only from 1677 to 2262, and Arrow would let an INT96 beyond wrap round. */
parquet::ArrowReaderProperties usual_properties() {
    parquet::ArrowReaderProperties properties;
    properties.set_pre_buffer(false);
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    return properties;
}

void add_leaves(const SchemaField &field, Leaves &out) {
    if (field.is_leaf())
        out.push_back(field.column_index);
    for (const SchemaField &child : field.children)
        add_leaves(child, out);
}

void add_columns(const std::vector<SchemaField> &fields, std::vector<Leaves> &out) {
    for (const SchemaField &field : fields)
        if (is_spread(*field.field))
            add_columns(field.children, out);
        else
            add_leaves(field, out.emplace_back());
}

/* Those of each column that is asked for. */
std::vector<Leaves> chosen_leaves(const parquet::FileMetaData &file, const Request &request) {
    parquet::arrow::SchemaManifest manifest;
    check(parquet::arrow::SchemaManifest::Make(file.schema(), file.key_value_metadata(),
                                               usual_properties(), &manifest));
    std::vector<Leaves> all, chosen;
    add_columns(manifest.schema_fields, all);
    for (int32_t column : chosen_columns(request, all.size()))
        chosen.push_back(all[column]);
    return chosen;
}

/* The counts of rows say where a run resumes, and when a group has been read. */
void check_counts(const parquet::FileMetaData &file) {
    int64_t left = file.num_rows();
    for (int g = 0; g < file.num_row_groups() && left >= 0; g++) {
        int64_t rows = file.RowGroup(g)->num_rows();
        left = rows < 0 ? -1 : left - rows;
    }
    if (left)
        throw Error(EINVAL, "its counts of rows do not add up");
}

/* ---- Bounds ---- */

arrow::ScalarVector bounds_of(const parquet::ColumnChunkMetaData &chunk) {
    std::shared_ptr<parquet::Statistics> known = chunk.statistics();
    arrow::ScalarVector bounds(2);
    bool are_known = known && known->HasMinMax() && !known->null_count() &&
                     parquet::arrow::StatisticsAsScalars(*known, &bounds[0], &bounds[1]).ok();
    return are_known ? bounds : arrow::ScalarVector();
}

Table tabulate_bounds(const parquet::FileMetaData &file, int leaf) {
    std::vector<arrow::ScalarVector> groups;
    std::shared_ptr<arrow::DataType> type = arrow::null();
    arrow::Int64Builder rows;
    for (int g = 0; g < file.num_row_groups(); g++) {
        check(rows.Append(file.RowGroup(g)->num_rows()));
        groups.push_back(bounds_of(*file.RowGroup(g)->ColumnChunk(leaf)));
        type = groups.back().empty() ? type : groups.back()[0]->type;
    }
    arrow::ArrayVector columns = {take(rows.Finish())};
    for (size_t side : {0, 1}) {
        auto values = take(arrow::MakeBuilder(type));
        for (const arrow::ScalarVector &bounds : groups)
            check(bounds.empty() ? values->AppendNull() : values->AppendScalar(*bounds[side]));
        columns.push_back(take(values->Finish()));
    }
    auto schema = arrow::schema({{"rows", arrow::int64()}, {"least", type}, {"greatest", type}});
    return arrow::RecordBatch::Make(schema, file.num_row_groups(), columns);
}

/* ---- Rows ---- */

bool is_dictionary_encoding(parquet::Encoding::type encoding) {
    return encoding == parquet::Encoding::RLE_DICTIONARY ||
           encoding == parquet::Encoding::PLAIN_DICTIONARY;
}

/* A writer gives up a dictionary that grows large, and may say so in its counts of pages. Each
 * table is sent with a copy of the dictionary. */
bool has_small_dictionary(const parquet::ColumnChunkMetaData &chunk) {
    auto fits = [](const parquet::PageEncodingStats &pages) {
        return pages.page_type == parquet::PageType::DICTIONARY_PAGE ||
               is_dictionary_encoding(pages.encoding);
    };
    return std::ranges::any_of(chunk.encodings(), is_dictionary_encoding) &&
           std::ranges::all_of(chunk.encoding_stats(), fits) &&
           chunk.total_uncompressed_size() / DICTIONARY_BYTES - READ_BYTES < chunk.num_values();
}

/* Without those counts, another encoding may be the dictionary's own, or may be that of values. */
bool is_surely_in_dictionary(const parquet::ColumnChunkMetaData &chunk) {
    auto is_harmless = [](parquet::Encoding::type encoding) {
        return is_dictionary_encoding(encoding) || encoding == parquet::Encoding::RLE ||
               encoding == parquet::Encoding::BIT_PACKED;
    };
    return has_small_dictionary(chunk) &&
           (!chunk.encoding_stats().empty() || std::ranges::all_of(chunk.encodings(), is_harmless));
}

/* The library's reader of tables has the columns that are not plain. */
class GroupReader {
    arrow::MemoryPool *pool;
    std::shared_ptr<parquet::FileMetaData> file;
    bool is_parallel;
    Leaves leaves, others; /* All that are read, and those of them that are not plain. */
    std::vector<std::unique_ptr<PlainColumn>> plain; /* For each column; NULL if it is not. */
    int group = 0, end_group = 0;
    std::unique_ptr<parquet::arrow::FileReader> reader;
    std::unique_ptr<arrow::RecordBatchReader> tables;
    int64_t table_rows;
    int64_t left = 0; /* Rows of the group in hand. */

    void find_groups(const Request &request) {
        for (int64_t row = 0; end_group < file->num_row_groups() && row < request.end;) {
            row += file->RowGroup(end_group++)->num_rows();
            if (row <= request.first)
                group = end_group, first = row;
        }
    }

    parquet::ArrowReaderProperties choose_properties(const Request &request) const {
        parquet::ArrowReaderProperties properties = usual_properties();
        double row_bytes = 1;
        for (int leaf : leaves) {
            bool is_text = file->schema()->Column(leaf)->logical_type()->is_string();
            bool as_dictionary = is_text;
            double widest = sizeof(int64_t);
            for (int g = group; is_text && g < end_group; g++) {
                auto chunk = file->RowGroup(g)->ColumnChunk(leaf);
                as_dictionary &= has_small_dictionary(*chunk);
                widest = std::max(widest, double(chunk->total_uncompressed_size()) /
                                              double(std::max<int64_t>(chunk->num_values(), 1)));
            }
            properties.set_read_dictionary(leaf, as_dictionary);
            row_bytes += widest;
        }
        auto rows = std::max(int64_t(TABLE_BYTES / row_bytes), LEAST_ROWS);
        properties.set_batch_size(std::min<int64_t>(rows, request.table_rows));
        properties.set_use_threads(is_parallel);
        return properties;
    }

    void start_group() {
        auto counts = file->RowGroup(group);
        left = counts->num_rows();
        for (int leaf : leaves)
            if (!file->schema()->Column(leaf)->max_repetition_level() &&
                counts->ColumnChunk(leaf)->num_values() != left)
                throw Error(EINVAL, "its counts of rows do not add up");
        for (const auto &column : plain)
            if (column)
                column->start(*reader->parquet_reader()->RowGroup(group));
        tables.reset();
        if (!others.empty())
            tables = take(reader->GetRecordBatchReader({group}, others));
        group++;
    }

    void find_plain(const std::vector<Leaves> &columns) {
        for (size_t i = 0; i < columns.size(); i++) {
            const auto &type = schema->fields().at(i)->type();
            int leaf = columns[i].at(0);
            bool may_be = true;
            for (int g = group; type->id() == arrow::Type::DICTIONARY && g < end_group; g++)
                may_be &= is_surely_in_dictionary(*file->RowGroup(g)->ColumnChunk(leaf));
            plain.push_back(may_be ? PlainColumn::make(*file->schema(), leaf, type, pool)
                                   : nullptr);
            if (!plain.back())
                others.insert(others.end(), columns[i].begin(), columns[i].end());
        }
    }

    /* Leaves gaps for the plain ones, and may lessen `rows`. */
    arrow::ArrayVector read_others(int64_t &rows) {
        arrow::ArrayVector columns(plain.size());
        if (!tables)
            return columns;
        Table table = take(tables->Next());
        if (!table || !table->num_rows() || table->num_rows() > rows)
            throw Error(EINVAL, "a row group does not have the rows that it should");
        check(table->Validate());
        rows = table->num_rows();
        arrow::ArrayVector flat = flatten(*table, pool);
        for (size_t i = 0, taken = 0; i < plain.size(); i++)
            columns[i] = plain[i] ? nullptr : flat.at(taken++);
        return columns;
    }

    /* An exception must not reach a thread of the library's. */
    void read_plain(int64_t rows, arrow::ArrayVector &columns) {
        std::vector<std::exception_ptr> failures(plain.size());
        auto read_one = [&](int i) {
            try {
                columns[i] = plain[i] ? plain[i]->read(rows) : columns[i];
            } catch (...) {
                failures[i] = std::current_exception();
            }
            return arrow::Status::OK();
        };
        check(arrow::internal::OptionalParallelFor(is_parallel, int(plain.size()), read_one));
        for (const std::exception_ptr &failure : failures)
            if (failure)
                std::rethrow_exception(failure);
    }

  public:
    int64_t first = 0;
    std::shared_ptr<arrow::Schema> schema;

    GroupReader(std::unique_ptr<parquet::ParquetFileReader> opened, const Request &request,
                arrow::MemoryPool *pool)
        : pool(pool), file(opened->metadata()) {
        std::vector<Leaves> columns = chosen_leaves(*file, request);
        for (const Leaves &column : columns)
            leaves.insert(leaves.end(), column.begin(), column.end());
        is_parallel =
            request.parallel && leaves.size() > 1 && file->num_rows() > request.table_rows;
        find_groups(request);
        parquet::ArrowReaderProperties how = choose_properties(request);
        table_rows = how.batch_size();
        reader = take(parquet::arrow::FileReader::Make(pool, std::move(opened), how));
        schema = arrow::schema(
            flatten(take(reader->GetRecordBatchReader({}, leaves))->schema()->fields()));
        find_plain(columns);
    }

    Table next() {
        while (!left && group < end_group)
            start_group();
        if (!left)
            return nullptr;
        int64_t rows = std::min(left, table_rows);
        arrow::ArrayVector columns = read_others(rows);
        read_plain(rows, columns);
        left -= rows;
        return arrow::RecordBatch::Make(schema, rows, columns);
    }
};

} // namespace

Tables read_parquet(int fd, const Request &request, arrow::MemoryPool *pool) {
    parquet::ReaderProperties properties(pool);
    properties.enable_buffered_stream();
    properties.set_buffer_size(READ_BYTES);
    properties.set_page_checksum_verification(true);
    auto opened = parquet::ParquetFileReader::Open(open_file(fd, pool), properties);
    const parquet::FileMetaData &file = *opened->metadata();
    check_counts(file);
    if (request.bounds) {
        Table bounds = tabulate_bounds(file, chosen_leaves(file, request).at(0).at(0));
        return {bounds->schema(), 0, [=]() mutable { return std::exchange(bounds, nullptr); }};
    }
    auto reader = std::make_shared<GroupReader>(std::move(opened), request, pool);
    return {reader->schema, reader->first, [=] { return reader->next(); }};
}
