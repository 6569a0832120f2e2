#include "relops/join/index.h"

#include "core/pick/entry.h"
#include "relops/join/sorted.h"
#include "relops/rank/radix.h"

enum { PACKED_AT_ONCE = 4096 };

void join_index_clear(join_index *x) {
    keytable_clear(&x->keys);
    mem_free(x->starts);
    x->starts = NULL;
}

void join_index_free(join_index *x) {
    keytable_free(&x->keys);
    join_index_clear(x);
}

static status number_keys(join_index *x, uint32_t *keys, arena *scratch) {
    const row_layout *l = &x->keys.pool.layout;
    uint64_t *packed = ARENA_ARRAY(scratch, uint64_t, PACKED_AT_ONCE * (size_t)l->words);
    if (!packed)
        return ERR_MEMORY;
    for (uint32_t first = 0; first < x->rows->count; first += PACKED_AT_ONCE) {
        uint32_t count = MIN(x->rows->count - first, PACKED_AT_ONCE);
        rows_pack_into(l, x->rows->columns, x->params->sides[x->side].keys.at, first, count, packed,
                       (size_t)l->words);
        TRY(keytable_add_all(&x->keys, packed, count, keys + first));
    }
    join_drop_nulls(x->params, x->side, x->rows->columns, x->rows->count, keys);
    return OK;
}

/* A counting sort. Each key's end is found first, and moves down to its start. */
static status sort_by_key(join_index *x, const uint32_t *keys, uint32_t *order) {
    const uint32_t no_key = x->keys.pool.count;
    uint32_t *starts = x->starts = mem_zalloc(x->keys.pool.mem, (no_key + 1) * sizeof *starts);
    if (!starts)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < x->rows->count; i++)
        starts[MIN(keys[i], no_key)]++;
    for (uint32_t key = 0; key < no_key; key++)
        starts[key + 1] += starts[key];
    for (uint32_t i = x->rows->count; i--;)
        order[--starts[MIN(keys[i], no_key)]] = i;
    return OK;
}

static status sort_by_bounds(const join_index *x, uint32_t *order, arena *scratch) {
    sort_key by[MAX_JOIN_BOUNDS];
    sorter s = {x->rows->columns, by, .key_count = x->params->sides[x->side].sorted_by};
    for (int b = 0; b < s.key_count; b++)
        by[b] = (sort_key){.column = x->params->bounds[b].columns[x->side]};
    uint32_t count = x->starts[x->keys.pool.count], most = 0;
    sort_mark *marks = ARENA_ARRAY(scratch, sort_mark, count + 1);
    if (!marks)
        return ERR_MEMORY;
    memset(marks, SORT_UNSORTED, count);
    for (const uint32_t *at = x->starts; at < x->starts + x->keys.pool.count; at++) {
        marks[*at] = SORT_GREATER;
        most = MAX(most, at[1] - at[0]);
    }
    TRY(sorter_reserve(&s, most, scratch));
    sorter_sort(&s, order, marks, count);
    return OK;
}

static status sort_rows(join_index *x, arena *scratch) {
    uint32_t *keys = ARENA_ARRAY(scratch, uint32_t, x->rows->count);
    TRY(keys ? number_keys(x, keys, scratch) : ERR_MEMORY);
    if (x->keys.pool.count == x->rows->count && !x->params->bound_count)
        return OK;
    uint32_t *order = ARENA_ARRAY(scratch, uint32_t, x->rows->count);
    TRY(order ? sort_by_key(x, keys, order) : ERR_MEMORY);
    TRY(x->params->bound_count ? sort_by_bounds(x, order, scratch) : OK);
    return x->rows->count ? column_store_reorder(x->rows, order) : OK;
}

status join_index_build(join_index *x) {
    join_index_clear(x);
    arena scratch = {.mem = x->keys.pool.mem};
    status result = sort_rows(x, &scratch);
    arena_free(&scratch);
    return result;
}

/* A bound holds for a prefix of a key's rows if theirs is the lesser column, and else a suffix. */
static void narrow(const join_index *x, int bound, const batch *item, stretch *s) {
    const join_bound *b = &x->params->bounds[bound];
    value probe = vector_get(&item->columns[b->columns[!x->side]], s->row);
    bool is_prefix = b->lesser == x->side;
    uint32_t low = s->first;
    for (uint32_t high = s->end; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        value own = vector_get(&x->rows->columns[b->columns[x->side]], middle);
        if (bound_holds(b, x->side, &own, &probe) == is_prefix)
            low = middle + 1;
        else
            high = middle;
    }
    *(is_prefix ? &s->end : &s->first) = low;
}

/* The same for numbers of one storage, with no branch on a value. */
ALWAYS_INLINE void narrow_numbers(const join_index *x, int bound, const batch *item, stretch *s,
                                  bool are_reals) {
    const join_bound *b = &x->params->bounds[bound];
    const void *own = x->rows->columns[b->columns[x->side]].data;
    uint64_t probe = rank_of(item->columns[b->columns[!x->side]].data, are_reals, s->row);
    bool is_prefix = b->lesser == x->side, passes_equal = is_prefix != b->strict;
    uint32_t low = s->first;
    for (uint32_t left = s->end - low; left; left /= 2) {
        uint64_t middle = rank_of(own, are_reals, low + left / 2);
        low +=
            (left - left / 2) & -(uint32_t)((middle < probe) | (passes_equal & (middle == probe)));
    }
    *(is_prefix ? &s->end : &s->first) = low;
}

/* Each pass is short and has no branch on the data, so that its cache misses overlap. */
status join_index_find(join_index *x, const batch *item, arena *scratch, stretch *out,
                       uint32_t *count) {
    const join_params *params = x->params;
    uint32_t *keys;
    TRY(keytable_find_rows(&x->keys, item, params->sides[!x->side].keys, scratch, &keys));
    join_drop_nulls(params, !x->side, item->columns, item->rows, keys);
    stretch *end = out;
    for (uint32_t i = 0; i < item->rows; i++) {
        *end = (stretch){i, keys[i], keys[i] + 1};
        end += keys[i] != NO_ROW;
    }
    for (stretch *s = out; x->starts && s < end; s++)
        *s = (stretch){s->row, x->starts[s->first], x->starts[s->end]};
    for (int b = 0; b < params->sides[x->side].sorted_by; b++) {
        const vector *own = &x->rows->columns[params->bounds[b].columns[x->side]];
        value_type other = item->columns[params->bounds[b].columns[!x->side]].type;
        bool are_numbers = storage_of(own->type) == storage_of(other) && !type_is_text(other);
        for (const stretch *s = out; s < end; s++)
            __builtin_prefetch((const char *)own->data + s->first * type_width(own->type));
        for (stretch *s = out; s < end; s++)
            if (!are_numbers)
                narrow(x, b, item, s);
            else if (other == TYPE_REAL)
                narrow_numbers(x, b, item, s, true);
            else
                narrow_numbers(x, b, item, s, false);
    }
    *count = (uint32_t)(end - out);
    if (!params->bound_count)
        return OK;
    *count = 0;
    for (const stretch *s = out; s < end; s++) {
        out[*count] = *s;
        *count += s->first < s->end;
    }
    return OK;
}
