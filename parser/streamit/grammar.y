// grammar.y: a StreamIt program, for lemon. A node is NULL
// once anything has failed. StreamIt's own words are names wherever they could not be keywords.

%name streamit_grammar
%token_prefix ST_
%token_type {const si_token *}
%default_type {const si_syntax *}
%extra_context {si_builder *b}
%stack_size 0
%include {
#include <stdlib.h>

#include "parser/streamit/tokens.h"

#define NDEBUG 1 /* Leaves out lemon's tracing, which is global state. */
#define YYNOERRORRECOVERY 1
#define streamit_grammar_ENGINEALWAYSONSTACK 1
/* This lemon has no directive for how its stack grows. `p` is its name for the parser. */
#define malloc(size) mem_alloc(p->b->arena->mem, size)
#define realloc(block, size) mem_resize(p->b->arena->mem, block, size)
#define free mem_free

#define MAKE(token, ...) si_make(b, token, (si_syntax){__VA_ARGS__})
#define NONE ((si_list){0})
#define ONE(x) si_append(b, NONE, x)

typedef struct {
    const si_syntax *input, *output;
} item_types;
}
%syntax_error { b->stuck = true; }
%stack_overflow { b->status = ERR_MEMORY; }

// The tokenizer relies on this order: names, the words that can be names, then types' keywords.
%fallback ID TYPE_NAME STRUCT STATIC STATEFUL FILTER COMPOSITE INIT WORK RATE ATTACH JUNCTION
    ENQUEUE DUPLICATE ROUNDROBIN.
%token SCALAR.

// An `else` goes with the nearest `if`, and a `;` with the stream that it follows.
%nonassoc SHORTER.
%nonassoc ELSE SEMI.
%right QUESTION COLON.
%left OR.
%left AND.
%left BITWISE.
%left EQUALITY.
%left LT GT ORDER.
%left SUM.
%left STAR PRODUCT.
%right NOT.
%left STEP LB DOT.

// ---- Declarations ----

program ::= declarations(L). { b->declarations = L; }

%type declarations {si_list}
declarations(A) ::= . { A = NONE; }
declarations(A) ::= declarations(A) SEMI.
declarations(A) ::= declarations(L) declaration(X). { A = si_append(b, L, X); }

declaration(A) ::= STRUCT ID(N) members(B). { A = MAKE(N, SI_STRUCT, .body = B); }
declaration(A) ::= STATIC(K) members(B). { A = MAKE(K, .body = B); }
declaration(A) ::= item_types(T) stateful FILTER ID(N) parameters_opt(P) members(B). {
    A = MAKE(N, SI_FILTER, .left = T.input, .right = T.output, .items = P, .body = B);
}
declaration(A) ::= item_types_opt(T) COMPOSITE(K) ID(N) parameters_opt(P) block(B). {
    A = MAKE(N, K->kind, .left = T.input, .right = T.output, .items = P, .body = B);
}

stateful ::= .
stateful ::= STATEFUL.

%type item_types {item_types}
item_types(A) ::= type(I) ARROW type(O). { A = (item_types){I, O}; }
%type item_types_opt {item_types}
item_types_opt(A) ::= . { A = (item_types){0}; }
item_types_opt(A) ::= item_types(A).

type(A) ::= SCALAR|TYPE_NAME(N) sizes(S). { A = MAKE(N, SI_TYPE, .items = S); }
%type sizes {si_list}
sizes(A) ::= . { A = NONE; }
sizes(A) ::= sizes(L) LB expr(X) RB. { A = si_append(b, L, X); }
sizes(A) ::= sizes(L) LB(K) RB. { A = si_append(b, L, MAKE(K, SI_NOTHING)); }

%type parameters_opt {si_list}
parameters_opt(A) ::= . { A = NONE; }
parameters_opt(A) ::= parameters(A).
%type parameters {si_list}
parameters(A) ::= LP RP. { A = NONE; }
parameters(A) ::= LP parameter_list(L) RP. { A = L; }
%type parameter_list {si_list}
parameter_list(A) ::= parameter(X). { A = ONE(X); }
parameter_list(A) ::= parameter_list(L) COMMA parameter(X). { A = si_append(b, L, X); }
parameter(A) ::= type(T) ID(N). { A = MAKE(N, SI_VARIABLE, .type = T); }

members(A) ::= LC(K) member_list(L) RC. { A = MAKE(K, SI_BLOCK, .items = L); }
%type member_list {si_list}
member_list(A) ::= . { A = NONE; }
member_list(A) ::= member_list(A) SEMI.
member_list(A) ::= member_list(L) member(X). { A = si_append(b, L, X); }

