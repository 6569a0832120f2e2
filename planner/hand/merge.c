/* merge.c: the inputs of an ordered program take turns by time. Their rows are merged, made into
 * records, and dealt to their queues one by one. */
#include "planner/hand/hand.h"

/* ---- Interleave ---- */

/* Fills `count` columns of `out` from `first` on. Where a row is the other side's, any value does.
 */
static status spread_side(batch *out, int first, int count, const merged_rows *rows, int side,
                          step *s) {
    batch *in = rows->inputs[side];
    uint32_t *picks = ARENA_ARRAY(s->scratch, uint32_t, rows->count);
    void *zeros = in ? NULL : arena_zalloc(&out->arena, rows->count * sizeof(text_ref));
    if (!picks || (!in && !zeros))
        return ERR_MEMORY;
    for (uint32_t row = 0, next = 0; row < rows->count; row++) {
        picks[row] = merged_side(rows, row) == side ? next++ : 0;
        if (in && merged_side(rows, row) == side)
            out->time[row] = in->time[picks[row]];
    }
    for (int c = 0; c < count; c++) {
        out->columns[first + c] = (vector){s->output.types[first + c], .data = zeros};
        if (in)
            TRY(vector_gather(&in->columns[c], picks, rows->count, &out->arena,
                              &out->columns[first + c]));
    }
    return in ? batch_borrow(out, in) : OK;
}

static status fill_merged(batch *out, const merged_rows *rows, step *s) {
    int number = *(const int *)s->params, earlier_columns = s->output.count - s->input.count;
    bool is_first = number == 1; /* The earlier rows do not have their input's number yet. */
    out->rows = rows->count;
    out->time = ARENA_ARRAY(&out->arena, int64_t, rows->count);
    TRY(out->time ? vector_alloc(&out->columns[0], TYPE_INT, rows->count, &out->arena)
                  : ERR_MEMORY);
    TRY(spread_side(out, is_first, earlier_columns - is_first, rows, 1, s));
    TRY(spread_side(out, earlier_columns, s->input.count, rows, 0, s));
    for (uint32_t row = 0; row < rows->count; row++)
        if (is_first || !merged_side(rows, row))
            out->columns[0].i64[row] = merged_side(rows, row) ? 0 : number;
    return OK;
}

static status merge(step *s, const merged_rows *rows) {
    batch *out = batch_new(s->batch_mem, s->output.count);
    return step_emit_filled(s, out, out ? fill_merged(out, rows, s) : ERR_MEMORY);
}

const operator_class hand_merge_class = {
    .name = "Interleave", .wrapper = WRAP_R2R, .merged = merge};

/* ---- Records and Deal ---- */

static status make_record(const by_hand *h, const batch *rows, uint32_t row, arena *a, datum *out) {
    const hand_input *in = &h->inputs[rows->columns[0].i64[row]];
    const vector *columns = rows->columns + 1;
    for (const hand_input *earlier = h->inputs; earlier < in; earlier++)
        columns += earlier->spec.count;
    datum *fields = ARENA_ARRAY(a, datum, in->spec.count);
    if (!fields)
        return ERR_MEMORY;
    for (int c = 0; c < in->spec.count; c++)
        fields[c] = datum_of_cell(&columns[c], row);
    *out = (datum){KIND_RECORD, .depth = 1, in->spec.count, .items = fields, .names = in->keys};
    return OK;
}

static status emit_records(step *s, batch *rows, batch *lender) {
    datum *records = ARENA_ARRAY(&lender->arena, datum, rows->rows);
    TRY(records ? batch_borrow(lender, rows) : ERR_MEMORY);
    for (uint32_t row = 0; row < rows->rows; row++)
        TRY(make_record(s->params, rows, row, &lender->arena, &records[row]));
    for (uint32_t row = 0; row < rows->rows; row++)
        TRY(items_emit_one(s, 0, lender,
                           (item_list){(word *)&records[row], (int)rows->columns[0].i64[row]}));
    return OK;
}

static status records(step *s, batch *rows, int port) {
    (void)port;
    if (!rows->rows)
        return OK;
    batch *out = batch_new(s->batch_mem, 0);
    status emitted = out ? emit_records(s, rows, out) : ERR_MEMORY;
    batch_release(out);
    return emitted;
}

const operator_class hand_records_class = {.name = "Records", .fire = records};

static status deal(step *s, batch *item, int port) {
    (void)port;
    return step_emit(s, ((const item_list *)batch_payload(item, &items_payload))->input,
                     batch_retain(item));
}

const operator_class hand_deal_class = {.name = "Deal", .fire = deal};
