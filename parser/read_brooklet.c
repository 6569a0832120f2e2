/* read_brooklet.c: the text of a Brooklet program. Whether its queues connect is checked later. */
#include "parser/parser.h"
#include "parser/reader.h"

/* Names between commas, up to a semicolon. */
static status read_queues(reader *r, def_name **queues, int *count) {
    if (reader_accept(r, ";"))
        return OK;
    do {
        def_name name;
        TRY(reader_name(r, "the name of a queue", &name));
        TRY(APPEND(r->arena, *queues, *count, name));
    } while (reader_accept(r, ","));
    return reader_expect(r, ";");
}

static status read_port(reader *r, ast_ports *ports) {
    def_name name;
    if (reader_accept(r, "$")) {
        span dollar = r->last.at;
        TRY(reader_name(r, "the name of a variable", &name));
        name.at = span_join(dollar, name.at);
        return APPEND(r->arena, ports->variables, ports->variable_count, name);
    }
    TRY(reader_name(r, "a queue or a $variable", &name));
    if (!ports->variable_count)
        return APPEND(r->arena, ports->queues, ports->queue_count, name);
    fail_at(r->err, ERR_QUERY, name.at, "the queue \"%s\" follows a variable", name.name);
    failure_hint(r->err, "List the queues first, then the variables.");
    return ERR_QUERY;
}

static status read_ports(reader *r, ast_ports *ports) {
    TRY(reader_expect(r, "("));
    if (reader_accept(r, ")"))
        return OK;
    do
        TRY(read_port(r, ports));
    while (reader_accept(r, ","));
    return reader_expect(r, ")");
}

static status read_arrow(reader *r) {
    token second = reader_peek(r, 1);
    if (!token_is(&r->next, "<") || !token_is(&second, "-"))
        return reader_accept(r, "←") ? OK : reader_fail(r, "\"<-\"");
    reader_next(r);
    reader_next(r);
    return OK;
}

static status read_operator(reader *r, ast_brooklet *program) {
    ast_operator op = {.at = r->next.at};
    if (program->operator_count == MAX_NESTING)
        return fail_at(r->err, ERR_QUERY, op.at, "this passes the limit of 1,000 operators");
    TRY(read_ports(r, &op.out));
    TRY(read_arrow(r));
    TRY(reader_name(r, "the name of a def", &op.function));
    TRY(read_ports(r, &op.in));
    op.at = span_join(op.at, r->last.at);
    if (r->next.kind != TOKEN_END)
        TRY(reader_expect(r, ";"));
    return APPEND(r->arena, program->operators, program->operator_count, op);
}

static void read_explain(reader *r, ast_brooklet_script *script) {
    script->explained = true;
    script->explain = reader_accept(r, "brooklet")  ? EXPLAIN_BROOKLET
                      : reader_accept(r, "dot")     ? EXPLAIN_DOT
                      : reader_accept(r, "analyze") ? EXPLAIN_ANALYZE
                                                    : EXPLAIN_PLAN;
}

static status read_part(reader *r, ast_brooklet_script *script) {
    ast_brooklet *program = &script->program;
    if (reader_accept(r, ";"))
        return OK;
    if (reader_accept(r, "output"))
        return read_queues(r, &program->outputs, &program->output_count);
    if (reader_accept(r, "input"))
        return read_queues(r, &program->inputs, &program->input_count);
    if (token_is(&r->next, "("))
        return read_operator(r, program);
    if (token_is(&r->next, "def")) {
        const ast_def *def;
        TRY(read_def(r, &def));
        return APPEND(r->arena, program->defs, program->def_count, def);
    }
    if (!script->explained && reader_accept(r, "explain")) {
        read_explain(r, script);
        return OK;
    }
    reader_fail(r, "an operator or a def");
    if (r->next.kind != TOKEN_UNCLOSED)
        failure_hint(r->err, "An operator is written (out, $v) <- Function(in, $v);");
    return ERR_QUERY;
}

status parse_brooklet(const char *text, arena *a, ast_brooklet_script *out, failure *err) {
    if (strnlen(text, MAX_STATEMENT_BYTES + 1) > MAX_STATEMENT_BYTES)
        return fail_too_long((span){text, 0, 0}, err);
    reader r = reader_at(text, 0, a, err);
    *out = (ast_brooklet_script){.program.at = r.next.at};
    while (r.next.kind != TOKEN_END)
        TRY(read_part(&r, out));
    out->program.at = span_join(out->program.at, r.last.at.length ? r.last.at : out->program.at);
    return OK;
}
