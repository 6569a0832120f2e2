#include "core/script.h"

#include "core/rows/missing_row.h"

status script_complete_rows(const aggregate_run *run, int count, const uint8_t **valid) {
    *valid = NULL;
    for (int i = 0; i < count && run->arg_rows; i++) {
        const uint8_t *next = run->args[i].valid;
        if (!next || !*valid) {
            *valid = next ? next : *valid;
            continue;
        }
        uint8_t *both = arena_alloc(run->out, run->arg_rows);
        if (!both)
            return ERR_MEMORY;
        for (uint32_t row = 0; row < run->arg_rows; row++)
            both[row] = (*valid)[row] & next[row];
        *valid = both;
    }
    return OK;
}

status script_begin(const aggregate *self, aggregate_run *run, int strict_args, script_context *c,
                    const uint8_t **valid) {
    if (run->script.lowered) {
        TRY(vector_alloc(&run->result, self->type, run->script.lowered, run->out));
        TRY(vector_allow_nulls(&run->result, run->script.lowered, run->out));
    }
    *c = (script_context){.self = self,
                          .x = strict_args > 0 && run->arg_rows ? run->args[0].data : NULL,
                          .y = strict_args > 1 && run->arg_rows ? run->args[1].data : NULL,
                          .run = run,
                          .mem = run->mem,
                          .result = run->result};
    return script_complete_rows(run, strict_args, valid);
}

status script_end(aggregate_run *run) {
    if (run->script.lowered && !memchr(run->result.valid, 0, run->script.lowered))
        run->result.valid = NULL;
    return OK;
}

status script_missing_row(const aggregate_run *run) {
    return fail_missing_row(run->err);
}

status aggregate_copy(const void *prototype, size_t size, arena *a, const aggregate **out) {
    *out = arena_copy(a, prototype, size);
    return *out ? OK : ERR_MEMORY;
}
