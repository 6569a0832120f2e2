#include "planner/calls.h"

#include <strings.h>

/* An example's result is that of the last row of examples/trades.csv. */
static const over_entry over_entries[] = {
    [OVER_ROW_NUMBER] = {"row_number", "(): the row's place, from 1",
                         "row_number() over (partition by ticker order by ts) => 40"},
    [OVER_RANK] = {"rank", "(): the same, with ties equal", "rank() over (order by ts) => 125"},
    [OVER_DENSE_RANK] = {"dense_rank", "(): the same, with no gap after ties",
                         "dense_rank() over (order by ts) => 125"},
    [OVER_PERCENT_RANK] = {"percent_rank", "(): (rank - 1) / (rows - 1)",
                           "percent_rank() over (order by ts) => 1"},
    [OVER_CUME_DIST] = {"cume_dist", "(): the share of rows up to this one and its ties",
                        "cume_dist() over (order by ts) => 1"},
    [OVER_NTILE] = {"ntile", "(n): which of `n` nearly equal groups the row is in",
                    "ntile(4) over (order by ts) => 4"},
    [OVER_LAG] = {"lag", "(x [, n [, default]]): `x` in the row `n` before; `n` is a constant",
                  "lag(shares) over (order by ts) => 1600"},
    [OVER_LEAD] = {"lead", "(x [, n [, default]]): `x` in the row `n` after",
                   "lead(shares, 1, 0) over (order by ts) => 0"},
    [OVER_FIRST_VALUE] = {"first_value", "(x): `x` in the frame's first row",
                          "first_value(shares) over (order by ts) => 1600"},
    [OVER_LAST_VALUE] = {"last_value", "(x): `x` in the frame's last row",
                         "last_value(shares) over (order by ts) => 1200"},
    [OVER_NTH_VALUE] = {"nth_value", "(x, n): `x` in that row of the frame",
                        "nth_value(shares, 2) over (order by ts) => 1400"},
};

const over_entry *over_entry_at(int index) {
    for (size_t i = 0; i < COUNT_OF(over_entries); i++)
        if (over_entries[i].name && !index--)
            return &over_entries[i];
    return NULL;
}

void over_offer_names(nearest_name *search) {
    for (int i = 0; over_entry_at(i); i++)
        nearest_name_offer(search, over_entry_at(i)->name);
}

bool calls_equal(const call_node *a, const call_node *b) {
    bool equal = a->builtin == b->builtin && a->def == b->def && lists_equal(a->args, b->args) &&
                 a->filter == b->filter && a->distinct == b->distinct &&
                 a->parameter == b->parameter && text_equal(&a->separator, &b->separator);
    for (int i = 0; equal && i < a->order_count; i++)
        equal = a->order[i].descending == b->order[i].descending &&
                a->order[i].nulls_first == b->order[i].nulls_first;
    return equal;
}

id_set calls_read(planner *p, call_list calls) {
    index_list ids = {0};
    for (int i = 0; i < calls.count; i++) {
        for (int arg = 0; arg < calls.items[i].args.count; arg++)
            PUSH(p, ids.at, ids.count, calls.items[i].args.at[arg]);
        if (calls.items[i].filter >= 0)
            PUSH(p, ids.at, ids.count, calls.items[i].filter);
    }
    return set_of_list(p, ids);
}

over_function over_function_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(over_entries); i++)
        if (over_entries[i].name && !strcasecmp(name, over_entries[i].name))
            return (over_function)i;
    return OVER_AGGREGATE;
}

const aggregate *call_make(planner *p, const call_node *call, leave_order leave) {
    value_type *types = NEW_ARRAY(p, value_type, call->args.count);
    if (!types)
        return NULL;
    for (int i = 0; i < call->args.count; i++)
        types[i] = p->columns[call->args.at[i]].type;
    aggregate_request request = {
        {call->args.count, types}, leave,          call->parameter, call->numbered, call->order,
        call->order_count,         call->separator};
    const aggregate *made = NULL;
    status result = call->def
                        ? def_aggregate_make(call->def, &request, p->arena, &made, p->maker.err)
                        : call->builtin->make(call->builtin->name, call->builtin->variant, &request,
                                              p->arena, &made);
    return check(p, result) ? made : NULL;
}

static void print_column(int id, const char *const *names, index_list ids, buffer *out) {
    if (names)
        buffer_puts(out, names[id]);
    else
        buffer_printf(out, "#%d", list_find(ids, id));
}

static void print_constant(const call_node *call, bool exactly, buffer *out) {
    if (call->builtin->constant != CONSTANT_SEPARATOR) {
        buffer_printf(out, exactly ? ", %a" : ", %g", call->parameter);
        return;
    }
    buffer_puts(out, ", ");
    value text = {TYPE_TEXT, .text = call->separator};
    expr_print(&(expr){EXPR_CONSTANT, TYPE_TEXT, .constant = text}, NULL, out);
}

void call_print(const call_node *call, const char *const *names, index_list ids, buffer *out) {
    const char *name = call->def       ? call->def->name
                       : call->builtin ? call->builtin->name
                                       : over_entries[call->function].name;
    buffer_printf(out, "%s(%s", name, call->distinct ? "distinct " : "");
    int first_key = call->order_count ? call->order->column : call->args.count;
    for (int i = 0; i < call->args.count; i++) {
        buffer_puts(out, i == first_key ? " order by " : i ? ", " : "");
        print_column(call->args.at[i], names, ids, out);
        if (!i && call->builtin && call->builtin->constant)
            print_constant(call, !names, out);
        if (i < first_key || i >= first_key + call->order_count)
            continue;
        sort_key key = call->order[i - first_key];
        buffer_puts(out, key.descending ? " desc" : "");
        if (key.nulls_first == key.descending)
            buffer_puts(out, key.nulls_first ? " nulls first" : " nulls last");
    }
    buffer_puts(out, call->builtin && !call->args.count ? "*)" : ")");
    /* Two statements may mean different functions by one name. */
    if (call->def && !names)
        buffer_printf(out, "@%p", (const void *)call->def);
    if (call->filter >= 0) {
        buffer_puts(out, " filter ");
        print_column(call->filter, names, ids, out);
    }
}
