// grammar.y: a Sawzall script, for lemon. The actions only call the builders of build.h.
//
// Compile it with `lemon -c`. A brace is BEGIN wherever a block can start, and elsewhere falls back
// to BRACE, which opens a composite or a tuple type. In an expression the two look alike, so the
// checker reads a composite as a type where it needs one.

%name szl_grammar
%token_prefix SZ_
%token_type {const szl_token *}
%default_type {szl_node *}
%extra_context {szl_builder *b}
%stack_size 0
%include {
#include <stdlib.h>

#include "parser/sawzall/build.h"

#define NDEBUG 1 /* Leaves out lemon's tracing, which is global state. */
#define YYNOERRORRECOVERY 1
#define szl_grammar_ENGINEALWAYSONSTACK 1
/* This lemon has no directive for how its stack grows. `p` is its name for the parser. */
#define malloc(size) mem_alloc(p->b->arena->mem, size)
#define realloc(block, size) mem_resize(p->b->arena->mem, block, size)
#define free mem_free
}
%syntax_error { b->stuck = true; }
%stack_overflow { b->status = ERR_MEMORY; }
%code {
void szl_feed(szl_builder *b, const szl_token *tokens, size_t count) {
    yyParser parser;
    szl_grammarInit(&parser, b);
    if (parser.yystack == &parser.yystk0)
        b->status = ERR_MEMORY;
    for (size_t i = 0; i < count && b->status == OK && !b->stuck; i++) {
        b->last = &tokens[i];
        szl_grammar(&parser, b->last->kind, b->last);
    }
    szl_grammarFinalize(&parser);
}
}

%fallback NAME FILE FORMAT PROC QUANTIFIER WEIGHT.
%fallback BRACE BEGIN.

%nonassoc SHORTER.
%nonassoc ELSE COLON.
%left OR.
%left AND.
%left COMPARE.
%left SIGN BAR.
%left TIMES.
%right NOT.
%left LP LB DOT.

script ::= statements(L). { b->script = szl_become(L, SYNTAX_BLOCK, NULL); }

// ---- Types ----

type(A) ::= NAME(T). [SHORTER] { A = LEAF(NAME, T); }
type(A) ::= container_type(A).
type(A) ::= function_type(A).
type(A) ::= BRACE(T) END. { A = LEAF(TUPLE_TYPE, T); }
type(A) ::= BRACE(T) fields(L) last_comma END. { A = szl_become(L, SYNTAX_TUPLE_TYPE, T); }

container_type(A) ::= ARRAY(T) OF part(E). { A = MAKE(ARRAY_TYPE, T, E); }
container_type(A) ::= MAP(T) LB part(K) RB OF part(E). { A = MAKE(MAP_TYPE, T, K, E); }
function_type(A) ::= FUNCTION(T) LP parameters(L) RP. [SHORTER] {
    A = MAKE(FUNCTION_TYPE, T, L, NULL);
}
function_type(A) ::= FUNCTION(T) LP parameters(L) RP COLON part(R). {
    A = MAKE(FUNCTION_TYPE, T, L, R);
}

part(A) ::= type(X). { A = MAKE(PART, NULL, X); }
part(A) ::= NAME(T) COLON type(X). { A = MAKE(PART, T, X); }

last_comma ::= .
last_comma ::= COMMA.

fields(A) ::= field(X). { A = MAKE(LIST, NULL, X); }
fields(A) ::= fields(L) COMMA field(X). { A = szl_push(b, L, X); }
field(A) ::= part(A).
field(A) ::= left_out(A) NAME.
left_out(A) ::= STATIC|TYPE(T). {
    A = szl_leave_out(b, T, "statics and types inside tuples are not supported");
}

parameters(A) ::= . { A = LEAF(LIST, NULL); }
parameters(A) ::= some_parameters(A).
some_parameters(A) ::= parameter(X). { A = MAKE(LIST, NULL, X); }
some_parameters(A) ::= some_parameters(L) COMMA parameter(X). { A = szl_push(b, L, X); }
parameter(A) ::= any_type(X). { A = MAKE(PART, NULL, X); }
parameter(A) ::= NAME(T) COLON any_type(X). { A = MAKE(PART, T, X); }

