/* sort.c: ranking a relation that is only seen whole: at the end of the input, or in snapshots.
 *
 * Rows are stored as they come and sorted when they are due; a tree would miss the cache at every
 * level. Under a bound they are also sorted and cut whenever they have doubled, which leaves each
 * partition a threshold that most later rows fail. So a top N costs O(N) memory, and O(1) a row. */
#include "relops/rank/sort.h"

#include "relops/rank/radix.h"

enum { SLICE = 1024, AHEAD = 32 };

/* ---- Sorting ---- */

/* The stored rows, by partition and then in order. */
typedef struct {
    uint32_t *rows;
    bool *tied;
    uint32_t *ends; /* Of each partition. */
} sorted_rows;

/* A counting sort. Returns the size of the largest partition. */
static uint32_t group_by_partition(const sort_state *st, const sorted_rows *out) {
    const uint32_t count = st->rows.count;
    uint32_t largest = 0;
    if (!st->partition_of) {
        for (uint32_t row = 0; row < count; row++)
            out->rows[row] = row;
        return *out->ends = count;
    }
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

static status sort_stored(const sort_state *st, arena *a, sorted_rows *out) {
    const uint32_t count = st->rows.count;
    *out = (sorted_rows){ARENA_ARRAY(a, uint32_t, count), ARENA_ARRAY(a, bool, count),
                         arena_zalloc(a, (st->partitions.pool.count + 1) * sizeof *out->ends)};
    if (!out->rows || !out->tied || !out->ends)
        return ERR_MEMORY;
    arena room = {.mem = a->mem};
    sorter by = {st->rows.columns, st->keys, st->key_count, NULL, NULL};
    status result = sorter_reserve(&by, group_by_partition(st, out), &room);
    const vector *leading = st->key_count ? &by.columns[st->keys->column] : NULL;
    for (uint32_t id = 0, first = 0, ahead = 0; first < count && result == OK; id++) {
        uint32_t end = out->ends[id];
        for (ahead = MAX(ahead, end); leading && ahead < MIN(end + AHEAD, count); ahead++)
            __builtin_prefetch((char *)leading->data +
                               out->rows[ahead] * type_width(leading->type));
        sorter_sort(&by, out->rows + first, out->tied + first, end - first);
        first = end;
    }
    arena_free(&room);
    return result;
}

/* ---- Keeping within the bound ---- */

/* Notes that the partition has enough rows with a prefix of at most `prefix`. */
static void set_threshold(const sort_state *st, uint64_t *payload, uint64_t prefix) {
    bool one_number = st->key_count == 1 && !type_is_text(st->rows.columns[st->keys->column].type);
    bool ties_lose = st->params->bounded == RANK_ROW_NUMBER && prefix_is_exact(one_number, prefix);
    *payload = ~(prefix - ties_lose);
}

/* Marks those of the sorted rows [first, end), all of partition `id`, that are within the bound. */
static void mark_within_bound(sort_state *st, const sorted_rows *sorted, uint32_t id,
                              uint32_t first, uint32_t end, bool *keep) {
    int64_t ranks[RANK_FUNCTIONS] = {0};
    for (; first < end; first++) {
        ranks_advance(ranks, sorted->tied[first]);
        if (ranks[st->params->bounded] > st->params->through)
            break;
        keep[sorted->rows[first]] = true;
    }
    if (!st->key_count || ranks[st->params->bounded] < st->params->through)
        return;
    vector last = vector_from(&st->rows.columns[st->keys->column], sorted->rows[first - 1]);
    uint64_t prefix;
    sort_prefixes(&last, st->keys, 1, &prefix);
    set_threshold(st, keytable_payload(&st->partitions, id), prefix);
}

static status cut_to_bound(sort_state *st, arena *scratch) {
    sorted_rows sorted;
    TRY(sort_stored(st, scratch, &sorted));
    bool *keep = arena_zalloc(scratch, st->rows.count);
    if (!keep)
        return ERR_MEMORY;
    for (uint32_t id = 0, first = 0; first < st->rows.count; first = sorted.ends[id++])
        mark_within_bound(st, &sorted, id, first, sorted.ends[id], keep);
    st->kept = 0;
    for (uint32_t row = 0; row < st->rows.count; row++) {
        sorted.rows[st->kept] = row;
        st->kept += keep[row];
    }
    for (uint32_t i = 0; st->partition_of && i < st->kept; i++)
        st->partition_of[i] = st->partition_of[sorted.rows[i]];
    return column_store_retain(&st->rows, sorted.rows, st->kept);
}

/* With many partitions, a few rows in each leave little to cut. */
static bool is_worth_cutting(const sort_state *st) {
    int64_t through = st->params->through;
    int64_t least = MAX(MIN(through, 4) * st->partitions.pool.count, MAX(st->kept, SLICE / 2));
    return st->rows.count / 2 >= MAX(least, through);
}

/* Lists the rows that pass their partition's threshold, and leaves those rows' `ids`. */
static uint32_t pick_candidates(sort_state *st, const uint64_t *prefixes, uint32_t *ids,
                                uint32_t count, uint32_t *picks) {
    uint32_t picked = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *payload = keytable_payload(&st->partitions, ids[i]);
        if (prefixes[i] > ~*payload)
            continue;
        if (st->params->through == 1)
            set_threshold(st, payload, prefixes[i]);
        ids[picked] = ids[i];
        picks[picked++] = i;
    }
    return picked;
}

