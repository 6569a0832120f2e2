#include "functions/derive/lanes.h"

datum lanes_get(const lane_set *s, const term *t, uint32_t row) {
    const lane *l = &s->lanes[t->id];
    if (l->boxed)
        return l->boxed[row];
    double x = l->reals[row];
    if ((t->type != TYPE_INT && t->type != TYPE_BOOL) || !(fabs(x) < 0x1p63))
        return datum_real(x);
    return (datum){(uint8_t)t->type, .i64 = (int64_t)x};
}

/* A lane while it is written: one of the two is NULL. */
typedef struct {
    double *reals;
    datum *boxed;
} new_lane;

static status start_lane(const lane_set *s, const term *t, new_lane *out) {
    *out = (new_lane){0};
    if (term_is_boxed(t))
        out->boxed = ARENA_ARRAY(s->arena, datum, s->rows);
    else
        out->reals = ARENA_ARRAY(s->arena, double, s->rows);
    s->lanes[t->id].reals = out->reals;
    s->lanes[t->id].boxed = out->boxed;
    return out->reals || out->boxed ? OK : ERR_MEMORY;
}

static inline void put(new_lane l, uint32_t row, datum x) {
    if (l.boxed)
        l.boxed[row] = x;
    else
        l.reals[row] = x.kind == KIND_NULL ? NAN : datum_to_real(&x);
}

/* ---- Overflow ---- */

status lanes_note_overflow(const lane_set *s, const term *t, uint32_t row, const span *at) {
    lane *l = &s->lanes[t->id];
    if (!l->overflows && !(l->overflows = arena_zalloc(s->arena, s->rows * sizeof(span *))))
        return ERR_MEMORY;
    if (!l->overflows[row])
        l->overflows[row] = at;
    return OK;
}

/* Whether a run of the function would evaluate that arg of `t`. */
static bool is_reached(const lane_set *s, const term *t, int arg, uint32_t row) {
    if (!arg || (t->kind != TERM_IF && t->kind != TERM_OPERATION))
        return true;
    datum first = lanes_get(s, t->args[0], row);
    return t->kind == TERM_IF ? datum_is_true(&first) == (arg == 1)
                              : !operation_is_decided(t->op, &first);
}

static status inherit_overflows(const lane_set *s, const term *t) {
    for (int i = 0; i < t->count && t->kind != TERM_SUM; i++) {
        const span **overflows = s->lanes[t->args[i]->id].overflows;
        for (uint32_t row = 0; overflows && row < s->rows; row++)
            if (overflows[row] && is_reached(s, t, i, row))
                TRY(lanes_note_overflow(s, t, row, overflows[row]));
    }
    return OK;
}

status lanes_check(const lane_set *s, const term *t, const uint8_t *rows) {
    const span **overflows = s->lanes[t->id].overflows;
    for (uint32_t row = 0; overflows && row < s->rows; row++)
        if (overflows[row] && (!rows || rows[row]))
            return code_fail_overflow(*overflows[row], s->err);
    return OK;
}

/* ---- Evaluation ---- */

ALWAYS_INLINE void map_reals(operation op, const double *x, const double *y, double *restrict out,
                             uint32_t rows) {
    for (uint32_t i = 0; i < rows; i++)
        out[i] = operation_on_reals(op, x[i], y[i]);
}

/* The cheap operations each get a loop of their own. */
static void apply_to_reals(operation op, const double *x, const double *y, double *out,
                           uint32_t rows) {
    switch (op) {
    case DO_ADD: map_reals(DO_ADD, x, y, out, rows); break;
    case DO_SUBTRACT: map_reals(DO_SUBTRACT, x, y, out, rows); break;
    case DO_MULTIPLY: map_reals(DO_MULTIPLY, x, y, out, rows); break;
    case DO_DIVIDE: map_reals(DO_DIVIDE, x, y, out, rows); break;
    case DO_POW: map_reals(DO_POW, x, y, out, rows); break;
    case DO_SQRT: map_reals(DO_SQRT, x, y, out, rows); break;
    case DO_ABS: map_reals(DO_ABS, x, y, out, rows); break;
    case DO_EQUAL: map_reals(DO_EQUAL, x, y, out, rows); break;
    case DO_LESS: map_reals(DO_LESS, x, y, out, rows); break;
    case DO_GREATER: map_reals(DO_GREATER, x, y, out, rows); break;
    case DO_MIN: map_reals(DO_MIN, x, y, out, rows); break;
    case DO_MAX: map_reals(DO_MAX, x, y, out, rows); break;
    default: map_reals(op, x, y, out, rows); break;
    }
}

