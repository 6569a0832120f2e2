/* format_functions.c: text made from values: concat, concat_ws and printf.
 *
 * A format may come from a row, so it never reaches the C library. */
#include <math.h>
#include <utf8proc.h>

#include "core/number/float_text.h"
#include "relops/scalar/function.h"
#include "relops/scalar/node.h"

static const expr *text_constant(expr_maker *m, const char *text) {
    return expr_constant(m, (value){TYPE_TEXT, .text = text_borrow(text, strlen(text))});
}

/* As `cast`, except that a boolean is a word. */
static const expr *as_printed(expr_maker *m, const expr *e) {
    if (e->type != TYPE_BOOL)
        return expr_cast(m, e, TYPE_TEXT);
    const expr *args[] = {e, text_constant(m, "true"), expr_unary(m, EXPR_NOT, e),
                          text_constant(m, "false"), expr_null(m, TYPE_TEXT)};
    return expr_make(m, EXPR_CASE, args, COUNT_OF(args), e->at);
}

static const expr *make_concat(expr_maker *m, expr shape) {
    for (int i = 0; i < shape.count; i++)
        if (!(shape.args[i] = as_printed(m, shape.args[i])))
            return NULL;
    return node_make(m, shape);
}

/* Joins the arguments from `first` on. */
static status join_row(const call *c, uint32_t row, int first, slice separator) {
    size_t length = 0, parts = 0;
    for (int a = first; a < c->e->count; a++)
        if (!vector_is_null(&c->args[a].v, row))
            length += operand_text(&c->args[a], row)->length + (parts++ ? separator.length : 0);
    char *bytes;
    TRY(text_start(c->f, length, &c->out->v.text[row], &bytes));
    for (int a = first; a < c->e->count; a++) {
        if (vector_is_null(&c->args[a].v, row))
            continue;
        slice part = call_text(c, a, row);
        bytes = mempcpy(bytes, part.bytes, part.length);
        if (--parts && separator.length)
            bytes = mempcpy(bytes, separator.bytes, separator.length);
    }
    return text_finish(&c->out->v.text[row]);
}

static status concat_column(const call *c) {
    bool has_nulls = false;
    for (int a = 0; a < c->e->count; a++)
        has_nulls |= c->args[a].v.valid != NULL;
    if (!has_nulls)
        return concat_run(c->f, c->args, c->e->count, c->out);
    for (uint32_t i = 0; i < c->f->rows; i++)
        TRY(join_row(c, i, 0, (slice){"", 0}));
    return OK;
}

static status concat_ws_row(const call *c, uint32_t row) {
    return vector_is_null(&c->args->v, row) ? call_return_null(c, row)
                                            : join_row(c, row, 1, call_text(c, 0, row));
}

/* ---- printf ---- */

enum { MAX_WIDTH = 10000 };

/* A number in a conversion; -1 if there is none. If `argument` is not 0, that has it. */
typedef struct {
    int value, argument;
} amount;

/* Plain text, and then a conversion unless `letter` is 0. */
typedef struct {
    slice plain;
    char letter, sign;
    bool left, zeros, prefixed, grouped;
    amount width, precision;
    int argument;
} piece;

typedef struct {
    piece *pieces;
    int count;
} format;

typedef struct {
    const char *at, *end;
    int used; /* Of the arguments. */
} scanner;

static char take(scanner *s, const char *any) {
    return s->at < s->end && *s->at && strchr(any, *s->at) ? *s->at++ : '\0';
}

static amount take_amount(scanner *s) {
    if (take(s, "*"))
        return (amount){-1, ++s->used};
    amount found = {-1, 0};
    for (char digit; (digit = take(s, "0123456789"));)
        found.value = MIN(MAX(found.value, 0) * 10 + digit - '0', MAX_WIDTH + 1);
    return found;
}

/* [N$][flags][width][.precision][size]letter */
static void take_conversion(scanner *s, piece *p) {
    scanner start = *s;
    p->argument = take_amount(s).value;
    if (p->argument < 1 || !take(s, "$")) {
        *s = start;
        p->argument = 0;
    }
    for (char flag; (flag = take(s, "-+ 0#,"));) {
        p->left |= flag == '-';
        p->zeros |= flag == '0';
        p->prefixed |= flag == '#';
        p->grouped |= flag == ',';
        if (flag == '+' || (flag == ' ' && !p->sign))
            p->sign = flag;
    }
    p->width = take_amount(s);
    p->precision.value = -1;
    if (take(s, ".")) {
        p->precision = take_amount(s);
        p->precision.value = MAX(p->precision.value, 0);
    }
    while (take(s, "hljzt")) {
    }
    p->letter = take(s, "sdiuxXobcfFeEgG");
    p->argument = p->argument ? p->argument : ++s->used;
}

