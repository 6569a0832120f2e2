/* table.c: a join in which one side is complete before any row meets it.
 *
 * Rows wait by column, unhashed, until the side to index is known and has ended. The other side
 * then passes by a batch at a time, and nothing is ever retracted. The side that is chosen and the
 * order of the output follow from the rows alone, not from when an input's end was seen. */
#include "core/rows/key_groups.h"
#include "relops/join/index.h"

enum { PICKS_PADDING = 8 };

typedef struct {
    column_store rows[2];
    join_index index; /* Its side is EITHER_SIDE until the rows are let through. */
    bool is_built;
    bool *matched;  /* For each indexed row, if that side is preserved. */
    int64_t time;   /* Of rows that have waited, were they let through now. */
    int64_t latest; /* In a join by instant: of the kept rows, or TIME_START if it is not known. */
} table_state;

/* Rows of a batch of `side`, in order, each with a stored row of the other side or NO_ROW. */
typedef struct {
    batch *item;
    int side;
    uint32_t *rows, *partners;
    uint32_t count;
} pair_list;

static uint32_t *numbers_from(uint32_t first, uint32_t count, arena *a) {
    uint32_t *numbers = ARENA_ARRAY(a, uint32_t, count);
    for (uint32_t i = 0; numbers && i < count; i++)
        numbers[i] = first + i;
    return numbers;
}

/* ---- Output ---- */

/* Row 0 stands in for NO_ROW, and is then made NULL. */
static status gather_partners(const vector *from, const pair_list *l, arena *a, vector *to) {
    static const text_ref zero = {.words = {0, 0}};
    uint32_t *picks = ARENA_ARRAY(a, uint32_t, l->count);
    uint32_t missing = 0;
    for (uint32_t i = 0; picks && i < l->count; i++) {
        picks[i] = l->partners[i] == NO_ROW ? 0 : l->partners[i];
        missing += l->partners[i] == NO_ROW;
    }
    from = from->data ? from : &(vector){from->type, .data = (void *)&zero};
    TRY(picks ? vector_gather(from, picks, l->count, a, to) : ERR_MEMORY);
    TRY(missing ? vector_allow_nulls(to, l->count, a) : OK);
    for (uint32_t i = 0; missing && i < l->count; i++)
        to->valid[i] &= l->partners[i] != NO_ROW;
    return vector_keep(to, l->count, a);
}

/* `column` counts through the left columns and then the right. */
static status gather_column(step *s, const pair_list *l, int column, arena *a, vector *to) {
    const table_state *st = s->state;
    int side = column >= st->rows[0].source.count;
    column -= side * st->rows[0].source.count;
    return side == l->side ? vector_gather(&l->item->columns[column], l->rows, l->count, a, to)
                           : gather_partners(&st->rows[side].columns[column], l, a, to);
}

static status fill_output(step *s, const pair_list *l, bool is_whole, batch *out) {
    const join_params *params = s->params;
    /* An input's ordinals last only for the step. */
    if (out->ordinal &&
        !(out->ordinal = arena_copy(&out->arena, out->ordinal, out->rows * sizeof *out->ordinal)))
        return ERR_MEMORY;
    for (int c = 0; c < out->column_count; c++) {
        int column = params->output.at[c];
        int own = column - l->side * params->sides[0].types.count;
        vector *to = &out->columns[c];
        if (is_whole && own >= 0 && own < l->item->column_count) {
            *to = l->item->columns[own];
        } else if (params->marks && own == l->item->column_count) {
            TRY(vector_alloc(to, TYPE_BOOL, l->count, &out->arena));
            for (uint32_t i = 0; i < l->count; i++)
                to->i64[i] = l->partners[i] != NO_ROW;
        } else {
            TRY(gather_column(s, l, column, &out->arena, to));
        }
    }
    return OK;
}

