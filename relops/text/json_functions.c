/* json_functions.c: values inside JSON text. JSON is text like any other: it has no type. */
#include "relops/text/json_functions.h"

#include <math.h>

#include "relops/scalar/function.h"
#include "relops/scalar/node.h"
#include "relops/text/json_document.h"

/* ---- Paths ---- */

typedef struct {
    json_step *steps;
    int count;
} json_path;

static bool read_index(const char *at, const char *end, json_step *step) {
    return step->has_index = parse_integer(at, (size_t)(end - at), &step->index);
}

/* One of .key ."key" .* [n] [-n] [#-n] [*]. Returns its end; NULL if it is none of them. */
static const char *read_step(const char *p, const char *end, json_step *step) {
    char opener = *p++;
    bool quoted = opener == '.' && p < end && *p == '"';
    const char *stop = p += quoted;
    while (stop < end && !strchr(quoted ? "\"" : opener == '[' ? "]" : ".[", *stop))
        stop++;
    if (quoted || opener == '[' ? stop == end : stop == p || opener != '.')
        return NULL;
    step->every = !quoted && stop - p == 1 && *p == '*';
    if (opener == '[' && !step->every &&
        !read_index(p + (stop - p > 1 && p[0] == '#' && p[1] == '-'), stop, step))
        return NULL;
    if (opener == '.') {
        step->key = p;
        step->length = (size_t)(stop - p);
    }
    return stop + (quoted || opener == '[');
}

/* /key of a JSON Pointer, in which ~0 is ~ and ~1 is /. The key is written over the text. */
static char *read_pointer_step(char *p, const char *end, json_step *step) {
    char *key = ++p, *to = key;
    for (; p < end && *p != '/'; p++) {
        bool escape = *p == '~' && end - p > 1 && (p[1] == '0' || p[1] == '1');
        *to++ = (char)(escape && *++p == '1' ? '/' : escape ? '~' : *p);
    }
    *step = (json_step){key, .length = (size_t)(to - key)};
    if (to > key && is_digit(*key))
        read_index(key, to, step);
    return p;
}

static status parse_path(const expr *e, const text_ref *text, arena *a, failure *err,
                         json_path *out) {
    char *p = arena_strndup(a, text_data(text), text->length);
    if (!p)
        return ERR_MEMORY;
    const char *end = p + text->length;
    char style = *p;
    *out = (json_path){0};
    if (p < end && style != '$' && style != '/')
        return APPEND(a, out->steps, out->count, ((json_step){p, .length = text->length}));
    for (p += style == '$'; p < end;) {
        json_step step = {0};
        p = style == '/' ? read_pointer_step(p, end, &step) : (char *)read_step(p, end, &step);
        if (!p)
            return with_hint(err,
                             fail_at(err, argument_fault(e, 1), e->at, "bad JSON path '%.*s'",
                                     quoted_length(text), text_data(text)),
                             "Write it like '$.user.tags[0]', with an odd key in double quotes.");
        TRY(APPEND(a, out->steps, out->count, step));
    }
    return OK;
}

static status prepare_path(expr *e, arena *a, failure *err) {
    if (e->count < 2 || !type_is_text(e->args[1]->type) || !constant_text(e, 1))
        return OK;
    json_path *path = ARENA_NEW(a, json_path);
    e->prepared = path;
    return path ? parse_path(e, constant_text(e, 1), a, err, path) : ERR_MEMORY;
}

/* A number is the index of an element. */
static const expr *make_lookup(expr_maker *m, expr shape) {
    if (shape.count > 1)
        shape.args[1] = convert_to(
            m, shape.args[1], is_number_type(shape.args[1]->type) ? TYPE_INT : TYPE_TEXT, shape.at);
    return node_make_strict(m, shape);
}

/* ---- Documents ---- */

typedef struct {
    json_document *document;
    buffer padded;
    arena path; /* The row's own. */
} reader;

static status reader_start(reader *r, memory *mem) {
    *r = (reader){json_document_new(), {.mem = mem}, {.mem = mem}};
    return r->document ? OK : ERR_MEMORY;
}

static status reader_end(reader *r, status result) {
    json_document_free(r->document);
    buffer_free(&r->padded);
    arena_free(&r->path);
    return result;
}

