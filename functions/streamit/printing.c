/* printing.c: print and println, and the printed forms of values, which are Java's. */
#include <math.h>
#include <stdlib.h>

#include "core/number/float_text.h"
#include "core/number/number.h"
#include "functions/machine/objects.h"
#include "functions/streamit/checker.h"

enum { PRINTED_MAX = 3 * NUMBER_TEXT_MAX };

/* ---- Printed forms ---- */

static char *put_digits(char *out, decimal d) {
    char digits[NUMBER_TEXT_MAX];
    int count = (int)(format_integer(digits, (int64_t)d.digits) - digits);
    int point = count + d.exponent; /* How many digits come before the point. */
    bool is_plain = point >= -2 && point <= 7;
    int before = is_plain ? point : 1;
    for (int i = MIN(before - 1, 0); i < MAX(count, before + 1); i++) {
        if (i == before)
            *out++ = '.';
        *out++ = i >= 0 && i < count ? digits[i] : '0';
    }
    return is_plain ? out : format_integer(stpcpy(out, "E"), point - 1);
}

static char *put_real(char *out, double x, bool is_single) {
    if (isnan(x))
        return stpcpy(out, "NaN");
    if (signbit(x))
        *out++ = '-';
    if (isinf(x) || x == 0)
        return stpcpy(out, x == 0 ? "0.0" : "Infinity");
    return put_digits(out, is_single ? shortest_single((float)x) : shortest_decimal(x));
}

static char *put_scalar(char *out, const si_type *type, const word *x) {
    switch (type->kind) {
    case SI_BOOLEAN: return stpcpy(out, x->i ? "true" : "false");
    case SI_FLOAT: return put_real(out, x->f, true);
    case SI_DOUBLE: return put_real(out, x->d, false);
    case SI_COMPLEX:
        out = stpcpy(put_real(out, x[0].f, true), signbit(x[1].f) && !isnan(x[1].f) ? "" : "+");
        return stpcpy(put_real(out, x[1].f, true), "i");
    default: return format_integer(out, x->i);
    }
}

double si_widen_as_printed(float x) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (x == 0 || !isfinite(x))
        return x;
    decimal d = shortest_single(x);
    double wide = (double)d.digits;
    char text[PRINTED_MAX];
    /* The digits and those powers are exact, so one operation rounds correctly. */
    if (abs(d.exponent) < (int)COUNT_OF(powers))
        wide = d.exponent < 0 ? wide / powers[-d.exponent] : wide * powers[d.exponent];
    else
        real_from_prefix(text, put_digits(text, d), &wide);
    return copysign(wide, x);
}

/* ---- Builtins, whose data is the type of their argument ---- */

static status run_as_text(machine *m, const void *type, const word *args, word *result) {
    char text[PRINTED_MAX];
    return text_copy(m, text, (size_t)(put_scalar(text, type, args) - text), text_at(result));
}

static status say(machine *m, const si_type *type, const word *x, bool ends_line) {
    si_voice *voice = m->context;
    char text[PRINTED_MAX], *end = text;
    if (type->kind == SI_STRING) {
        const char *bytes = text_data(text_at(x));
        TRY(console_write(voice->console, CHANNEL_OUTPUT, bytes, text_at(x)->length));
        for (uint32_t i = 0; i < text_at(x)->length; i++)
            voice->lines_left -= bytes[i] == '\n';
    } else {
        end = put_scalar(text, type, x);
    }
    *end = '\n';
    TRY(console_write(voice->console, CHANNEL_OUTPUT, text, (size_t)(end - text) + ends_line));
    voice->lines_left -= ends_line;
    return voice->lines_left > 0 ? OK : ERR_STOPPED;
}

static status run_print(machine *m, const void *type, const word *args, word *result) {
    (void)result;
    return say(m, type, args, false);
}

static status run_println(machine *m, const void *type, const word *args, word *result) {
    (void)result;
    return say(m, type, args, true);
}

/* ---- Checking ---- */

static void check_printable(si_checker *c, const si_type *type, span at) {
    if (!si_is_scalar(type) && type->kind != SI_STRING)
        si_refuse(c, at, "only a scalar or text can be printed, and this is %s", type->name);
}

ir_node *si_as_text(si_checker *c, si_value x, span at) {
    check_printable(c, x.type, at);
    return x.type->kind == SI_STRING
               ? x.code
               : ir_builtin(c->m, run_as_text, x.type, &ir_text, &x.code, 1, at);
}

si_value si_print(si_checker *c, const si_syntax *x) {
    bool ends_line = !strcmp(x->name, "println");
    si_value shown = {BASIC(SI_STRING), ir_zero(c->m, &ir_text)};
    if ((x->items.count || !ends_line) && si_expects_arguments(c, x, 1))
        shown = si_expression(c, x->items.at[0]);
    check_printable(c, shown.type, x->at);
    if (c->frame.phase == PHASE_FIRING)
        c->current->stream.prints = true;
    return (si_value){BASIC(SI_VOID), ir_builtin(c->m, ends_line ? run_println : run_print,
                                                 shown.type, &ir_void, &shown.code, 1, x->at)};
}
