/* rewrite.c: one operator becomes several copies. The executor relies on their order: first what
 * feeds them, then the copies, then what gathers their results. */
#include "brooklet/fission/fission.h"
#include "brooklet/wrappers.h"

static status prepend_stage(program *p, operator_decl *op, stage first) {
    stage *stages = ARENA_ARRAY(p->arena, stage, op->stage_count + 1);
    if (!stages)
        return ERR_MEMORY;
    stages[0] = first;
    memcpy(stages + 1, op->stages, (size_t)op->stage_count++ * sizeof *stages);
    op->stages = stages;
    return OK;
}

/* The Exchange, with a Wait before it if the operator's wrapper keeps rows. */
static status add_exchange(program *p, const stage *keyed, const exchange_params *params,
                           const operator_decl *wiring) {
    const void *kept = arena_copy(p->arena, params, sizeof *params);
    TRY(kept ? program_add(p, &(stage){&exchange_class, .params = kept}, wiring) : ERR_MEMORY);
    stage wait = {&wait_class, .wrap = keyed->wrap, .input = keyed->input,
                  .output = keyed->input_count > 1 ? (schema){0} : keyed->input,
                  .input_count = keyed->input_count};
    return wrapper_has_state(keyed) ? prepend_stage(p, &p->operators[p->operator_count - 1], wait)
                                    : OK;
}

static status add_select(program *p, operator_decl *copy, const exchange_params *params) {
    const void *kept = arena_copy(p->arena, params, sizeof *params);
    TRY(kept ? prepend_stage(p, copy, (stage){&select_class, .params = kept}) : ERR_MEMORY);
    copy->stages[KEYED_STAGE].input_count = 1;
    copy->stages[KEYED_STAGE].wrap &= ~(unsigned)WRAP_INSTANTS;
    return OK;
}

static status add_merge(program *p, const int *count, operator_decl wiring) {
    const stage merge = {&merge_class, .params = count};
    if (*count < MANY_COPIES)
        return program_add(p, &merge, &wiring);
    index_list outputs = wiring.outputs;
    TRY(program_queues_like(p, outputs.at[0], 1, &wiring.outputs));
    TRY(program_add(p, &merge, &wiring));
    TRY(program_add(p, &(stage){.class = &merge_rows_class},
                    &(operator_decl){.inputs = wiring.outputs, .outputs = outputs}));
    operator_decl rows = p->operators[--p->operator_count];
    return fission_add(p, &rows, *count);
}

status fission_add(program *p, const operator_decl *op, int copies) {
    const stage *first = op->stages;
    bool by_key = stage_has_state(first);
    copies = by_key ? MIN(copies, KEY_GROUPS) : copies;
    exchange_params params = {.keys = {first->partition[0], first->partition[1]}};
    for (int i = 0; i < op->inputs.count; i++)
        params.types[i] = p->queues[op->inputs.at[i]].types;
    const int *count = arena_copy(p->arena, &copies, sizeof copies);
    operator_decl before = {.inputs = op->inputs, .role = by_key ? ROLE_EXCHANGE : ROLE_SPLIT};
    operator_decl after = {.outputs = op->outputs, .role = ROLE_JOIN};
    TRY(count ? program_queues_like(p, op->inputs.at[0], *count, &before.outputs) : ERR_MEMORY);
    TRY(program_queues_like(p, op->outputs.at[0], *count, &after.inputs));
    TRY(by_key ? add_exchange(p, first, &params, &before)
               : program_add(p, &(stage){&split_class, .params = count}, &before));
    for (; params.copy < *count; params.copy++) {
        operator_decl copy = *op;
        copy.role = ROLE_COPY;
        copy.inputs = (index_list){1, &before.outputs.at[params.copy]};
        copy.outputs.at = &after.inputs.at[params.copy];
        TRY(by_key ? add_select(p, &copy, &params) : OK);
        TRY(APPEND(p->arena, p->operators, p->operator_count, copy));
    }
    return by_key ? add_merge(p, count, after)
                  : program_add(p, &(stage){&join_class, .params = count}, &after);
}
