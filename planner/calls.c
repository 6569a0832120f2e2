#include "planner/calls.h"

#include <strings.h>

static const char *const over_names[] = {[OVER_LAG] = "lag",
                                         [OVER_ROW_NUMBER] = "row_number",
                                         [OVER_RANK] = "rank",
                                         [OVER_DENSE_RANK] = "dense_rank",
                                         [OVER_LEAD] = "lead",
                                         [OVER_FIRST_VALUE] = "first_value",
                                         [OVER_LAST_VALUE] = "last_value",
                                         [OVER_NTH_VALUE] = "nth_value",
                                         [OVER_NTILE] = "ntile",
                                         [OVER_PERCENT_RANK] = "percent_rank",
                                         [OVER_CUME_DIST] = "cume_dist"};

void over_offer_names(nearest_name *search) {
    for (size_t i = 0; i < COUNT_OF(over_names); i++)
        if (over_names[i])
            nearest_name_offer(search, over_names[i]);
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
    for (size_t i = 0; i < COUNT_OF(over_names); i++)
        if (over_names[i] && !strcasecmp(name, over_names[i]))
            return (over_function)i;
    return OVER_AGGREGATE;
}

const aggregate *call_make(planner *p, const call_node *call, leave_order leave) {
    value_type *types = NEW_ARRAY(p, value_type, call->args.count);
    if (!types)
        return NULL;
    for (int i = 0; i < call->args.count; i++)
        types[i] = p->columns[call->args.at[i]].type;
    aggregate_request request = {{call->args.count, types}, leave, call->parameter, call->numbered};
    const aggregate *made = NULL;
    status result = call->def ? def_aggregate_make(call->def, &request, p->arena, &made)
                              : call->builtin->make(call->builtin->name, call->builtin->variant,
                                                    &request, p->arena, &made);
    return check(p, result) ? made : NULL;
}

static void print_column(int id, const char *const *names, index_list ids, buffer *out) {
    if (names)
        buffer_puts(out, names[id]);
    else
        buffer_printf(out, "#%d", list_find(ids, id));
}

void call_print(const call_node *call, const char *const *names, index_list ids, buffer *out) {
    const char *name = call->def       ? call->def->name
                       : call->builtin ? call->builtin->name
                                       : over_names[call->function];
    buffer_printf(out, "%s(%s", name, call->distinct ? "distinct " : "");
    for (int i = 0; i < call->args.count; i++) {
        buffer_puts(out, i ? ", " : "");
        print_column(call->args.at[i], names, ids, out);
    }
    if (call->builtin && call->args.count < call->builtin->min_args)
        buffer_printf(out, names ? ", %g" : ", %a", call->parameter);
    buffer_puts(out, call->builtin && !call->args.count ? "*)" : ")");
    /* Two statements may mean different functions by one name. */
    if (call->def && !names)
        buffer_printf(out, "@%p", (const void *)call->def);
    if (call->filter >= 0) {
        buffer_puts(out, " filter ");
        print_column(call->filter, names, ids, out);
    }
}
