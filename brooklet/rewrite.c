/* rewrite.c: sharing, reordering, fusion and fission, each with the condition that makes it safe.
 *
 * A rewrite edits the operators in place; one that is no longer needed is left with no stages,
 * and swept away at the end. */
#include "brooklet/fission/fission.h"
#include "brooklet/weld.h"

enum {
    NOBODY = -1,
    MAX_FUSED = 32 /* Fused stages call each other, so this bounds the stack. */
};

/* Who uses each queue. */
typedef struct {
    program *p;
    int *writer;
    int *readers; /* How many. */
} wiring;

static status trace_wiring(program *p, wiring *w) {
    *w = (wiring){p, ARENA_ARRAY(p->arena, int, p->queue_count),
                  arena_zalloc(p->arena, (size_t)p->queue_count * sizeof(int))};
    if (!w->writer || !w->readers)
        return ERR_MEMORY;
    for (int q = 0; q < p->queue_count; q++)
        w->writer[q] = NOBODY;
    for (int o = 0; o < p->operator_count; o++) {
        const operator_decl *op = &p->operators[o];
        for (int i = 0; op->stage_count && i < op->inputs.count; i++)
            w->readers[op->inputs.at[i]]++;
        for (int i = 0; op->stage_count && i < op->outputs.count; i++)
            w->writer[op->outputs.at[i]] = o;
    }
    return OK;
}

static bool is_link(const operator_decl *op) {
    return op->stage_count && op->inputs.count == 1 && op->outputs.count == 1;
}

/* It has no variables, so its steps may happen in any order, on any thread. */
static bool is_pure(const operator_decl *op) {
    for (int i = 0; i < op->stage_count; i++)
        if (stage_has_state(&op->stages[i]) || op->stages[i].is_sink)
            return false;
    return is_link(op) && !op->reads.count && !op->writes.count;
}

/* The operator that feeds `op` and nothing else, if it is all that feeds `op`. */
static operator_decl *sole_feeder(const wiring *w, const operator_decl *op) {
    if (!op->stage_count || op->inputs.count != 1 || op->role != ROLE_PLAIN)
        return NULL;
    int queue = op->inputs.at[0];
    if (w->writer[queue] == NOBODY || w->readers[queue] != 1)
        return NULL;
    operator_decl *feeder = &w->p->operators[w->writer[queue]];
    return feeder != op && feeder->outputs.count == 1 && feeder->role == ROLE_PLAIN ? feeder : NULL;
}

/* ---- Sharing ---- */

static bool computes_the_same(const operator_decl *a, const operator_decl *b) {
    if (!a->stage_count || a->inputs.count != b->inputs.count || a->outputs.count != 1 ||
        memcmp(a->inputs.at, b->inputs.at, (size_t)a->inputs.count * sizeof(int)) != 0)
        return false;
    const stage *x = a->stages;
    const stage *y = b->stages;
    return x->class == y->class && x->wrap == y->wrap && x->share_key &&
           !strcmp(x->share_key, y->share_key);
}

/* Operators were added after those that feed them, so one pass finds equal subplans. */
static status share(program *p) {
    int *stand_in = ARENA_ARRAY(p->arena, int, p->queue_count);
    if (!stand_in)
        return ERR_MEMORY;
    for (int q = 0; q < p->queue_count; q++)
        stand_in[q] = q;
    for (operator_decl *op = p->operators; op < p->operators + p->operator_count; op++) {
        for (int i = 0; i < op->inputs.count; i++)
            op->inputs.at[i] = stand_in[op->inputs.at[i]];
        if (!op->stages->share_key || op->outputs.count != 1)
            continue;
        for (const operator_decl *twin = p->operators; twin < op && op->stage_count; twin++) {
            if (computes_the_same(twin, op)) {
                stand_in[op->outputs.at[0]] = twin->outputs.at[0];
                op->stage_count = 0;
            }
        }
    }
    return OK;
}

/* ---- Reordering ---- */

static size_t row_width(schema types) {
    size_t width = 0;
    for (int c = 0; c < types.count; c++)
        width += type_width(types.types[c]);
    return width;
}

/* Whether the map writes no field that the filter reads. */
static bool leaves_alone(const stage *map, const stage *filter) {
    for (int i = 0; i < filter->fields.count; i++) {
        int field = filter->fields.fields[i];
        int from = field < map->fields.count ? map->fields.fields[field] : NOBODY;
        if (from == NOBODY || (from != field && !filter->class->remap))
            return false;
    }
    return true;
}

static bool may_pass(const stage *mover, const operator_decl *before) {
    row_effect passed = before->stages->effect;
    if (mover->effect == EFFECT_FILTER)
        return passed == EFFECT_BY_TIME ||
               (passed == EFFECT_MAP && is_pure(before) && leaves_alone(before->stages, mover));
    /* A map that widens its rows would cost the window more than it saves. */
    return mover->effect == EFFECT_MAP && (passed == EFFECT_BY_TIME || passed == EFFECT_BY_COUNT) &&
           row_width(mover->output) <= row_width(mover->input);
}