static status refuse_width(const expr *e, status fault, failure *err) {
    return fail_at(err, fault, e->at, "a width or a precision passes the limit of %d", MAX_WIDTH);
}

static status parse_format(const expr *e, const text_ref *text, arena *a, failure *err,
                           format *out) {
    scanner s = {text_data(text), text_data(text) + text->length, 0};
    *out = (format){0};
    while (s.at < s.end) {
        const char *percent = memchr(s.at, '%', (size_t)(s.end - s.at));
        piece p = {.plain = {s.at, (size_t)((percent ? percent : s.end) - s.at)}};
        s.at = percent ? percent + 1 : s.end;
        if (take(&s, "%")) {
            p.plain.length++;
        } else if (percent) {
            take_conversion(&s, &p);
            if (p.width.value > MAX_WIDTH || p.precision.value > MAX_WIDTH)
                return refuse_width(e, argument_fault(e, 0), err);
            if (!p.letter || MAX(p.argument, s.used) >= e->count)
                return with_hint(err,
                                 fail_at(err, argument_fault(e, 0), e->at, "the format '%.*s' %s",
                                         quoted_length(text), text_data(text),
                                         p.letter ? "needs more arguments" : "has a stray %"),
                                 "Write %%s, %%d or %%.2f for each value, and %%%% for a percent.");
        }
        TRY(APPEND(a, out->pieces, out->count, p));
    }
    return OK;
}

static status prepare_printf(expr *e, arena *a, failure *err) {
    if (!constant_text(e, 0))
        return OK;
    format *made = ARENA_NEW(a, format);
    e->prepared = made;
    return made ? parse_format(e, constant_text(e, 0), a, err, made) : ERR_MEMORY;
}

static const expr *make_printf(expr_maker *m, expr shape) {
    for (int i = 1; i < shape.count; i++)
        if (type_is_timestamp(shape.args[i]->type))
            shape.args[i] = expr_cast(m, shape.args[i], TYPE_TEXT);
    return node_make_strict(m, shape);
}

/* False for text that spells no number. */
static bool read_number(const operand *x, uint32_t row, number *out) {
    if (type_is_text(x->v.type))
        *out = text_to_number(operand_text(x, row));
    else if (x->v.type == TYPE_REAL)
        *out = (number){NUMBER_REAL, .real = operand_real(x, row)};
    else
        *out = (number){NUMBER_INTEGER, operand_integer(x, row), (double)operand_integer(x, row)};
    if (out->kind >= NUMBER_HUGE_INTEGER)
        out->integer = real_to_integer(out->real);
    return out->kind != NUMBER_NONE;
}

static void put_copies(buffer *out, char byte, int64_t count) {
    char *room = count > 0 ? buffer_reserve(out, (size_t)count) : NULL;
    if (room) {
        memset(room, byte, (size_t)count);
        out->length += (size_t)count;
    }
}

static void put_text(buffer *out, const piece *p, slice text) {
    const char *end = text.bytes + text.length, *at = end;
    int count = 0;
    if (p->width.value > 0 || p->precision.value >= 0)
        for (at = text.bytes; at < end && count != p->precision.value; count++)
            at += character_width(at, end);
    put_copies(out, ' ', p->left ? 0 : p->width.value - count);
    buffer_append(out, text.bytes, (size_t)(at - text.bytes));
    put_copies(out, ' ', p->left ? p->width.value - count : 0);
}

/* `prefix` is the sign or the base, which any zeros follow. */
static void put_digits(buffer *out, const piece *p, const char *prefix, slice digits) {
    size_t whole = 0;
    while (p->grouped && whole < digits.length && is_digit(digits.bytes[whole]))
        whole++;
    size_t commas = whole ? (whole - 1) / 3 : 0;
    int64_t missing = p->width.value - (int64_t)(strlen(prefix) + digits.length + commas);
    put_copies(out, ' ', p->left || p->zeros ? 0 : missing);
    if (*prefix)
        buffer_puts(out, prefix);
    put_copies(out, '0', p->zeros && !p->left ? missing : 0);
    size_t done = 0;
    for (; commas; done = whole - 3 * commas--) {
        buffer_append(out, digits.bytes + done, whole - 3 * commas - done);
        buffer_puts(out, ",");
    }
    buffer_append(out, digits.bytes + done, digits.length - done);
    put_copies(out, ' ', p->left ? missing : 0);
}

static void put_real(buffer *out, const piece *p, double x) {
    char room[REAL_DIGITS_MAX + MAX_WIDTH];
    char *end = format_real_as(room, fabs(x), ascii_lower(p->letter),
                               p->precision.value < 0 ? 6 : p->precision.value);
    for (char *c = room; p->letter < 'a' && c < end; c++)
        *c = (char)(*c >= 'a' ? *c - 'a' + 'A' : *c);
    put_digits(out, p, x < 0 ? "-" : (char[]){p->sign, 0}, (slice){room, (size_t)(end - room)});
}