static status store_rows(sort_state *st, const vector *columns, const uint32_t *picks,
                         const uint32_t *ids, uint32_t count) {
    TRY(column_store_append(&st->rows, columns, picks, count));
    if (!st->params->partition.count || !count)
        return OK;
    uint32_t *all =
        mem_resize(st->rows.text.mem, st->partition_of, st->rows.capacity * sizeof *all);
    if (!all)
        return ERR_MEMORY;
    st->partition_of = all;
    memcpy(all + st->rows.count - count, ids, count * sizeof *ids);
    return OK;
}

static status add_slice(sort_state *st, const batch *item, uint32_t first, uint32_t count,
                        arena *scratch) {
    uint64_t prefixes[SLICE];
    uint32_t picks[SLICE];
    uint32_t *ids;
    TRY(keytable_add_rows(&st->partitions, item, st->params->partition, first, count, scratch,
                          &ids));
    if (st->params->through < INT64_MAX && st->key_count) {
        vector leading = vector_from(&item->columns[st->rows.source.at[st->keys->column]], first);
        sort_prefixes(&leading, st->keys, count, prefixes);
        count = pick_candidates(st, prefixes, ids, count, picks);
        for (uint32_t i = 0; i < count; i++)
            picks[i] += first;
    } else {
        for (uint32_t i = 0; i < count; i++)
            picks[i] = first + i;
    }
    TRY(store_rows(st, item->columns, picks, ids, count));
    return is_worth_cutting(st) ? cut_to_bound(st, scratch) : OK;
}

status sort_add(sort_state *st, const batch *item, uint32_t first, uint32_t end) {
    for (; first < end && st->params->after < st->params->through; first += SLICE) {
        arena scratch = {.mem = st->rows.text.mem};
        status result = add_slice(st, item, first, MIN(end - first, SLICE), &scratch);
        arena_free(&scratch);
        TRY(result);
    }
    return OK;
}

/* ---- Output ---- */

