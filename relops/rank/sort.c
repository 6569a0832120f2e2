/* sort.c: ranking a relation that is only seen whole: at the end of the input, or in snapshots.
 *
 * Rows are stored as they come and sorted when they are due; a tree would miss the cache at every
 * level. At the end of the input, Sort goes only so far as to divide the rows into ranges of keys.
 * Gather sorts each range and copies its rows out. It has no state, so threads can share it. */
#include "relops/rank/sort.h"

enum { RANGE_ROWS = 1 << 13 };

/* Rows [at, end) of the sorted ones. It starts with no unsorted row, and has whole runs of them. */
typedef struct {
    const stored_rows *stored;
    sorted_rows sorted;
    uint32_t at, end, partition;
    int64_t ranks[RANK_FUNCTIONS]; /* Of the row before `at`. */
    int64_t time;
} sorted_range;

static const payload_kind range_payload = {"a range of a sort"};

/* Steps over a row, and gives its number. An unsorted row counts as tying with none. */
ALWAYS_INLINE uint32_t advance(sorted_range *r) {
    for (; r->at == r->sorted.ends[r->partition]; r->partition++)
        memset(r->ranks, 0, sizeof r->ranks);
    ranks_advance(r->ranks, r->sorted.marks[r->at] == SORT_TIED);
    return r->sorted.rows[r->at++];
}

/* Fills `out` with the next rows that are within the bounds, at most as many as it has. */
static status fill_ranked(sorted_range *range, batch *out) {
    const rank_params *params = range->stored->params;
    vector *rank_columns = out->columns + out->column_count - params->function_count;
    uint32_t *picks = ARENA_ARRAY(&out->arena, uint32_t, out->rows);
    out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    if (!picks || !out->time)
        return ERR_MEMORY;
    for (int f = 0; f < params->function_count; f++)
        TRY(vector_alloc(&rank_columns[f], TYPE_INT, out->rows, &out->arena));
    sorted_range r = *range;
    uint32_t count = 0;
    while (r.at < r.end && count < out->rows) {
        picks[count] = advance(&r);
        out->time[count] = r.time;
        for (int f = 0; f < params->function_count; f++)
            rank_columns[f].i64[count] = r.ranks[params->functions[f]];
        int64_t rank = r.ranks[params->bounded];
        count += rank > params->after && rank <= params->through;
    }
    *range = r;
    out->rows = count;
    return stored_gather(r.stored, picks, out);
}

static status emit_range(step *s, sorted_range r) {
    while (r.at < r.end) {
        batch *out = batch_new(s->batch_mem, s->output.count);
        if (!out)
            return ERR_MEMORY;
        out->rows = MIN(r.end - r.at, s->batch_rows);
        TRY(step_emit_filled(s, out, fill_ranked(&r, out)));
    }
    return OK;
}

/* ---- At the end of the input ---- */

/* No two ranges overlap, so each can be sorted where it is. */
static status gather_fire(step *s, batch *item, int port) {
    (void)port;
    const sorted_range *r = batch_payload(item, &range_payload);
    const stored_rows *st = r->stored;
    sorter by = {st->rows.columns, st->keys, st->key_count, 0, NULL, NULL};
    TRY(sorter_reserve(&by, r->end - r->at, s->scratch));
    sorter_sort(&by, r->sorted.rows + r->at, r->sorted.marks + r->at, r->end - r->at);
    return emit_range(s, *r);
}

static status fill_with_range(sorted_range *rest, batch *out) {
    sorted_range r = *rest;
    const uint32_t least = MIN(r.at + RANGE_ROWS, r.end);
    while (r.at < least || (r.at < r.end && r.sorted.marks[r.at] == SORT_UNSORTED))
        advance(&r);
    rest->end = r.at;
    *out->time = r.time;
    void *range = batch_set_payload(out, &range_payload, arena_copy(&out->arena, rest, sizeof r));
    *rest = r;
    return range ? OK : ERR_MEMORY;
}

/* Each range goes as one row with no columns. */
static status emit_ranges(step *s) {
    sort_state *st = s->state;
    sorted_range rest = {&st->stored, .end = st->stored.rows.count, .time = st->time};
    keytable_free_index(&st->stored.partitions);
    TRY(stored_sort(&st->stored, RANGE_ROWS, &st->order, &rest.sorted));
    st->time = TIME_NEVER;
    while (rest.at < rest.end) {
        batch *out = batch_alloc(s->batch_mem, (schema){0}, 1);
        TRY(step_emit_filled(s, out, out ? fill_with_range(&rest, out) : ERR_MEMORY));
    }
    return OK;
}

/* ---- Snapshots ---- */

static status emit_snapshot(step *s) {
    sort_state *st = s->state;
    sorted_range all = {&st->stored, .end = st->stored.rows.count, .time = st->time};
    TRY(stored_sort(&st->stored, 0, &st->order, &all.sorted));
    TRY(emit_range(s, all));
    arena_free(&st->order);
    st->time = TIME_NEVER;
    return stored_clear(&st->stored);
}

static status add_to_snapshots(step *s, const batch *item) {
    sort_state *st = s->state;
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        if (item->time[first] > st->time)
            TRY(emit_snapshot(s));
        st->time = item->time[first];
        end = batch_rows_through(item, st->time);
        TRY(stored_add(&st->stored, item, first, end));
    }
    return OK;
}

/* ---- The operators ---- */

static status sort_fire(step *s, batch *item, int port) {
    (void)port;
    const rank_params *params = s->params;
    sort_state *st = s->state;
    return params->snapshots ? add_to_snapshots(s, item)
                             : stored_add(&st->stored, item, 0, item->rows);
}

static status sort_close(step *s, int64_t time) {
    const rank_params *params = s->params;
    sort_state *st = s->state;
    if (params->snapshots)
        return time >= st->time ? emit_snapshot(s) : OK;
    if (progress_is_end(&s->progress))
        return st->time == TIME_NEVER ? OK : emit_ranges(s);
    st->time = time + 1;
    return OK;
}

static status sort_open(step *s) {
    const rank_params *params = s->params;
    sort_state *st = s->state;
    st->time = params->snapshots ? TIME_NEVER : TIME_START;
    st->order.mem = s->mem;
    return stored_init(&st->stored, s);
}

static void sort_release(void *variable) {
    sort_state *st = variable;
    stored_free(&st->stored);
    arena_free(&st->order);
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

const operator_class gather_class = {.name = "Gather", .wrapper = WRAP_R2R, .fire = gather_fire};
