/* steps.h: the steps that the interpreter and native code share. Those that give an `ending` give
 * ENDED_IN_FAULT only if the instruction has a handler. */
#pragma once

#include "functions/machine/machine.h"

enum { SMALLEST_HEAP_LIMIT = 96 << 10 };

/* machine.c */
status machine_grow_stack(machine *m, size_t words);
/* A check of `ip` has failed on those numbers. */
ending step_raise(machine *m, const instruction *ip, int64_t x, int64_t y);
/* The last fault has come to `ip`. */
ending step_raise_again(machine *m, const instruction *ip);
/* `ip` has failed with `outcome`. */
ending step_fail(machine *m, const instruction *ip, status outcome);
/* The fuel has run out. */
ending step_poll(machine *m, const instruction *ip, bool is_native);

/* interpret.c. These take their operands from the frame. */
ending step_builtin(machine *m, const instruction *ip, word *fp);
ending step_call(machine *m, const instruction *ip, word *fp);
ending step_own(machine *m, const instruction *ip, word *array);
bool step_same_text(uint64_t head, const char *x, const char *y);
/* Runs the newest frame from `ip`, until `last` has returned. */
ending interpret(machine *m, const instruction *ip, const call_frame *last);

/* Makes the newest frame, but for its parameters. */
ALWAYS_INLINE status machine_enter(machine *m, routine *r, word *result) {
    word *old_top = m->top;
    stack_segment *old_segment = m->segment;
    size_t words = (size_t)r->below + (size_t)r->above;
    if (UNLIKELY(words > (size_t)(m->segment->end - m->top) || m->depth >= MAX_CALL_DEPTH))
        TRY(machine_grow_stack(m, words));
    word *fp = m->top + r->below;
    memcpy(m->top, r->pattern, (size_t)r->below * sizeof(word));
    if (r->yields) /* So that what is saved is the same each time. */
        memset(fp, 0, (size_t)r->above * sizeof(word));
    *(call_frame *)fp =
        (call_frame){m->fields, fp, r, m->frame, NULL, result, old_top, old_segment};
    m->top += words;
    m->frame = (call_frame *)fp;
    m->depth++;
    return OK;
}

ALWAYS_INLINE void machine_leave(machine *m) {
    m->top = m->frame->old_top;
    m->segment = m->frame->old_segment;
    m->frame = m->frame->caller;
    m->depth--;
}
