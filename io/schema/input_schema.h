/* input_schema.h: how an input is written, as found from its options and its first lines.
 *
 * A field is a place in a record; a column is what a query sees. They differ when columns are
 * declared. A schema does not change once a query runs, so any thread may use it. */
#pragma once

#include "core/number/number.h"
#include "core/time/calendar.h"
#include "io/feed.h"
#include "io/schema/field.h"

enum { MAX_RECORD = 16 << 20, MAX_COLUMNS = 4096, FIRST_ROWS = 1000 };

typedef struct {
    const char *name;
    value_type type;    /* As in source_column. */
    bool typed;         /* The type is a database column's own, and binds like a declared one. */
    uint8_t carries;    /* The carried_kinds of a key of JSON; else 0. */
    number_style style; /* NUMBER_PLAIN while no value has shown the decimal mark. */
    /* As amount.h gives it: the first that was met. Only this may be set while a query runs. */
    _Atomic uint64_t unit;
    /* How the values read as times: timestamps, TYPE_INT, TYPE_REAL, or TYPE_NULL for none. */
    value_type time_type;
    bool time_of_day;
    int64_t nanos_per_number; /* By the size of the first number; 0 if there is none. */
    bool like_day_numbers;    /* The numbers could be a spreadsheet's dates. This is not saved. */
    char doubtful_date[9];    /* The first, if all could have their year first. Nor is this. */
    bool like_instants;       /* The numbers could count from 1970. Nor is this. */
    /* Of the first rows' values, if most are numbers and yet it is text. Nor are these. */
    int numbers, others;
    const char *unreadable; /* What it is, if cql has no type for that. Nor is this. */
    bool searched;          /* Later rows have been searched for its values. Nor is this. */
    bool steps_back;        /* The first rows are out of order by it. Nor is this. */
} input_field;

typedef struct {
    arena arena; /* All that it points to, but for the options' text. */
    int format;  /* See registry.h. */
    char delimiter;
    input_field *fields;
    int field_count;
    /* Delimited records have from `field_count` to `width` fields; the extra ones are empty.
     * In JSON Lines, the fields from `width` on are keys that the first rows lack. */
    int width;
    const char *header_key; /* As csv_is_header takes it; NULL if no line is a header. */
    date_order order;
    bool is_windows_1252;              /* As code_page has it. */
    int64_t row_bytes;                 /* The average, over the first rows. */
    const char *pattern, *time_format; /* As the options give them, or else as a log shows them. */
    bool prefixed;                     /* Lines start with a name and a bar: the first field. */
    const char *time_remark;           /* What was assumed about the times, or NULL. Not saved. */
    /* When a file last changed, in microseconds; 0 for a pipe. This alone does change. */
    _Atomic int64_t written;

    /* What schema_name_columns derives from the above and the options. */
    bool multiline, skip_unmatched;
    const char *nulls;
    const time_zone *zone;
    source_column *columns;
    int *field_of; /* For each column. */
    int column_count;
    int time_column, op_column; /* -1 for none. */
} input_schema;

/* Frees the schema, and starts one with no fields. */
void schema_reset(input_schema *l, int format, const source_options *o);
/* A field with no name is `columnN`. With `renames`, one whose name is taken is `NAME_N`. */
status schema_add_field(input_schema *l, record_field name, bool renames);
/* Lists the columns. The fields' types must be settled first (inference.h). */
status schema_name_columns(input_schema *l, const source_options *o, const char *label,
                           failure *err);
/* Saves or loads all but what schema_name_columns derives. */
void schema_persist(input_schema *l, archive *a);

/* Whether a field is one of the spellings of the `null` option. */
bool is_given_null(const char *nulls, record_field f);

/* The first field of this name, whatever its case; -1 if there is none. */
int schema_find(const input_schema *l, record_field name);
int schema_field(const input_schema *l, const char *name);
/* The name of the field that a misspelt `name` most likely meant, or NULL. */
const char *schema_nearest(const input_schema *l, const char *name);
/* The field that holds the time by the `time` option, or else by its name; -1 if there is none. */
int schema_time_field(const input_schema *l, const source_options *o);

static inline input_field *field_of_column(const input_schema *l, int column) {
    return &l->fields[l->field_of[column]];
}