static status evaluate_operation(const lane_set *s, const term *t, new_lane out) {
    const term *left = t->args[0], *right = t->args[t->count - 1];
    const double *xs = s->lanes[left->id].reals, *ys = s->lanes[right->id].reals;
    if (xs && ys && out.reals) {
        apply_to_reals(t->op, xs, ys, out.reals, s->rows);
        return OK;
    }
    for (uint32_t row = 0; row < s->rows; row++) {
        datum x = lanes_get(s, left, row), y = lanes_get(s, right, row);
        operation_fault fault = operation_apply(t->op, &x, &y, s->arena, &x);
        if (fault == FAULT_MEMORY)
            return ERR_MEMORY;
        if (fault != FAULT_NONE)
            TRY(lanes_note_overflow(s, t, row, &t->syntax->at));
        put(out, row, fault == FAULT_NONE ? x : (datum){0});
    }
    return OK;
}

static void evaluate_if(const lane_set *s, const term *t, new_lane out) {
    const double *condition = s->lanes[t->args[0]->id].reals;
    const double *then = s->lanes[t->args[1]->id].reals,
                 *otherwise = s->lanes[t->args[2]->id].reals;
    bool plain = then && otherwise && out.reals;
    for (uint32_t row = 0; plain && row < s->rows; row++)
        out.reals[row] = (condition[row] == 1 ? then : otherwise)[row];
    for (uint32_t row = 0; !plain && row < s->rows; row++)
        put(out, row, lanes_get(s, t->args[condition[row] == 1 ? 1 : 2], row));
}

static void round_sums(const lane_set *s, const term *t, double *out) {
    const char *sums = s->lanes[t->id].sums;
    int degree = sum_degree(t);
    for (uint32_t row = 0; row < s->rows; row++)
        out[row] = exact_round((const exact_sum *)(sums + row * EXACT_SIZE(degree)), degree);
}

status lanes_from_column(const lane_set *s, const term *t, const vector *column) {
    if (column->type == TYPE_REAL && !column->valid) {
        s->lanes[t->id].reals = column->f64;
        return OK;
    }
    new_lane out;
    TRY(start_lane(s, t, &out));
    for (uint32_t row = 0; row < s->rows; row++)
        put(out, row, datum_of_cell(column, row));
    return OK;
}

status lanes_evaluate(const lane_set *s, const term *t) {
    if (s->lanes[t->id].reals || s->lanes[t->id].boxed)
        return OK;
    if (t->kind == TERM_FIELD)
        return lanes_from_column(s, t, &s->fields[t->index]);
    for (int i = 0; i < t->count && t->kind != TERM_SUM; i++)
        if (t->kind != TERM_EXACT || t->args[i]->kind != TERM_SUM)
            TRY(lanes_evaluate(s, t->args[i]));
    TRY(inherit_overflows(s, t));
    new_lane out;
    TRY(start_lane(s, t, &out));
    switch (t->kind) {
    case TERM_OPERATION: return evaluate_operation(s, t, out);
    case TERM_EXACT: return lanes_evaluate_exactly(s, t, out.reals, out.boxed);
    case TERM_IF: evaluate_if(s, t, out); break;
    case TERM_SUM: round_sums(s, t, out.reals); break;
    default: {
        const datum constant = t->constant;
        for (uint32_t row = 0, rows = s->rows; row < rows; row++)
            put(out, row, constant);
    }
    }
    return OK;
}

status lanes_to_column(const lane_set *s, const term *t, vector *out) {
    if (t->kind == TERM_FIELD) {
        *out = s->fields[t->index];
        return OK;
    }
    TRY(lanes_evaluate(s, t));
    const lane *l = &s->lanes[t->id];
    TRY(vector_alloc(out, lanes_column_type(t), s->rows, s->arena));
    TRY(vector_allow_nulls(out, s->rows, s->arena));
    for (uint32_t row = 0; l->reals && row < s->rows; row++) {
        out->valid[row] = l->reals[row] == l->reals[row];
        out->f64[row] = out->valid[row] ? l->reals[row] : 0;
    }
    for (uint32_t row = 0; l->boxed && row < s->rows; row++) {
        status stored = datum_to_cell(&l->boxed[row], out, row, s->arena);
        TRY(stored == ERR_DATA ? code_fail_overflow(t->syntax->at, s->err) : stored);
    }
    return OK;
}
