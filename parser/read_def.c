/* read_def.c: the function language, by recursive descent.
 *
 * A statement ends at a semicolon, at its closing brace, or at a line break after which it cannot
 * go on. `(` and `[` that open a line start a new statement; other operators continue the old. */
#include "parser/cursor.h"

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

static status read_operand(cursor *c, int precedence, def_node **out);
static status read_block(cursor *c, def_node **out);

static status node_start(cursor *c, def_node_kind kind, span first, def_node **out) {
    if (span_end(c->next.at) - c->start > MAX_STATEMENT_BYTES && c->next.kind != TOKEN_UNCLOSED)
        return fail_too_long(c->next.at, c->err);
    *out = ARENA_NEW(c->arena, def_node);
    if (!*out)
        return ERR_MEMORY;
    **out = (def_node){kind, .at = first};
    return OK;
}

static void node_end(const cursor *c, def_node *node) {
    node->at = span_join(node->at, c->last.at);
}

static status node_add(cursor *c, def_node *node, const def_node *child) {
    node->depth = MAX(node->depth, child->depth + 1);
    if (node->depth > MAX_NESTING)
        return fail_too_deep(child->at, c->err);
    node_end(c, node);
    return APPEND(c->arena, node->args, node->count, child);
}

/* Replaces `*node` by a node that has it as the first child. */
static status node_wrap(cursor *c, def_node_kind kind, def_node **node) {
    const def_node *child = *node;
    TRY(node_start(c, kind, child->at, node));
    return node_add(c, *node, child);
}

static status add_operand(cursor *c, int precedence, def_node *node) {
    def_node *child;
    TRY(read_operand(c, precedence, &child));
    return node_add(c, node, child);
}

static status add_block(cursor *c, def_node *node) {
    def_node *block;
    TRY(read_block(c, &block));
    return node_add(c, node, block);
}

static status descend(cursor *c) {
    return ++c->depth > MAX_NESTING ? fail_too_deep(c->next.at, c->err) : OK;
}

/* Expressions between commas, up to and including `close`. */
static status add_arguments(cursor *c, def_node *node, const char *close) {
    while (!token_is(&c->next, close)) {
        TRY(add_operand(c, 0, node));
        if (!cursor_accept(c, ","))
            break;
    }
    TRY(cursor_expect(c, close));
    node_end(c, node);
    return OK;
}

static status skip_brackets(cursor *c) {
    int open = 0;
    do {
        if (c->next.kind == TOKEN_END || token_is_any(&c->next, "= ;"))
            return cursor_fail(c, "the end of the type");
        open += token_is_any(&c->next, "( [ {") - token_is_any(&c->next, ") ] }");
        cursor_next(c);
    } while (open);
    return OK;
}

static const char *text_between(cursor *c, span first, span last) {
    span both = span_join(first, last);
    return arena_strndup(c->arena, span_text(both), both.length);
}

static status read_type(cursor *c, def_type *type) {
    span first = c->next.at;
    if (token_is_any(&c->next, "( [ {"))
        TRY(skip_brackets(c));
    else if (c->next.kind == TOKEN_WORD)
        cursor_next(c);
    else
        return cursor_fail(c, "a type, such as f64 or Vec[f64]");
    *type = (def_type){text_between(c, first, c->last.at), .at = span_join(first, c->last.at)};
    return type->name ? OK : ERR_MEMORY;
}

/* `: type`, if it is there. */
static status read_annotation(cursor *c, def_type *type) {
    if (!cursor_accept(c, ":"))
        return OK;
    TRY(read_type(c, type));
    if (!cursor_accept(c, "["))
        return OK;
    def_type element;
    TRY(read_type(c, &element));
    if (token_is(&c->next, "["))
        TRY(skip_brackets(c));
    type->element = text_between(c, element.at, c->last.at);
    TRY(cursor_expect(c, "]"));
    type->at = span_join(type->at, c->last.at);
    return type->element ? OK : ERR_MEMORY;
}

static status read_new_name(cursor *c, def_name *name) {
    if (!token_is_any(&c->next, keywords))
        return cursor_name(c, "a name", name);
    cursor_fail(c, "a name");
    failure_hint(c->err, "It is a keyword. Choose another name.");
    return ERR_QUERY;
}

