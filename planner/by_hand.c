/* by_hand.c: puts a program written by hand between the scans and the sinks.
 *
 * `Records` turns an input's rows into items, and `Rows` an output's items into rows. The inputs
 * of an ordered program must take turns by time, so they go through Merge, Records and Deal. */
#include "core/time/calendar.h"
#include "functions/def/effects.h"
#include "planner/hand/hand.h"

/* ---- Planning ---- */

static status gather_defs(by_hand *h, def_list outer, arena *a, failure *err) {
    const ast_brooklet *text = h->text;
    const ast_def **defs = ARENA_ARRAY(a, const ast_def *, outer.count + text->def_count);
    if (!defs)
        return ERR_MEMORY;
    for (int i = 0; i < outer.count + text->def_count; i++)
        defs[i] = i < outer.count ? outer.defs[i] : text->defs[i - outer.count];
    for (int i = 0; i < text->def_count; i++)
        TRY(def_check_alone(text->defs[i], a->mem, err));
    outer.defs = defs;
    outer.count += text->def_count;
    h->module = (def_module){outer, .arena = a};
    return OK;
}

static status find_input(const plan_options *options, def_name name, hand_input *in, failure *err) {
    catalog_entry entry;
    TRY(options->find(options->context, name.name, false, name.at, &entry, err));
    in->source = entry.source;
    if (entry.source && !source_describe(entry.source)->changing)
        return OK;
    fail_at(err, ERR_QUERY, name.at, "\"%s\" is %s, so it cannot be an input queue", name.name,
            entry.source ? "a changing table" : "a query");
    failure_hint(err, "Write a stream's rows to a file or a pipe, and read that.");
    return ERR_QUERY;
}

/* As in a query: beside a stream, a finished file with no time comes first, and a live one has
 * the time of its arrival. If no input has a time, they take turns by row number. */
static void choose_timing(hand_input *in, bool any_timed, int64_t per_second) {
    scan_spec *spec = &in->spec;
    if (spec->timing == TIMING_NONE) {
        bool live = source_describe(in->source)->live;
        spec->timing = live ? TIMING_ARRIVAL : any_timed ? TIMING_FIXED : TIMING_ROW;
        spec->scale = live ? timestamp_scale(TYPE_TIME) : row_scale(MICROS_PER_SECOND);
    }
    int64_t finer = per_second / spec->scale.per_second;
    spec->scale.per_second *= finer;
    spec->scale.per_number *= finer;
    spec->scale.unit *= finer;
}

static status time_inputs(by_hand *h, failure *err) {
    hand_input *end = h->inputs + h->text->input_count;
    int64_t per_second = MICROS_PER_SECOND;
    bool any_timed = false;
    for (hand_input *in = h->inputs; in < end; in++) {
        source_time found;
        TRY(source_find_time(in->source, false, &found, err));
        in->spec.timing = found.timing;
        in->spec.time_column = found.column;
        in->spec.scale = found.scale;
        any_timed |= found.timing != TIMING_NONE || source_describe(in->source)->live;
        if (found.timing != TIMING_NONE)
            per_second = MAX(per_second, found.scale.per_second);
    }
    for (hand_input *in = h->inputs; in < end; in++)
        choose_timing(in, any_timed, per_second);
    return OK;
}

static status find_inputs(by_hand *h, const plan_options *options, arena *a, failure *err) {
    const ast_brooklet *text = h->text;
    const time_scale untimed = row_scale(MICROS_PER_SECOND);
    bool live = false;
    for (int i = 0; i < text->input_count; i++) {
        hand_input *in = &h->inputs[i];
        TRY(find_input(options, text->inputs[i], in, err));
        live |= source_describe(in->source)->live;
        in->spec.scale = untimed;
        in->spec.state_key = in->spec.format1_key =
            arena_printf(a, "$reader of %s", text->inputs[i].name);
        if (!in->spec.state_key)
            return ERR_MEMORY;
    }
    for (int i = 0; i < text->output_count; i++)
        h->outputs[i].shape = (result_shape){.live = live, .scale = untimed, .zone = options->zone};
    return hand_is_merged(h) ? time_inputs(h, err) : OK;
}

status by_hand_plan(const ast_brooklet *text, const plan_options *options, arena *a, by_hand **out,
                    failure *err) {
    by_hand *h = *out = ARENA_NEW(a, by_hand);
    if (!h)
        return ERR_MEMORY;
    *h = (by_hand){text, .may_resume = options->may_resume, .err = err};
    h->operators = arena_zalloc(a, text->operator_count * sizeof *h->operators);
    h->inputs = arena_zalloc(a, text->input_count * sizeof *h->inputs);
    h->outputs = arena_zalloc(a, text->output_count * sizeof *h->outputs);
    if (!h->operators || !h->inputs || !h->outputs)
        return ERR_MEMORY;
    TRY(gather_defs(h, options->defs, a, err));
    TRY(hand_check_wiring(h, a, err));
    TRY(find_inputs(h, options, a, err));
    return hand_check_shapes(h, a, err);
}

const result_shape *by_hand_result(const by_hand *h, int output) {
    return &h->outputs[output].shape;
}

/* ---- Translation ---- */

static bool is_at_an_end(const by_hand *h, int queue) {
    for (int i = 0; i < h->text->output_count; i++)
        if (h->outputs[i].queue == queue)
            return true;
    return queue < h->text->input_count;
}

