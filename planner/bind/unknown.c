/* unknown.c: what to say of a call of a function that does not exist. */
#include "core/word_list.h"
#include "planner/bind/binder.h"
#include "planner/formulas.h"
#include "relops/aggregates.h"

/* Names from other dialects, which are no slips of ours. */
static const struct {
    const char *names, *hint;
} foreign[] = {
    {"current_timestamp getdate", "now() is when the run started. A row's time is _time."},
    {"date_format to_char",
     "Use strftime, as in strftime('%H', x); or to group by it, date_trunc('hour', x)."},
    {"tumble hop", "Use a window, as in from t [range 1 minute slide 1 minute]."},
    {"to_date", "Use strptime, or cast(x as timestamp)."},
    {"percentile_cont percentile_disc approx_percentile",
     "Use percentile(x, p), quantile_disc or approx_quantile, with p from 0 to 1."},
    {"sum_if sumif", "Use a filter, as in sum(x) filter (where ...)."},
    {"uniq approx_distinct", "Use count(distinct x), or approx_count_distinct(x)."},
    {"list array_agg", "A list is no value. Use string_agg."},
    {"list_extract", "Only a string_split takes [n]. For text use substr, and for JSON, ->> n."},
    {"format", "Use printf."},
    {"average", "Use avg."},
    {"nvl", "Use coalesce."},
};

static void offer_functions(const select_state *s, const ast_expr *e, nearest_name *search) {
    const def_list *defs = &s->place.planner->options->defs;
    bool must_aggregate = e->over || e->star || e->distinct || e->filter;
    for (int i = 0; !must_aggregate && function_name(i); i++)
        nearest_name_offer(search, function_name(i));
    for (const formula *f = formulas; !must_aggregate && f->name; f++)
        if (f->group && strcmp(f->group, "Aggregates") != 0)
            nearest_name_offer(search, f->name);
    if (e->over)
        over_offer_names(search);
    if (s->phase == BEFORE_GROUPING)
        return;
    aggregate_offer_names(search);
    for (int i = 0; i < defs->count; i++)
        nearest_name_offer(search, defs->defs[i]->name);
}

void hint_function(const select_state *s, const ast_expr *e) {
    failure *err = s->place.planner->maker.err;
    nearest_name search = {.word = e->name};
    offer_functions(s, e, &search);
    (void)with_nearest(err, ERR_QUERY, &search);
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (word_list_has(foreign[i].names, e->name, strlen(e->name)))
            failure_hint(err, "%s", foreign[i].hint);
}