/* Only the types of a def's own parameters and result mean anything. */
static status add_name(cursor *c, def_node *node) {
    def_name name;
    def_type unused;
    TRY(read_new_name(c, &name));
    TRY(read_annotation(c, &unused));
    return APPEND(c->arena, node->names, node->name_count, name);
}

/* `x`, or `(x, y, ...)`. */
static status add_pattern(cursor *c, def_node *node) {
    if (!cursor_accept(c, "("))
        return add_name(c, node);
    do
        TRY(add_name(c, node));
    while (cursor_accept(c, ","));
    TRY(cursor_expect(c, ")"));
    def_type unused;
    return read_annotation(c, &unused);
}

static status read_literal(cursor *c, def_node **out) {
    TRY(node_start(c, DEF_LITERAL, c->next.at, out));
    token t = cursor_next(c);
    value *literal = &(*out)->literal;
    if (t.kind == TOKEN_NUMBER)
        return token_number(&t, literal)
                   ? OK
                   : fail_at(c->err, ERR_QUERY, t.at, "this number does not fit 64 bits");
    if (t.kind == TOKEN_WORD) {
        *literal = token_is(&t, "null") ? (value){TYPE_NULL, .null = true}
                                        : (value){TYPE_BOOL, .i64 = token_is(&t, "true")};
        return OK;
    }
    size_t length;
    const char *text = token_content(&t, LEX_DEF, c->arena, &length);
    if (!text)
        return ERR_MEMORY;
    *literal = (value){TYPE_TEXT, .text = text_borrow(text, length)};
    return OK;
}

/* A field's name may be a string, for columns such as "adj close". */
static status read_field_name(cursor *c, def_name *name) {
    if (c->next.kind == TOKEN_STRING)
        c->next.kind = TOKEN_QUOTED_NAME;
    return cursor_name(c, "the name of a field", name);
}

static status read_record(cursor *c, def_node **out) {
    TRY(node_start(c, DEF_RECORD, cursor_next(c).at, out));
    do {
        def_name name;
        TRY(read_field_name(c, &name));
        TRY(APPEND(c->arena, (*out)->names, (*out)->name_count, name));
        TRY(cursor_expect(c, ":"));
        TRY(add_operand(c, 0, *out));
    } while (cursor_accept(c, ",") && !token_is(&c->next, "}"));
    TRY(cursor_expect(c, "}"));
    node_end(c, *out);
    return OK;
}

static status read_braces(cursor *c, def_node **out) {
    token second = cursor_peek(c, 2);
    return token_is(&second, ":") ? read_record(c, out) : read_block(c, out);
}

static status read_if(cursor *c, def_node **out) {
    TRY(node_start(c, DEF_IF, cursor_next(c).at, out));
    TRY(add_operand(c, 0, *out));
    TRY(add_block(c, *out));
    if (!cursor_accept(c, "else"))
        return OK;
    if (!token_is(&c->next, "if"))
        return add_block(c, *out);
    def_node *next;
    TRY(descend(c));
    TRY(read_if(c, &next));
    c->depth--;
    return node_add(c, *out, next);
}

static status read_fun(cursor *c, def_node **out) {
    def_type unused;
    TRY(node_start(c, DEF_FUN, cursor_next(c).at, out));
    if (!token_is(&c->next, "("))
        return cursor_expect(c, "(");
    TRY(add_pattern(c, *out));
    TRY(read_annotation(c, &unused));
    if (!token_is(&c->next, "{"))
        TRY(cursor_expect(c, "="));
    return add_operand(c, 0, *out);
}

static status read_parentheses(cursor *c, def_node **out) {
    span open = cursor_next(c).at;
    TRY(read_operand(c, 0, out));
    if (cursor_accept(c, ",") && !token_is(&c->next, ")")) {
        TRY(node_wrap(c, DEF_TUPLE, out));
        TRY(add_arguments(c, *out, ")"));
    } else {
        TRY(cursor_expect(c, ")"));
    }
    (*out)->at = span_join(open, c->last.at);
    return OK;
}

static bool accept_on_same_line(cursor *c, const char *symbol) {
    return !c->next.opens_line && cursor_accept(c, symbol);
}

static status read_name_or_call(cursor *c, def_node **out) {
    def_name name;
    if (token_is_any(&c->next, keywords))
        return cursor_fail(c, "an expression");
    TRY(cursor_name(c, "an expression", &name));
    TRY(node_start(c, DEF_NAME, name.at, out));
    (*out)->name = name.name;
    (*out)->name_at = name.at;
    if (!accept_on_same_line(c, "("))
        return OK;
    (*out)->kind = DEF_CALL;
    return add_arguments(c, *out, ")");
}

