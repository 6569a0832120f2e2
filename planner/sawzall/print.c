/* print.c: passes on what the script prints, and at the end prints its tables. */
#include <stdlib.h>

#include "planner/sawzall/operators.h"

enum { INDICES_AT_ONCE = 1024, FULL_TEXT = 64 << 10 };

typedef struct {
    outlets outlets;
    buffer text;
    bool has_failed;
} printer;

static status open_printer(step *s) {
    printer *p = s->state;
    p->text.mem = s->mem;
    return outlets_open(&p->outlets, &((const szl_plan *)s->params)->outlets, s);
}

static void release_printer(void *variable) {
    printer *p = variable;
    outlets_release(&p->outlets);
    buffer_free(&p->text);
}

/* Lines have been passed over since a failure, so no state may be saved. */
static void persist_printer(step *s, void *variable, archive *a) {
    (void)s;
    printer *p = variable;
    archive_check(a, p->has_failed ? ERR_STOPPED : OK);
    outlets_persist(&p->outlets, a);
}

/* ---- Tables ---- */

typedef struct {
    text_ref index;
    uint32_t slot;
} indexed_slot;

static int compare_indices(const void *a, const void *b) {
    return text_compare(a, b);
}

static status flush(printer *p, step *s) {
    TRY(buffer_status(&p->text));
    console_piece piece = {CHANNEL_OUTPUT, p->text.data, p->text.length};
    p->text.length = 0;
    return outlets_write(&p->outlets, s, piece);
}

static status print_lines(step *s, const szl_table *table, const text_ref *index,
                          const text_ref *lines) {
    printer *p = s->state;
    for (const char *next = text_data(lines), *end = next + lines->length; next < end;) {
        uint32_t length = (uint32_t)load_bytes(next, sizeof length);
        packed_print_head(&p->text, table, index);
        buffer_append(&p->text, next + sizeof length, length);
        buffer_append(&p->text, "\n", 1);
        next += sizeof length + length;
        TRY(p->text.length > FULL_TEXT ? flush(p, s) : OK);
    }
    return OK;
}

static status print_some(step *s, table_store *store, const indexed_slot *sorted, uint32_t count) {
    uint32_t slots[INDICES_AT_ONCE];
    uint8_t actions[INDICES_AT_ONCE];
    for (uint32_t i = 0; i < count; i++)
        slots[i] = sorted[i].slot;
    memset(actions, ACTION_LOWER, sizeof actions);
    vector lines, no_args[2] = {{.type = TYPE_TEXT}, {.type = TYPE_TEXT}};
    TRY(table_store_run(store, (aggregate_script){count, slots, actions, slots, count}, no_args, s,
                        &lines));
    for (uint32_t i = 0; i < count; i++)
        TRY(print_lines(s, store->kept->table, &sorted[i].index, &lines.text[i]));
    arena_free(s->scratch);
    return OK;
}

static status print_table(step *s, table_store *store) {
    uint32_t count = store->states.pool.count;
    indexed_slot *sorted = mem_alloc(s->mem, count * sizeof *sorted);
    if (!sorted)
        return ERR_MEMORY;
    for (uint32_t id = 0; id < count; id++)
        sorted[id] =
            (indexed_slot){row_get(&store->layout, keytable_key(&store->states, id), 0).text, id};
    qsort(sorted, count, sizeof *sorted, compare_indices);
    status outcome = OK;
    for (uint32_t done = 0; done < count && outcome == OK; done += INDICES_AT_ONCE)
        outcome = print_some(s, store, sorted + done, MIN(count - done, INDICES_AT_ONCE));
    mem_free(sorted);
    return outcome;
}

/* ---- The operator ---- */

static status end_result(step *s) {
    outlets_finish(&((printer *)s->state)->outlets);
    batch *end = batch_alloc(s->batch_mem, s->output, 0);
    if (end)
        end->progress = progress_ended(TIME_START);
    return step_emit(s, 0, end);
}

static status fire(step *s, batch *item, int port) {
    (void)port;
    szl_plan *plan = (szl_plan *)s->params;
    printer *p = s->state;
    const szl_output *output = batch_payload(item, &szl_output_payload);
    if (p->has_failed)
        return OK;
    TRY(outlets_start(&p->outlets, s->err));
    console_piece piece;
    for (size_t at = 0; console_next(&output->console, &at, &piece);) {
        if (piece.channel >= FIRST_FILE_CHANNEL)
            piece.channel = plan->channels[piece.channel - FIRST_FILE_CHANNEL];
        TRY(outlets_write(&p->outlets, s, piece));
    }
    if ((p->has_failed = output->status != OK)) {
        plan->status = output->status;
        plan->failure = *output->failure;
        return end_result(s);
    }
    if (!progress_is_end(&item->progress))
        return OK;
    for (int i = 0; i < plan->kept_count; i++)
        TRY(print_table(s, s->reads[i]));
    TRY(flush(p, s));
    return end_result(s);
}

const operator_class szl_print_class = {
    .name = "Print",
    .state = {sizeof(printer), open_printer, release_printer, .persist = persist_printer},
    .fire = fire};