any_type(A) ::= type(A).
any_type(A) ::= TABLE NAME(T) size(N) indices(I) OF part(E) weight(W) clauses(C). {
    A = MAKE(TABLE_TYPE, T, N, I, E, W, C);
}
size(A) ::= . { A = NULL; }
size(A) ::= LP expr(X) RP. { A = X; }
indices(A) ::= . { A = LEAF(LIST, NULL); }
indices(A) ::= indices(L) LB part(X) RB. { A = szl_push(b, L, X); }
weight(A) ::= . { A = NULL; }
weight(A) ::= WEIGHT part(X). { A = X; }
clauses(A) ::= . { A = LEAF(LIST, NULL); }
clauses(A) ::= clauses(L) clause(X). { A = szl_push(b, L, X); }
clause(A) ::= FILE(T) LP exprs(L) RP. { A = szl_become(L, SYNTAX_FILE, T); }
clause(A) ::= FORMAT(T) LP exprs(L) RP. { A = szl_become(L, SYNTAX_FORMAT, T); }
clause(A) ::= PROC(T) LP exprs RP. { A = szl_leave_out(b, T, "proc is not supported"); }

// ---- Expressions ----

expr(A) ::= NAME(T). { A = LEAF(NAME, T); }
expr(A) ::= LITERAL(T). { A = LEAF(LITERAL, T); }
expr(A) ::= DOLLAR(T). { A = LEAF(LENGTH, T); }
expr(A) ::= LP expr(X) RP. { A = X; }
expr(A) ::= container_type(A).
expr(A) ::= function_type(A).
expr(A) ::= function_type(X) block(B). { A = MAKE(FUNCTION, NULL, X, B); }
expr(A) ::= NAME(T) block(B). { A = MAKE(FUNCTION, NULL, LEAF(NAME, T), B); }
expr(A) ::= QUESTION(T) block(B). { A = MAKE(VALUED, T, B); }
expr(A) ::= BRACE(T) END. { A = LEAF(COMPOSITE, T); }
expr(A) ::= BRACE(T) COLON END. { A = LEAF(NO_PAIRS, T); }
expr(A) ::= BRACE(T) elements(L) last_comma END. { A = szl_become(L, SYNTAX_COMPOSITE, T); }
expr(A) ::= expr(X) DOT NAME(T). { A = MAKE(FIELD, T, X); }
expr(A) ::= expr(X) LB(T) expr(I) RB. { A = MAKE(INDEX, T, X, I); }
expr(A) ::= expr(X) LB(T) expr(I) COLON expr(J) RB. { A = MAKE(SLICE, T, X, I, J); }
expr(A) ::= expr(X) LP RP. { A = MAKE(CALL, NULL, X, LEAF(LIST, NULL)); }
expr(A) ::= expr(X) LP arguments(L) RP. { A = MAKE(CALL, NULL, X, L); }
expr(A) ::= NOT|SIGN(T) expr(X). [NOT] { A = MAKE(UNARY, T, X); }
expr(A) ::= expr(X) TIMES(T) expr(Y). { A = MAKE(BINARY, T, X, Y); }
expr(A) ::= expr(X) SIGN|BAR(T) expr(Y). { A = MAKE(BINARY, T, X, Y); }
expr(A) ::= expr(X) COMPARE(T) expr(Y). { A = MAKE(BINARY, T, X, Y); }
expr(A) ::= expr(X) AND(T) expr(Y). { A = MAKE(BINARY, T, X, Y); }
expr(A) ::= expr(X) OR(T) expr(Y). { A = MAKE(BINARY, T, X, Y); }

exprs(A) ::= expr(X). { A = MAKE(LIST, NULL, X); }
exprs(A) ::= exprs(L) COMMA expr(X). { A = szl_push(b, L, X); }

elements(A) ::= element(X). { A = MAKE(LIST, NULL, X); }
elements(A) ::= elements(L) COMMA element(X). { A = szl_push(b, L, X); }
element(A) ::= expr(A).
element(A) ::= expr(K) COLON expr(X). { A = MAKE(PAIR, NULL, K, X); }

arguments(A) ::= expr(X). { A = MAKE(LIST, NULL, X); }
arguments(A) ::= arguments(L) COMMA expr(X). { A = szl_push(b, L, X); }
arguments(A) ::= arguments(L) COMMA MARK(T) expr(X). { A = szl_push(b, L, MAKE(MARKED, T, X)); }

maybe_expr(A) ::= . { A = NULL; }
maybe_expr(A) ::= expr(A).

// ---- Statements ----

