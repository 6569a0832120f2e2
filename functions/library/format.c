/* format.c: format(). Numbers are printed by printf in the C locale, from a conversion that is
 * built here and never taken from the script. The rest are padded by their characters. */
#include <locale.h>
#include <math.h>
#include <stdio.h>

#include "core/number/digits.h"
#include "functions/library/library.h"

enum { WIDEST = 1000000, NOT_GIVEN = -1, FROM_ARGUMENT = -2 };

typedef struct {
    char flags[8];
    int width, precision;
    char verb; /* NUL if the format ends first. */
} directive;

static int read_count(const char **p, const char *end) {
    if (*p < end && **p == '*') {
        ++*p;
        return FROM_ARGUMENT;
    }
    int count = 0;
    for (; *p < end && is_digit(**p); ++*p)
        count = MIN(10 * count + **p - '0', WIDEST + 1);
    return count;
}

/* `*p` is just past a percent sign. */
static directive read_directive(const char **p, const char *end) {
    directive d = {.precision = NOT_GIVEN};
    for (; *p < end && strchr("-+ #0", **p); ++*p)
        if (!strchr(d.flags, **p))
            d.flags[strlen(d.flags)] = **p;
    d.width = read_count(p, end);
    if (*p < end && **p == '.') {
        ++*p;
        d.precision = read_count(p, end);
    }
    if (*p < end)
        d.verb = *(*p)++;
    return d;
}

/* ---- Checking ---- */

/* What the verb wants, or NULL if there is no such verb. */
static const char *wanted_by(char verb, const szl_type *given, bool *suits) {
    static const struct {
        const char *verbs, *wanted;
        unsigned kinds;
    } rows[] = {{"diouxXck*", "an int", 1 << SZL_INT | 1 << SZL_UINT},
                {"efgEFG", "a float", 1 << SZL_FLOAT},
                {"s", "a string",
                 1 << SZL_STRING | 1 << SZL_BYTES | 1 << SZL_ARRAY | 1 << SZL_MAP | 1 << SZL_TUPLE |
                     1 << SZL_FUNCTION},
                {"q", "a string", 1 << SZL_STRING},
                {"b", "a bool", 1 << SZL_BOOL},
                {"t", "a time", 1 << SZL_TIME},
                {"p", "a fingerprint", 1 << SZL_FINGERPRINT}};
    for (size_t i = 0; verb && i < COUNT_OF(rows); i++) {
        *suits = rows[i].kinds >> given->kind & 1;
        if (strchr(rows[i].verbs, verb))
            return rows[i].wanted;
    }
    return NULL;
}

static bool check_verb(char verb, szl_format_types all, int *used, szl_complaint *out) {
    const szl_type *given = *used < all.count ? all.types[(*used)++] : SZL(VOID);
    bool suits = false;
    const char *wanted = wanted_by(verb, given, &suits);
    if (wanted && !suits)
        snprintf(out->text, sizeof out->text, "%%%c needs %s, and is given %s", verb, wanted,
                 szl_type_text(given).text);
    else if (!wanted && is_letter(verb))
        snprintf(out->text, sizeof out->text, "%%%c is not supported in a format", verb);
    else if (!wanted)
        snprintf(out->text, sizeof out->text, "a %% in the format has no letter after it");
    return wanted && suits;
}

bool szl_check_format(const text_ref *format, szl_format_types arguments, szl_complaint *out) {
    const char *p = text_data(format), *end = p + format->length;
    int used = 0;
    while ((p = memchr(p, '%', (size_t)(end - p)))) {
        p++;
        directive d = read_directive(&p, end);
        if (d.verb == '%')
            continue;
        if ((d.width == FROM_ARGUMENT && !check_verb('*', arguments, &used, out)) ||
            (d.precision == FROM_ARGUMENT && !check_verb('*', arguments, &used, out)) ||
            !check_verb(d.verb == '*' ? '\0' : d.verb, arguments, &used, out))
            return false;
    }
    if (used < arguments.count)
        snprintf(out->text, sizeof out->text, "the format uses %d of its %d arguments", used,
                 arguments.count);
    return used == arguments.count;
}

/* ---- Printing ---- */

