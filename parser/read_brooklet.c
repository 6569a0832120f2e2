/* read_brooklet.c: the text of a Brooklet program. Whether its queues connect is checked later. */
#include "parser/cursor.h"
#include "parser/parser.h"

/* Names between commas, up to a semicolon. */
static status read_queues(cursor *c, def_name **queues, int *count) {
    if (cursor_accept(c, ";"))
        return OK;
    do {
        def_name name;
        TRY(cursor_name(c, "the name of a queue", &name));
        TRY(APPEND(c->arena, *queues, *count, name));
    } while (cursor_accept(c, ","));
    return cursor_expect(c, ";");
}

static status read_port(cursor *c, ast_ports *ports) {
    def_name name;
    if (cursor_accept(c, "$")) {
        span dollar = c->last.at;
        TRY(cursor_name(c, "the name of a variable", &name));
        name.at = span_join(dollar, name.at);
        return APPEND(c->arena, ports->variables, ports->variable_count, name);
    }
    TRY(cursor_name(c, "a queue or a $variable", &name));
    if (!ports->variable_count)
        return APPEND(c->arena, ports->queues, ports->queue_count, name);
    return with_hint(
        c->err,
        fail_at(c->err, ERR_QUERY, name.at, "the queue \"%s\" follows a variable", name.name),
        "List the queues first, then the variables.");
}

static status read_ports(cursor *c, ast_ports *ports) {
    TRY(cursor_expect(c, "("));
    if (cursor_accept(c, ")"))
        return OK;
    do
        TRY(read_port(c, ports));
    while (cursor_accept(c, ","));
    return cursor_expect(c, ")");
}

static status read_arrow(cursor *c) {
    token second = cursor_peek(c, 1);
    if (!token_is(&c->next, "<") || !token_is(&second, "-"))
        return cursor_accept(c, "←") ? OK : cursor_fail(c, "\"<-\"");
    cursor_next(c);
    cursor_next(c);
    return OK;
}

static status read_operator(cursor *c, ast_brooklet *program) {
    ast_operator op = {.at = c->next.at};
    if (program->operator_count == MAX_NESTING)
        return fail_at(c->err, ERR_QUERY, op.at, "this passes the limit of 1,000 operators");
    TRY(read_ports(c, &op.out));
    TRY(read_arrow(c));
    TRY(cursor_name(c, "the name of a def", &op.function));
    TRY(read_ports(c, &op.in));
    op.at = span_join(op.at, c->last.at);
    if (c->next.kind != TOKEN_END)
        TRY(cursor_expect(c, ";"));
    return APPEND(c->arena, program->operators, program->operator_count, op);
}

static void read_explain(cursor *c, ast_brooklet_script *script) {
    script->explained = true;
    script->explain = cursor_accept(c, "brooklet")  ? EXPLAIN_BROOKLET
                      : cursor_accept(c, "dot")     ? EXPLAIN_DOT
                      : cursor_accept(c, "analyze") ? EXPLAIN_ANALYZE
                                                    : EXPLAIN_PLAN;
}

static status read_part(cursor *c, ast_brooklet_script *script) {
    ast_brooklet *program = &script->program;
    if (cursor_accept(c, ";"))
        return OK;
    if (cursor_accept(c, "output"))
        return read_queues(c, &program->outputs, &program->output_count);
    if (cursor_accept(c, "input"))
        return read_queues(c, &program->inputs, &program->input_count);
    if (token_is(&c->next, "("))
        return read_operator(c, program);
    if (token_is(&c->next, "def")) {
        const ast_def *def;
        TRY(read_def(c, &def));
        return APPEND(c->arena, program->defs, program->def_count, def);
    }
    if (!script->explained && cursor_accept(c, "explain")) {
        read_explain(c, script);
        return OK;
    }
    cursor_fail(c, "an operator or a def");
    if (c->next.kind != TOKEN_UNCLOSED)
        failure_hint(c->err, "An operator is written (out, $v) <- Function(in, $v);");
    return ERR_QUERY;
}

status parse_brooklet(const char *text, arena *a, ast_brooklet_script *out, failure *err) {
    if (strnlen(text, MAX_STATEMENT_BYTES + 1) > MAX_STATEMENT_BYTES)
        return fail_too_long((span){text, 0, 0}, err);
    cursor c = cursor_at(text, 0, a, err);
    *out = (ast_brooklet_script){.program.at = c.next.at};
    while (c.next.kind != TOKEN_END)
        TRY(read_part(&c, out));
    out->program.at = span_join(out->program.at, c.last.at.length ? c.last.at : out->program.at);
    return OK;
}