statements(A) ::= . { A = LEAF(LIST, NULL); }
statements(A) ::= statements(L) statement(X). { A = szl_push(b, L, X); }
block(A) ::= BEGIN(T) statements(L) END. { A = szl_become(L, SYNTAX_BLOCK, T); }

variable(A) ::= NAME(T) COLON any_type(X). { A = MAKE(VARIABLE, T, X, NULL); }
variable(A) ::= NAME(T) COLON any_type(X) ASSIGN expr(V). { A = MAKE(VARIABLE, T, X, V); }
variable(A) ::= NAME(T) COLON ASSIGN expr(V). { A = MAKE(VARIABLE, T, NULL, V); }
function(A) ::= NAME(T) COLON type(X) block(B). {
    A = MAKE(VARIABLE, T, NULL, MAKE(FUNCTION, NULL, X, B));
}

simple(A) ::= variable(A).
simple(A) ::= STATIC variable(X). { A = szl_make_static(X); }
simple(A) ::= TYPE NAME(T) ASSIGN any_type(X). { A = MAKE(TYPE, T, X); }
simple(A) ::= expr(X). { A = MAKE(EVALUATE, NULL, X); }
simple(A) ::= expr(X) ASSIGN(T) expr(V). { A = MAKE(ASSIGN, T, X, V); }
simple(A) ::= expr(X) STEP(T). { A = MAKE(STEP, T, X); }
maybe_simple(A) ::= . { A = NULL; }
maybe_simple(A) ::= simple(A).
maybe_simple(A) ::= function(A).

statement(A) ::= SEMI(T). { A = LEAF(BLOCK, T); }
statement(A) ::= block(A).
statement(A) ::= simple(A) SEMI.
statement(A) ::= function(A).
statement(A) ::= STATIC function(X). { A = szl_make_static(X); }
statement(A) ::= IF(T) LP expr(C) RP statement(X). [SHORTER] { A = MAKE(IF, T, C, X, NULL); }
statement(A) ::= IF(T) LP expr(C) RP statement(X) ELSE statement(Y). { A = MAKE(IF, T, C, X, Y); }
statement(A) ::= FOR(T) LP maybe_simple(I) SEMI maybe_expr(C) SEMI maybe_simple(S) RP statement(X). {
    A = MAKE(FOR, T, I, C, S, X);
}
statement(A) ::= WHILE(T) LP expr(C) RP statement(X). { A = MAKE(FOR, T, NULL, C, NULL, X); }
statement(A) ::= DO(T) statement(X) WHILE LP expr(C) RP SEMI. { A = MAKE(DO, T, X, C); }
statement(A) ::= SWITCH(T) LP expr(X) RP BEGIN cases(L) END. { A = MAKE(SWITCH, T, X, L); }
statement(A) ::= WHEN(T) LP quantifiers(L) expr(C) last_semi RP statement(X). {
    A = MAKE(WHEN, T, L, C, X);
}
statement(A) ::= EMIT(T) expr(X) ARROW expr(V) SEMI. { A = MAKE(EMIT, T, X, V, NULL); }
statement(A) ::= EMIT(T) expr(X) ARROW expr(V) WEIGHT expr(W) SEMI. { A = MAKE(EMIT, T, X, V, W); }
statement(A) ::= RETURN(T) maybe_expr(X) SEMI. { A = MAKE(RETURN, T, X); }
statement(A) ::= RESULT(T) expr(X) SEMI. { A = MAKE(RESULT, T, X); }
statement(A) ::= BREAK(T) SEMI. { A = LEAF(BREAK, T); }
statement(A) ::= CONTINUE(T) SEMI. { A = LEAF(CONTINUE, T); }

cases(A) ::= . { A = LEAF(LIST, NULL); }
cases(A) ::= cases(L) CASE(T) exprs(X) COLON statements(S). {
    A = szl_push(b, L, MAKE(CASE, T, X, szl_become(S, SYNTAX_BLOCK, T)));
}
cases(A) ::= cases(L) DEFAULT(T) COLON statements(S). {
    A = szl_push(b, L, MAKE(CASE, T, NULL, szl_become(S, SYNTAX_BLOCK, T)));
}

quantifiers(A) ::= . { A = LEAF(LIST, NULL); }
quantifiers(A) ::= quantifiers(L) NAME(T) COLON QUANTIFIER(Q) type(X) SEMI. {
    szl_token named = *T;
    named.form = Q->form;
    A = szl_push(b, L, MAKE(QUANTIFIER, &named, X));
}
last_semi ::= .
last_semi ::= SEMI.