static void put_integer(buffer *out, const piece *p, int64_t x) {
    char room[64 + MAX_WIDTH], *end = room + sizeof room, *at = end;
    const char *digits = p->letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    int bits = ascii_lower(p->letter) == 'x' ? 4 : p->letter == 'o' ? 3 : p->letter == 'b';
    bool negative = x < 0 && !bits && p->letter != 'u';
    for (uint64_t rest = negative ? -(uint64_t)x : (uint64_t)x; rest;
         rest = bits ? rest >> bits : rest / 10)
        *--at = digits[bits ? rest & ((1U << bits) - 1) : rest % 10];
    while (end - at < MAX(p->precision.value, 1))
        *--at = '0';
    char prefix[] = {negative ? '-' : p->sign, 0, 0};
    if (bits && p->prefixed)
        memcpy(prefix, (char[]){'0', p->letter == 'o' ? '\0' : p->letter}, 2);
    put_digits(out, p, prefix, (slice){at, (size_t)(end - at)});
}

/* False if the value does not suit the conversion. */
static bool put_value(buffer *out, const piece *p, const operand *x, uint32_t row) {
    number n;
    if (p->letter == 's') {
        char room[FORMATTED_MAX];
        value v = vector_get(&x->v, row & x->mask);
        text_ref text = value_format(&v, room);
        put_text(out, p, slice_of(&text));
    } else if (!read_number(x, row, &n)) {
        return false;
    } else if (p->letter == 'c') {
        char bytes[4];
        if (n.integer < 0 || n.integer > INT32_MAX || !utf8proc_codepoint_valid((int32_t)n.integer))
            return false;
        size_t width = (size_t)utf8proc_encode_char((int32_t)n.integer, (uint8_t *)bytes);
        put_text(out, p, (slice){bytes, width});
    } else if (strchr("efg", ascii_lower(p->letter))) {
        put_real(out, p, n.real);
    } else {
        put_integer(out, p, n.integer);
    }
    return true;
}

/* For a *. A negative width means the flag -, and a negative precision none. */
static status fetch_amount(const call *c, uint32_t row, amount *wanted) {
    number n;
    if (!wanted->argument)
        return OK;
    if (!read_number(&c->args[wanted->argument], row, &n))
        return fail_at(c->f->err, ERR_DATA, c->e->at, "the value for a * is not a number");
    wanted->value = (int)n.integer;
    return n.integer < -MAX_WIDTH || n.integer > MAX_WIDTH ? refuse_width(c->e, ERR_DATA, c->f->err)
                                                           : OK;
}

typedef struct {
    buffer text;
    arena pieces; /* Of the row's own format. */
} printer;

static status printf_row(const call *c, uint32_t row, void *state) {
    printer *with = state;
    format own;
    const format *f = c->e->prepared ? c->e->prepared : &own;
    if (!c->e->prepared) {
        arena_free(&with->pieces);
        TRY(parse_format(c->e, operand_text(c->args, row), &with->pieces, c->f->err, &own));
    }
    with->text.length = 0;
    for (int i = 0; i < f->count; i++) {
        piece p = f->pieces[i];
        buffer_append(&with->text, p.plain.bytes, p.plain.length);
        TRY(fetch_amount(c, row, &p.width));
        TRY(fetch_amount(c, row, &p.precision));
        if (p.width.argument && p.width.value < 0) {
            p.left = true;
            p.width.value = -p.width.value;
        }
        if (p.letter && !put_value(&with->text, &p, &c->args[p.argument], row))
            return call_return_null(c, row);
        TRY(text_check_length(c->f, with->text.length));
    }
    return call_return_buffer(c, row, &with->text);
}

static status printf_column(const call *c) {
    printer with = {{.mem = c->f->arena->mem}, {.mem = c->f->arena->mem}};
    status result = call_each_row(c, &with, printf_row);
    buffer_free(&with.text);
    arena_free(&with.pieces);
    return result;
}

const scalar_function format_functions[] = {
    {"concat", "x+", TYPE_TEXT, .takes_nulls = true, .make = make_concat, .column = concat_column,
     .help = "(a, ...): those that are not NULL, joined", .example = "concat('a', null, 1) => a1"},
    {"concat_ws", "tx+", TYPE_TEXT, .takes_nulls = true, .make = make_concat, .row = concat_ws_row,
     .help = "(separator, a, ...): as `concat`, with `separator` between them",
     .example = "concat_ws('-', 'a', null, 1) => a-1"},
    {"printf", "t|x+", TYPE_TEXT, .can_fail = true, .make = make_printf, .prepare = prepare_printf,
     .column = printf_column,
     .help = "(format, a, ...): as in C; the flag `,` groups digits; NULL if a number is none",
     .example = "printf('%03d: %,.2f', 7, 1234.5) => 007: 1,234.50"},
    {0},
};
