/* netting.c: and the operators that do nothing else: istream, dstream and changes. */
#include "relops/stream/netting.h"

#include "relops/stream/streams.h"

enum { FEW_ROWS = 8 }; /* So few are compared each with each. */

status netting_start(netting *n, const batch *item, const row_layout *layout, arena *scratch) {
    *n = (netting){.item = item, .layout = layout, .scratch = scratch};
    n->rows = rows_pack(layout, item->columns, NULL, 0, item->rows, scratch);
    n->net = arena_alloc(scratch, item->rows);
    if (!n->rows || !n->net)
        return ERR_MEMORY;
    if (item->weight)
        memcpy(n->net, item->weight, item->rows);
    else
        memset(n->net, 1, item->rows);
    return OK;
}

static void cancel_directly(const netting *n, uint32_t first, uint32_t end) {
    for (uint32_t i = first + 1; i < end; i++)
        for (uint32_t j = first; j < i && n->net[i]; j++)
            if (n->net[j] == -n->net[i] &&
                row_equal(n->layout, netting_row(n, i), netting_row(n, j)))
                n->net[i] = n->net[j] = 0;
}

static size_t slots_for(size_t rows) {
    return (size_t)4 << (63 - __builtin_clzll(rows));
}

static status make_table(netting *n) {
    n->slots = ARENA_ARRAY(n->scratch, uint32_t, slots_for(n->item->rows));
    n->first_equal = ARENA_ARRAY(n->scratch, uint32_t, n->item->rows);
    n->balance = ARENA_ARRAY(n->scratch, int32_t, n->item->rows);
    return n->slots && n->first_equal && n->balance ? OK : ERR_MEMORY;
}

static void cancel_by_table(const netting *n, uint32_t first, uint32_t end) {
    size_t mask = slots_for(end - first) - 1;
    memset(n->slots, 0, (mask + 1) * sizeof *n->slots);
    for (uint32_t i = first; i < end; i++) {
        const uint64_t *row = netting_row(n, i);
        size_t at = (row_hash(n->layout, row) >> 32) & mask;
        while (n->slots[at] && !row_equal(n->layout, row, netting_row(n, n->slots[at] - 1)))
            at = (at + 1) & mask;
        if (!n->slots[at]) {
            n->slots[at] = i + 1;
            n->balance[i] = 0;
        }
        n->first_equal[i] = n->slots[at] - 1;
        n->balance[n->first_equal[i]] += n->net[i];
    }
    for (uint32_t i = first; i < end; i++) {
        int32_t *balance = &n->balance[n->first_equal[i]];
        if (*balance * n->net[i] > 0)
            *balance -= n->net[i];
        else
            n->net[i] = 0;
    }
}

status netting_cancel(netting *n, uint32_t first, uint32_t end) {
    if (end - first <= FEW_ROWS) {
        cancel_directly(n, first, end);
    } else if (memchr(n->net + first, -1, end - first)) {
        if (!n->slots)
            TRY(make_table(n));
        cancel_by_table(n, first, end);
    }
    return OK;
}

status emit_picks(step *s, batch *item, const uint32_t *picks, uint32_t count, bool weighted) {
    for (uint32_t done = 0, rows; done < count; done += rows) {
        rows = count - done < 2 * s->batch_rows ? count - done : s->batch_rows;
        batch *out = batch_gather(item, picks + done, rows);
        if (out && !weighted)
            out->weight = NULL;
        TRY(step_emit(s, 0, out));
    }
    return OK;
}

static uint32_t pick_weight(const int8_t *weights, uint32_t first, uint32_t end, int weight,
                            uint32_t *picks) {
    uint32_t count = 0;
    for (uint32_t i = first; i < end; i++) {
        picks[count] = i;
        count += weights[i] == weight;
    }
    return count;
}

static status emit_net(step *s, batch *item, bool deletions, bool insertions) {
    if (!item->weight)
        return insertions ? step_emit(s, 0, batch_retain(item)) : OK;
    row_layout layout;
    netting n;
    TRY(layout_make(&layout, s->input, s->scratch));
    TRY(netting_start(&n, item, &layout, s->scratch));
    uint32_t *picks = ARENA_ARRAY(s->scratch, uint32_t, item->rows + 1);
    if (!picks)
        return ERR_MEMORY;
    uint32_t count = 0;
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        end = instant_end(item, first);
        TRY(netting_cancel(&n, first, end));
        if (deletions)
            count += pick_weight(n.net, first, end, -1, picks + count);
        if (insertions)
            count += pick_weight(n.net, first, end, 1, picks + count);
    }
    return emit_picks(s, item, picks, count, deletions && insertions);
}

static status istream_fire(step *s, batch *item, int port) {
    (void)port;
    return emit_net(s, item, false, true);
}

static status dstream_fire(step *s, batch *item, int port) {
    (void)port;
    return emit_net(s, item, true, false);
}

static status changes_fire(step *s, batch *item, int port) {
    (void)port;
    return emit_net(s, item, true, true);
}

/* A snapshot's deletions mean nothing, so they cancel nothing. */
static status snapshots_fire(step *s, batch *item, int port) {
    (void)port;
    if (!item->weight) {
        for (uint32_t first = 0; first < item->rows; first += s->batch_rows)
            TRY(step_emit(s, 0, batch_slice(item, first, MIN(item->rows - first, s->batch_rows))));
        return OK;
    }
    uint32_t *picks = ARENA_ARRAY(s->scratch, uint32_t, item->rows + 1);
    if (!picks)
        return ERR_MEMORY;
    return emit_picks(s, item, picks, pick_weight(item->weight, 0, item->rows, 1, picks), false);
}

const operator_class snapshots_class = {
    .name = "Snapshots", .wrapper = WRAP_R2S, .fire = snapshots_fire};
const operator_class istream_class = {.name = "Istream", .wrapper = WRAP_R2S, .fire = istream_fire};
const operator_class dstream_class = {.name = "Dstream", .wrapper = WRAP_R2S, .fire = dstream_fire};
const operator_class changes_class = {.name = "Changes", .wrapper = WRAP_R2S, .fire = changes_fire};
const operator_class net_class = {.name = "Net", .wrapper = WRAP_R2R, .fire = changes_fire};