/* The program is empty, so these keep their numbers. An input's name goes to its raw chunks. */
static status add_queues_and_variables(const by_hand *h, program *p) {
    int unused;
    for (int q = 0; q < h->queue_count; q++) {
        const char *name =
            arena_printf(p->arena, is_at_an_end(h, q) ? "%s_items" : "%s", h->queues[q].name.name);
        TRY(name ? program_queue(p, name, (schema){0}, &unused) : ERR_MEMORY);
    }
    for (int v = 0; v < h->variable_count; v++)
        TRY(program_variable(p, h->variables[v].name, &hand_variable_class, &unused));
    return OK;
}

static status add_scan(const by_hand *h, int i, translation *t, int *queue, failure *err) {
    const hand_input *in = &h->inputs[i];
    program_source added = {.source = in->source};
    TRY(program_input(t->program, h->text->inputs[i].name, &added.queue));
    TRY(APPEND(t->program->arena, t->sources, t->source_count, added));
    *queue = added.queue;
    return source_add_scan(in->source, &in->spec, t->program, queue, err);
}

/* NULL if there is no memory. */
static stage *compiled_stage(program *p, const char *name, hand_part part) {
    stage made = {&hand_chain_class, arena_copy(p->arena, &part, sizeof part), name,
                  .costly = part.call != NULL, .welds = WELD_CHAINS};
    return made.params ? arena_copy(p->arena, &made, sizeof made) : NULL;
}

static status add_link(program *p, const stage *function, int from, int to) {
    return function ? program_add(p, function,
                                  &(operator_decl){.inputs = {1, &from}, .outputs = {1, &to}})
                    : ERR_MEMORY;
}

/* Merges the rows of input `number`, in `later`, into those of the inputs before it. */
static status add_merge(const by_hand *h, int number, program *p, int later, int *queue) {
    value_type *types = NULL;
    int count = 0, inputs[2] = {later, *queue};
    TRY(APPEND(p->arena, types, count, TYPE_INT));
    for (const hand_input *in = h->inputs; in <= h->inputs + number; in++)
        for (int c = 0; c < in->spec.count; c++)
            TRY(APPEND(p->arena, types, count, in->spec.types.types[c]));
    stage merge = {&hand_merge_class, arena_copy(p->arena, &number, sizeof number),
                   .state_key = arena_printf(p->arena, "$merge %d", number)};
    merge.format1_key = merge.state_key;
    if (!merge.params || !merge.state_key)
        return ERR_MEMORY;
    TRY(program_queue(p, NULL, (schema){count, types}, queue));
    return program_add(p, &merge, &(operator_decl){.inputs = {2, inputs}, .outputs = {1, queue}});
}

static status add_merged_inputs(const by_hand *h, translation *t, failure *err) {
    program *p = t->program;
    int count = h->text->input_count, rows, items;
    int *queues = arena_zalloc(p->arena, count * sizeof *queues);
    TRY(queues ? add_scan(h, 0, t, &rows, err) : ERR_MEMORY);
    for (int i = 1, later; i < count; i++) {
        TRY(add_scan(h, i, t, &later, err));
        TRY(add_merge(h, i, p, later, &rows));
        queues[i] = i;
    }
    TRY(program_queue(p, NULL, (schema){0}, &items));
    TRY(add_link(p, &(stage){&hand_records_class, h, .paced = true}, rows, items));
    return program_add(p, &(stage){.class = &hand_deal_class},
                       &(operator_decl){.inputs = {1, &items}, .outputs = {count, queues}});
}

static status add_inputs(const by_hand *h, translation *t, failure *err) {
    if (hand_is_merged(h))
        return add_merged_inputs(h, t, err);
    for (int i = 0, rows; i < h->text->input_count; i++) {
        TRY(add_scan(h, i, t, &rows, err));
        stage *records = compiled_stage(t->program, "Records", (hand_part){.input = &h->inputs[i]});
        if (records)
            records->paced = h->ordered;
        TRY(add_link(t->program, records, rows, i));
    }
    return OK;
}

/* Tells the rewrites which fields a filter reads, or a map writes. */
static status describe_effect(const def_module *m, const def_function *f, stage *s, arena *a) {
    bool *read = arena_zalloc(a, m->field_count), *written = arena_zalloc(a, m->field_count);
    int *fields = ARENA_ARRAY(a, int, m->field_count);
    if (!read || !written || !fields)
        return ERR_MEMORY;
    s->effect = def_is_filter(f, read)      ? EFFECT_FILTER
                : def_is_map(m, f, written) ? EFFECT_MAP
                                            : EFFECT_OPAQUE;
    s->fields.fields = fields;
    for (int i = 0; i < m->field_count; i++)
        if (s->effect == EFFECT_MAP || (s->effect == EFFECT_FILTER && read[i]))
            fields[s->fields.count++] = s->effect == EFFECT_MAP && written[i] ? -1 : i;
    return OK;
}

status by_hand_translate(const by_hand *h, translation *t, int *queues, failure *err) {
    program *p = t->program;
    p->by_hand = true;
    p->ordered = h->ordered;
    p->compile = hand_compile;
    p->compile_context = (void *)h;
    TRY(add_queues_and_variables(h, p));
    TRY(add_inputs(h, t, err));
    for (const hand_operator *op = h->operators; op < h->operators + h->text->operator_count;
         op++) {
        stage *call = compiled_stage(p, op->function->def->name, (hand_part){.call = op});
        TRY(call ? describe_effect(&h->module, op->function, call, p->arena) : ERR_MEMORY);
        TRY(program_add(p, call, &op->wiring));
    }
    for (int i = 0; i < h->text->output_count; i++) {
        const hand_output *out = &h->outputs[i];
        queues[i] = out->queue;
        const stage *rows = compiled_stage(p, "Rows", (hand_part){.output = out});
        TRY(rows ? program_then(p, rows, out->shape.types, &queues[i]) : ERR_MEMORY);
    }
    return OK;
}