/* If the pairs have each row of the batch once, its columns pass through untouched. */
static status emit_pairs(step *s, const pair_list *l) {
    bool is_whole = l->count == l->item->rows;
    for (uint32_t i = 0; i < l->count; i++)
        is_whole &= l->rows[i] == i;
    batch *times = batch_derive(l->item, 0);
    batch *picked = times && !is_whole ? batch_gather(times, l->rows, l->count) : NULL;
    batch *out =
        is_whole || picked ? batch_derive(picked ? picked : l->item, s->output.count) : NULL;
    batch_release(times);
    batch_release(picked);
    return step_emit_filled(s, out, out ? fill_output(s, l, is_whole, out) : ERR_MEMORY);
}

/* ---- Probing ---- */

static void add_pair(pair_list *l, uint32_t row, uint32_t partner) {
    l->rows[l->count] = row;
    l->partners[l->count++] = partner;
}

/* Takes pairs from the stretches, up to `room`. Returns the first stretch that is not used up. */
static stretch *take_pairs(stretch *at, const stretch *end, uint32_t room, pair_list *l) {
    pair_list pairs = *l;
    for (pairs.count = 0; at < end && pairs.count < room;) {
        stretch next = *at;
        uint32_t taken = MIN(next.end - next.first, room - pairs.count);
        for (uint32_t i = 0; i < taken; i += PICKS_PADDING) {
            for (uint32_t k = 0; k < PICKS_PADDING; k++)
                pairs.rows[pairs.count + i + (size_t)k] = next.row;
            for (uint32_t k = 0; k < PICKS_PADDING; k++)
                pairs.partners[pairs.count + i + (size_t)k] = next.first + i + k;
        }
        pairs.count += taken;
        at += (at->first += taken) == next.end;
    }
    l->count = pairs.count;
    return at;
}

static status select_pairs(step *s, pair_list *l, arena *a) {
    const join_params *params = s->params;
    int count = params->sides[0].types.count + params->sides[1].types.count;
    vector *columns = ARENA_ARRAY(a, vector, count);
    uint32_t *picks = ARENA_ARRAY(a, uint32_t, l->count + PICKS_PADDING);
    if (!columns || !picks)
        return ERR_MEMORY;
    for (const int *c = params->tested.at; c < params->tested.at + params->tested.count; c++)
        TRY(gather_column(s, l, *c, a, &columns[*c]));
    TRY(expr_select(params->condition, &(expr_input){columns, l->count, a, s->err}, picks,
                    &l->count));
    for (uint32_t i = 0; i < l->count; i++) {
        l->rows[i] = l->rows[picks[i]];
        l->partners[i] = l->partners[picks[i]];
    }
    return OK;
}

/* Leaves the pairs that satisfy the condition. */
static status test_pairs(step *s, pair_list *l) {
    arena scratch = {.mem = s->batch_mem};
    bool has_condition = ((const join_params *)s->params)->condition;
    status result = has_condition && l->count ? select_pairs(s, l, &scratch) : OK;
    arena_free(&scratch);
    return result;
}

/* Copies the pairs, and puts among them the rows from `*given` up to `end` that have none. */
static void add_unmatched(const pair_list *l, uint32_t *given, uint32_t end, pair_list *out) {
    uint32_t next = *given;
    out->count = 0;
    for (uint32_t i = 0; i < l->count; i++) {
        while (next < l->rows[i])
            add_pair(out, next++, NO_ROW);
        add_pair(out, l->rows[i], l->partners[i]);
        next = l->rows[i] + 1;
    }
    while (next < end)
        add_pair(out, next++, NO_ROW);
    *given = next;
}

