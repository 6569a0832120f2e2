/* read_def.c: the function language, by recursive descent.
 *
 * A statement ends at a semicolon, at its closing brace, or at a line break after which it cannot
 * go on. `(` and `[` that open a line start a new statement; other operators continue the old. */
#include "parser/reader.h"

static const char keywords[] = "def val var for in if else fun true false null";

/* Loosest first. All associate to the left. */
static const struct {
    const char *symbol;
    def_node_kind kind;
    int precedence;
} operators[] = {
    {"||", DEF_OR, 1},        {"&&", DEF_AND, 2},           {"==", DEF_EQUAL, 3},
    {"!=", DEF_NOT_EQUAL, 3}, {"<", DEF_LESS, 4},           {"<=", DEF_LESS_EQUAL, 4},
    {">", DEF_GREATER, 4},    {">=", DEF_GREATER_EQUAL, 4}, {"??", DEF_COALESCE, 5},
    {"+", DEF_ADD, 6},        {"-", DEF_SUBTRACT, 6},       {"*", DEF_MULTIPLY, 7},
    {"/", DEF_DIVIDE, 7},     {"%", DEF_MODULO, 7},
};

enum { UNARY_PRECEDENCE = 8 };

static status read_operand(reader *r, int precedence, def_node **out);
static status read_block(reader *r, def_node **out);

static status node_start(reader *r, def_node_kind kind, span first, def_node **out) {
    if (span_end(r->next.at) - r->start > MAX_STATEMENT_BYTES && r->next.kind != TOKEN_UNCLOSED)
        return fail_too_long(r->next.at, r->err);
    *out = ARENA_NEW(r->arena, def_node);
    if (!*out)
        return ERR_MEMORY;
    **out = (def_node){kind, .at = first};
    return OK;
}

static void node_end(const reader *r, def_node *node) {
    node->at = span_join(node->at, r->last.at);
}

static status node_add(reader *r, def_node *node, const def_node *child) {
    node->depth = MAX(node->depth, child->depth + 1);
    if (node->depth > MAX_NESTING)
        return fail_too_deep(child->at, r->err);
    node_end(r, node);
    return APPEND(r->arena, node->args, node->count, child);
}

/* Replaces `*node` by a node that has it as the first child. */
static status node_wrap(reader *r, def_node_kind kind, def_node **node) {
    const def_node *child = *node;
    TRY(node_start(r, kind, child->at, node));
    return node_add(r, *node, child);
}

static status add_operand(reader *r, int precedence, def_node *node) {
    def_node *child;
    TRY(read_operand(r, precedence, &child));
    return node_add(r, node, child);
}

static status add_block(reader *r, def_node *node) {
    def_node *block;
    TRY(read_block(r, &block));
    return node_add(r, node, block);
}

static status descend(reader *r) {
    return ++r->depth > MAX_NESTING ? fail_too_deep(r->next.at, r->err) : OK;
}

/* Expressions between commas, up to and including `close`. */
static status add_arguments(reader *r, def_node *node, const char *close) {
    while (!token_is(&r->next, close)) {
        TRY(add_operand(r, 0, node));
        if (!reader_accept(r, ","))
            break;
    }
    TRY(reader_expect(r, close));
    node_end(r, node);
    return OK;
}

static status skip_brackets(reader *r) {
    int open = 0;
    do {
        if (r->next.kind == TOKEN_END || token_is_any(&r->next, "= ;"))
            return reader_fail(r, "the end of the type");
        open += token_is_any(&r->next, "( [ {") - token_is_any(&r->next, ") ] }");
        reader_next(r);
    } while (open);
    return OK;
}

static const char *text_between(reader *r, span first, span last) {
    span whole = span_join(first, last);
    return arena_strndup(r->arena, span_text(whole), whole.length);
}

static status read_type(reader *r, def_type *type) {
    span first = r->next.at;
    if (token_is_any(&r->next, "( [ {"))
        TRY(skip_brackets(r));
    else if (r->next.kind == TOKEN_WORD)
        reader_next(r);
    else
        return reader_fail(r, "a type, such as f64 or Vec[f64]");
    *type = (def_type){text_between(r, first, r->last.at), .at = span_join(first, r->last.at)};
    return type->name ? OK : ERR_MEMORY;
}

/* `: type`, if it is there. */
static status read_annotation(reader *r, def_type *type) {
    if (!reader_accept(r, ":"))
        return OK;
    TRY(read_type(r, type));
    if (!reader_accept(r, "["))
        return OK;
    def_type element;
    TRY(read_type(r, &element));
    if (token_is(&r->next, "["))
        TRY(skip_brackets(r));
    type->element = text_between(r, element.at, r->last.at);
    TRY(reader_expect(r, "]"));
    type->at = span_join(type->at, r->last.at);
    return type->element ? OK : ERR_MEMORY;
}

