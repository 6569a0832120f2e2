/* build_window.c: amounts of rows or time, and the two kinds of window that are sized by them. */
#include <math.h>
#include <strings.h>

#include "core/number/number.h"
#include "core/time/calendar.h"
#include "parser/build.h"
#include "parser/terminals.h"

enum { NANOS_PER_MICRO = 1000 };

static void set_number(ast_amount *amount, number n) {
    amount->number = n.real;
    if (n.kind == NUMBER_INTEGER || n.kind == NUMBER_LARGE_INTEGER) {
        amount->is_integer = true;
        amount->integer = n.integer;
    } else if (fabs(n.real) < 0x1p53 && n.real == floor(n.real)) {
        amount->is_integer = true;
        amount->integer = (int64_t)n.real;
    }
}

static void fail_unknown_unit(builder *b, const char *name, span at) {
    static const char *const units[] = {"microseconds", "milliseconds", "seconds", "minutes",
                                        "hours",        "days",         "weeks",   "months",
                                        "years",        "slide",        "offset"};
    nearest_name search = {.word = name};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        nearest_name_offer(&search, units[i]);
    build_fail(b, at, "Units run from nanoseconds to years; ms, s and min work too.",
               "\"%.40s\" is not a unit of time", name);
    if (search.best)
        failure_hint(b->err, "Did you mean %s?", search.best);
}

static void set_unit(builder *b, ast_amount *amount, const char *name, span at) {
    int64_t nanos = duration_unit(name, strlen(name)), months = calendar_unit(name, strlen(name));
    double all = amount->number * (double)months;
    amount->unit = months ? months * SECONDS_PER_MEAN_MONTH * MICROS_PER_SECOND
                          : MAX(nanos / NANOS_PER_MICRO, 1);
    amount->months = fabs(all) < 0x1p31 ? (int64_t)all : 0;
    if (!nanos && !months)
        fail_unknown_unit(b, name, at);
    else if (all != floor(all))
        build_fail(b, at, "Count in days.", "a number of months must be whole");
    if (nanos == 1) {
        amount->number /= NANOS_PER_MICRO;
        amount->is_integer = false;
    }
}

/* Reads `5`, `500ms`, `5 minutes` or `1h30m`, with any sign. */
static void read_amount(builder *b, ast_amount *amount, const char *text, span at) {
    text += strspn(text, " ");
    number n = number_parse(text, strlen(text), NUMBER_PLAIN);
    if (n.kind != NUMBER_NONE) {
        set_number(amount, n);
        return;
    }
    size_t digits = strspn(text, "+-.0123456789");
    const char *unit = text + digits + strspn(text + digits, " ");
    n = number_parse(text, digits, NUMBER_PLAIN);
    bool negative = *text == '-';
    int64_t nanos;
    if (n.kind != NUMBER_NONE && !strpbrk(unit, "0123456789")) {
        set_number(amount, n);
        if (*unit)
            set_unit(b, amount, unit, at);
    } else if (parse_duration(text + negative, strlen(text + negative), &nanos, NULL)) {
        int64_t micros = (negative ? -nanos : nanos) / NANOS_PER_MICRO;
        set_number(amount, (number){NUMBER_INTEGER, micros, (double)micros});
        amount->unit = 1;
    } else {
        build_fail(b, at, "Write a number and a unit, such as 5 minutes.",
                   "\"%.40s\" is not a duration", text);
    }
}

const ast_amount *build_unit(builder *b, const token *unit) {
    ast_amount *amount = BUILD_NEW(b, ast_amount);
    const char *name = build_text(b, unit);
    if (!building(b))
        return NULL;
    *amount = (ast_amount){1, true, 1, .at = unit->at};
    set_unit(b, amount, name, unit->at);
    return amount;
}

const ast_amount *build_amount(builder *b, const token *size, const token *unit) {
    ast_amount *amount = BUILD_NEW(b, ast_amount);
    const char *text = build_text(b, size);
    const char *unit_name = build_text(b, unit);
    if (!building(b))
        return NULL;
    amount->at = build_span(b, size[-1].code == TK_INTERVAL ? size[-1].at : size->at);
    read_amount(b, amount, text, size->at);
    if (unit && building(b))
        set_unit(b, amount, unit_name, unit->at);
    if (fabs(amount->number) * (double)MAX(amount->unit, 1) >= 0x1p63)
        return build_fail(b, amount->at, NULL, "this amount does not fit 64 bits");
    return amount;
}