/* One match will do, so a row tries one candidate, then twice as many, until it has one. */
static status mark_rows(step *s, stretch *open, uint32_t count, uint32_t room, pair_list *pairs,
                        pair_list *marked) {
    for (uint32_t row = 0; row < marked->item->rows; row++)
        add_pair(marked, row, NO_ROW);
    for (uint32_t each = 1, left; count; each = MIN(2 * each, room / MAX(left, 1)), count = left) {
        pairs->count = 0;
        for (stretch *at = open; at < open + count; at++)
            for (uint32_t end = MIN(at->first + each, at->end); at->first < end;)
                add_pair(pairs, at->row, at->first++);
        TRY(test_pairs(s, pairs));
        for (uint32_t i = 0; i < pairs->count; i++)
            marked->partners[pairs->rows[i]] = pairs->partners[i];
        for (uint32_t i = left = 0; i < count; i++) {
            open[left] = open[i];
            left += (open[i].first < open[i].end) & (marked->partners[open[i].row] == NO_ROW);
        }
    }
    return emit_pairs(s, marked);
}

static status start_pairs(pair_list *l, batch *item, int side, uint32_t room, arena *a) {
    room += PICKS_PADDING;
    *l = (pair_list){item, side, ARENA_ARRAY(a, uint32_t, room), ARENA_ARRAY(a, uint32_t, room), 0};
    return l->rows && l->partners ? OK : ERR_MEMORY;
}

static status probe(step *s, batch *item, arena *scratch) {
    const join_params *params = s->params;
    table_state *st = s->state;
    int side = !st->index.side;
    if (!st->is_built)
        TRY(join_index_build(&st->index));
    st->is_built = true;
    uint32_t room = MAX(item->rows, s->batch_rows), count, given = 0;
    pair_list pairs, padded;
    TRY(start_pairs(&pairs, item, side, room, scratch));
    TRY(start_pairs(&padded, item, side, room + item->rows, scratch));
    stretch *at = ARENA_ARRAY(scratch, stretch, item->rows + 1);
    TRY(at ? join_index_find(&st->index, item, scratch, at, &count) : ERR_MEMORY);
    if (params->marks)
        return mark_rows(s, at, count, room, &pairs, &padded);
    const stretch *end = at + count;
    do {
        at = take_pairs(at, end, room, &pairs);
        TRY(test_pairs(s, &pairs));
        for (uint32_t i = 0; st->matched && i < pairs.count; i++)
            st->matched[pairs.partners[i]] = true;
        if (params->sides[side].preserved)
            add_unmatched(&pairs, &given, at < end ? at->row : item->rows, &padded);
        TRY(emit_pairs(s, params->sides[side].preserved ? &padded : &pairs));
    } while (at < end);
    return OK;
}

/* ---- Waiting ---- */

/* Where only their keys count, the right rows are indexed as they come, and one is kept of each. */
static status keep_rows(step *s, int side, const batch *item) {
    const join_params *params = s->params;
    table_state *st = s->state;
    uint32_t *picks, count = item->rows;
    st->is_built = params->marks && !params->condition && !params->bound_count;
    if (side && st->is_built) {
        TRY(keytable_add_rows(&st->index.keys, item, params->sides[1].keys, 0, count, s->scratch,
                              &picks));
        count = 0;
        for (uint32_t i = 0; i < item->rows; i++) {
            bool is_new = picks[i] == st->rows[1].count + count;
            picks[count] = i;
            count += is_new;
        }
    } else if (!(picks = numbers_from(0, count, s->scratch))) {
        return ERR_MEMORY;
    }
    return column_store_put(&st->rows[side], item->columns, picks, NULL, count);
}

/* Gives the kept rows of `side` from `first` on: to the index, or if they are in it, beside NULLs
 * unless they have matched. */
static status give_kept(step *s, int side, uint32_t first, batch *b, arena *scratch) {
    table_state *st = s->state;
    b->rows = MIN(st->rows[side].count - first, s->batch_rows);
    b->time = ARENA_ARRAY(&b->arena, int64_t, b->rows);
    uint32_t *picks = numbers_from(first, b->rows, scratch);
    TRY(b->time && picks ? column_store_gather(&st->rows[side], picks, b) : ERR_MEMORY);
    for (uint32_t i = 0; i < b->rows; i++)
        b->time[i] = st->time;
    if (side != st->index.side)
        return probe(s, b, scratch);
    pair_list alone;
    TRY(start_pairs(&alone, b, side, b->rows, scratch));
    for (uint32_t i = 0; i < b->rows; i++)
        if (!st->matched[first + i])
            add_pair(&alone, i, NO_ROW);
    return emit_pairs(s, &alone);
}

