/* translate.c: a plan's operations as the operators and queues of a Brooklet program. */
#include "planner/plan.h"
#include "relops/group/format1.h"

/* How many operators of one kind have state, so far. */
typedef struct {
    const char *name;
    int count;
} tally;

typedef struct {
    const planner *planner;
    translation *into;
    int *scan_queues; /* For each input. */
    tally *tallies;
    int tally_count;
} translator;

/* Format 1 names a variable by its place: "$q1.Range2" is the second Range of the first query,
 * counting from the inputs. */
static status name_by_place(translator *t, const char *name, const char **key) {
    arena *a = t->into->program->arena;
    int i = 0;
    while (i < t->tally_count && strcmp(t->tallies[i].name, name) != 0)
        i++;
    if (i == t->tally_count)
        TRY(APPEND(a, t->tallies, t->tally_count, ((tally){name, 0})));
    *key = arena_printf(a, "$q%d.%s%d", t->into->plan_count, name, ++t->tallies[i].count);
    return *key ? OK : ERR_MEMORY;
}

status translation_input(translation *t, source *s, int *queue) {
    for (int i = 0; i < t->source_count; i++) {
        *queue = t->sources[i].queue;
        if (t->sources[i].source == s)
            return OK;
    }
    TRY(program_input(t->program, source_describe(s)->name, queue));
    return APPEND(t->program->arena, t->sources, t->source_count, ((program_source){s, *queue}));
}

static status add_scan(translator *t, const plan_input *in, int *queue, failure *err) {
    scan_spec spec;
    TRY(input_scan_spec(t->planner, in, &spec));
    TRY(name_by_place(t, "Reader", &spec.format1_key));
    TRY(translation_input(t->into, in->source, queue));
    return source_add_scan(in->source, &spec, t->into->program, queue, err);
}

static status add_operation(translator *t, const operation *op, int *queue) {
    program *p = t->into->program;
    op = operation_needed(op);
    for (int i = 0; op->reads; i++) {
        *queue = t->scan_queues[i];
        if (t->planner->inputs[i] == op->reads)
            return OK;
    }
    int inputs[2];
    stage function = op->function;
    for (; function.input_count < 2 && op->inputs[function.input_count]; function.input_count++)
        TRY(add_operation(t, op->inputs[function.input_count], &inputs[function.input_count]));
    if (!function.input_count) {
        TRY(program_queue(p, NULL, (schema){0}, &inputs[function.input_count++]));
        p->queues[inputs[0]].is_start = true;
    }
    if (stage_has_state(&function) && function.from_format1 != format1_as_window)
        TRY(name_by_place(t, function.class->name, &function.format1_key));
    /* A lookup's window, which has just been added, was saved in the lookup's part. */
    if (function.from_format1 && op->inputs[1] &&
        op->inputs[1]->function.from_format1 == format1_as_window)
        p->operators[p->operator_count - 1].stages->format1_key = function.format1_key;
    TRY(program_queue(p, NULL, op->types, queue));
    return program_add(
        p, &function,
        &(operator_decl){.inputs = {function.input_count, inputs}, .outputs = {1, queue}});
}

status plan_translate(plan *p, translation *t, int *queue, failure *err) {
    const planner *from = &p->planner;
    translator state = {from, t,
                        .scan_queues = ARENA_ARRAY(t->program->arena, int, from->input_count)};
    if (!state.scan_queues)
        return ERR_MEMORY;
    t->plan_count++;
    for (int i = 0; i < from->input_count; i++)
        TRY(add_scan(&state, from->inputs[i], &state.scan_queues[i], err));
    return add_operation(&state, p->root, queue);
}

status plan_translate_unscanned(plan *p, program *into, int *inputs, int *queue) {
    const planner *from = &p->planner;
    for (int i = 0; i < from->input_count; i++) {
        scan_spec spec;
        TRY(input_scan_spec(from, from->inputs[i], &spec));
        TRY(program_input(into, from->inputs[i]->info->name, &inputs[i]));
        into->queues[inputs[i]].types = spec.types;
    }
    translation alone = {.program = into, .plan_count = 1};
    return add_operation(&(translator){from, &alone, .scan_queues = inputs}, p->root, queue);
}