static status read_new_name(reader *r, def_name *name) {
    if (!token_is_any(&r->next, keywords))
        return reader_name(r, "a name", name);
    reader_fail(r, "a name");
    failure_hint(r->err, "It is a keyword. Choose another name.");
    return ERR_QUERY;
}

/* Only the types of a def's own parameters and result mean anything. */
static status add_name(reader *r, def_node *node) {
    def_name name;
    def_type unused;
    TRY(read_new_name(r, &name));
    TRY(read_annotation(r, &unused));
    return APPEND(r->arena, node->names, node->name_count, name);
}

/* `x`, or `(x, y, ...)`. */
static status add_pattern(reader *r, def_node *node) {
    if (!reader_accept(r, "("))
        return add_name(r, node);
    do
        TRY(add_name(r, node));
    while (reader_accept(r, ","));
    TRY(reader_expect(r, ")"));
    def_type unused;
    return read_annotation(r, &unused);
}

static status read_literal(reader *r, def_node **out) {
    TRY(node_start(r, DEF_LITERAL, r->next.at, out));
    token t = reader_next(r);
    value *literal = &(*out)->literal;
    if (t.kind == TOKEN_NUMBER)
        return token_number(&t, literal)
                   ? OK
                   : fail_at(r->err, ERR_QUERY, t.at, "this number does not fit 64 bits");
    if (t.kind == TOKEN_WORD) {
        *literal = token_is(&t, "null") ? (value){TYPE_NULL, .null = true}
                                        : (value){TYPE_BOOL, .i64 = token_is(&t, "true")};
        return OK;
    }
    size_t length;
    const char *text = token_content(&t, LEX_DEF, r->arena, &length);
    if (!text)
        return ERR_MEMORY;
    *literal = (value){TYPE_TEXT, .text = text_borrow(text, length)};
    return OK;
}

/* A field's name may be a string, for columns such as "adj close". */
static status read_field_name(reader *r, def_name *name) {
    if (r->next.kind == TOKEN_STRING)
        r->next.kind = TOKEN_QUOTED_NAME;
    return reader_name(r, "the name of a field", name);
}

static status read_record(reader *r, def_node **out) {
    TRY(node_start(r, DEF_RECORD, reader_next(r).at, out));
    do {
        def_name name;
        TRY(read_field_name(r, &name));
        TRY(APPEND(r->arena, (*out)->names, (*out)->name_count, name));
        TRY(reader_expect(r, ":"));
        TRY(add_operand(r, 0, *out));
    } while (reader_accept(r, ",") && !token_is(&r->next, "}"));
    TRY(reader_expect(r, "}"));
    node_end(r, *out);
    return OK;
}

static status read_braces(reader *r, def_node **out) {
    token second = reader_peek(r, 2);
    return token_is(&second, ":") ? read_record(r, out) : read_block(r, out);
}

static status read_if(reader *r, def_node **out) {
    TRY(node_start(r, DEF_IF, reader_next(r).at, out));
    TRY(add_operand(r, 0, *out));
    TRY(add_block(r, *out));
    if (!reader_accept(r, "else"))
        return OK;
    if (!token_is(&r->next, "if"))
        return add_block(r, *out);
    def_node *next;
    TRY(descend(r));
    TRY(read_if(r, &next));
    r->depth--;
    return node_add(r, *out, next);
}

static status read_fun(reader *r, def_node **out) {
    def_type unused;
    TRY(node_start(r, DEF_FUN, reader_next(r).at, out));
    if (!token_is(&r->next, "("))
        return reader_expect(r, "(");
    TRY(add_pattern(r, *out));
    TRY(read_annotation(r, &unused));
    if (!token_is(&r->next, "{"))
        TRY(reader_expect(r, "="));
    return add_operand(r, 0, *out);
}

static status read_parentheses(reader *r, def_node **out) {
    span open = reader_next(r).at;
    TRY(read_operand(r, 0, out));
    if (reader_accept(r, ",") && !token_is(&r->next, ")")) {
        TRY(node_wrap(r, DEF_TUPLE, out));
        TRY(add_arguments(r, *out, ")"));
    } else {
        TRY(reader_expect(r, ")"));
    }
    (*out)->at = span_join(open, r->last.at);
    return OK;
}

