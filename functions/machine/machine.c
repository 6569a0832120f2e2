/* machine.c: a machine's life, its stack, its faults, and what it does when its fuel runs out. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/patience.h"
#include "functions/machine/steps.h"

enum { FUEL = 200000, SEGMENT_WORDS = 7000, MAX_STACK_BYTES = 256 << 20, HOT_FRAMES = 8 };

void machine_open(machine *m, const unit *u, memory *mem, failure *err) {
    memset(m, 0, offsetof(machine, fault.text));
    memset(&m->last_called, 0, offsetof(machine, first_words) - offsetof(machine, last_called));
    m->err = err;
    m->heap.mem = mem;
    m->unit = u;
    m->fuel = m->fuel_given = FUEL;
    m->heap_limit = SMALLEST_HEAP_LIMIT;
    m->top = m->first_segment.start = m->first_words;
    m->first_segment.end = m->first_words + FIRST_STACK_WORDS;
    m->segment = &m->first_segment;
}

static void mark_hot(routine *r) {
    if (!atomic_load_explicit(&r->is_hot, memory_order_relaxed))
        atomic_store_explicit(&r->is_hot, true, memory_order_relaxed);
}

/* The routines that are at work when the fuel runs out are a fair sample. */
static void report_work(machine *m) {
    if (!m->unit->on_work)
        return;
    const call_frame *f = m->frame;
    for (int i = 0; f && i < HOT_FRAMES; i++, f = f->caller)
        mark_hot(f->routine);
    mark_hot(m->last_called);
    m->unit->on_work(m->unit->context, m->fuel_given - m->fuel);
}

void machine_close(machine *m) {
    if (m->last_called && !atomic_load_explicit(&m->last_called->native, memory_order_relaxed))
        report_work(m);
    while (m->first_segment.next) {
        stack_segment *next = m->first_segment.next->next;
        mem_free(m->first_segment.next);
        m->first_segment.next = next;
    }
    arena_free(&m->heap);
    m->last_called = NULL;
}

/* Frames never move, so the stack is a list of segments. */
status machine_grow_stack(machine *m, size_t words) {
    if (m->depth >= MAX_CALL_DEPTH || m->stack_bytes > MAX_STACK_BYTES)
        return machine_fail(m, "the recursion is too deep: the stack holds %d calls", m->depth);
    stack_segment *next = m->segment->next;
    if (!next || (size_t)(next->end - next->start) < words) {
        words = MAX(words, m->depth ? SEGMENT_WORDS : 2 * words);
        if (!(next = mem_alloc(m->heap.mem, sizeof *next + words * sizeof(word))))
            return ERR_MEMORY;
        *next = (stack_segment){m->segment->next, (word *)(next + 1), (word *)(next + 1) + words};
        m->segment->next = next;
        m->stack_bytes += words * sizeof(word);
    }
    m->segment = next;
    m->top = next->start;
    return OK;
}

/* ---- Faults and errors ---- */

static const char *or_nothing(const char *text) {
    return text ? text : "";
}

static span place_of(const site *s) {
    return s ? s->at : (span){0};
}

status machine_fault(machine *m, const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)vsnprintf(m->fault.text, sizeof m->fault.text, format, args);
    va_end(args);
    m->fault.site = m->site;
    m->fault.is_raised = m->fault.is_worded = true;
    return ERR_DATA;
}

status machine_fail(machine *m, const char *format, ...) {
    char text[sizeof m->err->message];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    m->fault.is_raised = false;
    return fail_at(m->err, ERR_DATA, place_of(m->site), "%s%s", or_nothing(m->prefix), text);
}

/* Most faults are handled, so one is put into words only when it has become an error. */
const char *fault_words(fault_record *f) {
    if (f->is_worded)
        return f->text;
    char *out = f->text, *end = out + sizeof f->text - sizeof "-9223372036854775808";
    for (const char *c = f->site->message; *c && out < end; c++) {
        if (c[0] == '%' && (c[1] == '1' || c[1] == '2'))
            out += sprintf(out, "%" PRId64, f->numbers[*++c - '1']);
        else
            *out++ = *c;
    }
    *out = '\0';
    return f->text;
}