static status gather_partition_keys(const sort_state *st, const uint32_t *picks, batch *out) {
    const row_layout *layout = &st->partitions.pool.layout;
    const size_t words = (size_t)layout->words;
    uint64_t *keys = ARENA_ARRAY(&out->arena, uint64_t, out->rows * words);
    vector *columns = ARENA_ARRAY(&out->arena, vector, layout->count);
    if (!keys || !columns)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < out->rows; i++) {
        words_copy(keys + i * words, keytable_key(&st->partitions, st->partition_of[picks[i]]),
                   layout->words);
        TRY(row_keep(layout, keys + i * words, &out->arena));
    }
    TRY(rows_unpack(layout, keys, words, out->rows, &out->arena, columns));
    for (int i = 0; i < layout->count; i++)
        out->columns[st->params->partition.at[i]] = columns[i];
    return OK;
}

status sort_gather(const sort_state *st, const uint32_t *picks, batch *out) {
    TRY(column_store_gather(&st->rows, picks, out));
    return st->partition_of ? gather_partition_keys(st, picks, out) : OK;
}

/* A place in the sorted rows. */
typedef struct {
    sorted_rows sorted;
    uint32_t at, partition;
    int64_t ranks[RANK_FUNCTIONS]; /* Of the row before. */
} sort_cursor;

/* Fills `out` with the next rows that are within the bounds: at most as many as it has room for. */
static status fill_ranked(const sort_state *st, sort_cursor *cursor, batch *out) {
    const rank_params *params = st->params;
    vector *rank_columns = out->columns + out->column_count - params->function_count;
    uint32_t *picks = ARENA_ARRAY(&out->arena, uint32_t, out->rows);
    out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    if (!picks || !out->time)
        return ERR_MEMORY;
    for (int f = 0; f < params->function_count; f++)
        TRY(vector_alloc(&rank_columns[f], TYPE_INT, out->rows, &out->arena));
    sort_cursor c = *cursor;
    uint32_t count = 0;
    for (; c.at < st->rows.count && count < out->rows; c.at++) {
        for (; c.at == c.sorted.ends[c.partition]; c.partition++)
            memset(c.ranks, 0, sizeof c.ranks);
        ranks_advance(c.ranks, c.sorted.tied[c.at]);
        for (int f = 0; f < params->function_count; f++)
            rank_columns[f].i64[count] = c.ranks[params->functions[f]];
        out->time[count] = st->time;
        picks[count] = c.sorted.rows[c.at];
        int64_t rank = c.ranks[params->bounded];
        count += rank > params->after && rank <= params->through;
    }
    *cursor = c;
    out->rows = count;
    return sort_gather(st, picks, out);
}

static status emit_sorted(step *s, arena *scratch) {
    const sort_state *st = s->state;
    sort_cursor cursor = {0};
    TRY(sort_stored(st, scratch, &cursor.sorted));
    while (cursor.at < st->rows.count) {
        batch *out = batch_new(s->batch_mem, s->output.count);
        if (!out)
            return ERR_MEMORY;
        out->rows = MIN(st->rows.count - cursor.at, s->batch_rows);
        TRY(step_emit_filled(s, out, fill_ranked(st, &cursor, out)));
    }
    return OK;
}

static status fill_retractions(const sort_state *st, batch *out) {
    out->rows = st->legacy.count;
    uint32_t *picks = ARENA_ARRAY(&out->arena, uint32_t, out->rows);
    out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    out->weight = ARENA_ARRAY(&out->arena, int8_t, out->rows);
    if (!picks || !out->time || !out->weight)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < out->rows; i++) {
        picks[i] = i;
        out->time[i] = st->time;
        out->weight[i] = -1;
    }
    return column_store_gather(&st->legacy, picks, out);
}

status sort_restart(sort_state *st) {
    keytable_clear(&st->partitions);
    st->kept = 0;
    st->time = TIME_NEVER;
    return column_store_retain(&st->rows, NULL, 0);
}

static status emit_due(step *s) {
    sort_state *st = s->state;
    arena scratch = {.mem = s->mem};
    status result = st->rows.count ? emit_sorted(s, &scratch) : OK;
    arena_free(&scratch);
    TRY(result);
    if (st->legacy.count) {
        batch *out = batch_new(s->batch_mem, s->output.count);
        TRY(step_emit_filled(s, out, out ? fill_retractions(st, out) : ERR_MEMORY));
        column_store_free(&st->legacy);
    }
    return sort_restart(st);
}

