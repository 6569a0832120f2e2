/* stored.c: under a bound, the rows are sorted and cut whenever they have doubled. That leaves each
 * partition a threshold which most later rows fail, so a top N takes O(N) memory and O(1) a row. If
 * a partition is to give one row, a better row just takes that one's place. */
#include "relops/rank/stored.h"

enum { SLICE = 1024 };

static bool keeps_one_row(const rank_params *params) {
    return params->through == 1 && params->bounded == RANK_ROW_NUMBER;
}

/* ---- Sorting ---- */

/* A counting sort. Returns the size of the largest partition. */
static uint32_t group_by_partition(const stored_rows *st, const sorted_rows *out) {
    const uint32_t count = st->rows.count;
    if (!st->partition_of) {
        const uint32_t size = st->params->partition.count ? 1 : count;
        for (uint32_t row = 0; row < count; row++)
            out->rows[row] = row;
        for (uint32_t id = 0; id < st->partitions.pool.count; id++)
            out->ends[id] = id + size;
        return size;
    }
    uint32_t largest = 0;
    for (uint32_t row = 0; row < count; row++)
        out->ends[st->partition_of[row]]++;
    for (uint32_t id = 0, start = 0; id < st->partitions.pool.count; id++) {
        uint32_t size = out->ends[id];
        largest = MAX(largest, size);
        out->ends[id] = start;
        start += size;
    }
    for (uint32_t row = 0; row < count; row++)
        out->rows[out->ends[st->partition_of[row]]++] = row;
    return largest;
}

status stored_sort(const stored_rows *st, uint32_t unsorted, arena *a, sorted_rows *out) {
    const uint32_t count = st->rows.count;
    *out = (sorted_rows){ARENA_ARRAY(a, uint32_t, count), ARENA_ARRAY(a, sort_mark, count),
                         arena_zalloc(a, st->partitions.pool.count * sizeof *out->ends)};
    if (!out->rows || !out->marks || !out->ends)
        return ERR_MEMORY;
    uint32_t largest = group_by_partition(st, out);
    memset(out->marks, SORT_UNSORTED, count);
    for (uint32_t id = 0, first = 0; first < count; first = out->ends[id++])
        out->marks[first] = SORT_GREATER;
    /* A dense rank depends on every tie before it, so its partition is sorted in one go. */
    if (rank_is_dense(st->params) && largest > unsorted)
        unsorted = 0;
    if (largest <= unsorted)
        return OK;
    arena room = {.mem = a->mem};
    sorter by = {st->rows.columns, st->keys, st->key_count, unsorted, NULL, NULL};
    status result = sorter_reserve(&by, largest, &room);
    if (result == OK)
        sorter_sort(&by, out->rows, out->marks, count);
    arena_free(&room);
    return result;
}

status stored_gather(const stored_rows *st, const uint32_t *picks, batch *out) {
    const row_pool *pool = &st->partitions.pool;
    TRY(column_store_gather(&st->rows, picks, out));
    if (!pool->layout.count)
        return OK;
    uint32_t *ids = ARENA_ARRAY(&out->arena, uint32_t, out->rows);
    vector *columns = ARENA_ARRAY(&out->arena, vector, pool->layout.count);
    if (!ids || !columns)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < out->rows; i++)
        ids[i] = st->partition_of ? st->partition_of[picks[i]] : picks[i];
    TRY(rows_gather(&pool->layout, pool->entries, pool->stride, ids, out->rows, &out->arena,
                    columns));
    for (int i = 0; i < pool->layout.count; i++)
        out->columns[st->params->partition.at[i]] = columns[i];
    return OK;
}

/* ---- Keeping within the bound ---- */

/* Notes that the partition has enough rows with a prefix of at most `prefix`. */
static void set_threshold(const stored_rows *st, uint32_t partition, uint64_t prefix) {
    bool ties_lose =
        st->params->bounded == RANK_ROW_NUMBER && st->key_count == 1 &&
        prefix_is_exact(!type_is_text(st->rows.columns[st->keys->column].type), prefix);
    *(uint64_t *)keytable_payload(&st->partitions, partition) = ~(prefix - ties_lose);
}

