/* evaluate.c: walks an expression, and decides on which rows each part of it runs.
 *
 * Invariant: a part that can fail runs only on the rows whose answer needs it, so a guard such as
 * `case when n < 1e9 then n * n end` works. A predicate gives a list of rows rather than a
 * column, and each term of a conjunction sees only the rows that passed the terms before it. */
#include "relops/scalar/kernel.h"

static status pick(const expr *e, const frame *f, bool wanted, uint32_t *picks, uint32_t *count);

status result_start(const expr *e, const frame *f, const operand *args, int count, operand *out) {
    *out = (operand){.mask = UINT32_MAX};
    TRY(vector_alloc(&out->v, e->type, f->rows, f->arena));
    if (e->mixed && e->type == TYPE_REAL && !(out->integral = arena_zalloc(f->arena, f->rows)))
        return ERR_MEMORY;
    for (int a = 0; a < count; a++)
        TRY(result_inherit_nulls(f, &args[a].v, out));
    return OK;
}

status result_inherit_nulls(const frame *f, const vector *from, operand *out) {
    const uint8_t *valid = from->valid;
    if (!valid)
        return OK;
    TRY(vector_allow_nulls(&out->v, f->rows, f->arena));
    uint8_t *restrict both = out->v.valid;
    for (uint32_t i = 0, rows = f->rows; i < rows; i++)
        both[i] &= valid[i];
    return OK;
}

status result_set_null(const frame *f, operand *out, uint32_t row) {
    TRY(vector_allow_nulls(&out->v, f->rows, f->arena));
    vector_set(&out->v, row, &(value){.null = true});
    return OK;
}

/* A started result that is NULL in every row. */
static status result_all_null(const expr *e, const frame *f, operand *out) {
    TRY(result_start(e, f, NULL, 0, out));
    memset(out->v.data, 0, f->rows * type_width(e->type));
    out->v.valid = arena_zalloc(f->arena, f->rows);
    return out->v.valid ? OK : ERR_MEMORY;
}

static void drop_needless_validity(vector *v, uint32_t rows) {
    if (v->valid && !memchr(v->valid, 0, rows))
        v->valid = NULL;
}

/* The frame of `count` rows of `f`, which are given by their positions in it, in order. */
static status narrow(const frame *f, const uint32_t *positions, uint32_t count, frame *out) {
    *out = *f;
    if (count == f->rows)
        return OK;
    uint32_t *picks = ARENA_ARRAY(f->arena, uint32_t, count);
    if (!picks)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        picks[i] = f->picks ? f->picks[positions[i]] : positions[i];
    out->picks = picks;
    out->rows = count;
    return OK;
}

static status evaluate_on(const expr *e, const frame *f, const uint32_t *positions, uint32_t count,
                          operand *out) {
    frame part;
    TRY(narrow(f, positions, count, &part));
    return evaluate(e, &part, out);
}

/* ---- case and coalesce ---- */

/* Copies `from`, which has `count` rows, to those positions of a result that allows NULLs. */
static void scatter(const operand *from, const uint32_t *positions, uint32_t count, operand *to) {
    const operand x = *from;
    const vector out = to->v;
    if (type_is_text(out.type)) {
        for (uint32_t i = 0; i < count; i++)
            out.text[positions[i]] = *operand_text(&x, i);
    } else if (out.type != x.v.type) {
        for (uint32_t i = 0; i < count; i++)
            out.f64[positions[i]] = (double)operand_integer(&x, i);
    } else {
        for (uint32_t i = 0; i < count; i++)
            out.i64[positions[i]] = operand_integer(&x, i);
    }
    for (uint32_t i = 0; i < count; i++)
        out.valid[positions[i]] = !vector_is_null(&x.v, i);
    for (uint32_t i = 0; to->integral && i < count; i++)
        to->integral[positions[i]] = operand_is_integer(&x, i);
}

/* The positions of the rows that no branch has settled yet. */
typedef struct {
    uint32_t *positions;
    uint32_t count;
} open_rows;

static status branches_start(const expr *e, const frame *f, open_rows *open, operand *out) {
    *open = (open_rows){ARENA_ARRAY(f->arena, uint32_t, f->rows), f->rows};
    if (!open->positions)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < open->count; i++)
        open->positions[i] = i;
    TRY(result_start(e, f, NULL, 0, out));
    return vector_allow_nulls(&out->v, f->rows, f->arena);
}

static status run_branch(const expr *e, const frame *f, const uint32_t *positions, uint32_t count,
                         operand *out) {
    if (!count)
        return OK;
    operand branch;
    TRY(evaluate_on(e, f, positions, count, &branch));
    scatter(&branch, positions, count, out);
    return OK;
}

