#include "modules/parquet/plain.h"

#include <algorithm>

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/buffer.h>
#include <parquet/column_reader.h>

namespace {

Error short_column() {
    return {EINVAL, "a column does not have the values that it should"};
}

/* `Stored` is the column's Parquet type, and `Cell` what its array has for a row. */
template <typename Stored, typename Cell> class Column : public PlainColumn {
    static constexpr bool is_text = std::is_same_v<Stored, parquet::ByteArrayType>;
    int leaf;
    std::shared_ptr<arrow::DataType> type;
    arrow::MemoryPool *pool;
    std::shared_ptr<arrow::ResizableBuffer> cells = take(arrow::AllocateResizableBuffer(0, pool));
    std::vector<int16_t> levels; /* For each row, whether it has a value. */
    std::shared_ptr<parquet::TypedColumnReader<Stored>> reader;
    std::shared_ptr<arrow::ArrayData> dictionary;

    void keep_dictionary(const parquet::ByteArray *entries, int32_t count) {
        arrow::StringBuilder texts(pool);
        for (int32_t i = 0; i < count; i++)
            check(texts.Append(entries[i].ptr, static_cast<int32_t>(entries[i].len)));
        dictionary = take(texts.Finish())->data();
    }

    /* Gives how many rows of one page it has read. Their values have no gaps for NULLs. */
    int64_t read_some(int64_t rows, int16_t *present, Cell *to, int64_t *values) {
        if constexpr (is_text) {
            const parquet::ByteArray *entries = nullptr;
            int32_t count = 0;
            rows = reader->ReadBatchWithDictionary(rows, present, nullptr, to, values, &entries,
                                                   &count);
            if (!dictionary)
                keep_dictionary(entries, count);
            return rows;
        } else {
            return reader->ReadBatch(rows, present, nullptr, to, values);
        }
    }

    /* Moves the values to their rows, from the last, and gives the bitmap. */
    std::shared_ptr<arrow::Buffer> make_gaps(Cell *all, int64_t values, int64_t rows) {
        std::shared_ptr<arrow::Buffer> bits = take(arrow::AllocateEmptyBitmap(rows, pool));
        if (std::count(levels.begin(), levels.end(), 1) != values)
            throw short_column();
        uint8_t *valid = bits->mutable_data();
        for (int64_t row = rows; row--;) {
            bool is_present = levels[row] == 1;
            values -= is_present;
            all[row] = all[values];
            valid[row / 8] |= is_present << row % 8;
        }
        return bits;
    }

  public:
    Column(int leaf, std::shared_ptr<arrow::DataType> type, arrow::MemoryPool *pool)
        : leaf(leaf), type(std::move(type)), pool(pool) {}

    void start(parquet::RowGroupReader &group) override {
        reader.reset();
        dictionary.reset();
        reader = std::static_pointer_cast<parquet::TypedColumnReader<Stored>>(group.Column(leaf));
    }

    std::shared_ptr<arrow::Array> read(int64_t rows) override {
        check(cells->Resize(rows * static_cast<int64_t>(sizeof(Cell)), false));
        levels.resize(rows);
        Cell *all = cells->template mutable_data_as<Cell>();
        int64_t values = 0;
        for (int64_t done = 0, more, got; done < rows; done += more, values += got)
            if ((more = read_some(rows - done, &levels[done], all + values, &got)) <= 0)
                throw short_column();
        auto bits = values < rows ? make_gaps(all, values, rows) : nullptr;
        auto array = arrow::ArrayData::Make(type, rows, {bits, cells}, rows - values);
        array->dictionary = dictionary;
        return arrow::MakeArray(array);
    }
};

template <typename Stored, typename Cell = typename Stored::c_type>
std::unique_ptr<PlainColumn> make_if(const parquet::SchemaDescriptor &file, int leaf,
                                     const std::shared_ptr<arrow::DataType> &type,
                                     arrow::MemoryPool *pool) {
    bool fits = file.Column(leaf)->physical_type() == Stored::type_num &&
                file.GetColumnRoot(leaf)->is_primitive();
    return fits ? std::make_unique<Column<Stored, Cell>>(leaf, type, pool) : nullptr;
}

} // namespace

std::unique_ptr<PlainColumn> PlainColumn::make(const parquet::SchemaDescriptor &file, int leaf,
                                               const std::shared_ptr<arrow::DataType> &type,
                                               arrow::MemoryPool *pool) {
    if (type->Equals(arrow::dictionary(arrow::int32(), arrow::utf8())))
        return make_if<parquet::ByteArrayType, int32_t>(file, leaf, type, pool);
    switch (type->id()) {
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP: return make_if<parquet::Int64Type>(file, leaf, type, pool);
    case arrow::Type::INT32:
    case arrow::Type::DATE32: return make_if<parquet::Int32Type>(file, leaf, type, pool);
    case arrow::Type::DOUBLE: return make_if<parquet::DoubleType>(file, leaf, type, pool);
    default: return nullptr;
    }
}
