/* flat.cc: a struct's fields as columns, in the order of a walk. */
#include <numeric>

#include <arrow/array.h>
#include <arrow/extension_type.h>

#include "modules/parquet/worker.h"

const arrow::DataType &storage_of(const arrow::DataType &type) {
    return type.id() == arrow::Type::EXTENSION
               ? storage_of(*static_cast<const arrow::ExtensionType &>(type).storage_type())
               : type;
}

bool is_spread(const arrow::Field &field) {
    const arrow::DataType &type = storage_of(*field.type());
    return type.id() == arrow::Type::STRUCT && type.num_fields();
}

namespace {

void add_fields(const arrow::FieldVector &fields, const std::string &prefix,
                arrow::FieldVector &out) {
    for (const auto &field : fields)
        if (is_spread(*field))
            add_fields(storage_of(*field->type()).fields(), prefix + field->name() + ".", out);
        else
            out.push_back(arrow::field(prefix + field->name(), field->type()));
}

void add_arrays(const arrow::Field &field, std::shared_ptr<arrow::Array> array,
                arrow::MemoryPool *pool, arrow::ArrayVector &out) {
    if (!is_spread(field))
        return out.push_back(array);
    while (array->type_id() == arrow::Type::EXTENSION)
        array = static_cast<const arrow::ExtensionArray &>(*array).storage();
    const auto &whole = static_cast<const arrow::StructArray &>(*array);
    for (int i = 0; i < whole.num_fields(); i++)
        add_arrays(*whole.type()->field(i), take(whole.GetFlattenedField(i, pool)), pool, out);
}

} // namespace

arrow::FieldVector flatten(const arrow::FieldVector &fields) {
    arrow::FieldVector out;
    add_fields(fields, "", out);
    return out;
}

arrow::ArrayVector flatten(const arrow::RecordBatch &table, arrow::MemoryPool *pool) {
    arrow::ArrayVector out;
    for (int i = 0; i < table.num_columns(); i++)
        add_arrays(*table.schema()->field(i), table.column(i), pool, out);
    return out;
}

std::vector<int32_t> chosen_columns(const Request &request, size_t count) {
    std::vector<int32_t> chosen = request.chosen;
    if (!chosen.empty() && static_cast<size_t>(chosen.back()) >= count)
        throw Error(EIO, "it has fewer columns than it had");
    if (request.column_count == ALL_COLUMNS) {
        chosen.resize(count);
        std::iota(chosen.begin(), chosen.end(), 0);
    }
    return chosen;
}