static status read_primary(cursor *c, def_node **out) {
    const token *t = &c->next;
    if (t->kind == TOKEN_NUMBER || t->kind == TOKEN_STRING || token_is_any(t, "true false null"))
        return read_literal(c, out);
    if (token_is(t, "("))
        return read_parentheses(c, out);
    if (token_is(t, "{"))
        return read_braces(c, out);
    if (token_is(t, "if"))
        return read_if(c, out);
    if (token_is(t, "fun"))
        return read_fun(c, out);
    if (token_is(t, "[")) {
        TRY(node_start(c, DEF_LIST, cursor_next(c).at, out));
        return add_arguments(c, *out, "]");
    }
    if (token_is_any(t, "- !")) {
        def_node_kind kind = token_is(t, "-") ? DEF_NEGATE : DEF_NOT;
        TRY(node_start(c, kind, cursor_next(c).at, out));
        return add_operand(c, UNARY_PRECEDENCE, *out);
    }
    return read_name_or_call(c, out);
}

static status read_member(cursor *c, def_node **node) {
    def_name name;
    TRY(read_field_name(c, &name));
    TRY(node_wrap(c, DEF_FIELD, node));
    (*node)->name = name.name;
    (*node)->name_at = name.at;
    if (!accept_on_same_line(c, "("))
        return OK;
    (*node)->kind = DEF_METHOD;
    return add_arguments(c, *node, ")");
}

/* `pair.0` is `pair[0]`. The lexer has taken the point for part of a number. */
static bool at_position(const cursor *c) {
    return c->next.kind == TOKEN_NUMBER && *span_text(c->next.at) == '.' &&
           tokens_touch(&c->last, &c->next);
}

static status read_postfixes(cursor *c, def_node **node) {
    for (;;) {
        if (cursor_accept(c, ".")) {
            TRY(read_member(c, node));
        } else if (at_position(c)) {
            def_node *position;
            c->next.at.offset++;
            c->next.at.length--;
            TRY(read_literal(c, &position));
            TRY(node_wrap(c, DEF_INDEX, node));
            TRY(node_add(c, *node, position));
        } else if (!token_is(&c->last, "}") && accept_on_same_line(c, "[")) {
            TRY(node_wrap(c, DEF_INDEX, node));
            TRY(add_operand(c, 0, *node));
            TRY(cursor_expect(c, "]"));
            node_end(c, *node);
        } else {
            return OK;
        }
    }
}

/* Extends `*node` by every operator that binds tighter than `precedence`. */
static status read_operators(cursor *c, int precedence, def_node **node) {
    TRY(read_postfixes(c, node));
    for (;;) {
        size_t i = 0;
        while (i < COUNT_OF(operators) && !token_is(&c->next, operators[i].symbol))
            i++;
        if (i == COUNT_OF(operators) || operators[i].precedence <= precedence)
            return OK;
        cursor_next(c);
        TRY(node_wrap(c, operators[i].kind, node));
        TRY(add_operand(c, operators[i].precedence, *node));
    }
}

static status read_operand(cursor *c, int precedence, def_node **out) {
    TRY(descend(c));
    TRY(read_primary(c, out));
    TRY(read_operators(c, precedence, out));
    c->depth--;
    return OK;
}

static status read_binding(cursor *c, def_node **out) {
    def_node_kind kind = token_is(&c->next, "for")   ? DEF_FOR
                         : token_is(&c->next, "val") ? DEF_VAL
                                                     : DEF_VAR;
    TRY(node_start(c, kind, cursor_next(c).at, out));
    TRY(add_pattern(c, *out));
    TRY(cursor_expect(c, kind == DEF_FOR ? "in" : "="));
    TRY(add_operand(c, 0, *out));
    return kind == DEF_FOR ? add_block(c, *out) : OK;
}

