/* print.c: a program as text, in Brooklet's syntax and in Graphviz's. */
#include "brooklet/program.h"

static bool is_name_byte(unsigned char c) {
    return c >= 0x80 || c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z');
}

/* An input may be named by its path, which is no Brooklet name. */
static void put_name(buffer *out, const char *name) {
    for (; *name; name++)
        buffer_append(out, is_name_byte((unsigned char)*name) ? name : "_", 1);
}

/* Text from the query stays on its line, and in DOT, within its string. */
static void put_detail(buffer *out, const char *text, bool dot) {
    for (; *text; text++) {
        if (dot && (*text == '"' || *text == '\\'))
            buffer_puts(out, "\\");
        if (dot && *text == '&')
            buffer_puts(out, "&amp;");
        else
            buffer_append(out, (unsigned char)*text < ' ' ? " " : text, 1);
    }
}

static void print_ends(const program *p, bool outputs, buffer *out) {
    const char *separator = " ";
    buffer_puts(out, outputs ? "output" : "input");
    for (const queue_decl *q = p->queues; q < p->queues + p->queue_count; q++) {
        if (outputs ? q->is_output : q->is_input || q->is_start) {
            buffer_puts(out, separator);
            put_name(out, q->name);
            separator = ", ";
        }
    }
    buffer_puts(out, ";\n");
}

/* Private variables are numbered through the program, from `first_private`. */
static void print_ports(const program *p, const operator_decl *op, bool outputs, int first_private,
                        buffer *out) {
    index_list queues = outputs ? op->outputs : op->inputs;
    index_list variables = outputs ? op->writes : op->reads;
    const char *separator = "";
    buffer_puts(out, "(");
    for (int i = 0; i < queues.count; i++, separator = ", ") {
        buffer_puts(out, separator);
        put_name(out, p->queues[queues.at[i]].name);
    }
    for (int i = 0; i < variables.count; i++, separator = ", ")
        buffer_printf(out, "%s$%s", separator, p->variables[variables.at[i]].name);
    for (int i = 0; i < op->stage_count; i++) {
        if (stage_has_state(&op->stages[i])) {
            buffer_printf(out, "%s$v%d", separator, first_private++);
            separator = ", ";
        }
    }
    buffer_puts(out, ")");
}

static void print_details(const operator_decl *op, buffer *out) {
    for (const stage *s = op->stages; s < op->stages + op->stage_count; s++) {
        if (!s->detail || !*s->detail)
            continue;
        buffer_printf(out, "    -- %s: ", stage_name(s));
        put_detail(out, s->detail, false);
        buffer_puts(out, "\n");
    }
}

void program_print(const program *p, buffer *out) {
    print_ends(p, true, out);
    print_ends(p, false, out);
    int variable = 1;
    for (const operator_decl *op = p->operators; op < p->operators + p->operator_count; op++) {
        print_ports(p, op, true, variable, out);
        for (int i = 0; i < op->stage_count; i++)
            buffer_printf(out, "%s%s", i ? "_" : " <- ", stage_name(&op->stages[i]));
        print_ports(p, op, false, variable, out);
        buffer_puts(out, ";\n");
        if (op->role != ROLE_COPY || op[1].role != ROLE_COPY)
            print_details(op, out);
        for (int i = 0; i < op->stage_count; i++)
            variable += stage_has_state(&op->stages[i]);
    }
}

static void print_dot_operator(const program *p, int o, buffer *out) {
    const operator_decl *op = &p->operators[o];
    buffer_printf(out, "    op%d [label=\"", o);
    for (const stage *s = op->stages; s < op->stages + op->stage_count; s++) {
        put_name(out, stage_name(s));
        if (s->detail && *s->detail) {
            buffer_puts(out, ": ");
            put_detail(out, s->detail, true);
        }
        buffer_puts(out, "\\l");
    }
    buffer_puts(out, "\"];\n");
    for (int i = 0; i < op->inputs.count; i++)
        buffer_printf(out, "    q%d -> op%d;\n", op->inputs.at[i], o);
    for (int i = 0; i < op->outputs.count; i++)
        buffer_printf(out, "    op%d -> q%d;\n", o, op->outputs.at[i]);
    for (int i = 0; i < op->reads.count; i++)
        buffer_printf(out, "    v%d -> op%d [style=dashed];\n", op->reads.at[i], o);
    for (int i = 0; i < op->writes.count; i++)
        buffer_printf(out, "    op%d -> v%d [style=dashed];\n", o, op->writes.at[i]);
}

static void print_dot_queues(const program *p, index_list queues, bool only_inputs, buffer *out) {
    for (int i = 0; i < queues.count; i++) {
        const queue_decl *q = &p->queues[queues.at[i]];
        if (only_inputs && !q->is_input && !q->is_start)
            continue;
        buffer_printf(out, "    q%d [shape=%s, label=\"", queues.at[i],
                      q->is_input || q->is_output ? "cds" : "plain");
        put_name(out, q->name);
        buffer_puts(out, "\"];\n");
    }
}

void program_print_dot(const program *p, buffer *out) {
    buffer_puts(out, "digraph brooklet {\n    node [shape=box];\n");
    for (int v = 0; v < p->variable_count; v++)
        buffer_printf(out, "    v%d [shape=ellipse, label=\"$%s\"];\n", v, p->variables[v].name);
    for (int o = 0; o < p->operator_count; o++) {
        print_dot_queues(p, p->operators[o].inputs, true, out);
        print_dot_queues(p, p->operators[o].outputs, false, out);
    }
    for (int o = 0; o < p->operator_count; o++)
        print_dot_operator(p, o, out);
    buffer_puts(out, "}\n");
}
