/* incremental.c: a derived form as an aggregate. Its state is those of its folds, end to end.
 *
 * A script is run in three passes, none of which interprets anything row by row: the folds' args
 * are evaluated as columns; each fold goes through the script, and leaves a copy of its state for
 * each `lower`; and the result is evaluated over those copies, as columns again. */
#include "core/script.h"
#include "functions/def/form.h"
#include "functions/derive/lanes.h"
#include "functions/derive/parts.h"
#include "functions/derive/steps.h"

typedef struct {
    const aggregate *aggregate;
    size_t offset;
} part;

typedef struct {
    aggregate base;
    const def_aggregate *def;
    const derived *derived;
    const part *parts; /* One for each fold. */
} incremental;

/* One run of a script. */
typedef struct {
    const incremental *self;
    aggregate_run *run;
    lane_set lifted, lowered;
    const uint8_t *complete; /* The rows with no NULL field; NULL for all. */
} pass;

static status keep_where_true(const pass *p, const term *guard, vector *mask) {
    TRY(lanes_evaluate(&p->lifted, guard));
    TRY(lanes_check(&p->lifted, guard, p->complete));
    const double *holds = p->lifted.lanes[guard->id].reals;
    mask->valid = arena_alloc(p->lifted.arena, p->lifted.rows);
    if (!mask->valid)
        return ERR_MEMORY;
    for (uint32_t row = 0; row < p->lifted.rows; row++)
        mask->valid[row] = holds[row] == 1;
    return OK;
}

static status valid_in_all(const pass *p, vector *columns, int count, const uint8_t **valid) {
    aggregate_run masks = {.args = columns, .arg_rows = p->lifted.rows, .out = p->lifted.arena};
    return script_complete_rows(&masks, count, valid);
}

/* Fills in the arguments of a fold's part. `args` is zeroed, with two to spare. */
static status lift(const pass *p, const term *fold, vector *args) {
    int first = fold->kind != TERM_EXTREME, used = fold->count - first, count = used;
    for (int i = 0; i < count; i++)
        TRY(lanes_to_column(&p->lifted, fold->args[first + i], &args[i]));
    args[count++].valid = (uint8_t *)p->complete;
    if (first && !term_is_true(fold->args[0]))
        TRY(keep_where_true(p, fold->args[0], &args[count++]));
    const uint8_t *valid;
    for (int i = first; i < fold->count; i++) {
        if (!p->lifted.lanes[fold->args[i]->id].overflows)
            continue;
        TRY(valid_in_all(p, args + used, count - used, &valid));
        TRY(lanes_check(&p->lifted, fold->args[i], valid));
    }
    TRY(valid_in_all(p, args, count, &valid));
    args[0].valid = (uint8_t *)valid;
    return OK;
}

static status run_fold(const pass *p, const term *fold, const part *its) {
    vector args[EXACT_MAX_DEGREE + 2] = {0};
    if (p->lifted.rows)
        TRY(lift(p, fold, args));
    aggregate_run run = *p->run;
    run.states += its->offset;
    run.args = args;
    run.out = p->lowered.arena;
    TRY(its->aggregate->run(its->aggregate, &run));
    if (!p->lowered.rows)
        return OK;
    if (fold->kind != TERM_SUM)
        return lanes_from_column(&p->lowered, fold, &run.result);
    p->lowered.lanes[fold->id].sums = run.result.data;
    return OK;
}

static status lower(const pass *p) {
    const derived *d = p->self->derived;
    const lane_set *s = &p->lowered;
    aggregate_run *run = p->run;
    TRY(lanes_evaluate(s, d->result));
    TRY(vector_alloc(&run->result, p->self->base.type, s->rows, run->out));
    TRY(vector_allow_nulls(&run->result, s->rows, run->out));
    vector result = run->result;
    const double *counts = s->lanes[d->folds[0]->id].reals;
    const span **overflows = s->lanes[d->result->id].overflows;
    const double *reals =
        result.type == TYPE_REAL && !overflows ? s->lanes[d->result->id].reals : NULL;
    for (uint32_t row = 0, rows = s->rows; row < rows; row++) {
        if (LIKELY(reals && counts[row] > 0 && reals[row] == reals[row])) {
            result.f64[row] = reals[row];
            continue;
        }
        if (overflows && overflows[row] && counts[row] > 0)
            return code_fail_overflow(*overflows[row], run->err);
        datum x = counts[row] > 0 ? lanes_get(s, d->result, row) : (datum){0};
        status stored = datum_to_cell(&x, &run->result, row, run->out);
        TRY(stored == ERR_DATA ? code_fail_result(s->def, &x, run->result.type, run->err) : stored);
    }
    if (!memchr(result.valid, 0, s->rows))
        run->result.valid = NULL;
    return OK;
}

static status run_in(const incremental *self, aggregate_run *run, arena *scratch) {
    const derived *d = self->derived;
    const ast_def *source = self->def->form->function->def;
    lane *lanes = arena_zalloc(scratch, 2 * sizeof(lane) * d->term_count);
    if (!lanes)
        return ERR_MEMORY;
    pass p = {
        self, run, .lifted = {source, run->arg_rows, run->args, lanes, scratch, run->err},
        .lowered = {source, run->script.lowered, NULL, lanes + d->term_count, scratch, run->err}};
    TRY(script_complete_rows(run, self->def->field_count, &p.complete));
    for (int i = 0; i < d->fold_count; i++)
        TRY(run_fold(&p, d->folds[i], &self->parts[i]));
    return run->script.lowered ? lower(&p) : OK;
}

static status run(const aggregate *self, aggregate_run *run) {
    arena scratch = {.mem = run->out->mem};
    status ran = run_in((const incremental *)self, run, &scratch);
    arena_free(&scratch);
    return ran;
}

static const part *first_part(const aggregate *self) {
    return ((const incremental *)self)->parts;
}

static const part *end_of_parts(const aggregate *self) {
    return first_part(self) + ((const incremental *)self)->derived->fold_count;
}

static status combine(const aggregate *self, void *state, const void *newer, memory *mem) {
    for (const part *p = first_part(self); p < end_of_parts(self); p++)
        TRY(p->aggregate->combine(p->aggregate, (char *)state + p->offset,
                                  (const char *)newer + p->offset, mem));
    return OK;
}

static void release(const aggregate *self, void *state) {
    for (const part *p = first_part(self); p < end_of_parts(self); p++)
        if (p->aggregate->release)
            p->aggregate->release(p->aggregate, (char *)state + p->offset);
}

static void persist(const aggregate *self, void *state, memory *mem, archive *a) {
    for (const part *p = first_part(self); p < end_of_parts(self); p++)
        p->aggregate->persist(p->aggregate, (char *)state + p->offset, mem, a);
}

status incremental_make(const def_aggregate *def, leave_order leave, arena *a,
                        const aggregate **out) {
    const derived *d = def->form->folded;
    part *parts = ARENA_ARRAY(a, part, d->fold_count);
    if (!parts)
        return ERR_MEMORY;
    incremental made = {{def->name, def->type, 0, run, combine, release, persist}, def, d, parts};
    for (int i = 0; i < d->fold_count; i++) {
        TRY(part_make(d->folds[i], leave, a, &parts[i].aggregate));
        parts[i].offset = made.base.size;
        made.base.size += parts[i].aggregate->size;
        if (!parts[i].aggregate->combine)
            made.base.combine = NULL;
    }
    return aggregate_copy(&made, sizeof made, a, out);
}