static bool accept_on_same_line(reader *r, const char *symbol) {
    return !r->next.opens_line && reader_accept(r, symbol);
}

static status read_name_or_call(reader *r, def_node **out) {
    def_name name;
    if (token_is_any(&r->next, keywords))
        return reader_fail(r, "an expression");
    TRY(reader_name(r, "an expression", &name));
    TRY(node_start(r, DEF_NAME, name.at, out));
    (*out)->name = name.name;
    (*out)->name_at = name.at;
    if (!accept_on_same_line(r, "("))
        return OK;
    (*out)->kind = DEF_CALL;
    return add_arguments(r, *out, ")");
}

static status read_primary(reader *r, def_node **out) {
    const token *t = &r->next;
    if (t->kind == TOKEN_NUMBER || t->kind == TOKEN_STRING || token_is_any(t, "true false null"))
        return read_literal(r, out);
    if (token_is(t, "("))
        return read_parentheses(r, out);
    if (token_is(t, "{"))
        return read_braces(r, out);
    if (token_is(t, "if"))
        return read_if(r, out);
    if (token_is(t, "fun"))
        return read_fun(r, out);
    if (token_is(t, "[")) {
        TRY(node_start(r, DEF_LIST, reader_next(r).at, out));
        return add_arguments(r, *out, "]");
    }
    if (token_is_any(t, "- !")) {
        def_node_kind kind = token_is(t, "-") ? DEF_NEGATE : DEF_NOT;
        TRY(node_start(r, kind, reader_next(r).at, out));
        return add_operand(r, UNARY_PRECEDENCE, *out);
    }
    return read_name_or_call(r, out);
}

static status read_member(reader *r, def_node **node) {
    def_name name;
    TRY(read_field_name(r, &name));
    TRY(node_wrap(r, DEF_FIELD, node));
    (*node)->name = name.name;
    (*node)->name_at = name.at;
    if (!accept_on_same_line(r, "("))
        return OK;
    (*node)->kind = DEF_METHOD;
    return add_arguments(r, *node, ")");
}

/* `pair.0` is `pair[0]`. The lexer has taken the point for part of a number. */
static bool at_position(const reader *r) {
    return r->next.kind == TOKEN_NUMBER && *span_text(r->next.at) == '.' &&
           tokens_touch(&r->last, &r->next);
}

static status read_postfixes(reader *r, def_node **node) {
    for (;;) {
        if (reader_accept(r, ".")) {
            TRY(read_member(r, node));
        } else if (at_position(r)) {
            def_node *position;
            r->next.at.offset++;
            r->next.at.length--;
            TRY(read_literal(r, &position));
            TRY(node_wrap(r, DEF_INDEX, node));
            TRY(node_add(r, *node, position));
        } else if (!token_is(&r->last, "}") && accept_on_same_line(r, "[")) {
            TRY(node_wrap(r, DEF_INDEX, node));
            TRY(add_operand(r, 0, *node));
            TRY(reader_expect(r, "]"));
            node_end(r, *node);
        } else {
            return OK;
        }
    }
}

/* Extends `*node` by every operator that binds tighter than `precedence`. */
static status read_operators(reader *r, int precedence, def_node **node) {
    TRY(read_postfixes(r, node));
    for (;;) {
        size_t i = 0;
        while (i < COUNT_OF(operators) && !token_is(&r->next, operators[i].symbol))
            i++;
        if (i == COUNT_OF(operators) || operators[i].precedence <= precedence)
            return OK;
        reader_next(r);
        TRY(node_wrap(r, operators[i].kind, node));
        TRY(add_operand(r, operators[i].precedence, *node));
    }
}

static status read_operand(reader *r, int precedence, def_node **out) {
    TRY(descend(r));
    TRY(read_primary(r, out));
    TRY(read_operators(r, precedence, out));
    r->depth--;
    return OK;
}

static status read_binding(reader *r, def_node **out) {
    def_node_kind kind = token_is(&r->next, "for")   ? DEF_FOR
                         : token_is(&r->next, "val") ? DEF_VAL
                                                     : DEF_VAR;
    TRY(node_start(r, kind, reader_next(r).at, out));
    TRY(add_pattern(r, *out));
    TRY(reader_expect(r, kind == DEF_FOR ? "in" : "="));
    TRY(add_operand(r, 0, *out));
    return kind == DEF_FOR ? add_block(r, *out) : OK;
}