/* Takes the `chosen` entries out of `open`, and replaces each by the position that it held. */
static void take_rows(open_rows *open, uint32_t *chosen, uint32_t count) {
    uint32_t *positions = open->positions;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t entry = chosen[i];
        chosen[i] = positions[entry];
        positions[entry] = UINT32_MAX;
    }
    uint32_t left = 0;
    for (uint32_t i = 0, rows = open->count; i < rows; i++) {
        uint32_t position = positions[i];
        positions[left] = position;
        left += position != UINT32_MAX;
    }
    open->count = left;
}

static status evaluate_case(const expr *e, const frame *f, operand *out) {
    open_rows open;
    TRY(branches_start(e, f, &open, out));
    uint32_t *chosen = ARENA_ARRAY(f->arena, uint32_t, f->rows);
    if (!chosen)
        return ERR_MEMORY;
    for (int a = 0; a + 1 < e->count && open.count; a += 2) {
        frame rest;
        uint32_t count;
        TRY(narrow(f, open.positions, open.count, &rest));
        TRY(pick(e->args[a], &rest, true, chosen, &count));
        take_rows(&open, chosen, count);
        TRY(run_branch(e->args[a + 1], f, chosen, count, out));
    }
    TRY(run_branch(e->args[e->count - 1], f, open.positions, open.count, out));
    drop_needless_validity(&out->v, f->rows);
    return OK;
}

static status evaluate_coalesce(const expr *e, const frame *f, operand *out) {
    open_rows open;
    TRY(branches_start(e, f, &open, out));
    for (int a = 0; a < e->count && open.count; a++) {
        TRY(run_branch(e->args[a], f, open.positions, open.count, out));
        uint32_t left = 0;
        for (uint32_t i = 0; i < open.count; i++) {
            uint32_t position = open.positions[i];
            open.positions[left] = position;
            left += !out->v.valid[position];
        }
        open.count = left;
    }
    drop_needless_validity(&out->v, f->rows);
    return OK;
}

/* ---- Predicates ---- */

/* One side that is `decisive` (false for `and`, true for `or`) settles the answer. */
static status evaluate_logic(const expr *e, const frame *f, operand *out) {
    int64_t decisive = e->op == EXPR_OR;
    operand left;
    operand right;
    TRY(evaluate(e->args[0], f, &left));
    TRY(result_start(e, f, &left, 1, out));
    uint32_t *open = ARENA_ARRAY(f->arena, uint32_t, f->rows);
    if (!open)
        return ERR_MEMORY;
    uint32_t count = 0;
    for (uint32_t i = 0, rows = f->rows; i < rows; i++) {
        out->v.i64[i] = decisive;
        open[count] = i;
        count += (int)(operand_integer(&left, i) != decisive) | vector_is_null(&left.v, i);
    }
    TRY(evaluate_on(e->args[1], f, open, count, &right));
    for (uint32_t i = 0; i < count; i++)
        out->v.i64[open[i]] = operand_integer(&right, i);
    if (!left.v.valid && !right.v.valid)
        return OK;
    TRY(vector_allow_nulls(&out->v, f->rows, f->arena));
    for (uint32_t i = 0; i < count; i++) {
        uint8_t *valid = &out->v.valid[open[i]];
        *valid = !vector_is_null(&right.v, i) && (*valid || operand_integer(&right, i) == decisive);
    }
    return OK;
}

static bool is_test(const expr *e) {
    return (e->op >= EXPR_EQUAL && e->op <= EXPR_IS) || e->op == EXPR_IN || e->op == EXPR_IS_NULL;
}

/* a || b || c runs as one operator with three operands. */
static bool continues_concat(const expr *e) {
    return e->op == EXPR_CONCAT && e->args[0]->op == EXPR_CONCAT;
}

static int operand_count(const expr *e) {
    if (continues_concat(e))
        return operand_count(e->args[0]) + 1;
    return e->op == EXPR_IN ? 1 : e->count;
}

static status evaluate_operands(const expr *e, const frame *f, operand *args) {
    if (continues_concat(e)) {
        TRY(evaluate_operands(e->args[0], f, args));
        return evaluate(e->args[1], f, &args[operand_count(e) - 1]);
    }
    for (int a = 0; a < operand_count(e); a++)
        TRY(evaluate(e->args[a], f, &args[a]));
    return OK;
}

static uint32_t run_test(const expr *e, const operand *args, uint32_t rows, bool wanted,
                         uint32_t *picks) {
    if (e->op == EXPR_IN)
        return set_pick(e, args, rows, wanted, picks);
    if (e->op != EXPR_IS_NULL)
        return compare_pick(e->op, args, rows, wanted, picks);
    uint32_t count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        picks[count] = i;
        count += vector_is_null(&args->v, i) == wanted;
    }
    return count;
}

static status test_as_column(const expr *e, const frame *f, const operand *args, operand *out) {
    uint32_t *picks = ARENA_ARRAY(f->arena, uint32_t, f->rows);
    if (!picks)
        return ERR_MEMORY;
    uint32_t count = run_test(e, args, f->rows, true, picks);
    memset(out->v.i64, 0, f->rows * sizeof *out->v.i64);
    for (uint32_t i = 0; i < count; i++)
        out->v.i64[picks[i]] = 1;
    return OK;
}