static void check_count_of_rows(builder *b, const ast_amount *amount) {
    if (amount->unit)
        build_fail(b, amount->at, "Use range for a duration.", "rows are counted without a unit");
    else if (!amount->is_integer)
        build_fail(b, amount->at, NULL, "a number of rows must be whole");
}

static ast_amount window_amount(builder *b, ast_window_kind kind, const ast_amount *amount) {
    if (amount->number <= 0)
        build_fail(b, amount->at, kind == WINDOW_RANGE ? "For one instant, write [now]." : NULL,
                   "a window's size and slide must be more than 0");
    if (kind == WINDOW_ROWS)
        check_count_of_rows(b, amount);
    return *amount;
}

ast_window *window_new(builder *b, ast_window_kind kind, const ast_amount *size,
                       const ast_amount *slide) {
    ast_window *window = BUILD_NEW(b, ast_window);
    if (!window)
        return NULL;
    window->kind = kind;
    window->has_slide = slide != NULL;
    if (size)
        window->size = window_amount(b, kind, size);
    if (slide)
        window->slide = window_amount(b, kind, slide);
    return window;
}

ast_window *window_offset(ast_window *window, const ast_amount *offset) {
    if (window && offset)
        window->offset = *offset;
    return window;
}

ast_window *window_finish(builder *b, const token *open, ast_exprs partition, ast_window *window) {
    if (!building(b))
        return NULL;
    window->at = build_span(b, open->at);
    if (window->kind == WINDOW_ROWS || window->kind == WINDOW_SESSION)
        window->partition = partition;
    else if (partition.count && window->kind != WINDOW_UNBOUNDED)
        return build_fail(b, open[1].at,
                          "A window of time is the same for every key. Leave partition by out, "
                          "and use group by.",
                          "partition by goes only with rows and session windows");
    return window;
}

static ast_bound frame_edge(builder *b, ast_frame_kind frame, frame_bound bound) {
    if (!bound.amount)
        return (ast_bound){.kind = bound.kind};
    if (bound.amount->number < 0)
        build_fail(b, bound.amount->at, NULL, "a frame's bound cannot be negative");
    if (frame != FRAME_RANGE)
        check_count_of_rows(b, bound.amount);
    return (ast_bound){bound.kind, *bound.amount};
}

ast_over *over_frame(builder *b, const token *unit, frame_bound start, frame_bound end) {
    if (start.kind > end.kind || start.kind == BOUND_UNBOUNDED_FOLLOWING ||
        end.kind == BOUND_UNBOUNDED_PRECEDING)
        return build_fail(b, unit->at, "Write the earlier bound first.",
                          "this frame ends before it starts");
    ast_over *over = BUILD_NEW(b, ast_over);
    if (over) {
        over->frame = unit->code == TK_ROWS    ? FRAME_ROWS
                      : unit->code == TK_RANGE ? FRAME_RANGE
                                               : FRAME_GROUPS;
        over->start = frame_edge(b, over->frame, start);
        over->end = frame_edge(b, over->frame, end);
    }
    return over;
}

ast_over *over_new(builder *b, const token *first, const token *base, ast_exprs partition,
                   ast_orders order, ast_over *frame) {
    ast_over *over = frame ? frame : BUILD_NEW(b, ast_over);
    if (!over)
        return NULL;
    if (!frame)
        over->end.kind = BOUND_CURRENT_ROW;
    over->at = build_span(b, first->at);
    over->base = build_text(b, base);
    over->partition = partition;
    over->order = order;
    return over;
}

over_list overs_add(builder *b, over_list list, const token *name, ast_over *over) {
    if (building(b) && build_depth(b, list.count + 1, name->at))
        over->name = build_text(b, name);
    for (int i = 0; building(b) && i < list.count; i++)
        if (!strcasecmp(list.items[i].name, over->name))
            build_fail(b, name->at, NULL, "the window \"%s\" is defined twice", over->name);
    (void)BUILD_APPEND(b, list.items, list.count, *over);
    return list;
}