member(A) ::= variables(A) SEMI.
member(A) ::= INIT(K) block(B). { A = MAKE(K, .body = B); }
member(A) ::= WORK(K) rates(R) block(B). {
    A = MAKE(K, .left = MAKE(K, SI_LIST, .items = R), .body = B);
}
member(A) ::= type(T) ID(N) parameters(P) rates(R) block(B). {
    A = MAKE(N, SI_HELPER, .type = T, .items = P, .left = MAKE(N, SI_LIST, .items = R), .body = B);
}

%type rates {si_list}
rates(A) ::= . { A = NONE; }
rates(A) ::= rates(L) RATE(K) expr(X). { A = si_append(b, L, MAKE(K, .left = X)); }
rates(A) ::= rates(L) RATE(K) dynamic. { A = si_append(b, L, MAKE(K, .left = NULL)); }
dynamic ::= STAR.
dynamic ::= LB bound COMMA bound RB.
dynamic ::= LB bound COMMA bound COMMA bound RB.
bound ::= STAR.
bound ::= expr.

variables(A) ::= type(T) variable_list(L). {
    A = si_make(b, &(si_token){ST_SEMI, .at = T ? T->at : (span){0}},
                (si_syntax){SI_VARIABLES, .type = T, .items = L});
}
%type variable_list {si_list}
variable_list(A) ::= variable(X). { A = ONE(X); }
variable_list(A) ::= variable_list(L) COMMA variable(X). { A = si_append(b, L, X); }
variable(A) ::= ID(N). { A = MAKE(N, SI_VARIABLE); }
variable(A) ::= ID(N) ASSIGN value(X). { A = MAKE(N, SI_VARIABLE, .right = X); }

// ---- Statements ----

block(A) ::= LC(K) statements(L) RC. { A = MAKE(K, SI_BLOCK, .items = L); }
%type statements {si_list}
statements(A) ::= . { A = NONE; }
statements(A) ::= statements(L) statement(X). { A = si_append(b, L, X); }

statement(A) ::= SEMI(K). { A = MAKE(K, SI_BLOCK); }
statement(A) ::= block(A).
statement(A) ::= variables(A) SEMI.
statement(A) ::= action(A) SEMI.
statement(A) ::= IF(K) LP expr(C) RP statement(X). [SHORTER] { A = MAKE(K, .test = C, .left = X); }
statement(A) ::= IF(K) LP expr(C) RP statement(X) ELSE statement(Y). {
    A = MAKE(K, .test = C, .left = X, .right = Y);
}
statement(A) ::= WHILE(K) LP expr(C) RP statement(B). { A = MAKE(K, .test = C, .body = B); }
statement(A) ::= DO(K) statement(B) WHILE LP expr(C) RP SEMI. { A = MAKE(K, .test = C, .body = B); }
statement(A) ::= FOR(K) LP start(S) SEMI expr_opt(C) SEMI actions_opt(N) RP statement(B). {
    A = MAKE(K, .left = MAKE(K, SI_BLOCK, .items = S), .test = C,
             .right = MAKE(K, SI_BLOCK, .items = N), .body = B);
}
statement(A) ::= JUMP(K) SEMI. { A = MAKE(K, .left = NULL); }
statement(A) ::= RETURN(K) expr_opt(X) SEMI. { A = MAKE(K, .left = X); }
statement(A) ::= ENQUEUE(K) expr(X) SEMI. { A = MAKE(K, .left = X); }
statement(A) ::= JUNCTION(K) junction(X) SEMI. { A = MAKE(K, .left = X); }
statement(A) ::= ATTACH(K) use(X) SEMI. { A = MAKE(K, .left = X); }
statement(A) ::= ATTACH(K) in_place(X). [SHORTER] { A = MAKE(K, .left = X); }
statement(A) ::= ATTACH(K) in_place(X) SEMI. { A = MAKE(K, .left = X); }

action(A) ::= expr(A).
action(A) ::= expr(X) ASSIGN|UPDATE(K) value(Y). { A = MAKE(K, SI_ASSIGN, .left = X, .right = Y); }
%type actions {si_list}
actions(A) ::= action(X). { A = ONE(X); }
actions(A) ::= actions(L) COMMA action(X). { A = si_append(b, L, X); }
%type actions_opt {si_list}
actions_opt(A) ::= . { A = NONE; }
actions_opt(A) ::= actions(A).
%type start {si_list}
start(A) ::= actions_opt(A).
start(A) ::= variables(X). { A = ONE(X); }

junction(A) ::= DUPLICATE(K) no_arguments. { A = MAKE(K, .left = NULL); }
junction(A) ::= ROUNDROBIN(K) arguments_opt(L). { A = MAKE(K, .items = L); }
no_arguments ::= .
no_arguments ::= LP RP.

