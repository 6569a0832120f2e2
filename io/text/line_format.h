/* line_format.h: inputs that are not delimited text.
 *
 * A format only names the columns and finds the text of each field. Reading, decoding, line
 * numbers, conversion, rejects and time are done once for all formats, in io/in/. */
#pragma once

#include "core/buffer.h"
#include "core/failure.h"
#include "core/type/value.h"

/* The text of one value: a JSON string unescaped, and any other JSON value as it was written. */
typedef struct {
    const char *bytes; /* NULL for NULL. */
    uint32_t length;
} record_field;

typedef struct {
    const char **names;
    /* NULL, or each column's own type; TYPE_NULL where its values must tell. */
    value_type *types;
    int count;
} record_columns;

/* A format with one record a line. Text is UTF-8, though perhaps not valid, and ARENA_PADDING
 * bytes after the end of a sample or a line may be read. */
typedef struct {
    /* Lists the columns found in `sample`: whole lines, perhaps none, some perhaps blank or bad.
     * `argument` is the pattern, where there is one. The result lives in `a`. */
    status (*find_columns)(const char *argument, const char *sample, size_t length, arena *a,
                           record_columns *out, failure *err);
    /* Makes in `a` a splitter for the distinct columns `names` (perhaps none), matched exactly or
     * else without regard to case. A name that no line has is always NULL. It is called for each
     * block of about 256 KB, on any thread, and the splitter is used on that thread alone. */
    status (*open)(const char *argument, const char *const *names, int count, arena *a,
                   void **splitter);
    /* Fills in one field for each name. `line` is not blank and has no line end. Fields point
     * into the line or into `text`. A bad line gives ERR_DATA, and a constant in `*why`. */
    status (*split)(void *splitter, const char *line, size_t length, arena *text,
                    record_field *fields, const char **why);
} line_format;

extern const line_format json_lines_format, pattern_format;

/* A table of a SQLite database, read as comma-separated text with no header: each record ends in
 * LF, NULL is an empty field, text is always quoted, and numbers read back exactly. */
typedef struct table_reader table_reader;

/* `table` may be NULL if the database has only one. `columns` lives as long as the reader. */
status table_reader_open(const char *path, const char *table, memory *mem, table_reader **out,
                         record_columns *columns, failure *err);
/* Appends whole records until `out` has grown by at least `wanted` bytes; none at the end. */
status table_reader_read(table_reader *t, size_t wanted, buffer *out, failure *err);
void table_reader_close(table_reader *t);