static status rename_fields(program *p, stage *filter, const stage *map) {
    int *fields = ARENA_ARRAY(p->arena, int, filter->fields.count);
    filter->params = filter->class->remap(filter->params, map->fields.fields, p->arena);
    if (!fields || !filter->params)
        return ERR_MEMORY;
    for (int i = 0; i < filter->fields.count; i++)
        fields[i] = map->fields.fields[filter->fields.fields[i]];
    filter->fields.fields = fields;
    return OK;
}

/* The two operators trade functions, and keep their queues. */
static status swap(program *p, operator_decl *first, operator_decl *second) {
    stage mover = *second->stages;
    stage passed = *first->stages;
    if (passed.effect == EFFECT_MAP && mover.class->remap)
        TRY(rename_fields(p, &mover, &passed));
    if (mover.effect == EFFECT_FILTER)
        mover.input = mover.output = passed.input;
    else
        passed.input = passed.output = mover.output;
    /* The operator that is passed now holds other rows. */
    if (stage_has_state(&passed) && passed.state_key && mover.state_key) {
        passed.state_key = arena_printf(p->arena, "%s<%s", passed.state_key, mover.state_key + 1);
        if (!passed.state_key)
            return ERR_MEMORY;
    }
    *first->stages = mover;
    *second->stages = passed;
    p->queues[first->outputs.at[0]].types = mover.output;
    return OK;
}

static status reorder(program *p) {
    wiring w;
    TRY(trace_wiring(p, &w));
    for (int o = 0; o < p->operator_count; o++) {
        operator_decl *op = &p->operators[o];
        /* The count ends a filter's walk round a cycle. */
        for (int moves = 0; moves < p->operator_count && is_pure(op); moves++) {
            operator_decl *before = sole_feeder(&w, op);
            if (!before || !is_link(before) || before->reads.count || before->writes.count ||
                !may_pass(op->stages, before))
                break;
            TRY(swap(p, before, op));
            op = before;
        }
    }
    return OK;
}

/* ---- Fusion ---- */

static bool list_has(index_list list, int item) {
    for (int i = 0; i < list.count; i++)
        if (list.at[i] == item)
            return true;
    return false;
}

static bool uses(const operator_decl *op, int variable) {
    return op->stage_count && (list_has(op->reads, variable) || list_has(op->writes, variable));
}

static bool variables_are_private(const program *p, const operator_decl *a,
                                  const operator_decl *b) {
    for (int v = 0; v < p->variable_count; v++) {
        if (!uses(a, v) && !uses(b, v))
            continue;
        for (const operator_decl *op = p->operators; op < p->operators + p->operator_count; op++)
            if (op != a && op != b && uses(op, v))
                return false;
    }
    return true;
}

static status unite(program *p, index_list *into, index_list more) {
    int *all = ARENA_ARRAY(p->arena, int, into->count + more.count);
    if (!all)
        return ERR_MEMORY;
    into->at = memcpy(all, into->at, (size_t)into->count * sizeof *all);
    for (int i = 0; i < more.count; i++)
        if (!list_has(*into, more.at[i]))
            all[into->count++] = more.at[i];
    return OK;
}

static status fuse_pair(wiring *w, operator_decl *first, operator_decl *second) {
    stage *stages = ARENA_ARRAY(w->p->arena, stage, first->stage_count + second->stage_count);
    if (!stages)
        return ERR_MEMORY;
    memcpy(stages, first->stages, (size_t)first->stage_count * sizeof *stages);
    memcpy(stages + first->stage_count, second->stages,
           (size_t)second->stage_count * sizeof *stages);
    TRY(unite(w->p, &first->reads, second->reads));
    TRY(unite(w->p, &first->writes, second->writes));
    first->stages = stages;
    first->stage_count += second->stage_count;
    first->outputs = second->outputs;
    second->stage_count = 0;
    for (int i = 0; i < first->outputs.count; i++)
        w->writer[first->outputs.at[i]] = (int)(first - w->p->operators);
    return OK;
}

static status fuse(program *p, bool only_pure) {
    wiring w;
    TRY(trace_wiring(p, &w));
    for (operator_decl *op = p->operators; op < p->operators + p->operator_count; op++) {
        operator_decl *before = sole_feeder(&w, op);
        if (before && before->stage_count + op->stage_count <= MAX_FUSED &&
            !before->stages[before->stage_count - 1].paced &&
            (only_pure ? is_pure(before) && is_pure(op) : variables_are_private(p, before, op)))
            TRY(fuse_pair(&w, before, op));
    }
    return OK;
}

/* ---- Fission, and one reader for each queue ---- */

static status duplicate(step *s, batch *item, int port) {
    (void)port;
    const index_list *outputs = s->params;
    for (int i = 0; i < outputs->count; i++)
        TRY(step_emit(s, i, batch_retain(item)));
    return OK;
}

static const operator_class dup_class = {.name = "Dup", .fire = duplicate};

static bool is_costly(const operator_decl *op) {
    for (int i = 0; i < op->stage_count; i++)
        if (op->stages[i].costly)
            return true;
    return false;
}

static bool is_worth_copies(const operator_decl *op) {
    return is_pure(op) && is_costly(op);
}