static uint64_t threshold_of(const stored_rows *st, uint32_t partition) {
    return ~*(const uint64_t *)keytable_payload(&st->partitions, partition);
}

/* Marks those of the partition's rows, which start at `at`, that are within the bound. */
static void mark_within_bound(const stored_rows *st, const sorted_rows *sorted, uint32_t partition,
                              uint32_t at, bool *keep) {
    int64_t ranks[RANK_FUNCTIONS] = {0};
    for (; at < sorted->ends[partition]; at++) {
        ranks_advance(ranks, sorted->marks[at] == SORT_TIED);
        if (ranks[st->params->bounded] > st->params->through)
            break;
        keep[sorted->rows[at]] = true;
    }
    if (!st->key_count || ranks[st->params->bounded] < st->params->through)
        return;
    vector last = vector_from(&st->rows.columns[st->keys->column], sorted->rows[at - 1]);
    uint64_t prefix;
    sort_prefixes(&last, st->keys, 1, &prefix);
    set_threshold(st, partition, prefix);
}

static status cut_to_bound(stored_rows *st, arena *scratch) {
    sorted_rows sorted;
    TRY(stored_sort(st, 0, scratch, &sorted));
    bool *keep = arena_zalloc(scratch, st->rows.count);
    if (!keep)
        return ERR_MEMORY;
    for (uint32_t id = 0, first = 0; first < st->rows.count; first = sorted.ends[id++])
        mark_within_bound(st, &sorted, id, first, keep);
    st->kept = st->replaced = 0;
    for (uint32_t row = 0; row < st->rows.count; row++) {
        sorted.rows[st->kept] = row;
        st->kept += keep[row];
    }
    for (uint32_t i = 0; st->partition_of && i < st->kept; i++)
        st->partition_of[i] = st->partition_of[sorted.rows[i]];
    return column_store_retain(&st->rows, sorted.rows, st->kept);
}

/* With many partitions, a few rows in each leave little to cut. A cut also frees the text of rows
 * that were overwritten. */
static bool is_worth_cutting(const stored_rows *st) {
    int64_t through = st->params->through;
    int64_t least = MAX(MIN(through, 4) * st->partitions.pool.count, MAX(st->kept, SLICE / 2));
    return st->rows.count / 2 >= MAX(least, through) ||
           (st->replaced > least && st->rows.text.chunks);
}

/* ---- Adding rows ---- */

/* Some rows of a batch. */
typedef struct {
    const vector *columns;
    uint32_t count;
    uint32_t *partitions;
    uint32_t rows[SLICE];
    bool tied[SLICE]; /* Its prefix is no better than the threshold. */
} candidates;

static void drop_past_threshold(const stored_rows *st, candidates *c) {
    const vector *leading = &c->columns[st->rows.source.at[st->keys->column]];
    uint64_t prefixes[SLICE];
    vector from_first = vector_from(leading, c->rows[0]);
    sort_prefixes(&from_first, st->keys, c->count, prefixes);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        if (prefixes[i] > threshold_of(st, c->partitions[i]))
            continue;
        bool ties = prefixes[i] == threshold_of(st, c->partitions[i]);
        if (st->params->through == 1)
            set_threshold(st, c->partitions[i], prefixes[i]);
        c->tied[kept] = ties;
        c->partitions[kept] = c->partitions[i];
        c->rows[kept++] = c->rows[i];
    }
    c->count = kept;
}

/* Whether a row of a batch sorts before a stored one. */
static bool sorts_before(const stored_rows *st, const vector *columns, uint32_t row,
                         uint32_t stored) {
    for (const sort_key *key = st->keys; key < st->keys + st->key_count; key++) {
        value a = vector_get(&columns[st->rows.source.at[key->column]], row);
        value b = vector_get(&st->rows.columns[key->column], stored);
        if (a.null != b.null)
            return a.null == key->nulls_first;
        int order = a.null ? 0 : value_compare(&a, &b);
        if (order)
            return (order > 0) == key->descending;
    }
    return false;
}