static json_verdict parse_padded(reader *r) {
    char *padding = buffer_reserve(&r->padded, DOCUMENT_PADDING);
    if (!padding || r->padded.failed)
        return DOCUMENT_NO_MEMORY;
    memset(padding, 0, DOCUMENT_PADDING);
    return json_document_parse(r->document, r->padded.data, r->padded.length);
}

/* simdjson refuses a number that fits no integer or real. As a string, it keeps its digits. */
static void quote_huge_numbers(slice text, buffer *out) {
    for (const char *p = text.bytes, *end = p + text.length, *stop; p < end; p = stop) {
        bool is_number = *p == '-' || is_digit(*p);
        for (stop = p + 1; is_number && stop < end && *stop && strchr("0123456789+-.eE", *stop);)
            stop++;
        for (bool open = *p == '"'; open && stop < end;
             stop += *stop == '\\' && end - stop > 1 ? 2 : 1)
            open = *stop != '"';
        size_t length = (size_t)(stop - p);
        number n = is_json_number(p, length) ? number_parse(p, length, NUMBER_PLAIN) : (number){0};
        bool huge = n.kind == NUMBER_HUGE_INTEGER || isinf(n.real);
        buffer_append(out, "\"", huge);
        buffer_append(out, p, length);
        buffer_append(out, "\"", huge);
    }
}

static json_verdict parse(reader *r, slice text) {
    r->padded.length = 0;
    buffer_append(&r->padded, text.bytes, text.length);
    json_verdict verdict = parse_padded(r);
    if (verdict != DOCUMENT_BAD_NUMBER)
        return verdict;
    r->padded.length = 0;
    quote_huge_numbers(text, &r->padded);
    return parse_padded(r);
}

static status parse_or_fail(reader *r, const text_ref *text, span at, failure *err) {
    json_verdict verdict = parse(r, slice_of(text));
    if (verdict == DOCUMENT_OK || verdict == DOCUMENT_NO_MEMORY)
        return verdict == DOCUMENT_OK ? OK : ERR_MEMORY;
    fail_at(err, ERR_DATA, at, "'%.*s' is not JSON", quoted_length(text), text_data(text));
    return with_hint(err, ERR_DATA, "To pass over such rows, add where json_valid(...).");
}

/* Makes the value at the row's path the current one. */
static status look_up(reader *r, const call *c, uint32_t row, bool *found) {
    TRY(parse_or_fail(r, operand_text(c->args, row), c->e->at, c->f->err));
    json_step element = {.has_index = true};
    json_path path = {&element, c->e->count - 1};
    if (c->e->prepared) {
        path = *(const json_path *)c->e->prepared;
    } else if (path.count && c->args[1].v.type == TYPE_INT) {
        element.index = operand_integer(&c->args[1], row);
    } else if (path.count) {
        arena_free(&r->path);
        TRY(parse_path(c->e, operand_text(&c->args[1], row), &r->path, c->f->err, &path));
    }
    *found = json_document_find(r->document, path.steps, path.count);
    return OK;
}

/* A real keeps a point or an exponent. */
static status item_text(json_item item, arena *a, text_ref *out) {
    char room[NUMBER_TEXT_MAX], *end = room;
    if (item.kind == ITEM_NULL) {
        end = mempcpy(room, "null", 4);
    } else if (item.kind == ITEM_INTEGER) {
        end = format_integer(room, item.integer);
    } else if (item.kind == ITEM_REAL) {
        end = format_real(room, item.real);
        if (item.real == trunc(item.real) && fabs(item.real) < 1e21)
            end = mempcpy(end, ".0", 2);
    }
    *out = item.kind == ITEM_TEXT ? text_borrow(item.text, item.length)
                                  : text_borrow(room, (size_t)(end - room));
    return text_keep(out, a);
}

/* ---- The functions ---- */

static status extract(const call *c, uint32_t row, reader *r, bool plain) {
    bool found;
    TRY(look_up(r, c, row, &found));
    json_item item = found ? json_document_value(r->document, plain) : (json_item){0};
    if (!found || (plain && item.kind == ITEM_NULL))
        return call_return_null(c, row);
    return item_text(item, c->f->arena, &c->out->v.text[row]);
}

