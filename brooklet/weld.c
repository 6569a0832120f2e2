/* weld.c: fusion that makes one function of several, for operators that are compiled. */
#include "brooklet/weld.h"

static bool welds(const operator_decl *op, weld_kind kind) {
    return op->stage_count && op->stages->welds == kind;
}

static int group_of(int *groups, int o) {
    while (groups[o] != o)
        o = groups[o] = groups[groups[o]];
    return o;
}

static status append_all(program *p, index_list *to, index_list more, const bool *left_out) {
    for (int i = 0; i < more.count; i++)
        if (!left_out || !left_out[more.at[i]])
            TRY(APPEND(p->arena, to->at, to->count, more.at[i]));
    return OK;
}

static status absorb(program *p, operator_decl *whole, operator_decl part, const bool *is_inner) {
    TRY(APPEND(p->arena, whole->stages, whole->stage_count, *part.stages));
    TRY(append_all(p, &whole->inputs, part.inputs, is_inner));
    TRY(append_all(p, &whole->outputs, part.outputs, is_inner));
    TRY(append_all(p, &whole->reads, part.reads, NULL));
    return append_all(p, &whole->writes, part.writes, NULL);
}

/* Each group takes the place of its first operator. */
status weld_graphs(program *p, const int *writers) {
    int *groups = ARENA_ARRAY(p->arena, int, p->operator_count);
    bool *is_inner = arena_zalloc(p->arena, (size_t)p->queue_count);
    if (!groups || !is_inner)
        return ERR_MEMORY;
    for (int o = 0; o < p->operator_count; o++)
        groups[o] = o;
    for (int o = 0; o < p->operator_count; o++) {
        const operator_decl *op = &p->operators[o];
        for (int i = 0; welds(op, WELD_GRAPHS) && i < op->inputs.count; i++) {
            int writer = writers[op->inputs.at[i]];
            if (writer < 0 || !welds(&p->operators[writer], WELD_GRAPHS))
                continue;
            int a = group_of(groups, o), b = group_of(groups, writer);
            groups[MAX(a, b)] = MIN(a, b);
            is_inner[op->inputs.at[i]] = true;
        }
    }
    for (int o = 0; o < p->operator_count; o++) {
        operator_decl part = p->operators[o];
        if (!welds(&part, WELD_GRAPHS))
            continue;
        p->operators[o] = (operator_decl){0};
        TRY(absorb(p, &p->operators[group_of(groups, o)], part, is_inner));
    }
    return OK;
}

static status make_one_stage(program *p, operator_decl *op) {
    const stage *last = &op->stages[op->stage_count - 1];
    stage whole = *op->stages;
    buffer name = {.mem = p->arena->mem};
    for (const stage *s = op->stages; s <= last; s++) {
        buffer_printf(&name, "%s%s", name.length ? "_" : "", stage_name(s));
        whole.costly |= s->costly;
    }
    whole.name = name.failed ? NULL : arena_strndup(p->arena, name.data, name.length);
    buffer_free(&name);
    whole.parts = op->stages;
    whole.part_count = op->stage_count;
    whole.detail = op->stage_count > 1 ? NULL : whole.detail;
    whole.effect = EFFECT_OPAQUE;
    whole.paced = last->paced;
    whole.output = op->outputs.count ? p->queues[op->outputs.at[0]].types : (schema){0};
    whole.input_count = op->inputs.count;
    whole.reads = op->reads;
    whole.writes = op->writes;
    op->stages = arena_copy(p->arena, &whole, sizeof whole);
    op->stage_count = 1;
    return whole.name && op->stages ? OK : ERR_MEMORY;
}

status weld_finish(program *p) {
    for (operator_decl *op = p->operators; op < p->operators + p->operator_count; op++)
        if (op->stage_count && op->stages->welds)
            TRY(make_one_stage(p, op));
    return p->compile ? p->compile(p->compile_context, p) : OK;
}