/* What is worth copies is not welded to what cannot have them. */
static bool may_weld(const program *p, const operator_decl *a, const operator_decl *b, int copies) {
    bool keeps_copies = is_pure(a) == is_pure(b) || !(is_worth_copies(a) || is_worth_copies(b));
    return a->stages->welds == WELD_CHAINS && b->stages->welds == WELD_CHAINS &&
           a->stage_count + b->stage_count <= MAX_FUSED && (copies == 1 || keeps_copies) &&
           variables_are_private(p, a, b);
}

static status weld(program *p, int copies) {
    wiring w;
    TRY(trace_wiring(p, &w));
    for (operator_decl *op = p->operators; op < p->operators + p->operator_count; op++) {
        operator_decl *before = sole_feeder(&w, op);
        if (before && may_weld(p, before, op, copies))
            TRY(fuse_pair(&w, before, op));
    }
    return weld_graphs(p, w.writer);
}

/* Cheap filters go into the copies of a keyed operator, so that fewer rows are merged. */
static status fuse_filters_with_keyed(program *p) {
    wiring w;
    TRY(trace_wiring(p, &w));
    for (operator_decl *op = p->operators; op < p->operators + p->operator_count; op++) {
        operator_decl *before = sole_feeder(&w, op);
        if (before && before->stages->partition[0].count && before->stage_count < MAX_FUSED &&
            is_pure(op) && op->stages->effect == EFFECT_FILTER && !is_costly(op))
            TRY(fuse_pair(&w, before, op));
    }
    return OK;
}

/* Lists the operators afresh, without the dead ones, and with copies of the keyed ones and of the
 * costly pure ones. */
static status split_operators(program *p, int copies) {
    const operator_decl *old = p->operators;
    int count = p->operator_count;
    p->operator_count = 0;
    for (int o = 0; o < count; o++) {
        bool is_keyed = old[o].stage_count && old[o].stages->partition[0].count;
        if (copies > 1 && (is_keyed || is_worth_copies(&old[o])))
            TRY(fission_add(p, &old[o], copies));
        else if (old[o].stage_count)
            TRY(APPEND(p->arena, p->operators, p->operator_count, old[o]));
    }
    return OK;
}

/* Gives each of the `readers` of `queue`, all among `later`, a copy of its own. */
static status add_dup(program *p, int queue, int readers, operator_decl *later, int count) {
    index_list *copies = ARENA_NEW(p->arena, index_list);
    if (!copies)
        return ERR_MEMORY;
    TRY(program_queues_like(p, queue, readers, copies));
    const int *copy = copies->at;
    for (operator_decl *op = later; op < later + count; op++)
        for (int i = 0; op->stage_count && i < op->inputs.count; i++)
            if (op->inputs.at[i] == queue)
                op->inputs.at[i] = *copy++;
    return program_add(p, &(stage){.class = &dup_class, .params = copies},
                       &(operator_decl){.inputs = {1, &queue}, .outputs = *copies});
}

static status add_dups(program *p) {
    wiring w;
    TRY(trace_wiring(p, &w));
    operator_decl *old = p->operators;
    int count = p->operator_count;
    int queues = p->queue_count;
    p->operator_count = 0;
    for (int o = 0; o < count; o++) {
        for (int i = 0; old[o].stage_count && i < old[o].inputs.count; i++) {
            int queue = old[o].inputs.at[i];
            if (queue < queues && w.readers[queue] > 1)
                TRY(add_dup(p, queue, w.readers[queue], old + o, count - o));
        }
        TRY(APPEND(p->arena, p->operators, p->operator_count, old[o]));
    }
    return OK;
}

/* Variables that compute the same, and yet are not shared, are told apart by a number. */
static status number_twins(program *p) {
    const char **keys = NULL;
    int count = 0;
    for (operator_decl *op = p->operators; op < p->operators + p->operator_count; op++) {
        stage *s = op->stages;
        if (!op->stage_count || !stage_has_state(s) || !s->state_key)
            continue;
        int twins = 0;
        for (int i = 0; i < count; i++)
            twins += !strcmp(keys[i], s->state_key);
        TRY(APPEND(p->arena, keys, count, s->state_key));
        if (twins && !(s->state_key = arena_printf(p->arena, "%s#%d", s->state_key, twins + 1)))
            return ERR_MEMORY;
    }
    return OK;
}

status program_finish(program *p, const rewrite_options *options) {
    if (options->share)
        TRY(share(p));
    if (options->reorder)
        TRY(reorder(p));
    TRY(number_twins(p));
    int copies = options->fission ? options->threads : 1;
    if (options->fusion && p->compile && !p->ordered)
        TRY(weld(p, copies));
    TRY(weld_finish(p));
    TRY(add_dups(p));
    /* Pure operators fuse first, so that fission takes the longest runs of them. */
    if (options->fusion && copies > 1)
        TRY(fuse_filters_with_keyed(p));
    if (options->fusion)
        TRY(fuse(p, true));
    TRY(split_operators(p, copies));
    if (options->fusion)
        TRY(fuse(p, false));
    return split_operators(p, 1);
}
