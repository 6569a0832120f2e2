/* combine.c: adds up a chunk's emits to each index of a sum of integers, so that Reduce, which is
 * on one thread, is handed few. It is worth its cost only when it is fused with Map's copies.
 *
 * A small cache remembers where each index was last put, and one that it has forgotten is simply
 * given again. Integers wrap, so the order of their additions changes nothing. */
#include "planner/sawzall/kinds.h"
#include "planner/sawzall/operators.h"

enum { CACHE_BITS = 11, TRIAL_ROWS = 512 };

bool szl_can_combine(const kept_table *kept) {
    tally_form tally = szl_aggregate_tally(kept->aggregate);
    for (int i = 0; i < tally.count; i++)
        if (tally.kinds[i] == SZL_FLOAT)
            return false;
    return tally.count > 0;
}

static size_t cache_place(const text_ref *index) {
    uint64_t tail = index->length > TEXT_INLINE ? load_bytes(index->pointer + index->length - 8, 8)
                                                : index->words[1];
    return hash_mix(index->head, tail) * HASH_SPREAD >> (64 - CACHE_BITS);
}

/* `total` owns its bytes. */
static void add_packed(tally_form tally, text_ref *total, const text_ref *more) {
    if (tally.count == 1) {
        word sum = {.u = unpack_number(*tally.kinds, total->bytes).u +
                         unpack_number(*tally.kinds, more->bytes).u};
        *total = packed_number(*tally.kinds, sum);
        return;
    }
    char *bytes = (char *)total->pointer;
    for (int i = 0, at = 0; i < tally.count; i++, at += PACKED_NUMBER) {
        szl_kind kind = tally.kinds[i];
        word sum = {.u = unpack_number(kind, bytes + at).u +
                         unpack_number(kind, more->pointer + at).u};
        memcpy(bytes + at, &(uint64_t){__builtin_bswap64(packed_bits(kind, sum))}, PACKED_NUMBER);
    }
    *total = text_borrow(bytes, total->length);
}

/* Leaves `e` as it is if its first rows seldom repeat an index. */
static status combine(tally_form tally, szl_emits *e, arena *a) {
    uint32_t cache[1 << CACHE_BITS] = {0}, kept = 0; /* Numbers of kept rows, from 1. */
    text_ref *indices = ARENA_ARRAY(a, text_ref, e->count),
             *totals = ARENA_ARRAY(a, text_ref, e->count);
    if (!indices || !totals)
        return ERR_MEMORY;
    for (uint32_t row = 0; row < e->count; row++) {
        const text_ref *index = e->columns[EMIT_INDEX] + row, *value = e->columns[EMIT_VALUE] + row;
        uint32_t *known = &cache[cache_place(index)];
        if (row == TRIAL_ROWS && 4 * kept > 3 * row)
            return OK;
        if (*known && text_equal(&indices[*known - 1], index)) {
            add_packed(tally, &totals[*known - 1], value);
            continue;
        }
        indices[kept] = *index;
        totals[kept] = *value;
        TRY(tally.count > 1 ? text_keep(&totals[kept], a) : OK);
        *known = ++kept;
    }
    *e = (szl_emits){{indices, totals}, kept, kept};
    return OK;
}

static status combine_all(const szl_plan *plan, batch *item, batch *out) {
    arena *a = &out->arena;
    TRY(batch_borrow(out, item));
    out->progress = item->progress;
    szl_output *output =
        batch_set_payload(out, &szl_output_payload,
                          arena_copy(a, batch_payload(item, &szl_output_payload), sizeof *output));
    if (!output ||
        !(output->tables = arena_copy(
              a, output->tables, (size_t)plan->program.world.table_count * sizeof *output->tables)))
        return ERR_MEMORY;
    for (const kept_table *kept = plan->kept; kept < plan->kept + plan->kept_count; kept++) {
        szl_emits *e = &output->tables[kept->table->number];
        if (e->count > 1 && szl_can_combine(kept))
            TRY(combine(szl_aggregate_tally(kept->aggregate), e, a));
    }
    return OK;
}

static status fire(step *s, batch *item, int port) {
    (void)port;
    batch *out = batch_new(s->batch_mem, 0);
    return step_emit_filled(s, out, out ? combine_all(s->params, item, out) : ERR_MEMORY);
}

const operator_class szl_combine_class = {.name = "Combine", .fire = fire};
