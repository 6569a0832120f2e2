/* inputs.h: how a statement reads each of its sources: its columns' types, and its timing.
 *
 * Both follow from what the query does, and what the query means follows from both. So binding
 * notes demands here, and is repeated until it learns nothing new. */
#pragma once

#include "planner/context.h"

/* What a query does with an undeclared column. */
typedef enum {
    DEMAND_NUMBER = 1,
    DEMAND_TIME = 2,
    DEMAND_TRUTH = 4,
    DEMAND_ORDER = 8,    /* Sorts it, or compares it with a column like itself. */
    DEMAND_LITERAL = 16, /* Compares it with a string. */
} demand_kind;

struct input_column {
    const source_column *info;
    unsigned demands;
};

struct plan_input {
    source *source;
    const source_info *info;
    span at;
    bool is_table;
    input_column *columns;

    /* Noted by binding. */
    bool streams;         /* It has a window, or is otherwise needed as a stream. */
    bool seeks_time;      /* Its own window or `over` would use a lone column of timestamps. */
    bool feeds_durations; /* A window further up would. */
    bool needs_durations; /* Row numbers will not do. */

    /* Settled after each binding. */
    source_time found;
    timing timing;
    time_scale scale;
    int64_t base;

    /* Filled in by lowering. */
    index_list read;
    struct operation *scan;
};

plan_input *input_for(planner *p, const catalog_entry *entry, span at);
/* Whether some input turns out to have this column, which the next binding will then find. */
bool inputs_seek_column(planner *p, const char *name);
value_type input_column_type(const input_column *column);
/* Of a scan's output `c`, which may be a JSON twin. */
const char *scan_output_name(const plan_input *in, int c);
value_type scan_output_type(const plan_input *in, int c);
/* What is read of it, once the plan is lowered. */
status input_scan_spec(const planner *p, const plan_input *in, scan_spec *out);
bool inputs_are_live(const planner *p);
int inputs_streaming(const planner *p);

void demand(planner *p, lineage_list lineage, demand_kind kind);
/* Whatever makes them values of that type. */
void demand_type(planner *p, lineage_list lineage, value_type type);
lineage_list lineage_union(planner *p, lineage_list a, lineage_list b);
/* The carried_kinds of all of them. */
unsigned lineage_carries(lineage_list lineage);
/* Whether the first rows hold numbers, and nothing else. */
bool lineage_looks_numeric(lineage_list lineage);
bool lineage_looks_like_times(lineage_list lineage);

/* An expression, and the undeclared columns whose values it may be. */
typedef struct {
    const expr *e;
    lineage_list lineage;
} term;

/* The demands of comparing one term with another. */
void demand_comparable(planner *p, term a, term b);

/* Decides each input's timing from what binding has noted; sets `unsettled` if any changed. */
status inputs_settle(planner *p, failure *err);
/* Refuses what is still wrong once nothing changes. */
void inputs_check(planner *p);