/* A row whose prefix beats its partition's goes in with others. One that ties must be compared. */
static status replace_rows(stored_rows *st, const candidates *c) {
    for (uint32_t first = 0, end; first < c->count; first = end) {
        bool loses = c->tied[first] && c->partitions[first] < st->rows.count &&
                     !sorts_before(st, c->columns, c->rows[first], c->partitions[first]);
        for (end = first + 1; end < c->count && !c->tied[end];)
            end++;
        first += loses;
        uint32_t before = st->rows.count;
        TRY(column_store_put(&st->rows, c->columns, c->rows + first, c->partitions + first,
                             end - first));
        st->replaced += end - first - (st->rows.count - before);
    }
    return OK;
}

static status append_rows(stored_rows *st, const candidates *c) {
    TRY(column_store_put(&st->rows, c->columns, c->rows, NULL, c->count));
    if (!st->params->partition.count || !c->count)
        return OK;
    uint32_t *all =
        mem_resize(st->rows.text.mem, st->partition_of, st->rows.capacity * sizeof *all);
    if (!all)
        return ERR_MEMORY;
    st->partition_of = all;
    memcpy(all + st->rows.count - c->count, c->partitions, c->count * sizeof *all);
    return OK;
}

static status add_slice(stored_rows *st, const batch *item, uint32_t first, uint32_t count,
                        arena *scratch) {
    candidates c;
    c.columns = item->columns;
    c.count = count;
    for (uint32_t i = 0; i < count; i++)
        c.rows[i] = first + i;
    memset(c.tied, true, count);
    TRY(keytable_add_rows(&st->partitions, item, st->params->partition, first, count, scratch,
                          &c.partitions));
    if (st->params->through < INT64_MAX && st->key_count)
        drop_past_threshold(st, &c);
    TRY(keeps_one_row(st->params) ? replace_rows(st, &c) : append_rows(st, &c));
    return is_worth_cutting(st) ? cut_to_bound(st, scratch) : OK;
}

status stored_add(stored_rows *st, const batch *item, uint32_t first, uint32_t end) {
    for (; first < end && st->params->after < st->params->through; first += SLICE) {
        arena scratch = {.mem = st->rows.text.mem};
        status result = add_slice(st, item, first, MIN(end - first, SLICE), &scratch);
        arena_free(&scratch);
        TRY(result);
    }
    return OK;
}

/* ---- Setting up ---- */

/* A partition's own columns are neither stored with its rows, nor sorted by. */
status stored_init(stored_rows *st, const step *s) {
    const rank_params *params = st->params = s->params;
    int *stored = ARENA_ARRAY(s->lasting, int, s->input.count);
    int *place = arena_zalloc(s->lasting, (size_t)s->input.count * sizeof *place);
    st->keys = ARENA_ARRAY(s->lasting, sort_key, params->order_count);
    if (!stored || !place || !st->keys)
        return ERR_MEMORY;
    for (int i = 0; i < params->partition.count; i++)
        place[params->partition.at[i]] = -1;
    int count = 0;
    for (int c = 0; c < s->input.count; c++) {
        if (place[c] < 0)
            continue;
        place[c] = count;
        stored[count++] = c;
    }
    for (const sort_key *key = params->order; key < params->order + params->order_count; key++)
        if (place[key->column] >= 0)
            st->keys[st->key_count++] =
                (sort_key){place[key->column], key->descending, key->nulls_first};
    TRY(keytable_init_columns(&st->partitions, s->input, params->partition, sizeof(uint64_t),
                              s->mem, s->lasting));
    return column_store_init(&st->rows, s->input, (column_list){count, stored}, s->mem, s->lasting);
}

status stored_clear(stored_rows *st) {
    keytable_clear(&st->partitions);
    st->kept = st->replaced = 0;
    return column_store_retain(&st->rows, NULL, 0);
}

void stored_free(stored_rows *st) {
    keytable_free(&st->partitions);
    column_store_free(&st->rows);
    mem_free(st->partition_of);
}
