/* netting.c: and the operators that do nothing else: istream, dstream and changes. */
#include "relops/stream/netting.h"

#include "core/rows/keytable.h"
#include "relops/stream/streams.h"

enum { FEW_ROWS = 24 }; /* So few are compared each with each. */

status netting_start(netting *n, const batch *item, const row_layout *layout, arena *scratch) {
    *n = (netting){.item = item, .layout = layout};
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

/* Lists the rows whose hash is, as far as a small table tells, also that of a row of the other
 * weight. In a large instant they are usually few. Returns how many. */
static uint32_t list_suspects(const netting *n, uint32_t first, uint32_t end, int bits,
                              uint8_t *weights_seen, uint32_t *suspects) {
    enum { INSERTED = 1, DELETED = 2 };
    for (uint32_t i = first; i < end; i++) {
        uint32_t slot = (uint32_t)(row_hash(n->layout, netting_row(n, i)) >> (64 - bits));
        weights_seen[slot] |= n->net[i] > 0 ? INSERTED : DELETED;
        suspects[i - first] = slot;
    }
    uint32_t count = 0;
    for (uint32_t i = first; i < end; i++) {
        bool is_suspect = weights_seen[suspects[i - first]] == (INSERTED | DELETED);
        suspects[count] = i;
        count += is_suspect;
    }
    return count;
}

/* Of equal rows, the first of the weight that there are more of are left. */
static status cancel_by_table(const netting *n, uint32_t first, uint32_t end, keytable *balances,
                              arena *a) {
    const int bits = MIN(66 - __builtin_clzll(end - first), 32);
    const int words = n->layout->words;
    uint8_t *weights_seen = arena_zalloc(a, (size_t)1 << bits);
    uint32_t *suspects = ARENA_ARRAY(a, uint32_t, end - first);
    if (!weights_seen || !suspects)
        return ERR_MEMORY;
    const size_t count = list_suspects(n, first, end, bits, weights_seen, suspects);
    uint64_t *rows = ARENA_ARRAY(a, uint64_t, count * (size_t)words);
    uint32_t *ids = ARENA_ARRAY(a, uint32_t, count);
    if (!rows || !ids)
        return ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        words_copy(rows + i * (size_t)words, netting_row(n, suspects[i]), words);
    TRY(count ? keytable_add_all(balances, rows, count, ids) : OK);
    for (size_t i = 0; i < count; i++)
        *(int64_t *)keytable_payload(balances, ids[i]) += n->net[suspects[i]];
    for (size_t i = 0; i < count; i++) {
        int64_t *balance = keytable_payload(balances, ids[i]);
        int8_t *net = &n->net[suspects[i]];
        *net = *balance * *net > 0 ? *net : 0;
        *balance -= *net;
    }
    return OK;
}

status netting_cancel(const netting *n, uint32_t first, uint32_t end) {
    if (end - first <= FEW_ROWS) {
        cancel_directly(n, first, end);
        return OK;
    }
    if (!memchr(n->net + first, -1, end - first))
        return OK;
    arena scratch = {.mem = n->item->arena.mem};
    keytable balances;
    keytable_init(&balances, n->layout, sizeof(int64_t), scratch.mem);
    status result = cancel_by_table(n, first, end, &balances, &scratch);
    keytable_free(&balances);
    arena_free(&scratch);
    return result;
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

/* A whole instant may be very large, and is cut up so that threads can share what follows. */
static status emit_all(step *s, batch *item) {
    if (item->rows < 2 * s->batch_rows)
        return step_emit(s, 0, batch_retain(item));
    for (uint32_t first = 0; first < item->rows; first += s->batch_rows)
        TRY(step_emit(s, 0, batch_slice(item, first, MIN(item->rows - first, s->batch_rows))));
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
        return insertions ? emit_all(s, item) : OK;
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

const operator_class istream_class = {.name = "Istream", .wrapper = WRAP_R2S, .fire = istream_fire};
const operator_class dstream_class = {.name = "Dstream", .wrapper = WRAP_R2S, .fire = dstream_fire};
const operator_class changes_class = {.name = "Changes", .wrapper = WRAP_R2S, .fire = changes_fire};
const operator_class net_class = {.name = "Net", .wrapper = WRAP_R2R, .fire = changes_fire};
