/* types.c: an undeclared column gets its type from what the query does with it. */
#include "planner/inputs.h"

static bool is_number(value_type type) {
    return type == TYPE_INT || type == TYPE_REAL;
}

value_type input_column_type(const input_column *column) {
    value_type first = column->info->type;
    if (column->info->declared)
        return first;
    if (!column->demands)
        return TYPE_TEXT;
    if (type_is_timestamp(first))
        return first;
    if (column->demands & DEMAND_NUMBER)
        return first == TYPE_INT || first == TYPE_BOOL ? first : TYPE_REAL;
    if (column->demands & DEMAND_TIME)
        return TYPE_TIME;
    if (column->demands & DEMAND_TRUTH)
        return is_number(first) ? first : TYPE_BOOL;
    return column->demands & DEMAND_ORDER && first != TYPE_NULL ? first : TYPE_TEXT;
}

const char *scan_output_name(const plan_input *in, int c) {
    return in->info->columns[c % in->info->column_count].name;
}

value_type scan_output_type(const plan_input *in, int c) {
    return c < in->info->column_count ? input_column_type(&in->columns[c]) : TYPE_TEXT;
}

void demand(planner *p, lineage_list lineage, demand_kind kind) {
    for (int i = 0; i < lineage.count; i++) {
        p->unsettled |= !(lineage.items[i]->demands & kind);
        lineage.items[i]->demands |= kind;
    }
}

lineage_list lineage_union(planner *p, lineage_list a, lineage_list b) {
    if (!a.count || !b.count)
        return a.count ? a : b;
    lineage_list all = {0};
    for (int i = 0; i < a.count; i++)
        PUSH(p, all.items, all.count, a.items[i]);
    for (int i = 0; i < b.count; i++) {
        int known = 0;
        while (known < a.count && a.items[known] != b.items[i])
            known++;
        if (known == a.count)
            PUSH(p, all.items, all.count, b.items[i]);
    }
    return all;
}

/* What the first rows have in common: text if they disagree, TYPE_NULL if there are none. */
static value_type first_rows_type(lineage_list lineage) {
    value_type common = TYPE_NULL;
    for (int i = 0; i < lineage.count; i++) {
        value_type type = lineage.items[i]->info->type;
        type = is_number(type) ? TYPE_REAL : type_is_timestamp(type) ? TYPE_TIME : type;
        if (type != TYPE_NULL)
            common = common == TYPE_NULL || common == type ? type : TYPE_TEXT;
    }
    return common;
}

unsigned lineage_carries(lineage_list lineage) {
    unsigned kinds = 0;
    for (int i = 0; i < lineage.count; i++)
        kinds |= lineage.items[i]->info->carries;
    return kinds;
}

bool lineage_looks_numeric(lineage_list lineage) {
    return first_rows_type(lineage) == TYPE_REAL;
}

bool lineage_looks_like_times(lineage_list lineage) {
    return type_is_timestamp(first_rows_type(lineage));
}

void demand_type(planner *p, lineage_list lineage, value_type type) {
    if (is_number(type))
        demand(p, lineage, DEMAND_NUMBER);
    else if (type_is_timestamp(type))
        demand(p, lineage, DEMAND_TIME);
    else if (type == TYPE_BOOL)
        demand(p, lineage, DEMAND_TRUTH);
}

/* Columns whose first rows disagree stay as they were written, so that no row is rejected. */
static void demand_alike(planner *p, lineage_list lineage) {
    value_type common = first_rows_type(lineage);
    for (int i = 0; i < lineage.count; i++) {
        lineage_list one = {&lineage.items[i], 1};
        if (lineage.items[i]->demands & (DEMAND_NUMBER | DEMAND_TIME))
            demand_type(p, lineage, input_column_type(lineage.items[i]));
        if (lineage.items[i]->info->type == TYPE_NULL)
            demand_type(p, one, common);
        else if (!type_is_text(common))
            demand(p, one, DEMAND_ORDER);
    }
}

void demand_comparable(planner *p, term a, term b) {
    if (!a.e || !b.e)
        return;
    if (a.lineage.count && b.lineage.count) {
        demand_alike(p, lineage_union(p, a.lineage, b.lineage));
        return;
    }
    lineage_list lineage = a.lineage.count ? a.lineage : b.lineage;
    const expr *other = a.lineage.count ? b.e : a.e;
    if (type_is_text(other->type) && other->op == EXPR_CONSTANT)
        demand(p, lineage, DEMAND_LITERAL);
    else
        demand_type(p, lineage, other->type);
}