static ending fail_by_fault(machine *m) {
    const char *text = fault_words(&m->fault), *hint = strchrnul(text, '\n');
    m->status =
        fail_at(m->err, ERR_DATA, place_of(m->fault.site), "%s%s%.*s", or_nothing(m->prefix),
                or_nothing(m->fault_prefix), (int)(hint - text), text);
    if (*hint)
        failure_hint(m->err, "%s", hint + 1);
    return ENDED_IN_ERROR;
}

ending step_raise_again(machine *m, const instruction *ip) {
    return ip->site->handler ? ENDED_IN_FAULT : fail_by_fault(m);
}

ending step_raise(machine *m, const instruction *ip, int64_t x, int64_t y) {
    m->fault.site = ip->site;
    m->fault.is_worded = false;
    m->fault.numbers[0] = x;
    m->fault.numbers[1] = y;
    return step_raise_again(m, ip);
}

/* If much is held elsewhere, the executor can tell better who is to blame. */
static void blame_for_memory(machine *m, const site *s) {
    const memory *root = m->heap.mem->root;
    size_t own = m->heap.total + m->stack_bytes, all = root->used;
    if (!root->over_limit || !s->at.source || all - MIN(own, all) > root->limit / 2)
        return;
    fail_at(m->err, ERR_MEMORY, s->at, "%sthis needs more than the --memory limit of %.1f MiB",
            or_nothing(m->prefix), (double)root->limit / (1 << 20));
    m->err->explains_memory = true;
}

ending step_fail(machine *m, const instruction *ip, status outcome) {
    if (m->fault.is_raised && outcome == ERR_DATA) {
        m->fault.is_raised = false;
        return step_raise_again(m, ip);
    }
    if (outcome == ERR_MEMORY)
        blame_for_memory(m, ip->site);
    m->status = outcome;
    return ENDED_IN_ERROR;
}

/* ---- Polling ---- */

status machine_heed(machine *m) {
    const machine_options *o = &m->unit->options;
    if (m->unit->collects)
        lose_patience(o->interrupted, o->abandoned, &m->interrupted_at);
    return o->abandoned && *o->abandoned ? ERR_STOPPED : OK;
}

ending step_poll(machine *m, const instruction *ip, bool is_native) {
    if (!is_native)
        report_work(m);
    m->fuel = m->fuel_given = FUEL;
    status outcome = machine_heed(m);
    if (outcome == OK && m->unit->collects)
        outcome = machine_tidy(m);
    return outcome == OK ? ENDED_WELL : step_fail(m, ip, outcome);
}

/* ---- Calls ---- */

static status conclude(machine *m, ending end) {
    if (end == ENDED_WELL || end == ENDED_FOR_NOW)
        return OK;
    if (end == ENDED_IN_FAULT)
        fail_by_fault(m);
    while (m->frame)
        machine_leave(m);
    m->native_depth = 0;
    return m->status;
}

status machine_call(machine *m, routine *r, const word *args, word *result) {
    m->last_called = r;
    m->interrupted_at = 0;
    m->site = NULL;
    TRY(machine_enter(m, r, result));
    move_words(m->frame->self + r->parameters, args, (size_t)r->parameter_words);
    native_code *native = atomic_load_explicit(&r->native, memory_order_acquire);
    if (!native)
        return conclude(m, interpret(m, r->code, m->frame));
    ending end = native(m, m->frame->self, 0);
    if (end == ENDED_WELL)
        machine_leave(m);
    return conclude(m, end);
}

status machine_resume(machine *m) {
    const call_frame *first = m->frame;
    while (first->caller)
        first = first->caller;
    m->last_called = first->routine;
    m->interrupted_at = 0;
    return conclude(m, interpret(m, m->frame->next, first));
}