/* `*node` is the target, and becomes the assignment. */
static status read_assignment(cursor *c, def_node **node) {
    def_node *target = *node;
    token symbol = cursor_next(c);
    if (target->kind != DEF_NAME) {
        return with_hint(c->err,
                         fail_at(c->err, ERR_QUERY, target->at, "only a var can be assigned to"),
                         "Lists, tuples and records never change: build a new one.");
    }
    TRY(node_start(c, DEF_ASSIGN, target->at, node));
    (*node)->name = target->name;
    (*node)->name_at = target->name_at;
    if (token_is(&symbol, "="))
        return add_operand(c, 0, *node);
    size_t i = 0;
    while (*operators[i].symbol != *span_text(symbol.at))
        i++;
    TRY(node_wrap(c, operators[i].kind, &target));
    TRY(add_operand(c, 0, target));
    return node_add(c, *node, target);
}

static status refuse_foreign_word(cursor *c) {
    static const struct {
        const char *words, *hint;
    } foreign[] = {
        {"while loop", "Every function must end. Use for x in xs { }."},
        {"return", "The value of a block is its last expression."},
        {"break continue", "Put the rest of the loop under an if."},
        {"let const", "Write val, or var for what changes."},
    };
    token second = cursor_peek(c, 1);
    if (token_is_any(&second, "= += -= *= /= ."))
        return OK;
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        if (token_is_any(&c->next, foreign[i].words)) {
            return with_hint(c->err,
                             fail_at(c->err, ERR_QUERY, c->next.at,
                                     "%.*s is not supported in a def", SPAN_ARGS(c->next.at)),
                             "%s", foreign[i].hint);
        }
    }
    return OK;
}

static status read_statement(cursor *c, def_node **out) {
    TRY(refuse_foreign_word(c));
    if (token_is_any(&c->next, "val var for"))
        return read_binding(c, out);
    if (token_is(&c->next, "if")) {
        TRY(read_if(c, out));
        bool is_complete = (*out)->count == 2 || c->next.opens_line;
        return is_complete ? OK : read_operators(c, 0, out);
    }
    TRY(read_primary(c, out));
    TRY(read_operators(c, 0, out));
    return token_is_any(&c->next, "= += -= *= /=") ? read_assignment(c, out) : OK;
}

static status read_block(cursor *c, def_node **out) {
    TRY(descend(c));
    TRY(node_start(c, DEF_BLOCK, c->next.at, out));
    TRY(cursor_expect(c, "{"));
    while (!cursor_accept(c, "}")) {
        if (cursor_accept(c, ";"))
            continue;
        if (c->next.kind == TOKEN_END || token_is(&c->next, "def"))
            return cursor_expect(c, "}");
        def_node *statement;
        TRY(read_statement(c, &statement));
        TRY(node_add(c, *out, statement));
        if (!token_is(&c->last, "}") && !token_is(&c->next, "}") && !c->next.opens_line &&
            c->next.kind != TOKEN_END)
            TRY(cursor_expect(c, ";"));
    }
    node_end(c, *out);
    c->depth--;
    return OK;
}

static status read_parameters(cursor *c, ast_def *def) {
    TRY(cursor_expect(c, "("));
    while (!token_is(&c->next, ")")) {
        def_name name;
        TRY(read_new_name(c, &name));
        def_parameter parameter = {name.name, .at = name.at};
        TRY(read_annotation(c, &parameter.type));
        TRY(APPEND(c->arena, def->parameters, def->parameter_count, parameter));
        if (!cursor_accept(c, ","))
            break;
    }
    return cursor_expect(c, ")");
}

bool starts_def(lexer lex) {
    token first = lexer_next(&lex);
    token second = lexer_next(&lex);
    return token_is(&first, "def") && !token_is_any(&second, "union except intersect");
}

status read_def(cursor *c, const ast_def **out) {
    ast_def *def = ARENA_NEW(c->arena, ast_def);
    if (!def)
        return ERR_MEMORY;
    span first = cursor_next(c).at;
    c->start = first.offset;
    def_name name;
    TRY(read_new_name(c, &name));
    def->name = name.name;
    def->name_at = name.at;
    TRY(read_parameters(c, def));
    TRY(read_annotation(c, &def->result));
    if (!token_is(&c->next, "{"))
        TRY(cursor_expect(c, "="));
    def_node *body;
    bool in_braces = token_is(&c->next, "{");
    TRY(in_braces ? read_braces(c, &body) : read_operand(c, 0, &body));
    def->body = body;
    def->at = span_join(first, c->last.at);
    *out = def;
    if (in_braces || c->next.kind == TOKEN_END || c->next.opens_line || token_is(&c->last, "}")) {
        cursor_accept(c, ";");
        return OK;
    }
    return cursor_expect(c, ";");
}
