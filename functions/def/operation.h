/* operation.h: the operators and plain methods of the function language.
 *
 * What each means is written here once. Compiled code applies it to boxed values, the checker
 * to a sample of each kind, and the incrementaliser to constants and to columns. */
#pragma once

#include <math.h>

#include "functions/machine/datum.h"

typedef enum {
    /* In the order of def_node_kind. */
    DO_NEGATE,
    DO_NOT,
    DO_ADD,
    DO_SUBTRACT,
    DO_MULTIPLY,
    DO_DIVIDE,
    DO_MODULO,
    DO_EQUAL,
    DO_NOT_EQUAL,
    DO_LESS,
    DO_LESS_EQUAL,
    DO_GREATER,
    DO_GREATER_EQUAL,
    DO_AND,
    DO_OR,
    DO_COALESCE,
    DO_INDEX,
    /* Methods. */
    DO_POW,
    DO_SQRT,
    DO_ABS,
    DO_LN,
    DO_EXP,
    DO_MIN,
    DO_MAX,
    DO_TO_REAL,
    DO_LENGTH,
    /* Only in derived forms, which keep a product as a sum of base-2 logarithms. A logarithm is
     * split in two, so that the sum has more bits than a double. */
    DO_LOG_HIGH,
    DO_LOG_LOW,
    DO_EXP2_OF_SUM,
    DO_COUNT
} operation;

enum { FIRST_METHOD = DO_POW, LAST_METHOD = DO_LENGTH, TIGHTEST = 9 };

typedef struct {
    const char *spelling;
    int operands; /* Counting a method's receiver. */
    int precedence;
} operation_info;

extern const operation_info operations[DO_COUNT];

typedef enum { FAULT_NONE, FAULT_KINDS, FAULT_OVERFLOW, FAULT_MEMORY } operation_fault;

/* For one operand, `y` is `x`. `out` may be either. */
operation_fault operation_apply(operation op, const datum *x, const datum *y, arena *a, datum *out);

/* The kinds that it may give, from operands of those. Bit 0 tells whether any pair is accepted. */
unsigned operation_result_kinds(operation op, unsigned left, unsigned right);

static inline bool operation_compares(operation op) {
    return op >= DO_EQUAL && op <= DO_GREATER_EQUAL;
}

static inline bool operation_gives_boolean(operation op) {
    return op == DO_NOT || (op >= DO_EQUAL && op <= DO_OR);
}

/* Whether the first operand alone gives the result, so that the second is not evaluated. */
static inline bool operation_is_decided(operation op, const datum *x) {
    return op == DO_COALESCE ? x->kind != KIND_NULL
           : op == DO_AND    ? !datum_is_true(x)
                             : op == DO_OR && datum_is_true(x);
}

/* One of the two parts of log2 |x|. The high part has so few bits that sums of it are exact. */
double operation_log_part(double x, bool high);

/* An operation on reals, in which NaN stands for null, and 1 and 0 for true and false. */
ALWAYS_INLINE double operation_on_reals(operation op, double x, double y) {
    switch (op) {
    case DO_NEGATE: return -x;
    case DO_NOT: return x != 1;
    case DO_ADD: return x + y;
    case DO_SUBTRACT: return x - y;
    case DO_MULTIPLY: return x * y;
    case DO_DIVIDE: return x / (y == 0 ? NAN : y);
    case DO_MODULO: return fmod(x, y);
    case DO_EQUAL: return x == y || (x != x && y != y);
    case DO_NOT_EQUAL: return x != y && (x == x || y == y);
    case DO_LESS: return x < y;
    case DO_LESS_EQUAL: return x <= y;
    case DO_GREATER: return x > y;
    case DO_GREATER_EQUAL: return x >= y;
    case DO_AND: return x == 1 && y == 1;
    case DO_OR: return x == 1 || y == 1;
    case DO_COALESCE: return x == x ? x : y;
    case DO_POW: return y == 2 ? x * x : x != x || y != y || (x == 0 && y < 0) ? NAN : pow(x, y);
    case DO_SQRT: return sqrt(x);
    case DO_ABS: return fabs(x);
    case DO_LN: return x > 0 ? log(x) : NAN;
    case DO_EXP: return exp(x);
    case DO_MIN: return y < x || x != x ? y : x;
    case DO_MAX: return y > x || x != x ? y : x;
    case DO_LOG_HIGH: return operation_log_part(x, true);
    case DO_LOG_LOW: return operation_log_part(x, false);
    case DO_EXP2_OF_SUM: return (double)exp2l((long double)x + y);
    default: return x;
    }
}
