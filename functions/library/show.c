/* show.c: any value as string() gives it. */
#include <inttypes.h>
#include <math.h>

#include "core/number/float_text.h"
#include "core/number/number.h"
#include "functions/library/library.h"

enum { FLOAT_DIGITS = 15 };

status szl_check_size(machine *m, const buffer *out, int depth) {
    if (depth > MAX_VALUE_DEPTH)
        return machine_fail(m, "this value passes the limit of 1,000 levels of nesting");
    if (out->length > INT32_MAX)
        return machine_fail(m, "this text passes the limit of 2 GiB");
    TRY(depth ? machine_heed(m) : OK);
    return buffer_status(out);
}

void szl_put_float(buffer *out, double x) {
    char text[REAL_DIGITS_MAX + FLOAT_DIGITS];
    if (isfinite(x))
        buffer_append(out, text, (size_t)(format_real_as(text, x, 'g', FLOAT_DIGITS) - text));
    else
        buffer_puts(out, isnan(x) ? "nan" : x < 0 ? "-inf" : "inf");
}

void szl_put_whole(buffer *out, uint64_t magnitude, bool is_negative, unsigned base) {
    char text[65 + NUMBER_TEXT_MAX], *end = text + sizeof text, *p = end;
    if (base == 10 && magnitude <= INT64_MAX)
        end = format_integer(p = text + 1, (int64_t)magnitude);
    else
        for (; magnitude || p == end; magnitude /= base)
            *--p = "0123456789abcdefghijklmnopqrstuvwxyz"[magnitude % base];
    if (is_negative)
        *--p = '-';
    buffer_append(out, p, (size_t)(end - p));
}

void szl_put_quoted(buffer *out, const szl_type *t, const text_ref *text, char quote) {
    static const char controls[] = "\a\b\f\n\r\t\v", letters[] = "abfnrtv";
    buffer_append(out, &quote, 1);
    for (const char *p = text_data(text), *end = p + text->length; p < end; p++) {
        const char *control = *p ? strchr(controls, *p) : NULL;
        uint8_t c = (uint8_t)*p;
        if (control || *p == quote || *p == '\\')
            buffer_printf(out, "\\%c", control ? letters[control - controls] : *p);
        else if (c < ' ' || c == 0x7F || (c > 0x7F && t->kind == SZL_BYTES))
            buffer_printf(out, "\\x%02x", c);
        else
            buffer_append(out, p, 1);
    }
    buffer_append(out, &quote, 1);
}

typedef struct {
    machine *m;
    buffer *out;
    const text_ref *zone;
} shower;

static status show(const shower *s, const szl_type *t, const word *x, int depth);

static status show_parts(const shower *s, const szl_type *t, const word *x, int depth) {
    int64_t count = t->kind == SZL_TUPLE ? t->count : object_count(x->o);
    buffer_puts(s->out, t->key && !count ? "{:" : "{ ");
    for (int64_t i = 0; i < count; i++) {
        TRY(szl_check_size(s->m, s->out, depth));
        buffer_puts(s->out, i ? ", " : "");
        if (t->key) {
            TRY(show(s, t->key, object_item(x->o, i), depth));
            buffer_puts(s->out, ": ");
        }
        if (t->kind == SZL_TUPLE)
            TRY(show(s, t->parts[i].type, szl_field(t, x, (int)i), depth));
        else
            TRY(show(s, t->element, object_item(x->o, i) + (t->key ? t->key->ir->words : 0),
                     depth));
    }
    buffer_puts(s->out, t->key && !count ? "}" : " }");
    return OK;
}

static void show_float(buffer *out, double x) {
    size_t start = out->length;
    szl_put_float(out, x);
    if (!out->failed && !strpbrk(out->data + start, ".en"))
        buffer_puts(out, ".0");
}

static status show(const shower *s, const szl_type *t, const word *x, int depth) {
    buffer *out = s->out;
    switch (t->kind) {
    case SZL_BOOL: buffer_puts(out, x->i ? "true" : "false"); break;
    case SZL_INT: szl_put_whole(out, x->i < 0 ? 0 - x->u : x->u, x->i < 0, 10); break;
    case SZL_UINT: szl_put_whole(out, x->u, false, 10); break;
    case SZL_FINGERPRINT: buffer_printf(out, "0x%016" PRIx64 "P", x->u); break;
    case SZL_FLOAT: show_float(out, x->d); break;
    case SZL_TIME:
        buffer_puts(out, depth ? "\"" : "");
        TRY(szl_put_time(s->m, out, x->i, s->zone));
        buffer_puts(out, depth ? "\"" : "");
        break;
    case SZL_STRING:
    case SZL_BYTES:
        buffer_puts(out, t->kind == SZL_BYTES ? "B" : "");
        szl_put_quoted(out, t, text_at(x), '"');
        break;
    case SZL_FUNCTION: buffer_puts(out, x->p ? ((const routine *)x->p)->name : ""); break;
    case SZL_TABLE: buffer_puts(out, x->p ? ((const szl_table *)x->p)->name : ""); break;
    default: return show_parts(s, t, x, depth + 1);
    }
    return OK;
}

status szl_show(machine *m, buffer *out, const szl_type *t, const word *x, const text_ref *zone) {
    static const text_ref usual = {0};
    return show(&(shower){m, out, t->kind == SZL_TIME ? zone : &usual}, t, x, 0);
}
