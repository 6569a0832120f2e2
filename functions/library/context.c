#include "functions/library/context.h"

#include <stdio.h>

#include "core/clock.h"
#include "functions/library/patterns.h"

enum {
    FULL_OUTPUT = 1 << 20,
    FULL_CONSOLE = 64 << 10,
    FREE_FLUSHES = 200,
    LULL_NANOSECONDS = 20000000
};

const payload_kind szl_output_payload = {"emitted values"};

static void free_console(void *output) {
    buffer_free(&((szl_output *)output)->console.pieces);
}

static status start_output(szl_context *c) {
    memory *mem = c->scratch.mem;
    c->emitted = 0;
    if (!(c->item = batch_new(mem, 0)))
        return ERR_MEMORY;
    arena *a = &c->item->arena;
    if (!(c->output = batch_set_payload(c->item, &szl_output_payload, ARENA_NEW(a, szl_output))))
        return ERR_MEMORY;
    c->output->console.pieces.mem = mem;
    c->output->tables = arena_zalloc(a, (size_t)c->world->table_count * sizeof(szl_emits));
    return c->output->tables ? arena_defer(a, free_console, c->output) : ERR_MEMORY;
}

/* A collection gives the addresses of old strings to new ones. */
static void forget_rulers(machine *m, collector *unused) {
    (void)unused;
    memset(szl_context_of(m)->rulers, 0, sizeof szl_context_of(m)->rulers);
}

status szl_context_open(szl_context *c, const szl_world *world, memory *mem, failure *err) {
    *c = (szl_context){.world = world,
                       .scratch.mem = mem,
                       .usual_zone.clock = zone_clock_for(world->zone, MICROS_PER_SECOND)};
    machine *m = &c->machine;
    machine_open(m, world->unit, mem, err);
    m->fault_prefix = "undefined value: ";
    m->trace = forget_rulers;
    m->fields_type = world->fields;
    m->fields = mem_zalloc(mem, (size_t)world->fields->words * sizeof(word));
    return m->fields && buffer_reserve(&c->scratch, 0) ? start_output(c) : ERR_MEMORY;
}

void szl_context_close(szl_context *c) {
    szl_patterns_close(c);
    text_disown(&c->named_zone.name);
    buffer_free(&c->scratch);
    batch_release(c->item);
    mem_free(c->machine.fields);
    machine_close(&c->machine);
}

status szl_note_cause(machine *m, const void *data, const word *args, word *result) {
    (void)args, (void)result;
    szl_context *c = szl_context_of(m);
    c->causes[c->cause_count++ % SZL_CAUSES] = (szl_cause){data, m->fault};
    return OK;
}

/* A cause may be another undefined variable, whose own was noted earlier. */
static void add_causes(szl_context *c) {
    char *message = c->machine.err->message;
    fault_record *f = &c->machine.fault;
    if (!f->site || !strstr(message, fault_words(f)))
        return;
    for (size_t age = 1; age <= MIN(c->cause_count, SZL_CAUSES) && !f->is_worded; age++) {
        szl_cause *cause = &c->causes[(c->cause_count - age) % SZL_CAUSES];
        if (cause->variable != f->site->message)
            continue;
        f = &cause->fault;
        const char *words = fault_words(f);
        size_t length = strlen(message);
        snprintf(message + length, sizeof c->machine.err->message - length, ", because %.*s",
                 (int)strcspn(words, "\n"), words);
    }
}

status szl_context_run(szl_context *c, routine *script, text_ref line) {
    c->cause_count = 0;
    status outcome = machine_call(&c->machine, script, (const word *)&line, NULL);
    if (outcome == ERR_DATA)
        add_causes(c);
    return outcome;
}

void szl_context_clear(szl_context *c) {
    machine_clear(&c->machine);
    memset(c->machine.fields, 0, (size_t)c->world->fields->words * sizeof(word));
    forget_rulers(&c->machine, NULL);
}

status szl_context_take(szl_context *c, batch **item) {
    batch *full = c->item;
    szl_output *output = c->output;
    if (start_output(c) == OK) {
        *item = full;
        return OK;
    }
    batch_release(c->item);
    c->item = full;
    c->output = output;
    return ERR_MEMORY;
}

status szl_output_fail(batch *item, status outcome, const failure *err) {
    szl_output *output = batch_payload(item, &szl_output_payload);
    output->status = outcome;
    return (output->failure = arena_copy(&item->arena, err, sizeof *err)) ? OK : ERR_MEMORY;
}

/* The first writes go at once, and so does one after a lull. */
static bool is_awaited(szl_context *c) {
    int64_t now = clock_nanoseconds(CLOCK_MONOTONIC_COARSE);
    if (c->flushes >= FREE_FLUSHES && now - c->flushed_at < LULL_NANOSECONDS)
        return false;
    c->flushes++;
    c->flushed_at = now;
    return true;
}

status szl_context_emitted(szl_context *c, size_t bytes) {
    c->emitted += bytes;
    size_t printed = c->output->console.pieces.length;
    bool is_due = c->emitted > FULL_OUTPUT || printed > FULL_CONSOLE ||
                  (printed && c->is_eager && is_awaited(c));
    return is_due && c->flush ? c->flush(c) : OK;
}

status szl_scratch_text(machine *m, word *result) {
    const buffer *b = &szl_context_of(m)->scratch;
    TRY(buffer_status(b));
    return text_copy(m, b->data, b->length, text_at(result));
}
