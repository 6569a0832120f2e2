/* explain.c: a plan as an indented tree, each operator above those that feed it. */
#include "planner/plan.h"

static void print_scan(const plan_input *in, buffer *out) {
    const source_info *info = in->info;
    bool is_table = in->timing == TIMING_FIXED || info->changing;
    buffer_printf(out, "%s %s (", is_table ? "table" : "stream", info->name);
    for (int i = 0; i < in->read.count; i++)
        buffer_printf(out, "%s%s %s", i ? ", " : "", scan_output_name(in, in->read.at[i]),
                      type_name(scan_output_type(in, in->read.at[i])));
    buffer_puts(out, ")");
    if (in->timing == TIMING_COLUMN)
        buffer_printf(out, " timed by %s", info->columns[in->found.column].name);
    else if (in->timing == TIMING_ROW || in->timing == TIMING_ARRIVAL)
        buffer_printf(out, " timed by %s", in->timing == TIMING_ROW ? "row" : "arrival");
}

static void print_operation(const operation *op, int depth, buffer *out) {
    static const char *const classes[] = {
        [WRAP_NONE] = "R2R", [WRAP_S2R] = "S2R", [WRAP_R2R] = "R2R", [WRAP_R2S] = "R2S"};
    op = operation_needed(op);
    const stage *f = &op->function;
    buffer_printf(out, "%*s", 2 * depth, "");
    if (op->reads)
        print_scan(op->reads, out);
    else
        buffer_printf(out, "%s %s%s%s", classes[f->class->wrapper], stage_name(f),
                      f->detail && *f->detail ? ": " : "", f->detail ? f->detail : "");
    buffer_puts(out, "\n");
    for (int i = 0; i < 2 && op->inputs[i]; i++)
        print_operation(op->inputs[i], depth + 1, out);
}

status plan_print(plan *p, buffer *out, failure *err) {
    plan_split split;
    TRY(plan_find_split(p, &split, err));
    print_operation(p->root, 0, out);
    plan_split_print(&split, out);
    buffer_puts(out, "\n");
    for (int i = 0; i < p->planner.def_count; i++) {
        const char *text = p->planner.defs[i]->explanation;
        size_t length = strlen(text);
        buffer_printf(out, "\n%s%s", text, length && text[length - 1] == '\n' ? "" : "\n");
    }
    return OK;
}
