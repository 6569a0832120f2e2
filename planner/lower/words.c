/* words.c: an operator's parameters as text. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/time/calendar.h"
#include "planner/lower/flow.h"

words words_for(planner *p, index_list ids) {
    return (words){p, ids, {.mem = p->arena->mem}, {.mem = p->arena->mem}};
}

void say(words *w, const char *format, ...) {
    char text[128];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    buffer_puts(&w->detail, text);
    buffer_puts(&w->key, text);
}

void say_expr(words *w, const expr *e) {
    const expr *positional = by_position(w->planner, e, w->ids);
    if (!positional)
        return;
    expr_print(e, w->planner->names, &w->detail);
    expr_print(positional, NULL, &w->key);
}

static void say_column(words *w, int id) {
    buffer_puts(&w->detail, w->planner->names[id]);
    buffer_printf(&w->key, "#%d", list_find(w->ids, id));
}

static void say_lead(words *w, const char *lead) {
    say(w, "%s%s", w->detail.length ? " " : "", lead);
}

void say_columns(words *w, const char *lead, index_list ids) {
    for (int i = 0; i < ids.count; i++) {
        if (i)
            say(w, ", ");
        else
            say_lead(w, lead);
        say_column(w, ids.at[i]);
    }
}

void say_order(words *w, ordering order) {
    for (int i = 0; i < order.count; i++) {
        sort_key key = order.keys[i];
        if (i)
            say(w, ", ");
        else
            say_lead(w, "order by ");
        say_column(w, key.column);
        say(w, "%s", key.descending ? " desc" : "");
        if (key.nulls_first == key.descending)
            say(w, " nulls %s", key.nulls_first ? "first" : "last");
    }
}

void say_calls(words *w, call_list calls) {
    for (int i = 0; i < calls.count; i++) {
        const call_node *call = &calls.items[i];
        say(w, "%s", i ? ", " : "");
        call_print(call, w->planner->names, w->ids, &w->detail);
        call_print(call, NULL, w->ids, &w->key);
        buffer_printf(&w->key, "[%d %" PRId64 " %" PRId64 "]", call->unit, call->from, call->to);
    }
}

void say_duration(words *w, int64_t duration, time_scale scale) {
    char text[TIME_TEXT_MAX];
    int64_t nanos;
    if (!type_is_timestamp(scale.type))
        *format_clock_time(text, duration, &scale, NULL) = '\0';
    else if (__builtin_mul_overflow(duration, NANOS_PER_SECOND / scale.per_second, &nanos))
        snprintf(text, sizeof text, "%" PRId64 "s", duration / scale.per_second);
    else
        *format_duration(text, nanos) = '\0';
    buffer_puts(&w->detail, text);
    buffer_printf(&w->key, "%" PRId64, duration);
}

stage stage_of(words *w, const operator_class *class, const void *params) {
    const char *detail = keep_text(w->planner, &w->detail);
    return (stage){.class = class,
                   .params = params,
                   .detail = *detail ? detail : NULL,
                   .share_key = keep_text(w->planner, &w->key)};
}

stage plain_stage(const operator_class *class) {
    return (stage){.class = class, .share_key = ""};
}

int64_t say_forget(words *w, const node *n) {
    int64_t forget = forget_after(w->planner, n->left, n->keys);
    if (forget) {
        say(w, " forget ");
        say_duration(w, forget, n->scale);
    }
    return forget;
}