use(A) ::= ID(N) arguments_opt(L). { A = MAKE(N, SI_USE, .items = L); }
use(A) ::= ID(N) LT type(T) GT arguments_opt(L). { A = MAKE(N, SI_USE, .type = T, .items = L); }
in_place(A) ::= item_types(T) stateful FILTER(K) no_arguments members(B). {
    A = MAKE(K, .left = T.input, .right = T.output, .body = B);
}
in_place(A) ::= FILTER(K) members(B). { A = MAKE(K, .body = B); }
in_place(A) ::= item_types_opt(T) COMPOSITE(K) no_arguments block(B). {
    A = MAKE(K, .left = T.input, .right = T.output, .body = B);
}

// ---- Expressions ----

value(A) ::= expr(A).
value(A) ::= LC(K) RC. { A = MAKE(K, SI_LIST); }
value(A) ::= LC(K) values(L) RC. { A = MAKE(K, SI_LIST, .items = L); }
value(A) ::= LC(K) values(L) COMMA RC. { A = MAKE(K, SI_LIST, .items = L); }
%type values {si_list}
values(A) ::= value(X). { A = ONE(X); }
values(A) ::= values(L) COMMA value(X). { A = si_append(b, L, X); }
%type arguments {si_list}
arguments(A) ::= LP RP. { A = NONE; }
arguments(A) ::= LP values(L) RP. { A = L; }
%type arguments_opt {si_list}
arguments_opt(A) ::= . { A = NONE; }
arguments_opt(A) ::= arguments(A).

expr_opt(A) ::= . { A = NULL; }
expr_opt(A) ::= expr(A).

expr(A) ::= LITERAL(K). { A = MAKE(K, .left = NULL); }
expr(A) ::= ID(N). { A = MAKE(N, SI_NAME); }
expr(A) ::= ID(N) arguments(L). { A = MAKE(N, SI_CALL, .items = L); }
expr(A) ::= LP expr(X) RP. { A = X; }
expr(A) ::= expr(X) LB(K) expr(Y) RB. { A = MAKE(K, SI_INDEX, .left = X, .right = Y); }
expr(A) ::= expr(X) DOT ID(N). { A = MAKE(N, SI_MEMBER, .left = X); }
expr(A) ::= expr(X) STEP(K). { A = MAKE(K, SI_POSTFIX, .left = X); }
expr(A) ::= STEP(K) expr(X). [NOT] { A = MAKE(K, SI_PREFIX, .left = X); }
expr(A) ::= NOT|SUM(K) expr(X). [NOT] { A = MAKE(K, SI_UNARY, .left = X); }
expr(A) ::= LP SCALAR(T) RP expr(X). [NOT] {
    A = MAKE(T, SI_CAST, .type = MAKE(T, SI_TYPE), .left = X);
}
expr(A) ::= expr(X) STAR|PRODUCT(K) expr(Y). { A = MAKE(K, SI_BINARY, .left = X, .right = Y); }
expr(A) ::= expr(X) SUM(K) expr(Y). { A = MAKE(K, SI_BINARY, .left = X, .right = Y); }
expr(A) ::= expr(X) LT|GT|ORDER(K) expr(Y). { A = MAKE(K, SI_BINARY, .left = X, .right = Y); }
expr(A) ::= expr(X) EQUALITY(K) expr(Y). { A = MAKE(K, SI_BINARY, .left = X, .right = Y); }
expr(A) ::= expr(X) BITWISE(K) expr(Y). { A = MAKE(K, SI_BINARY, .left = X, .right = Y); }
expr(A) ::= expr(X) AND(K) expr(Y). { A = MAKE(K, SI_BINARY, .left = X, .right = Y); }
expr(A) ::= expr(X) OR(K) expr(Y). { A = MAKE(K, SI_BINARY, .left = X, .right = Y); }
expr(A) ::= expr(C) QUESTION(K) expr(X) COLON expr(Y). {
    A = MAKE(K, SI_CHOICE, .test = C, .left = X, .right = Y);
}

%code {
/* No construct holds more than this many symbols on the stack for one level of nesting. */
enum { SYMBOLS_PER_LEVEL = 9 };

int si_grammar_run(si_builder *b, const si_token *tokens, int count) {
    yyParser machine;
    streamit_grammarInit(&machine, b);
    int taken = 0;
    for (; taken < count; taken++) {
        if (machine.yytos - machine.yystack > SYMBOLS_PER_LEVEL * SI_MAX_DEPTH)
            b->status = si_fail_too_deep(tokens[taken].at, b->err);
        else
            streamit_grammar(&machine, tokens[taken].code, &tokens[taken]);
        if (b->stuck || b->status != OK)
            break;
    }
    streamit_grammarFinalize(&machine);
    return taken;
}
}