static status give_all_kept(step *s, int side) {
    const column_store *rows = &((table_state *)s->state)->rows[side];
    status result = OK;
    for (uint32_t first = 0; first < rows->count && result == OK; first += s->batch_rows) {
        arena scratch = {.mem = s->batch_mem};
        batch *b = batch_new(s->batch_mem, rows->source.count);
        result = b ? give_kept(s, side, first, b, &scratch) : ERR_MEMORY;
        batch_release(b);
        arena_free(&scratch);
    }
    return result;
}

static status start_matched(step *s, size_t count) {
    table_state *st = s->state;
    if (!st->index.params->sides[st->index.side].preserved)
        return OK;
    st->matched = mem_zalloc(s->mem, count);
    return st->matched ? OK : ERR_MEMORY;
}

static void choose_side(table_state *st, int side) {
    st->index.side = side;
    st->index.rows = &st->rows[side];
}

/* A side that has ended is known to be the smaller as soon as the other has more rows. */
static status let_through_if_ready(step *s, const bool *spent) {
    const join_params *params = s->params;
    table_state *st = s->state;
    int side =
        params->indexed != EITHER_SIDE ? params->indexed : st->rows[1].count <= st->rows[0].count;
    if (st->index.side != EITHER_SIDE || !spent[side])
        return OK;
    choose_side(st, side);
    TRY(start_matched(s, st->rows[side].count));
    TRY(give_all_kept(s, !side));
    column_store_free(&st->rows[!side]);
    return OK;
}

static status table_merged(step *s, const merged_rows *rows) {
    table_state *st = s->state;
    TRY(let_through_if_ready(s, rows->spent));
    for (int side = 1; side >= 0; side--) {
        batch *item = rows->inputs[side];
        if (!item)
            continue;
        TRY(st->index.side == !side ? probe(s, item, s->scratch) : keep_rows(s, side, item));
        st->time = MAX(st->time, item->time[item->rows - 1]);
    }
    return OK;
}

static status table_close(step *s, int64_t time) {
    (void)time;
    table_state *st = s->state;
    if (!progress_is_end(&s->progress)) {
        st->time = MAX(st->time, s->progress.frontier);
        return OK;
    }
    TRY(let_through_if_ready(s, (bool[]){true, true}));
    return st->matched ? give_all_kept(s, st->index.side) : OK;
}

/* ---- A table for each instant ---- */

/* Keeps rows [first, end) of the right side, or probes with those of the left. */
static status take_part(step *s, int side, batch *item, uint32_t first, uint32_t end) {
    if (first == end)
        return OK;
    batch *part = batch_slice(item, first, end - first);
    TRY(batch_release_with(s->scratch, part));
    return side ? keep_rows(s, side, part) : probe(s, part, s->scratch);
}

/* The right rows that are kept are dropped when a later one comes, which is after every left row
 * of their instants. */
static status instants_merged(step *s, const merged_rows *rows) {
    table_state *st = s->state;
    column_store *kept = &st->rows[1];
    for (uint32_t i = st->latest == TIME_START ? kept->count : 0; i--;)
        st->latest = MAX(st->latest, kept->columns[kept->source.count - 1].i64[i]);
    uint32_t old[2];
    for (int side = 1; side >= 0; side--) {
        old[side] = rows->inputs[side] ? batch_rows_through(rows->inputs[side], st->latest) : 0;
        TRY(take_part(s, side, rows->inputs[side], 0, old[side]));
    }
    if (rows->inputs[1] && old[1] < rows->inputs[1]->rows) {
        TRY(column_store_retain(kept, NULL, 0));
        join_index_clear(&st->index);
        st->latest = rows->inputs[1]->time[rows->inputs[1]->rows - 1];
    }
    for (int side = 1; side >= 0; side--)
        TRY(take_part(s, side, rows->inputs[side], old[side], merged_count(rows, side)));
    return OK;
}

