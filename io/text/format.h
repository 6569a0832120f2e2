/* format.h: a format of text, as a table of functions.
 *
 * A format only names the fields and finds the text of each. Reading, decoding, cutting and
 * conversion are done once, in this folder. All text given to a format is complete lines, followed
 * by ARENA_PADDING bytes. It is UTF-8, though perhaps not valid. */
#pragma once

#include "io/registry.h"
#include "io/schema/input_schema.h"
#include "io/text/dress.h"
#include "io/text/line_format.h"

/* The first lines of an input. */
typedef struct {
    const source_options *options;
    const char *label;
    const char *text;
    size_t length;
} sample;

/* How much the first lines are like a table, as read with the best delimiter. */
typedef struct {
    int width;
    bool is_regular;     /* Most lines have that many fields. */
    bool is_headless;    /* The first of those is a row of data. */
    bool has_names;      /* It is a line of what could be names, with few lines above it. */
    bool has_firm_names; /* They are several, or one word, or stand over numbers or times. */
    bool is_asked_for;   /* The query uses one of the names. */
    bool is_sure;
} table_signs;

typedef struct {
    size_t length; /* Of the header and what is above it. */
    bool borrowed; /* There was no header, so that of ./NAME.csv is used. */
    table_signs table;
    bool may_be_table; /* It is read as lines, on little evidence. */
} preamble;

#define SOURCE_COLUMN "_source"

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
    const char *why;            /* A bad record's fault. */
} record;

struct text_scanner;

/* Either `lines` or the last four are needed; the others are optional. */
typedef struct text_format {
    const line_format *lines; /* If each line is a record. */
    bool has_keys;            /* Each record names its fields, so later ones may have others. */
    const char *continued;    /* The field that --multiline adds to, if it is not the last. */
    /* Sets `*is_mine` if the sample is in this format. It fails on a near miss, to say why. */
    status (*recognise)(const sample *s, bool *is_mine, failure *err);
    /* For a log: whether a row of all its fields is a sign of this format, and no other. */
    bool (*is_typical)(const record_field *row, int width);
    /* Adds the fields to the schema. The default is lines_find_fields. */
    status (*find_fields)(input_schema *l, const sample *s, preamble *above, failure *err);
    /* The length of a header and what is above it, at the top of a later file of a followed path.
     */
    status (*skip_header)(const input_schema *l, const sample *s, size_t *skipped, failure *err);
    /* A faster way through all of the scanner's text than a record at a time. */
    status (*scan)(struct text_scanner *s);

    /* Makes a splitter in `a`. It gives all the fields, which point into the text or `keep`. */
    status (*open)(const input_schema *l, arena *a, void **splitter);
    status (*next)(const input_schema *l, void *splitter, record_field text, arena *keep,
                   record *out);
    /* Whether text that starts inside an open record surely ends there too. */
    bool (*stays_open)(const char *text, size_t length);
    /* Whether the lines start with what would be a row, if no record were open before them. */
    bool (*is_row)(const input_schema *l, const char *text, size_t length);
} text_format;

/* NULL for a typed source. */
static inline const text_format *text_format_of(const input_schema *l) {
    return input_formats[l->format].text;
}

/* Empties the schema, then finds its format and its fields. */
status text_find_fields(input_schema *l, const sample *s, preamble *above, failure *err);
status lines_find_fields(input_schema *l, const sample *s, failure *err);

typedef struct {
    const input_schema *schema;
    void *state;
    record_field *fields, *spare;
    int source_slot, last_slot; /* -1 if that field is not wanted. */
} splitter;

/* A format of lines gives the fields of the distinct `names`; any other gives all. */
status splitter_open(splitter *s, const input_schema *l, const char *const *names, int count,
                     arena *a);
/* `text` is not empty. Fields point into it or into `keep`. */
status splitter_next(splitter *s, const char *text, size_t length, arena *keep, record *out);

/* Whether a record of a format of lines may take several. Text must then be cut between records. */
static inline bool joins_lines(const input_schema *l) {
    const line_format *format = text_format_of(l)->lines;
    return format && (l->multiline || format->join);
}

/* Shortens `*length`, of complete lines, to leave out a record that may go on after them. The
 * first `held` bytes have been left out before. */
status whole_records(const input_schema *l, const char *text, size_t held, size_t *length,
                     memory *mem);

/* The length of the first line, with its LF. */
static inline size_t line_length(const char *text, size_t length) {
    return (size_t)((const char *)memchr(text, '\n', length) - text) + 1;
}

/* The first line, without its LF or CRLF. */
static inline record_field first_line(const char *text, size_t length) {
    length = line_length(text, length) - 1;
    return (record_field){text, (uint32_t)length - (length && text[length - 1] == '\r')};
}

/* The length of all the complete lines of any text. */
static inline size_t complete_lines(const char *text, size_t length) {
    const char *last = length ? memrchr(text, '\n', length) : NULL;
    return last ? (size_t)(last - text) + 1 : 0;
}

/* Those at the start, which a writer leaves when its file is truncated under it. */
static inline size_t count_nuls(const char *text, size_t length) {
    size_t count = 0;
    while (count < length && !text[count])
        count++;
    return count;
}

uint32_t count_lines(const char *text, size_t length);
/* The length of the comments, blank lines and any Markdown fence at the top of complete lines. */
size_t remarks_length(const char *text, size_t length);
