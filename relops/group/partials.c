/* partials.c: pre-aggregation, which lets fission spread the work on keyed state over threads.
 *
 * Each batch is aggregated by itself. One that would not shrink is passed on as it is. */
#include "relops/group/grouping.h"
#include "windows/slide.h"

const payload_kind partials_payload = {"partial aggregates"};

enum { LEAST_SHRINKING = 3, SAMPLE = 256 };

typedef struct {
    aggregate_set set;
    char *states;
    uint32_t count;
} partial_states;

static void release_partials(void *object) {
    const partial_states *p = object;
    for (uint32_t i = 0; i < p->count; i++)
        aggregate_set_release(&p->set, p->states + i * p->set.size);
}

/* Numbers each pane's groups after those of the panes before, and lists their first rows. */
static status number_groups(grouping *g, step *s, const batch *item, uint32_t rows, uint32_t *slot,
                            uint32_t *firsts, uint32_t *count) {
    const group_params *params = s->params;
    *count = 0;
    for (uint32_t first = 0, end = rows; first < rows; first = end) {
        if (params->window.slide) {
            pane p = pane_at(&params->window, item->time[first]);
            end = MIN(MAX(batch_rows_through(item, p.end - 1), first + 1), rows);
        }
        uint32_t *ids;
        keytable_clear(&g->groups);
        TRY(keytable_add_rows(&g->groups, item, params->keys, first, end - first, s->scratch,
                              &ids));
        for (uint32_t i = first, base = *count; i < end; i++) {
            slot[i] = base + ids[i - first];
            firsts[*count] = i;
            *count += slot[i] == *count;
        }
    }
    return OK;
}

static status fill_partials(grouping *g, step *s, const batch *item, const uint32_t *slot,
                            batch *out) {
    partial_states *p = ARENA_NEW(&out->arena, partial_states);
    batch_set_payload(out, &partials_payload, arena_zalloc(&out->arena, out->rows * g->set.size));
    if (!p || !batch_payload(out, &partials_payload))
        return ERR_MEMORY;
    for (int i = 0; i < g->set.count; i++)
        TRY(aggregate_set_add(&p->set, g->set.members[i].function, &out->arena));
    p->states = batch_payload(out, &partials_payload);
    p->count = out->rows;
    TRY(arena_defer(&out->arena, release_partials, p));
    script_rows rows;
    TRY(grouping_admit(g, s, item, 0, item->rows, &rows));
    aggregate_script script = {.count = item->rows, .slot = slot};
    return grouping_run(g, s, &script, &rows, (slot_array){p->states, p->set.size}, s->scratch,
                        NULL);
}

static status pre_aggregate(grouping *g, step *s, batch *item) {
    uint32_t *slot = ARENA_ARRAY(s->scratch, uint32_t, item->rows);
    uint32_t *firsts = ARENA_ARRAY(s->scratch, uint32_t, item->rows + 1);
    if (!slot || !firsts)
        return ERR_MEMORY;
    uint32_t count = 0;
    if (item->rows > 2 * SAMPLE) {
        TRY(number_groups(g, s, item, SAMPLE, slot, firsts, &count));
        if (count > SAMPLE - SAMPLE / 16)
            return step_emit(s, 0, batch_retain(item));
    }
    TRY(number_groups(g, s, item, item->rows, slot, firsts, &count));
    if (count > item->rows / LEAST_SHRINKING)
        return step_emit(s, 0, batch_retain(item));
    batch *out = batch_gather(item, firsts, count);
    return step_emit_filled(s, out, out ? fill_partials(g, s, item, slot, out) : ERR_MEMORY);
}

static status pre_aggregate_fire(step *s, batch *item, int port) {
    (void)port;
    grouping g = {0};
    status result = grouping_open(&g, s->params, s->input, 0, s->mem, s->scratch);
    if (result == OK)
        result = pre_aggregate(&g, s, item);
    grouping_release(&g);
    return result;
}

const operator_class pre_aggregate_class = {
    .name = "PreAggregate", .wrapper = WRAP_R2R, .fire = pre_aggregate_fire};
