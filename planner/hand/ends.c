/* ends.c: the operators at the ends of a program written by hand, where rows become items and
 * items become rows. Progress stops at the first: a program with a cycle could not pass it on. */
#include "planner/hand/hand.h"

const payload_kind datums_payload = {"items"};

batch *datums_new(memory *mem) {
    batch *b = batch_new(mem, 0);
    if (b && !batch_set_payload(b, &datums_payload, ARENA_NEW(&b->arena, datum_list))) {
        batch_release(b);
        return NULL;
    }
    return b;
}

static status emit_one(step *s, int port, batch *lender, int index, int input) {
    batch *one = datums_new(s->batch_mem);
    if (!one || batch_borrow(one, lender) != OK) {
        batch_release(one);
        return ERR_MEMORY;
    }
    *(datum_list *)batch_payload(one, &datums_payload) = (datum_list){
        ((datum_list *)batch_payload(lender, &datums_payload))->items + index, 1, input};
    one->rows = 1;
    return step_emit(s, port, one);
}

status datums_emit(step *s, int port, batch *b, bool singly) {
    int count = ((datum_list *)batch_payload(b, &datums_payload))->count;
    b->rows = count;
    if (!singly || count == 1)
        return step_emit(s, port, batch_retain(b));
    for (int i = 0; i < count; i++)
        TRY(emit_one(s, port, b, i, 0));
    return OK;
}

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

static int input_of(const records_params *p, const batch *rows, uint32_t row) {
    return p->count > 1 ? (int)rows->columns[0].i64[row] : 0;
}

static status make_record(const records_params *p, const batch *rows, uint32_t row, arena *a,
                          datum *out) {
    const hand_input *in = &p->inputs[input_of(p, rows, row)];
    const vector *columns = rows->columns + (p->count > 1);
    for (const hand_input *earlier = p->inputs; earlier < in; earlier++)
        columns += earlier->spec.count;
    datum *fields = ARENA_ARRAY(a, datum, in->spec.count);
    if (!fields)
        return ERR_MEMORY;
    for (int c = 0; c < in->spec.count; c++)
        fields[c] = datum_of_cell(&columns[c], row);
    *out = (datum){KIND_RECORD, 1, in->spec.count, .items = fields, .names = in->keys};
    return OK;
}

static status emit_records(step *s, batch *rows, batch *out) {
    const records_params *p = s->params;
    datum_list *b = batch_payload(out, &datums_payload);
    *b = (datum_list){ARENA_ARRAY(&out->arena, datum, rows->rows), .count = (int)rows->rows};
    TRY(b->items ? batch_borrow(out, rows) : ERR_MEMORY);
    for (uint32_t row = 0; row < rows->rows; row++)
        TRY(make_record(p, rows, row, &out->arena, &b->items[row]));
    if (!p->singly)
        return datums_emit(s, 0, out, false);
    for (uint32_t row = 0; row < rows->rows; row++)
        TRY(emit_one(s, 0, out, (int)row, input_of(p, rows, row)));
    return OK;
}

static status records(step *s, batch *rows, int port) {
    (void)port;
    if (!rows->rows)
        return OK;
    batch *out = datums_new(s->batch_mem);
    status emitted = out ? emit_records(s, rows, out) : ERR_MEMORY;
    batch_release(out);
    return emitted;
}

const operator_class hand_records_class = {.name = "Records", .fire = records};

static status deal(step *s, batch *item, int port) {
    (void)port;
    return step_emit(s, ((const datum_list *)batch_payload(item, &datums_payload))->input,
                     batch_retain(item));
}

const operator_class hand_deal_class = {.name = "Deal", .fire = deal};

/* ---- Rows ---- */

static status fill_column(step *s, const datum_list *b, int c, batch *out) {
    const hand_output *output = s->params;
    vector *column = &out->columns[c];
    TRY(vector_allow_nulls(column, out->rows, &out->arena));
    for (uint32_t row = 0; row < out->rows; row++) {
        const datum *x = &b->items[row];
        if (output->keys && x->kind == KIND_RECORD)
            x = datum_field(x, &output->keys[c]);
        status stored = datum_to_cell(x ? x : &(datum){0}, column, row, &out->arena);
        if (stored == ERR_DATA && x)
            fail_at(s->err, stored, output->at, "this output cannot print %s in its column \"%s\"",
                    datum_kind_name(x->kind), output->shape.names[c]);
        TRY(stored);
    }
    if (!memchr(column->valid, 0, out->rows))
        column->valid = NULL;
    return OK;
}

static status fill_rows(step *s, const datum_list *b, batch *out) {
    memset(out->time, 0, out->rows * sizeof *out->time);
    for (int c = 0; c < out->column_count; c++)
        TRY(fill_column(s, b, c, out));
    return OK;
}

static status rows_of(step *s, batch *item, int port) {
    (void)port;
    const hand_output *output = s->params;
    batch *out = batch_alloc(s->batch_mem, output->shape.types, item->rows);
    return step_emit_filled(
        s, out, out ? fill_rows(s, batch_payload(item, &datums_payload), out) : ERR_MEMORY);
}

const operator_class hand_rows_class = {.name = "Rows", .fire = rows_of};
