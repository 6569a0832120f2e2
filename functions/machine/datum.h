/* datum.h: a `def`'s value with its kind, for where the kind is not known beforehand.
 *
 * Values never change, and live in arenas. */
#pragma once

#include "core/archive.h"
#include "core/time/calendar.h"

/* The first six are those of value_type. A time counts microseconds. */
typedef enum {
    KIND_NULL,
    KIND_BOOL,
    KIND_INT,
    KIND_REAL,
    KIND_TIME,
    KIND_TEXT,
    KIND_LIST,
    KIND_TUPLE,
    KIND_RECORD,
    KIND_COUNT
} datum_kind;

#define KIND_BIT(kind) (1U << (kind))

enum { DATUM_MAX_DEPTH = 1000 };

/* All zeros is null. */
typedef struct datum {
    uint8_t kind;
    uint8_t home;   /* See store.h. It is 0 in a value that has just been made. */
    uint16_t depth; /* How deeply it nests, which bounds every recursion over it. */
    uint32_t count; /* Of items. */
    union {
        int64_t i64;
        double f64; /* Never NaN. */
        text_ref text;
        struct {
            const struct datum *items;
            union {
                const text_ref *names;  /* Of a record's items, made by datum_field_key. */
                struct list_room *room; /* Where a list may grow in place; may be NULL. */
            };
        };
    };
} datum;

/* Lists that share items share this. Only the longest of them may grow in place. */
typedef struct list_room {
    size_t used, capacity;
    uint8_t home;
    size_t stored; /* How many of its first items are in that home too. */
    datum items[];
} list_room;

static inline datum_kind datum_kind_of(value_type type) {
    return type_is_text(type) ? KIND_TEXT : type_is_timestamp(type) ? KIND_TIME : (datum_kind)type;
}

static inline datum datum_bool(bool x) {
    return (datum){KIND_BOOL, .i64 = x};
}

static inline datum datum_int(int64_t x) {
    return (datum){KIND_INT, .i64 = x};
}

/* NaN gives null. */
static inline datum datum_real(double x) {
    return (datum){x == x ? KIND_REAL : KIND_NULL, .f64 = x};
}

static inline bool datum_is_number(const datum *d) {
    return d->kind == KIND_INT || d->kind == KIND_REAL;
}

/* Of a number or a boolean. */
static inline double datum_to_real(const datum *d) {
    return d->kind == KIND_REAL ? d->f64 : (double)d->i64;
}

static inline bool datum_is_true(const datum *d) {
    return d->kind == KIND_BOOL && d->i64;
}

/* Text is borrowed. */
static inline datum datum_of_cell(const vector *v, size_t row) {
    if (v->type == TYPE_NULL || vector_is_null(v, row))
        return (datum){0};
    if (type_is_text(v->type))
        return (datum){KIND_TEXT, .text = v->text[row]};
    if (!type_is_timestamp(v->type))
        return (datum){(uint8_t)v->type, .i64 = v->i64[row]};
    datum time = {.kind = KIND_TIME};
    time_rescale(v->i64[row], type_per_second(v->type), MICROS_PER_SECOND, &time.i64);
    return time;
}

/* Stores `d` in a column that allows NULLs, with its text in `a`. Any scalar converts to text, and
 * numbers to each other as under `cast`. Gives ERR_DATA, with no failure, if it does not convert.
 */
status datum_to_cell(const datum *d, vector *v, size_t row, arena *a);

/* As messages name it: "a number", "a list". */
const char *datum_kind_name(datum_kind kind);
/* Field names ignore case, so records hold them in lower case. */
status datum_field_key(const char *name, arena *a, text_ref *key);
/* NULL if the record has no such field. */
const datum *datum_field(const datum *record, const text_ref *key);

/* A list, tuple or record that borrows `items`. The caller checks its depth. */
datum datum_of_items(datum_kind kind, const datum *items, uint32_t count);
/* With the items of `list`; NULL if there is no memory. */
list_room *list_room_new(const datum *list, size_t capacity, arena *a);
/* Joins two lists. Appending again and again costs amortised O(1) an item. */
status datum_concatenate(const datum *left, const datum *right, arena *a, datum *out);

bool datum_equal(const datum *a, const datum *b);
/* Orders two numbers, two texts, two timestamps or two booleans. */
int datum_compare(const datum *a, const datum *b);

/* Makes `d` point only into `a`. */
status datum_keep(datum *d, arena *a);
/* The same for its names and its array of items, but not for what those point at. */
status datum_keep_top(datum *d, arena *a);
/* Loading allocates in `into`. */
void datum_persist(datum *d, arena *into, archive *a);
