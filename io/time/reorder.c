#include "io/time/reorder.h"

enum { FULL_RUN = 4096, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/* The rows of `b` in the order of `keys`, by a stable radix sort. NULL if there is no memory. */
static batch *sort_rows(batch *b, const int64_t *keys) {
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    uint32_t *room = mem_alloc(b->arena.mem, 2 * (size_t)b->rows * sizeof *room);
    if (!room)
        return NULL;
    uint32_t *picks = room, *spare = room + b->rows;
    for (uint32_t i = 0; i < b->rows; i++) {
        picks[i] = i;
        least = MIN(least, keys[i]);
        greatest = MAX(greatest, keys[i]);
    }
    uint64_t base = (uint64_t)least, range = (uint64_t)greatest - base;
    for (int shift = 0; shift < 64 && range >> shift; shift += DIGIT_BITS) {
        uint32_t starts[DIGITS + 1] = {0}, *from = picks;
        for (uint32_t i = 0; i < b->rows; i++)
            starts[(((uint64_t)keys[i] - base) >> shift) % DIGITS + 1]++;
        for (int d = 0; d < DIGITS; d++)
            starts[d + 1] += starts[d];
        for (uint32_t i = 0; i < b->rows; i++)
            spare[starts[(((uint64_t)keys[from[i]] - base) >> shift) % DIGITS]++] = from[i];
        picks = spare;
        spare = from;
    }
    batch *sorted = batch_gather(b, picks, b->rows);
    mem_free(room);
    return sorted;
}

/* Takes over `b`, and gives its rows by time, in a batch that borrows nothing if `b` does not. */
static batch *put_in_order(batch *b) {
    uint32_t row = 1;
    while (b && row < b->rows && b->time[row - 1] <= b->time[row])
        row++;
    if (!b || row >= b->rows)
        return b;
    batch *view = sort_rows(b, b->time);
    batch *copy = view ? batch_concat(b->arena.mem, &view, 1) : NULL;
    batch_release(view);
    batch_release(b);
    return copy;
}

static bool is_due(const sorted_run *run, merge_point limit) {
    return !merge_is_before(limit, (merge_point){run->time, run->rank});
}

static uint32_t rows_due(const sorted_run *run, merge_point limit) {
    int64_t time = limit.time - (run->rank > limit.rank);
    return is_due(run, limit) ? batch_rows_through(run->rows, time) - run->first : 0;
}

/* Removes the rows up to `limit` from the runs after the first `kept`, and merges them, with `last`
 * after them. NULL if there is no memory. */
static batch *merge_runs(reorder *r, size_t kept, merge_point limit, batch *last, memory *mem) {
    batch **parts = mem_alloc(mem, (r->count - kept + 1) * sizeof *parts);
    size_t count = 0;
    bool ok = parts;
    for (size_t i = kept; i < r->count; i++) {
        sorted_run run = r->runs[i];
        uint32_t due = ok ? rows_due(&run, limit) : 0;
        if (due)
            ok = (parts[count++] = batch_slice(run.rows, run.first, due));
        if (due && (run.first += due) == run.rows->rows) {
            batch_release(run.rows);
            continue;
        }
        run.time = due ? run.rows->time[run.first] : run.time;
        r->runs[kept++] = run;
    }
    r->count = kept;
    if (ok)
        parts[count] = last;
    batch *all = ok ? batch_concat(mem, parts, count + (last != NULL)) : NULL;
    while (count)
        batch_release(parts[--count]);
    mem_free(parts);
    return put_in_order(all);
}

void reorder_release(reorder *r) {
    for (size_t i = 0; i < r->count; i++)
        batch_release(r->runs[i].rows);
    mem_free(r->runs);
}

status reorder_add(reorder *r, batch *b, int64_t rank) {
    if (!b->rows)
        return OK;
    TRY(RESERVE(r->mem, r->runs, r->capacity, r->count + 1));
    size_t all = r->count;
    while (r->count && r->runs[r->count - 1].rank > rank)
        r->count--;
    size_t place = r->count, kept = place;
    for (size_t rows = b->rows, before; kept && r->runs[kept - 1].rank == rank;
         rows += before, kept--) {
        before = rows_due(&r->runs[kept - 1], MERGE_END);
        if (before > 2 * rows || before + rows > FULL_RUN)
            break;
    }
    batch *run = merge_runs(r, kept, MERGE_END, b, r->mem);
    memmove(r->runs + r->count + (run != NULL), r->runs + place, (all - place) * sizeof *r->runs);
    if (run)
        r->runs[r->count++] = (sorted_run){run, 0, rank, run->time[0]};
    r->count += all - place;
    return run ? OK : ERR_MEMORY;
}

int64_t reorder_earliest(const reorder *r, merge_point limit) {
    int64_t earliest = TIME_NEVER;
    for (const sorted_run *run = r->runs; run < r->runs + r->count; run++)
        if (is_due(run, limit))
            earliest = MIN(earliest, run->time);
    return earliest;
}

static size_t count_due(const reorder *r, merge_point limit) {
    size_t rows = 0;
    for (size_t i = 0; i < r->count; i++)
        rows += rows_due(&r->runs[i], limit);
    return rows;
}

status reorder_take(reorder *r, merge_point limit, size_t most, memory *mem, batch **out) {
    int64_t earliest = reorder_earliest(r, limit);
    while (limit.time > earliest && count_due(r, limit) > most)
        limit = (merge_point){earliest + (int64_t)(((uint64_t)limit.time - (uint64_t)earliest) / 2),
                              INT64_MAX};
    *out =
        earliest != TIME_NEVER ? merge_runs(r, 0, limit, NULL, mem) : batch_alloc(mem, r->types, 0);
    return *out ? OK : ERR_MEMORY;
}

/* ---- Saving ---- */

/* `*order` rises with the order of arrival among equal times, and is odd for a deletion. */
static void persist_row(archive *a, batch *b, uint32_t row, int64_t *order) {
    archive_i64(a, &b->time[row]);
    archive_i64(a, order);
    for (int c = 0; c < b->column_count; c++) {
        vector *v = &b->columns[c];
        value x = a->loading ? (value){.type = v->type} : vector_get(v, row);
        archive_value(a, &x);
        if (a->loading && (!x.null || archive_check(a, vector_allow_nulls(v, b->rows, &b->arena))))
            vector_set(v, row, &x);
    }
}

/* The runs' lengths and ranks follow all the rows. Version 0 has no ranks. */
static void persist_extent(archive *a, int64_t *rows, int64_t *rank) {
    archive_i64(a, rows);
    archive_i64(a, rank);
}

static status load_rows(reorder *r, archive *a, batch *b) {
    int64_t *order = ARENA_ARRAY(&b->arena, int64_t, b->rows);
    int8_t *weight = ARENA_ARRAY(&b->arena, int8_t, b->rows);
    if (!order || !weight)
        return ERR_MEMORY;
    for (uint32_t row = 0; row < b->rows; row++) {
        persist_row(a, b, row, &order[row]);
        weight[row] = order[row] % 2 ? -1 : 1;
        b->weight = order[row] % 2 ? weight : b->weight;
    }
    TRY(a->status);
    batch *arrived = sort_rows(b, order);
    status outcome = arrived ? OK : ERR_MEMORY;
    for (uint32_t first = 0; outcome == OK && first < b->rows;) {
        int64_t rows = b->rows, rank = 0;
        if (a->version)
            persist_extent(a, &rows, &rank);
        if (!archive_check(a, rows > 0 && rows <= b->rows - first ? OK : ERR_DATA))
            break;
        batch *run = batch_slice(arrived, first, (uint32_t)rows);
        outcome = run ? reorder_add(r, run, rank) : ERR_MEMORY;
        batch_release(run);
        first += (uint32_t)rows;
    }
    batch_release(arrived);
    return outcome;
}

void reorder_persist(reorder *r, archive *a) {
    size_t count = count_due(r, MERGE_END);
    int64_t serial = 0;
    archive_i64(a, &(int64_t){(int64_t)count}); /* Above every row's serial number. */
    archive_count(a, &count);
    for (size_t i = 0; i < r->count; i++) {
        batch *b = r->runs[i].rows;
        for (uint32_t row = r->runs[i].first; row < b->rows; row++)
            persist_row(a, b, row, &(int64_t){2 * serial++ + (batch_weight(b, row) < 0)});
    }
    for (size_t i = 0; i < r->count; i++)
        persist_extent(a, &(int64_t){rows_due(&r->runs[i], MERGE_END)}, &r->runs[i].rank);
    if (!a->loading || !count)
        return;
    batch *b = batch_alloc(r->mem, r->types, (uint32_t)count);
    archive_check(a, b ? load_rows(r, a, b) : ERR_MEMORY);
    batch_release(b);
}
