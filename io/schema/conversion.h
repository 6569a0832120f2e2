/* conversion.h: one field's text to one value: the general path, which defines what is accepted. */
#pragma once

#include "io/schema/input_schema.h"

/* Times lie strictly within this of zero, so that the difference of two cannot overflow. */
#define TIME_RANGE (INT64_C(1) << 62)

/* In an input that has a zone, a time that is written without one is converted to its local time
 * with this bit flipped, which puts it outside that range. builder_finish makes instants of those,
 * so the kernels know nothing of zones. */
#define LOCAL_MARK INT64_MIN

static inline bool is_marked_local(int64_t time) {
    return time >= TIME_RANGE || time < -TIME_RANGE;
}

static inline int64_t without_mark(int64_t time) {
    return is_marked_local(time) ? time ^ LOCAL_MARK : time;
}

typedef enum {
    AS_VALUE, /* A column of the output. */
    AS_CLOCK, /* The row's time, or its date: on the statement's clock, and never NULL. */
    AS_WEIGHT /* `_op`: 1 or -1. */
} conversion_role;

typedef struct {
    conversion_role role;
    value_type type; /* TYPE_INT for a clock or a weight. */
    int column;
    int slot; /* Its place among the fields of a split record. */
    const input_schema *schema;
    const input_field *field;
    _Atomic uint64_t *unit; /* The field's; of many files, that of them all. */
    bool is_marked;         /* It gives text that is CARRIES_MARKED. */
    bool declared;
    bool is_output;   /* A query has it as a column. */
    bool is_date;     /* It is the part of a clock to which a time of day is added. */
    time_scale scale; /* For a clock. */
} conversion;

/* Of one that reads timestamps: the unit of what it gives, and whether it reads nine digits. */
static inline int64_t conversion_per_second(const conversion *t) {
    return t->role == AS_CLOCK ? t->scale.per_second : type_per_second(t->type);
}

static inline bool conversion_is_fine(const conversion *t) {
    return (t->role == AS_CLOCK ? t->scale.type : t->type) == TYPE_TIME_NS;
}

typedef enum {
    FAULT_NONE,
    FAULT_TYPE,
    FAULT_INEXACT,
    FAULT_NO_TIME,
    FAULT_RANGE,
    /* The value has two meanings. These end the run, since no other row will do better. */
    FAULT_DATE_ORDER,
    FAULT_DECIMAL_MARK,
    FAULT_UNIT
} fault;

/* Text is borrowed as it is. `f.bytes` is NULL for NULL. */
fault convert_text(const conversion *t, record_field f, value *out);
/* The same for a value of a typed source. Text is borrowed as by spell_value. */
fault convert_value(const conversion *t, const value *x, char *room, value *out);
/* The text of a value, in `room` (NUMBER_TEXT_MAX bytes) or borrowed from `x`. */
record_field spell_value(const value *x, char *room);
/* `x` times `factor`, rounded, as a time. */
fault scale_real(double x, int64_t factor, int64_t *out);
/* Words a fault in `a`; NULL on failure. */
const char *explain_fault(const conversion *t, fault cause, record_field f, arena *a);
/* What settles a fault that ends the run; NULL for any other. */
const char *fault_remedy(fault cause);
