/* The scanner against its general path, and against libcsv alone where libcsv finds no fault.
 * The first line is a delimiter and a letter for each column's type. */
#include <csv.h>

#include "io/delimited/csv.h"
#include "tests/fuzz/scanners.h"
#include "tests/fuzz/targets.h"

typedef struct {
    const char *types;
    buffer rows;
    size_t row_start, fields, filled;
    bool quoted;
} oracle;

static void take_field(void *bytes, size_t length, void *context) {
    oracle *o = context;
    print_field(&o->rows, bytes, length);
    o->fields++;
    o->filled += length > 0;
    o->quoted = bytes != NULL;
}

/* Rows of another width are rejected, and those of only empty fields skipped. */
static void take_row(int end, void *context) {
    (void)end;
    oracle *o = context;
    if (o->fields != strlen(o->types) || !(o->filled || (o->fields == 1 && o->quoted)))
        o->rows.length = o->row_start;
    o->row_start = o->rows.length;
    o->fields = o->filled = 0;
}

static int is_space(unsigned char c) {
    return is_padding((char)c);
}

static int is_line_end(unsigned char c) {
    return c == '\n';
}

static bool libcsv_reads(const char *text, size_t length, char delimiter, oracle *o) {
    struct csv_parser parser;
    REQUIRE(!csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL));
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_space);
    csv_set_term_func(&parser, is_line_end);
    bool clean = csv_parse(&parser, text, length, take_field, take_row, o) == length &&
                 csv_parse(&parser, "\n", 1, take_field, take_row, o) == 1 &&
                 !csv_fini(&parser, take_field, take_row, o);
    csv_free(&parser);
    return clean;
}

/* libcsv knows nothing of encodings, or of repeated headers, whose names start with `_`. */
static bool suits_libcsv(const char *text, size_t length, const char *types) {
    for (size_t i = 0; i < length; i++)
        if (text[i] & 0x80 || text[i] == '_')
            return false;
    return strspn(types, "t") == strlen(types);
}

int fuzz_csv(const uint8_t *data, size_t size) {
    const char *first = (const char *)data;
    const char *end = size ? memchr(first, '\n', MIN(size, 8)) : NULL;
    char types[8] = "";
    if (!end || end - first < 2 || !*first || !strchr(",;|\t ", *first))
        return 0;
    size_t count = (size_t)(end - first - 1);
    memcpy(types, first + 1, count);
    if (strspn(types, "tirsbTNF") != count)
        return 0;

    memory mem;
    memory_init(&mem, SIZE_MAX);
    buffer rows = {.mem = &mem};
    oracle o = {types, .rows.mem = &mem};
    size_t length = size - count - 2;
    compare_scanners(end + 1, length, *first, types, &rows);
    if (suits_libcsv(end + 1, length, types) && libcsv_reads(end + 1, length, *first, &o))
        REQUIRE(rows.length == o.rows.length &&
                (!rows.length || !memcmp(rows.data, o.rows.data, rows.length)));
    buffer_free(&rows);
    buffer_free(&o.rows);
    memory_destroy(&mem);
    return 0;
}
