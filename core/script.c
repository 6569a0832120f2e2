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

status script_missing_row(const aggregate_run *run) {
    return fail_missing_row(run->err);
}

status aggregate_copy(const void *prototype, size_t size, arena *a, const aggregate **out) {
    *out = arena_copy(a, prototype, size);
    return *out ? OK : ERR_MEMORY;
}