/* The rows where both sides of `e` are `wanted`. */
static status pick_both(const expr *e, const frame *f, bool wanted, uint32_t *picks,
                        uint32_t *count) {
    TRY(pick(e->args[0], f, wanted, picks, count));
    if (!*count)
        return OK;
    frame passed;
    TRY(narrow(f, picks, *count, &passed));
    uint32_t *again = ARENA_ARRAY(f->arena, uint32_t, passed.rows);
    if (!again)
        return ERR_MEMORY;
    TRY(pick(e->args[1], &passed, wanted, again, count));
    for (uint32_t i = 0, kept = *count; i < kept; i++)
        picks[i] = picks[again[i]];
    return OK;
}

/* The positions in `f` of the rows where the boolean `e` is `wanted`, and so not NULL. */
static status pick(const expr *e, const frame *f, bool wanted, uint32_t *picks, uint32_t *count) {
    if (e->op == EXPR_NOT)
        return pick(e->args[0], f, !wanted, picks, count);
    if (e->op == (wanted ? EXPR_AND : EXPR_OR))
        return pick_both(e, f, wanted, picks, count);
    operand args[2] = {0};
    if (is_test(e)) {
        TRY(evaluate_operands(e, f, args));
        *count = run_test(e, args, f->rows, wanted, picks);
        return OK;
    }
    int64_t zero = 0;
    TRY(evaluate(e, f, &args[0]));
    args[1].v = (vector){.type = e->type, .i64 = &zero};
    *count = compare_pick(EXPR_NOT_EQUAL, args, f->rows, wanted, picks);
    return OK;
}

/* ---- Any expression ---- */

static bool is_relabelling(const expr *e) {
    value_type from = e->args[0]->type;
    return e->op == EXPR_CAST && (from == e->type || (from == TYPE_BOOL && e->type == TYPE_INT));
}

/* An operator that needs all its operands in every row. */
static status evaluate_operator(const expr *e, const frame *f, operand *out) {
    operand few[FEW_ARGUMENTS] = {0};
    int count = operand_count(e);
    operand *args = count <= FEW_ARGUMENTS ? few : ARENA_ARRAY(f->arena, operand, count);
    if (!args)
        return ERR_MEMORY;
    TRY(evaluate_operands(e, f, args));
    if (is_relabelling(e)) {
        *out = (operand){.v = args->v, .mask = args->mask};
        out->v.type = e->type;
        return OK;
    }
    if (e->op == EXPR_CALL)
        return function_run(e, f, args, out);
    TRY(result_start(e, f, args, e->op == EXPR_IS || e->op == EXPR_IS_NULL ? 0 : count, out));
    if (is_test(e))
        return test_as_column(e, f, args, out);
    switch (e->op) {
    case EXPR_CAST: return cast_run(e, f, args, out);
    case EXPR_CONCAT: return concat_run(f, args, count, out);
    case EXPR_NOT:
        for (uint32_t i = 0; i < f->rows; i++)
            out->v.i64[i] = !operand_integer(args, i);
        return OK;
    default: return arithmetic_run(e, f, args, out);
    }
}

status evaluate(const expr *e, const frame *f, operand *out) {
    switch (e->op) {
    case EXPR_COLUMN:
        *out = (operand){.v = f->columns[e->column], .mask = UINT32_MAX};
        out->v.type = e->type;
        return f->picks ? vector_gather(&out->v, f->picks, f->rows, f->arena, &out->v) : OK;
    case EXPR_CONSTANT:
        *out = (operand){.v = {.type = e->type, .data = (void *)&e->constant.text}};
        return e->constant.null ? result_all_null(e, f, out) : OK;
    case EXPR_AND:
    case EXPR_OR: return evaluate_logic(e, f, out);
    case EXPR_CASE: return evaluate_case(e, f, out);
    case EXPR_COALESCE: return evaluate_coalesce(e, f, out);
    default: return evaluate_operator(e, f, out);
    }
}

static frame frame_of_input(const expr_input *in) {
    return (frame){.columns = in->columns, .rows = in->rows, .arena = in->arena, .err = in->err};
}

status expr_evaluate(const expr *e, const expr_input *in, vector *result) {
    if (!in->rows)
        return vector_alloc(result, e->type, 0, in->arena);
    frame f = frame_of_input(in);
    operand x;
    TRY(evaluate(e, &f, &x));
    if (x.mask) {
        *result = x.v;
        return OK;
    }
    const uint32_t *first = arena_zalloc(in->arena, in->rows * sizeof *first);
    return first ? vector_gather(&x.v, first, in->rows, in->arena, result) : ERR_MEMORY;
}

status expr_select(const expr *e, const expr_input *in, uint32_t *picks, uint32_t *count) {
    frame f = frame_of_input(in);
    *count = 0;
    return in->rows ? pick(e, &f, true, picks, count) : OK;
}
