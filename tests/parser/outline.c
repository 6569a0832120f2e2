#include "tests/parser/outline.h"

#include <inttypes.h>

static void outline_expr(buffer *out, const ast_expr *x);
static void outline_query(buffer *out, const ast_query *q);

static void outline_value(buffer *out, const value *v) {
    if (v->null)
        buffer_puts(out, "null");
    else if (v->type == TYPE_TEXT)
        buffer_printf(out, "'%.*s'", (int)v->text.length, text_data(&v->text));
    else if (v->type == TYPE_REAL)
        buffer_printf(out, "%gr", v->f64);
    else if (v->type == TYPE_BOOL)
        buffer_puts(out, v->i64 ? "#t" : "#f");
    else
        buffer_printf(out, "%" PRId64, v->i64);
}

static void outline_part(buffer *out, const char *label, const ast_expr *x) {
    if (x) {
        buffer_printf(out, " %s", label);
        outline_expr(out, x);
    }
}

static void outline_list(buffer *out, const char *label, ast_exprs list) {
    for (int i = 0; i < list.count; i++)
        outline_part(out, i ? "" : label, list.items[i]);
}

static void outline_names(buffer *out, const char *label, ast_names names) {
    for (int i = 0; i < names.count; i++)
        buffer_printf(out, "%s%s", i ? "," : label, names.items[i]);
}

static void outline_orders(buffer *out, ast_orders orders) {
    for (int i = 0; i < orders.count; i++) {
        const ast_order *o = &orders.items[i];
        outline_part(out, i ? "" : "order:", o->expr);
        buffer_puts(out, o->descending ? "/desc" : "");
        if (o->nulls_first == o->descending)
            buffer_puts(out, o->nulls_first ? "/first" : "/last");
    }
}

static void outline_amount(buffer *out, const ast_amount *amount) {
    buffer_printf(out, " %.10g", amount->number);
    if (amount->unit)
        buffer_printf(out, "*%" PRId64, amount->unit);
}

static void outline_bound(buffer *out, const ast_bound *bound) {
    static const char *const kinds[] = {" start", "-", " current", "+", " end"};
    if (bound->kind == BOUND_PRECEDING || bound->kind == BOUND_FOLLOWING)
        outline_amount(out, &bound->amount);
    buffer_puts(out, kinds[bound->kind]);
}

static void outline_over(buffer *out, const ast_over *over) {
    buffer_printf(out, " %s{%s", over->name ? over->name : "", over->base ? over->base : "");
    outline_list(out, "by:", over->partition);
    outline_orders(out, over->order);
    if (over->frame != FRAME_NONE) {
        buffer_puts(out, over->frame == FRAME_ROWS ? " rows" : " range");
        outline_bound(out, &over->start);
        outline_bound(out, &over->end);
    }
    buffer_puts(out, "}");
}

static void outline_expr(buffer *out, const ast_expr *x) {
    static const char *const kinds[] = {
        "",       "",   "",    "neg",    "not",     "+",        "-",       "*",
        "/",      "%",  "||",  "=",      "<>",      "<",        "<=",      ">",
        ">=",     "is", "and", "or",     "is-true", "is-false", "between", "like",
        "regexp", "in", "in",  "exists", "scalar",  "case",     "case-of", "cast"};
    if (x->kind == AST_LITERAL || x->kind == AST_INTERVAL) {
        outline_value(out, &x->literal);
        buffer_puts(out, x->kind == AST_INTERVAL ? "us" : "");
        return;
    }
    if (x->kind == AST_COLUMN) {
        buffer_printf(out, "%s%s%s%s", x->table ? x->table : "", x->table ? "." : "",
                      x->quoted ? "\"" : "", x->name);
        return;
    }
    buffer_printf(out, "(%s%s%s", x->kind == AST_CALL ? x->name : kinds[x->kind],
                  x->distinct ? " distinct" : "", x->star ? " *" : "");
    outline_list(out, "", (ast_exprs){x->args, x->count});
    if (x->kind == AST_CAST)
        buffer_printf(out, " %s", type_name(x->type));
    if (x->query) {
        buffer_puts(out, " ");
        outline_query(out, x->query);
    }
    outline_part(out, "filter:", x->filter);
    if (x->over)
        outline_over(out, x->over);
    buffer_puts(out, ")");
}

static void outline_window(buffer *out, const ast_window *window) {
    static const char *const kinds[] = {"unbounded", "now", "range", "rows", "session"};
    buffer_printf(out, "[%s", kinds[window->kind]);
    if (window->kind >= WINDOW_RANGE)
        outline_amount(out, &window->size);
    if (window->has_slide)
        outline_amount(out, &window->slide);
    outline_list(out, "by:", window->partition);
    buffer_puts(out, "]");
}

static void outline_from(buffer *out, const ast_from *from) {
    static const char *const joins[] = {"join", "left", "right", "full"};
    if (from->kind == FROM_JOIN) {
        buffer_printf(out, "(%s%s ", from->natural ? "natural-" : "", joins[from->join]);
        outline_from(out, from->left);
        buffer_puts(out, " ");
        outline_from(out, from->right);
        outline_part(out, "on:", from->on);
        outline_names(out, " using:", from->using);
        buffer_puts(out, ")");
    } else if (from->kind == FROM_QUERY) {
        outline_query(out, from->query);
    } else {
        buffer_printf(out, from->kind == FROM_PATH ? "'%s'" : "%s", from->name);
    }
    if (from->window)
        outline_window(out, from->window);
    if (from->alias)
        buffer_printf(out, "@%s", from->alias);
}