/* `*node` is the target, and becomes the assignment. */
static status read_assignment(reader *r, def_node **node) {
    def_node *target = *node;
    token symbol = reader_next(r);
    if (target->kind != DEF_NAME) {
        fail_at(r->err, ERR_QUERY, target->at, "only a var can be assigned to");
        failure_hint(r->err, "Lists, tuples and records never change: build a new one.");
        return ERR_QUERY;
    }
    TRY(node_start(r, DEF_ASSIGN, target->at, node));
    (*node)->name = target->name;
    (*node)->name_at = target->name_at;
    if (token_is(&symbol, "="))
        return add_operand(r, 0, *node);
    size_t i = 0;
    while (*operators[i].symbol != *span_text(symbol.at))
        i++;
    TRY(node_wrap(r, operators[i].kind, &target));
    TRY(add_operand(r, 0, target));
    return node_add(r, *node, target);
}

static status refuse_foreign_word(reader *r) {
    static const struct {
        const char *words, *hint;
    } foreign[] = {
        {"while loop", "Every function must end. Use for x in xs { }."},
        {"return", "The value of a block is its last expression."},
        {"break continue", "Put the rest of the loop under an if."},
        {"let const", "Write val, or var for what changes."},
    };
    token second = reader_peek(r, 1);
    if (token_is_any(&second, "= += -= *= /= ."))
        return OK;
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (token_is_any(&r->next, foreign[i].words)) {
            fail_at(r->err, ERR_QUERY, r->next.at, "%.*s is not supported in a def",
                    SPAN_ARGS(r->next.at));
            failure_hint(r->err, "%s", foreign[i].hint);
            return ERR_QUERY;
        }
    }
    return OK;
}

static status read_statement(reader *r, def_node **out) {
    TRY(refuse_foreign_word(r));
    if (token_is_any(&r->next, "val var for"))
        return read_binding(r, out);
    if (token_is(&r->next, "if")) {
        TRY(read_if(r, out));
        bool is_complete = (*out)->count == 2 || r->next.opens_line;
        return is_complete ? OK : read_operators(r, 0, out);
    }
    TRY(read_primary(r, out));
    TRY(read_operators(r, 0, out));
    return token_is_any(&r->next, "= += -= *= /=") ? read_assignment(r, out) : OK;
}

static status read_block(reader *r, def_node **out) {
    TRY(descend(r));
    TRY(node_start(r, DEF_BLOCK, r->next.at, out));
    TRY(reader_expect(r, "{"));
    while (!reader_accept(r, "}")) {
        if (reader_accept(r, ";"))
            continue;
        if (r->next.kind == TOKEN_END || token_is(&r->next, "def"))
            return reader_expect(r, "}");
        def_node *statement;
        TRY(read_statement(r, &statement));
        TRY(node_add(r, *out, statement));
        if (!token_is(&r->last, "}") && !token_is(&r->next, "}") && !r->next.opens_line &&
            r->next.kind != TOKEN_END)
            TRY(reader_expect(r, ";"));
    }
    node_end(r, *out);
    r->depth--;
    return OK;
}

static status read_parameters(reader *r, ast_def *def) {
    TRY(reader_expect(r, "("));
    while (!token_is(&r->next, ")")) {
        def_name name;
        TRY(read_new_name(r, &name));
        def_parameter parameter = {name.name, .at = name.at};
        TRY(read_annotation(r, &parameter.type));
        TRY(APPEND(r->arena, def->parameters, def->parameter_count, parameter));
        if (!reader_accept(r, ","))
            break;
    }
    return reader_expect(r, ")");
}

bool starts_def(lexer lex) {
    token first = lexer_next(&lex);
    token second = lexer_next(&lex);
    return token_is(&first, "def") && !token_is_any(&second, "union except intersect");
}

status read_def(reader *r, const ast_def **out) {
    ast_def *def = ARENA_NEW(r->arena, ast_def);
    if (!def)
        return ERR_MEMORY;
    span first = reader_next(r).at;
    r->start = first.offset;
    def_name name;
    TRY(read_new_name(r, &name));
    def->name = name.name;
    def->name_at = name.at;
    TRY(read_parameters(r, def));
    TRY(read_annotation(r, &def->result));
    if (!token_is(&r->next, "{"))
        TRY(reader_expect(r, "="));
    def_node *body;
    bool in_braces = token_is(&r->next, "{");
    TRY(in_braces ? read_braces(r, &body) : read_operand(r, 0, &body));
    def->body = body;
    def->at = span_join(first, r->last.at);
    *out = def;
    if (in_braces || r->next.kind == TOKEN_END || r->next.opens_line || token_is(&r->last, "}")) {
        reader_accept(r, ";");
        return OK;
    }
    return reader_expect(r, ";");
}
