#include "brooklet/program.h"

#include "brooklet/wrappers.h"

bool stage_has_state(const stage *s) {
    return s->class->state.size || wrapper_has_state(s);
}

const char *stage_name(const stage *s) {
    return s->name ? s->name : s->class->name;
}

status program_queue(program *p, const char *name, schema types, int *queue) {
    name = name ? name : arena_printf(p->arena, "q%d", p->queue_count);
    if (!name)
        return ERR_MEMORY;
    *queue = p->queue_count;
    queue_decl added = {.name = name, .types = types};
    return APPEND(p->arena, p->queues, p->queue_count, added);
}

status program_queues_like(program *p, int like, int count, index_list *out) {
    *out = (index_list){count, ARENA_ARRAY(p->arena, int, count)};
    if (!out->at)
        return ERR_MEMORY;
    for (int i = 0; i < count; i++)
        TRY(program_queue(p, NULL, p->queues[like].types, &out->at[i]));
    return OK;
}

status program_input(program *p, const char *name, int *queue) {
    TRY(program_queue(p, name, (schema){0}, queue));
    p->queues[*queue].is_input = true;
    return OK;
}

status program_variable(program *p, const char *name, const variable_class *class, int *variable) {
    *variable = p->variable_count;
    variable_decl added = {name, arena_printf(p->arena, "$%s", name), .class = class};
    return added.key ? APPEND(p->arena, p->variables, p->variable_count, added) : ERR_MEMORY;
}

static status copy_list(program *p, index_list *list) {
    list->at = arena_copy(p->arena, list->at, (size_t)list->count * sizeof *list->at);
    return list->at ? OK : ERR_MEMORY;
}

static schema first_types(const program *p, index_list queues) {
    return queues.count ? p->queues[queues.at[0]].types : (schema){0};
}

status program_add(program *p, const stage *function, const operator_decl *wiring) {
    operator_decl op = *wiring;
    TRY(copy_list(p, &op.inputs));
    TRY(copy_list(p, &op.outputs));
    TRY(copy_list(p, &op.reads));
    TRY(copy_list(p, &op.writes));
    op.stages = arena_copy(p->arena, function, sizeof *function);
    if (!op.stages)
        return ERR_MEMORY;
    op.stage_count = 1;
    op.stages->input = first_types(p, op.inputs);
    op.stages->output = first_types(p, op.outputs);
    op.stages->input_count = op.inputs.count;
    op.stages->reads = op.reads;
    op.stages->writes = op.writes;
    return APPEND(p->arena, p->operators, p->operator_count, op);
}

status program_then(program *p, const stage *function, schema types, int *queue) {
    int input = *queue;
    TRY(program_queue(p, NULL, types, queue));
    return program_add(p, function, &(operator_decl){.inputs = {1, &input}, .outputs = {1, queue}});
}

status program_sink(program *p, const stage *function, int queue) {
    int outputs = 0;
    for (int q = 0; q < p->queue_count; q++)
        outputs += p->queues[q].is_output;
    stage sink = *function;
    sink.is_sink = true;
    TRY(program_then(p, &sink, (schema){0}, &queue));
    queue_decl *result = &p->queues[queue];
    result->is_output = true;
    result->name = outputs ? arena_printf(p->arena, "result%d", outputs + 1) : "result";
    return result->name ? OK : ERR_MEMORY;
}
