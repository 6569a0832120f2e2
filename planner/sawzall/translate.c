#include "planner/sawzall/translate.h"

#include "core/paths.h"
#include "io/text/raw_lines.h"
#include "planner/sawzall/operators.h"

/* ---- The statics ---- */

static status find_channel(szl_plan *plan, const szl_table_form *form, arena *a, int *channel,
                           failure *err) {
    outlet_plan *o = &plan->outlets;
    const text_ref *text = text_at(form->path);
    outlet_file file = {arena_strndup(a, text_data(text), text->length), form->path_at};
    if (!file.path)
        return ERR_MEMORY;
    if (!*file.path && plan->status == OK)
        return fail_at(err, ERR_QUERY, file.at, "the path of this file is empty");
    *channel = strcmp(file.path, "/dev/stderr") ? CHANNEL_OUTPUT : CHANNEL_ERRORS;
    if (!*file.path || !strcmp(file.path, "/dev/stdout") || *channel == CHANNEL_ERRORS)
        return OK;
    int known = 0;
    while (known < o->file_count && strcmp(o->files[known].path, file.path) != 0 &&
           !paths_collide(o->files[known].path, file.path))
        known++;
    *channel = FIRST_FILE_CHANNEL + known;
    return known < o->file_count ? OK
                                 : arena_append(a, &o->files, &o->file_count, &file, sizeof file);
}

static status check_tables(szl_plan *plan, arena *a, failure *err) {
    int count = plan->program.world.table_count;
    if (!(plan->channels = ARENA_ARRAY(a, int, count)))
        return ERR_MEMORY;
    for (int i = 0; i < count; i++) {
        const szl_table_form *form = plan->program.tables[i]->type->table;
        if (form->size && form->size->i < 0)
            return fail_at(err, ERR_QUERY, form->size_at, "the size of a table cannot be negative");
        if (form->path)
            TRY(find_channel(plan, form, a, &plan->channels[i], err));
    }
    return OK;
}

static status run_statics(szl_plan *plan, szl_context *c, arena *a, failure *err) {
    c->machine.sets_statics = true;
    status outcome = machine_call(&c->machine, plan->program.set_statics, NULL, NULL);
    if (outcome == ERR_DATA) {
        plan->status = outcome;
        plan->failure = *err;
        outcome = szl_output_fail(c->item, outcome, err);
    }
    TRY(outcome);
    TRY(machine_freeze(&c->machine, a));
    plan->prelude = batch_retain(c->item);
    return batch_release_with(a, plan->prelude);
}

status szl_set_statics(szl_plan *plan, arena *a, failure *err) {
    szl_context c;
    status outcome = szl_context_open(&c, &plan->program.world, a->mem, err);
    if (outcome == OK)
        outcome = run_statics(plan, &c, a, err);
    szl_context_close(&c);
    return outcome == OK ? check_tables(plan, a, err) : outcome;
}

/* ---- The operators ---- */

static status add_lines(source *const *sources, int count, translation *t, int *queue) {
    program *p = t->program;
    if (!count) {
        TRY(program_queue(p, "start", (schema){0}, queue));
        p->queues[*queue].is_start = true;
        return OK;
    }
    int *queues = ARENA_ARRAY(p->arena, int, count);
    if (!queues)
        return ERR_MEMORY;
    for (int i = 0; i < count; i++)
        TRY(translation_input(t, sources[i], &queues[i]));
    return raw_lines_add(sources, queues, count, p, queue);
}

/* Tables in different scopes may have one name. */
static status add_variable(szl_plan *plan, const szl_table *table, program *p,
                           index_list *variables) {
    int namesakes = 0, variable;
    for (int i = 0; i < plan->kept_count; i++)
        namesakes += !strcmp(plan->kept[i].table->name, table->name);
    const char *name =
        namesakes ? arena_printf(p->arena, "%s#%d", table->name, namesakes + 1) : table->name;
    kept_table kept = {.table = table};
    TRY(name ? szl_aggregate_make(table, p->arena, &kept.aggregate) : ERR_MEMORY);
    TRY(APPEND(p->arena, plan->kept, plan->kept_count, kept));
    TRY(program_variable(p, name, &szl_table_class, &variable));
    return APPEND(p->arena, variables->at, variables->count, variable);
}

static status add_operator(program *p, stage function, operator_decl wiring, schema types,
                           int *queue) {
    int input = *queue;
    TRY(program_queue(p, NULL, types, queue));
    wiring.inputs = (index_list){1, &input};
    wiring.outputs = (index_list){1, queue};
    return program_add(p, &function, &wiring);
}

static bool is_worth_combining(const szl_plan *plan) {
    bool can = false;
    for (int i = 0; i < plan->kept_count; i++)
        can |= szl_can_combine(&plan->kept[i]);
    return can && plan->combines && plan->input;
}

status szl_translate(szl_plan *plan, source *const *sources, int count, translation *t,
                     int *queue) {
    program *p = t->program;
    index_list variables = {0};
    plan->input = count ? *sources : NULL;
    plan->outlets.options = plan->options;
    for (int i = 0; i < plan->program.world.table_count; i++) {
        const szl_table *table = plan->program.tables[i];
        if (table->type->table->kind != TABLE_COLLECTION && !table->type->table->path)
            TRY(add_variable(plan, table, p, &variables));
    }
    TRY(add_lines(sources, count, t, queue));
    /* A copy's output waits until its step ends, and with no input that may be never. */
    TRY(program_then(p, &(stage){&szl_map_class, plan, .costly = count > 0}, (schema){0}, queue));
    if (is_worth_combining(plan))
        TRY(program_then(p, &(stage){&szl_combine_class, .params = plan}, (schema){0}, queue));
    TRY(add_operator(p, (stage){&szl_reduce_class, plan, .state_key = "$script started"},
                     (operator_decl){.reads = variables, .writes = variables}, (schema){0}, queue));
    return add_operator(p, (stage){&szl_print_class, plan, .state_key = "$script files"},
                        (operator_decl){.reads = variables}, outlets_shape(false).types, queue);
}
