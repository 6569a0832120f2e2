/* record.h: the next record of any format, split into fields. */
#pragma once

#include "io/delimited/csv.h"
#include "io/schema/input_schema.h"

typedef enum {
    RECORD_ROW,
    RECORD_NOISE, /* Blank, empty or a repeated header: skipped without complaint. */
    RECORD_BAD,
    RECORD_OPEN /* It goes on past the end of the text. */
} record_kind;

typedef struct {
    record_kind kind;
    size_t length;
    uint32_t lines;
    const record_field *fields; /* Of a row; valid until the next record. */
    const char *why;            /* A bad record's fault; NULL if that is its number of fields, */
    int count;                  /* which is this. */
} record;

typedef struct {
    const input_schema *schema;
    csv_splitter *csv;
    void *keyed;
    record_field *fields;
} splitter;

/* Delimited text gives all its fields; other formats give those of the distinct `names`. */
status splitter_open(splitter *s, const input_schema *l, const char *const *names, int count,
                     arena *a);
/* `text` is whole lines, and not empty. Fields point into it or into `keep`. */
status splitter_next(splitter *s, const char *text, size_t length, arena *keep, record *out);

/* Whether the delimited record at `text` is RECORD_NOISE. A database has no such rows. */
static inline bool is_noise(const input_schema *l, const char *text) {
    return l->header_key &&
           (csv_is_empty(text, l->delimiter) || csv_is_header(text, l->header_key, l->delimiter));
}

/* The length of the record at `text`, as splitter_next gives it. */
size_t record_length(const input_schema *l, const char *text, size_t length);