static status put_number(buffer *out, const directive *d, const szl_type *t, word x) {
    char conversion[24];
    bool is_unsigned = t->kind == SZL_UINT && strchr("di", d->verb);
    snprintf(conversion, sizeof conversion, "%%%s*.*%s%c", d->flags,
             t->kind == SZL_FLOAT ? "" : "ll", is_unsigned ? 'u' : d->verb);
    if (t->kind != SZL_FLOAT) {
        buffer_printf(out, conversion, d->width, d->precision, (long long)x.i);
        return OK;
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return ERR_MEMORY;
    locale_t hosts = uselocale(plain);
    buffer_printf(out, conversion, d->width, d->precision, isnan(x.d) ? fabs(x.d) : x.d);
    uselocale(hosts);
    freelocale(plain);
    return OK;
}

static status put_character(machine *m, buffer *out, int64_t code, bool is_quoted) {
    size_t start = out->length;
    TRY(code || !is_quoted ? szl_put_element(m, out, SZL(STRING), code)
                           : szl_put_element(m, out, SZL(BYTES), 0));
    TRY(buffer_status(out));
    if (is_quoted) {
        text_ref character = text_borrow(out->data + start, out->length - start);
        out->length = start;
        szl_put_quoted(out, SZL(STRING), &character, '\'');
    }
    return OK;
}

/* Bytes are decoded in a scratch buffer of their own. */
static status put_bytes(machine *m, buffer *out, const word *x) {
    buffer so_far = *out;
    word string[2];
    *out = (buffer){.mem = so_far.mem};
    status outcome = szl_string_of_utf8(m, text_at(x), string);
    buffer_free(out);
    *out = so_far;
    if (outcome == OK)
        buffer_append(out, text_data(text_at(string)), text_at(string)->length);
    return outcome;
}

static status put_other(machine *m, buffer *out, char verb, const szl_type *t, const word *x) {
    if (verb == 'c' || verb == 'k')
        return put_character(m, out, x->i, verb == 'k');
    if (verb == 's' && t->kind == SZL_STRING)
        buffer_append(out, text_data(text_at(x)), text_at(x)->length);
    else
        return t->kind == SZL_BYTES ? put_bytes(m, out, x) : szl_show(m, out, t, x, &(text_ref){0});
    return OK;
}

/* Cuts what was written from `start` on to the precision, and pads it to the width. */
static status fit(buffer *out, size_t start, const directive *d) {
    int characters = 0, most = d->verb == 's' && d->precision >= 0 ? d->precision : INT32_MAX;
    size_t end = start;
    TRY(buffer_status(out));
    for (; end < out->length && (characters < most || szl_continues_character(out->data[end]));
         end++)
        characters += !szl_continues_character(out->data[end]);
    out->length = end;
    size_t padding = (size_t)MAX(d->width - characters, 0);
    if (!buffer_reserve(out, padding))
        return ERR_MEMORY;
    bool is_left = strchr(d->flags, '-');
    if (!is_left)
        memmove(out->data + start + padding, out->data + start, end - start);
    memset(out->data + (is_left ? end : start), ' ', padding);
    out->length += padding;
    return OK;
}

typedef struct {
    const szl_type *const *type;
    const word *words;
} next_argument;

static int take_count(next_argument *next) {
    int64_t count = next->words++->i;
    next->type++;
    return (int)MAX(MIN(count, WIDEST + 1), -WIDEST - 1);
}

static status put_directive(machine *m, buffer *out, directive d, next_argument *next) {
    d.width = d.width == FROM_ARGUMENT ? take_count(next) : d.width;
    d.precision = d.precision == FROM_ARGUMENT ? take_count(next) : d.precision;
    if (d.width < 0) {
        d.flags[strlen(d.flags)] = '-';
        d.width = -d.width;
    }
    if (d.width > WIDEST || d.precision > WIDEST)
        return machine_fail(m, "a width or a precision passes the limit of 1,000,000");
    const szl_type *t = *next->type++;
    const word *x = next->words;
    next->words += t->ir->words;
    if (szl_is_number(t) && d.verb != 'c' && d.verb != 'k')
        return put_number(out, &d, t, *x);
    size_t start = out->length;
    TRY(put_other(m, out, d.verb, t, x));
    return d.width || d.precision >= 0 ? fit(out, start, &d) : OK;
}

status szl_format(machine *m, const void *data, const word *args, word *result) {
    const szl_format_types *types = data;
    szl_complaint complaint;
    if (!szl_check_format(text_at(args), *types, &complaint))
        return machine_fail(m, "%s", complaint.text);
    const char *p = text_data(text_at(args)), *end = p + text_at(args)->length;
    next_argument next = {types->types, args + ir_text.words};
    buffer *out = szl_scratch(m);
    for (const char *percent; (percent = memchr(p, '%', (size_t)(end - p)));) {
        buffer_append(out, p, (size_t)(percent - p));
        p = percent + 1;
        directive d = read_directive(&p, end);
        if (d.verb == '%')
            buffer_puts(out, "%");
        else
            TRY(put_directive(m, out, d, &next));
    }
    buffer_append(out, p, (size_t)(end - p));
    return szl_scratch_text(m, result);
}