static status extract_row(const call *c, uint32_t row, void *state) {
    return extract(c, row, state, false);
}

static status string_row(const call *c, uint32_t row, void *state) {
    return extract(c, row, state, true);
}

static status length_row(const call *c, uint32_t row, void *state) {
    reader *r = state;
    bool found;
    TRY(look_up(r, c, row, &found));
    int64_t length = json_document_length(r->document);
    c->out->v.i64[row] = MAX(length, 0);
    return found ? OK : call_return_null(c, row);
}

static status valid_row(const call *c, uint32_t row, void *state) {
    json_verdict verdict = parse(state, call_text(c, 0, row));
    c->out->v.i64[row] = verdict == DOCUMENT_OK;
    return verdict == DOCUMENT_NO_MEMORY ? ERR_MEMORY : OK;
}

static status read_rows(const call *c, status compute(const call *, uint32_t, void *)) {
    reader r;
    TRY(reader_start(&r, c->f->arena->mem));
    return reader_end(&r, call_each_row(c, &r, compute));
}

static status extract_column(const call *c) {
    return read_rows(c, extract_row);
}

static status string_column(const call *c) {
    return read_rows(c, string_row);
}

static status length_column(const call *c) {
    return read_rows(c, length_row);
}

static status valid_column(const call *c) {
    return read_rows(c, valid_row);
}

#define LOOKS_UP(how)                                                                              \
    .can_fail = true, .make = make_lookup, .prepare = prepare_path, .column = (how)

const scalar_function json_functions[] = {
    {"json_extract", "tx", TYPE_TEXT, LOOKS_UP(extract_column),
     .help = "(json, path): the value at `path`, as JSON; NULL if there is none",
     .example = "'{\"a\": [1, \"b\"]}' -> 'a' => [1,\"b\"]"},
    {"->", "tx", TYPE_TEXT, LOOKS_UP(extract_column)},
    {"json_extract_string", "tx", TYPE_TEXT, LOOKS_UP(string_column),
     .help = "(json, path): the value at `path`, with a string unquoted, and `null` as NULL",
     .example = "'{\"a\": [1, \"b\"]}' ->> '$.a[1]' => b"},
    {"->>", "tx", TYPE_TEXT, LOOKS_UP(string_column)},
    {"json_array_length", "t|x", TYPE_INT, LOOKS_UP(length_column),
     .help = "(json [, path]): how many elements; 0 for what is no array",
     .example = "json_array_length('[1, [2, 3]]') => 2"},
    {"json_valid", "t", TYPE_BOOL, .column = valid_column, .help = "(s): whether `s` is JSON",
     .example = "json_valid('{a: 1}') => false"},
    {0},
};

static status add_element(json_item item, uint32_t row, arena *a, json_elements *out) {
    text_ref text;
    int texts = out->count, flags = out->count;
    TRY(item_text(item, a, &text));
    TRY(APPEND(a, out->values.text, texts, text));
    TRY(APPEND(a, out->values.valid, flags, item.kind != ITEM_NULL));
    return APPEND(a, out->sources, out->count, row);
}

static status unnest_rows(reader *r, const vector *arrays, uint32_t rows, span at, arena *a,
                          failure *err, json_elements *out) {
    for (uint32_t i = 0; i < rows; i++) {
        if (vector_is_null(arrays, i))
            continue;
        const text_ref *text = &arrays->text[i];
        TRY(parse_or_fail(r, text, at, err));
        int64_t length = json_document_length(r->document);
        if (length < 0 && json_document_value(r->document, true).kind != ITEM_NULL)
            return fail_at(err, ERR_DATA, at, "'%.*s' is not a JSON array", quoted_length(text),
                           text_data(text));
        for (; length > 0; length--)
            TRY(add_element(json_document_next(r->document), i, a, out));
    }
    return OK;
}

status json_unnest(const vector *arrays, uint32_t rows, span at, arena *a, failure *err,
                   json_elements *out) {
    reader r;
    *out = (json_elements){.values.type = TYPE_TEXT};
    TRY(reader_start(&r, a->mem));
    return reader_end(&r, unnest_rows(&r, arrays, rows, at, a, err, out));
}
