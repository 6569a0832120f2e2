/* unnest.c: each list has a cursor, so a row may give more rows than one batch holds. */
#include "relops/unnest.h"

#include "relops/scalar/function.h"
#include "relops/text/json_functions.h"

const char *const list_names[] = {"array", "parts", "values", "range", "series"};

typedef struct {
    const list_params *list;
    const vector *columns;
    json_elements json; /* Of the whole batch. */
    uint32_t row;
    int64_t next; /* An element of `json`, a byte of the text, or the count of those given. */
} cursor;

static const vector *argument(const cursor *c, int64_t i) {
    return &c->columns[c->list->args.at[i]];
}

static bool next_part(cursor *c, value *out) {
    slice text = slice_of(&argument(c, 0)->text[c->row]);
    if (vector_is_null(argument(c, 0), c->row) || (size_t)c->next > text.length)
        return false;
    slice separator = slice_of(&argument(c, 1)->text[c->row]);
    const char *start = text.bytes + c->next, *end = text.bytes + text.length, *stop = NULL;
    if (!vector_is_null(argument(c, 1), c->row) && start < end)
        stop = separator.length ? text_find(start, end, separator, false)
                                : start + character_width(start, end);
    stop = stop ? stop : end;
    out->text = text_borrow(start, (size_t)(stop - start));
    c->next = stop - text.bytes + (stop < end ? (int64_t)separator.length : 1);
    return true;
}

static bool next_integer(cursor *c, value *out) {
    int64_t bounds[] = {0, 0, 1};
    for (int i = 0, count = c->list->args.count; i < count; i++) {
        if (vector_is_null(argument(c, i), c->row))
            return false;
        bounds[count == 1 ? 1 : i] = argument(c, i)->i64[c->row];
    }
    __int128 x = bounds[0] + (__int128)bounds[2] * c->next++;
    out->i64 = (int64_t)x;
    if (x == bounds[1])
        return bounds[2] && c->list->kind == LIST_SERIES;
    return x < bounds[1] ? bounds[2] > 0 : bounds[2] < 0;
}

/* Once it is false for a row, it stays so. */
static bool next_element(cursor *c, value *out) {
    switch (c->list->kind) {
    case LIST_JSON:
        if (c->next == c->json.count || c->json.sources[c->next] != c->row)
            return false;
        *out = vector_get(&c->json.values, (size_t)c->next++);
        return true;
    case LIST_SPLIT: return next_part(c, out);
    case LIST_VALUES:
        if (c->next == c->list->args.count)
            return false;
        *out = vector_get(argument(c, c->next++), c->row);
        return true;
    default: return next_integer(c, out);
    }
}

/* Sets row `at` of each of `elements`, and tells whether any list had one. */
static bool advance(cursor *cursors, int count, uint32_t row, vector *elements, uint32_t at) {
    bool any = false;
    for (int i = 0; i < count; i++) {
        cursor *c = &cursors[i];
        if (c->row != row && c->list->kind != LIST_JSON)
            c->next = 0;
        c->row = row;
        value x = {0};
        bool found = next_element(c, &x);
        x.null |= !found;
        vector_set(&elements[i], at, &x);
        any |= found;
    }
    return any;
}

/* Makes the next output batch, from `*row` of `item` on. */
static status fill(step *s, batch *item, cursor *cursors, uint32_t *row, batch *out) {
    const unnest_params *params = s->params;
    uint32_t room = s->batch_rows;
    vector *elements = out->columns + params->kept.count;
    uint32_t *picks = ARENA_ARRAY(&out->arena, uint32_t, room);
    TRY(picks ? batch_borrow(out, item) : ERR_MEMORY);
    for (int i = 0; i < params->list_count; i++) {
        TRY(vector_alloc(&elements[i], s->output.types[params->kept.count + i], room, &out->arena));
        TRY(vector_allow_nulls(&elements[i], room, &out->arena));
    }
    while (*row < item->rows && out->rows < room) {
        if (advance(cursors, params->list_count, *row, elements, out->rows))
            picks[out->rows++] = *row;
        else
            ++*row;
    }
    out->time = ARENA_ARRAY(&out->arena, int64_t, out->rows);
    if (!out->time || (item->weight && !(out->weight = arena_alloc(&out->arena, out->rows))))
        return ERR_MEMORY;
    for (uint32_t i = 0; i < out->rows; i++) {
        out->time[i] = item->time[picks[i]];
        if (item->weight)
            out->weight[i] = item->weight[picks[i]];
    }
    for (int c = 0; c < params->kept.count; c++)
        TRY(vector_gather(&item->columns[params->kept.at[c]], picks, out->rows, &out->arena,
                          &out->columns[c]));
    return OK;
}

static status read_numbers(step *s, const cursor *c, vector *elements) {
    vector numbers = {TYPE_REAL, elements->valid,
                      .f64 = ARENA_ARRAY(s->scratch, double, c->json.count)};
    if (!numbers.f64)
        return ERR_MEMORY;
    for (int i = 0; i < c->json.count; i++) {
        const text_ref *text = &elements->text[i];
        numbers.f64[i] = 0;
        if (!vector_is_null(elements, i) &&
            !parse_real(text_data(text), text->length, &numbers.f64[i]))
            return with_hint(s->err,
                             fail_at(s->err, ERR_DATA, c->list->at,
                                     "the first rows have arrays of numbers, but one has \"%.*s\"",
                                     quoted_length(text), text_data(text)),
                             "To get the elements as text, write unnest(cast(x as text)).");
    }
    *elements = numbers;
    return OK;
}

/* `rows` is a view of the input, which also holds the elements of its JSON arrays. */
static status unnest_rows(step *s, batch *rows) {
    const unnest_params *params = s->params;
    cursor *cursors = ARENA_ARRAY(s->scratch, cursor, params->list_count);
    if (!cursors)
        return ERR_MEMORY;
    for (int i = 0; i < params->list_count; i++) {
        cursor *c = &cursors[i];
        *c = (cursor){&params->lists[i], .columns = rows->columns};
        if (c->list->kind != LIST_JSON)
            continue;
        TRY(json_unnest(argument(c, 0), rows->rows, c->list->at, &rows->arena, s->err, &c->json));
        if (s->output.types[params->kept.count + i] == TYPE_REAL)
            TRY(read_numbers(s, c, &c->json.values));
    }
    for (uint32_t row = 0; row < rows->rows;) {
        batch *out = batch_new(s->batch_mem, s->output.count);
        TRY(step_emit_filled(s, out, out ? fill(s, rows, cursors, &row, out) : ERR_MEMORY));
    }
    return OK;
}

static status unnest_fire(step *s, batch *item, int port) {
    (void)port;
    batch *rows = batch_slice(item, 0, item->rows);
    status outcome = rows ? unnest_rows(s, rows) : ERR_MEMORY;
    batch_release(rows);
    return outcome;
}

const operator_class unnest_class = {.name = "Unnest", .wrapper = WRAP_R2R, .fire = unnest_fire};