/* ---- The operator ---- */

static status sort_fire(step *s, batch *item, int port) {
    (void)port;
    sort_state *st = s->state;
    if (!st->params->snapshots)
        return sort_add(st, item, 0, item->rows);
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        if (item->time[first] > st->time)
            TRY(emit_due(s));
        st->time = item->time[first];
        const uint32_t instant_end = batch_rows_through(item, st->time);
        const int weight = batch_weight(item, first);
        const int8_t *other =
            item->weight ? memchr(item->weight + first, -weight, instant_end - first) : NULL;
        end = other ? (uint32_t)(other - item->weight) : instant_end;
        if (weight > 0)
            TRY(sort_add(st, item, first, end));
    }
    return OK;
}

static status sort_close(step *s, int64_t time) {
    sort_state *st = s->state;
    if (st->params->snapshots)
        return time >= st->time ? emit_due(s) : OK;
    if (!progress_is_end(&s->progress)) {
        st->time = time + 1;
        return OK;
    }
    TRY(emit_due(s));
    column_store_free(&st->rows);
    return OK;
}

static bool is_listed(column_list list, int column) {
    for (int i = 0; i < list.count; i++)
        if (list.at[i] == column)
            return true;
    return false;
}

/* A partition's own columns are neither stored with its rows, nor sorted by. */
static status open_stores(step *s, sort_state *st) {
    const rank_params *params = st->params;
    int *all = ARENA_ARRAY(s->lasting, int, s->output.count);
    int *stored = ARENA_ARRAY(s->lasting, int, s->input.count);
    int *place = ARENA_ARRAY(s->lasting, int, s->input.count);
    st->keys = ARENA_ARRAY(s->lasting, sort_key, params->order_count);
    if (!all || !stored || !place || !st->keys)
        return ERR_MEMORY;
    int count = 0;
    for (int c = 0; c < s->output.count; c++)
        all[c] = c;
    for (int c = 0; c < s->input.count; c++) {
        place[c] = is_listed(params->partition, c) ? -1 : count;
        if (place[c] >= 0)
            stored[count++] = c;
    }
    for (const sort_key *key = params->order; key < params->order + params->order_count; key++)
        if (place[key->column] >= 0)
            st->keys[st->key_count++] =
                (sort_key){place[key->column], key->descending, key->nulls_first};
    TRY(column_store_init(&st->legacy, s->output, (column_list){s->output.count, all}, s->mem,
                          s->lasting));
    return column_store_init(&st->rows, s->input, (column_list){count, stored}, s->mem, s->lasting);
}

static status sort_open(step *s) {
    sort_state *st = s->state;
    st->params = s->params;
    st->time = st->params->snapshots ? TIME_NEVER : TIME_START;
    TRY(keytable_init_columns(&st->partitions, s->input, st->params->partition, sizeof(uint64_t),
                              s->mem, s->lasting));
    return open_stores(s, st);
}

static void sort_release(void *variable) {
    sort_state *st = variable;
    keytable_free(&st->partitions);
    column_store_free(&st->rows);
    column_store_free(&st->legacy);
    mem_free(st->partition_of);
}

const operator_class sort_class = {
    .name = "Sort",
    .wrapper = WRAP_R2R,
    .state = {sizeof(sort_state), sort_open, sort_release, sort_persist, .version = 1},
    .fire = sort_fire,
    .close = sort_close,
};

const operator_class top_class = {
    .name = "Rank",
    .wrapper = WRAP_R2R,
    .state = {sizeof(sort_state), sort_open, sort_release, top_persist, .version = 1},
    .fire = sort_fire,
    .close = sort_close,
};