/* ---- The variable ---- */

static status table_open(step *s) {
    const join_params *params = s->params;
    table_state *st = s->state;
    st->time = st->latest = TIME_START;
    st->index = (join_index){params, .side = EITHER_SIDE};
    if (params->is_fixed)
        choose_side(st, 1);
    for (int side = 0; side < 2; side++) {
        schema types = params->sides[side].types;
        column_list all = {types.count, (int *)numbers_from(0, (uint32_t)types.count, s->lasting)};
        TRY(all.at ? column_store_init(&st->rows[side], types, all, s->mem, s->lasting)
                   : ERR_MEMORY);
    }
    return keytable_init_columns(&st->index.keys, params->sides[0].types, params->sides[0].keys, 0,
                                 s->mem, s->lasting);
}

static void table_release(void *variable) {
    table_state *st = variable;
    join_index_free(&st->index);
    mem_free(st->matched);
    for (int side = 0; side < 2; side++)
        column_store_free(&st->rows[side]);
}

/* A record is a row's values, and whether it has matched. */
static status persist_row(step *s, int side, uint32_t row, archive *a) {
    table_state *st = s->state;
    const column_store *rows = &st->rows[side];
    const row_layout *l = &st->index.keys.pool.layout;
    uint64_t *key = ARENA_ARRAY(s->scratch, uint64_t, l->words);
    value *values = ARENA_ARRAY(s->scratch, value, rows->source.count);
    batch one = {1, rows->source.count,
                 .columns = ARENA_ARRAY(s->scratch, vector, rows->source.count)};
    if (!key || !values || !one.columns)
        return ERR_MEMORY;
    rows_pack_into(l, rows->columns, st->index.params->sides[side].keys.at, row, !a->loading, key,
                   0);
    key_list_record(a, l, key);
    for (int c = 0; c < one.column_count; c++) {
        value *x = &values[c];
        *x = a->loading ? (value){.type = rows->columns[c].type}
                        : vector_get(&rows->columns[c], row);
        archive_value(a, x);
        static const uint8_t invalid = 0;
        one.columns[c] = (vector){x->type, x->null ? (uint8_t *)&invalid : NULL, .data = &x->i64};
    }
    archive_bool(a, st->matched && side == st->index.side ? &st->matched[row] : &(bool){false});
    return a->loading && a->status == OK ? keep_rows(s, side, &one) : OK;
}

static void table_persist(step *s, void *variable, archive *a) {
    const join_params *params = s->params;
    table_state *st = variable;
    int64_t chosen = st->index.side;
    if (!params->is_fixed) {
        archive_i64(a, &st->time);
        archive_i64(a, &chosen);
    }
    if (chosen == 1 || (!chosen && !params->marks))
        choose_side(st, (int)chosen);
    for (int side = 0; side < 2; side++) {
        size_t count = key_list_begin(a, st->rows[side].count, COUNT_UNSIGNED);
        if (a->loading && side == st->index.side)
            archive_check(a, start_matched(s, count));
        for (uint32_t row = 0; row < count && a->status == OK; row++) {
            archive_check(a, persist_row(s, side, row, a));
            arena_free(s->scratch);
        }
        key_list_end(a);
    }
}

const operator_class table_join_class = {
    .name = "TableJoin",
    .wrapper = WRAP_R2R,
    .state = {sizeof(table_state), table_open, table_release, .persist = table_persist},
    .merged = table_merged,
    .close = table_close,
};

const operator_class instant_join_class = {
    .name = "InstantJoin",
    .wrapper = WRAP_R2R,
    .state = {sizeof(table_state), table_open, table_release, .persist = table_persist},
    .merged = instants_merged,
};