static void outline_select(buffer *out, const ast_query *q) {
    for (int i = 0; i < q->item_count; i++) {
        const ast_item *item = &q->items[i];
        outline_part(out, "", item->expr);
        if (!item->expr)
            buffer_printf(out, " %s*", item->table ? item->table : "");
        if (item->alias)
            buffer_printf(out, "@%s", item->alias);
    }
    if (q->from) {
        buffer_puts(out, " from:");
        outline_from(out, q->from);
    }
    outline_part(out, "where:", q->where);
    outline_list(out, "group:", q->group);
    outline_part(out, "having:", q->having);
    for (int i = 0; i < q->window_count; i++)
        outline_over(out, &q->windows[i]);
    outline_part(out, "qualify:", q->qualify);
}

static void outline_query(buffer *out, const ast_query *q) {
    static const char *const kinds[] = {"select",  "union",   "except", "intersect",
                                        "istream", "dstream", "rstream"};
    buffer_printf(out, "(%s%s%s", kinds[q->kind], q->all ? " all" : "",
                  q->distinct ? " distinct" : "");
    for (int i = 0; i < q->with_count; i++) {
        buffer_printf(out, " with:%s", q->with[i].name);
        outline_names(out, ":", q->with[i].columns);
        outline_query(out, q->with[i].query);
    }
    outline_select(out, q);
    const ast_query *operands[] = {q->left, q->right};
    for (size_t i = 0; i < COUNT_OF(operands) && operands[i]; i++) {
        buffer_puts(out, " ");
        outline_query(out, operands[i]);
    }
    outline_orders(out, q->order);
    outline_part(out, "limit:", q->limit);
    outline_part(out, "offset:", q->offset);
    buffer_puts(out, ")");
}

static void outline_def_names(buffer *out, const char *label, const def_name *names, int count) {
    for (int i = 0; i < count; i++)
        buffer_printf(out, "%s%s", i ? "," : label, names[i].name);
}

static void outline_node(buffer *out, const def_node *node) {
    static const char *const kinds[] = {"",    "",    "neg",  "!",  "+",     "-",    "*",
                                        "/",   "%",   "==",   "!=", "<",     "<=",   ">",
                                        ">=",  "&&",  "||",   "??", "tuple", "list", "record",
                                        ".",   "at",  ":",    "",   "fun",   "if",   "do",
                                        "val", "var", "set ", "for"};
    if (node->kind == DEF_LITERAL) {
        outline_value(out, &node->literal);
    } else if (node->kind == DEF_NAME) {
        buffer_puts(out, node->name);
    } else {
        buffer_printf(out, "(%s%s", kinds[node->kind], node->name ? node->name : "");
        outline_def_names(out, " ", node->names, node->name_count);
        for (int i = 0; i < node->count; i++) {
            buffer_puts(out, " ");
            outline_node(out, node->args[i]);
        }
        buffer_puts(out, ")");
    }
}

static void outline_type(buffer *out, def_type type) {
    if (type.name)
        buffer_printf(out, ":%s", type.name);
    if (type.element)
        buffer_printf(out, "[%s]", type.element);
}

static void outline_def(buffer *out, const ast_def *def) {
    outline_type(out, def->result);
    for (int i = 0; i < def->parameter_count; i++) {
        buffer_printf(out, " %s", def->parameters[i].name);
        outline_type(out, def->parameters[i].type);
    }
    buffer_puts(out, " ");
    outline_node(out, def->body);
}

void outline_statement(buffer *out, const ast_statement *s) {
    static const char *const kinds[] = {"",       "explain", "copy", "create",
                                        "insert", "drop",    "def",  "nothing"};
    static const char *const objects[] = {" stream", " table", " view"};
    static const char *const modes[] = {"", " brooklet", " dot", " analyze"};
    buffer_printf(out, "%s%s%s%s", kinds[s->kind], modes[s->explain],
                  s->or_replace ? " replace" : "", s->if_exists ? " if" : "");
    if (s->kind == STATEMENT_CREATE || s->kind == STATEMENT_DROP)
        buffer_puts(out, objects[s->object]);
    if (s->name)
        buffer_printf(out, " %s", s->name);
    for (int i = 0; i < s->column_count; i++)
        buffer_printf(out, " %s:%s", s->columns[i].name, type_name(s->columns[i].type));
    if (s->path)
        buffer_printf(out, " '%s'", s->path);
    for (int i = 0; i < s->option_count; i++)
        buffer_printf(out, " %s=%s", s->options[i].key, s->options[i].value);
    for (int i = 0; i < s->row_count; i++)
        outline_list(out, "row:", s->rows[i]);
    if (s->query) {
        buffer_puts(out, s->kind == STATEMENT_QUERY ? "" : " ");
        outline_query(out, s->query);
    }
    if (s->def)
        outline_def(out, s->def);
}

static void outline_ports(buffer *out, const ast_ports *ports) {
    outline_def_names(out, " ", ports->queues, ports->queue_count);
    outline_def_names(out, " $", ports->variables, ports->variable_count);
}

void outline_brooklet(buffer *out, const ast_brooklet *program) {
    outline_def_names(out, "out:", program->outputs, program->output_count);
    outline_def_names(out, " in:", program->inputs, program->input_count);
    for (int i = 0; i < program->operator_count; i++) {
        buffer_puts(out, ";");
        outline_ports(out, &program->operators[i].out);
        buffer_printf(out, " <- %s", program->operators[i].function.name);
        outline_ports(out, &program->operators[i].in);
    }
    for (int i = 0; i < program->def_count; i++)
        buffer_printf(out, "; def %s", program->defs[i]->name);
}
