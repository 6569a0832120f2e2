// grammar.y: one SQL statement, for lemon. Precedence is SQLite's. The actions only call the
// builders of build.h, and never look inside a node, which is NULL once anything has failed.
//
// Compile it with `lemon -c`. Without default reductions, a soft keyword falls back to a name
// exactly where it could not be the keyword, and each reduction happens just after its last token.

%name sql_grammar
%token_prefix TK_
%token_type {const token *}
%extra_context {builder *b}
%stack_size 0
%include {
#include <stdlib.h>

#include "parser/build_match.h"

#define NDEBUG 1 /* Leaves out lemon's tracing, which is global state. */
#define YYNOERRORRECOVERY 1
#define sql_grammar_ENGINEALWAYSONSTACK 1
/* This lemon has no directive for how its stack grows. `p` is its name for the parser. */
#define malloc(size) mem_alloc(p->b->arena->mem, size)
#define realloc(block, size) mem_resize(p->b->arena->mem, block, size)
#define free mem_free
}
%syntax_error { b->stuck = true; }
%stack_overflow { b->status = ERR_MEMORY; }

%token ILLEGAL.
%fallback ID
    AT EXTRACT
    AFTER DEFINE MATCH MATCH_RECOGNIZE MEASURES NEXT ONE PAST PATTERN PER SKIP WITHIN
    ANALYZE ASC BROOKLET BY CAST CHECK CONSTRAINT COPY CREATE CROSS CURRENT DESC DOT DROP END
    ESCAPE EXCLUDE EXPLAIN FILTER FIRST FOLLOWING FOREIGN FULL GROUP GROUPS IF INDEX INNER INSERT
    INTERVAL INTO
    KEY LAST LEFT LIKE LIMIT NATURAL NOW NULLS OFFSET ORDER OUTER OVER PARTITION PRECEDING PRIMARY
    QUALIFY RANGE REFERENCES REGEXP REPLACE RIGHT ROW ROWS SESSION SLIDE STREAM STREAM_OP TABLE
    TEMPORARY TIME_PREFIX TO UNBOUNDED UNIQUE VALUES VIEW WINDOW WITH.
%fallback ID ILIKE TRY_CAST FOR MATERIALIZED ONLY.
// `((select 1))` is one subquery in two pairs of parentheses.
%nonassoc SUBQUERY.
%nonassoc RP.
%left OR.
%left AND.
%right NOT.
%left IS LIKE ILIKE SIMILAR TILDE NOT_TILDE REGEXP BETWEEN IN ISNULL NOTNULL NE EQ.
%left GT LE LT GE.
%right ESCAPE.
%left AMPERSAND BAR SHIFT_LEFT SHIFT_RIGHT.
%left PLUS MINUS.
%left STAR SLASH SLASHES PERCENT.
%left POWER.
%left CONCAT.
%left AT.
%right UNARY.
%left COLONS ARROW LONG_ARROW LB.

// ---- Statements ----

input ::= statement.

statement ::= full_query(Q). { statement_query(b, STATEMENT_QUERY, Q); }
statement ::= EXPLAIN explain_mode full_query(Q). { statement_query(b, STATEMENT_EXPLAIN, Q); }
explain_mode ::= .
explain_mode ::= BROOKLET. { b->statement->explain = EXPLAIN_BROOKLET; }
explain_mode ::= DOT. { b->statement->explain = EXPLAIN_DOT; }
explain_mode ::= ANALYZE. { b->statement->explain = EXPLAIN_ANALYZE; }

statement ::= COPY operand(Q) TO target copy_options. { statement_query(b, STATEMENT_COPY, Q); }
target ::= STRING|QUOTED|ID(T). { statement_path(b, T, "stdout"); }
target ::= STRING|QUOTED|ID(W) STRING|QUOTED(T). { statement_program(b, W, T); }
copy_options ::= with_options.
copy_options ::= LP options RP.

statement ::= create_head columns from_path with_options. { statement_declare(b); }
statement ::= create_head columns AS query_or_name(Q). { statement_derive(b, Q); }
create_head ::= CREATE or_replace temporary object if_not_exists object_name.
or_replace ::= .
or_replace ::= OR REPLACE. { b->statement->or_replace = true; }
temporary ::= .
temporary ::= TEMPORARY.
object ::= STREAM. { b->statement->object = OBJECT_STREAM; }
object ::= TABLE(T). { statement_table(b, T); }
object ::= VIEW. { b->statement->object = OBJECT_VIEW; }
if_not_exists ::= .
if_not_exists ::= IF NOT EXISTS. { b->statement->if_exists = true; }
object_name ::= name(N). { statement_name(b, N); }
from_path ::= .
from_path ::= FROM STRING|QUOTED|ID(T). { statement_path(b, T, "stdin"); }

columns ::= .
columns ::= LP column_list RP.
column_list ::= column.
column_list ::= column_list COMMA column.
column_list ::= column_list COMMA table_constraint.
column ::= name(N) constraints. { statement_column(b, N, TYPE_NULL); }
column ::= name(N) type(T) constraints. { statement_column(b, N, T); }

// Constraints describe the data. They are accepted, and not enforced.
constraints ::= .
constraints ::= constraints constraint.
constraint ::= PRIMARY KEY direction.
constraint ::= UNIQUE.
constraint ::= NULL.
constraint ::= NOT NULL.
constraint ::= REFERENCES name names_opt.
constraint ::= CHECK LP expr RP.
constraint ::= CONSTRAINT name.
table_constraint ::= CONSTRAINT name table_constraint.
table_constraint ::= CHECK LP expr RP.
table_constraint ::= PRIMARY KEY LP orders RP.
table_constraint ::= UNIQUE LP orders RP.
table_constraint ::= FOREIGN KEY names REFERENCES name names_opt.

%type type {value_type}
type(A) ::= type_words(W) type_size. { A = build_type(b, W); }
%type type_words {span}
type_words(A) ::= ID(W). { A = W->at; }
type_words(A) ::= type_words(A) ID(W). { A = span_join(A, W->at); }
type_size ::= .
type_size ::= LP NUMBER RP.
type_size ::= LP NUMBER COMMA NUMBER RP.

with_options ::= .
with_options ::= WITH LP options RP.
options ::= option.
options ::= options COMMA option.
option ::= option_key(K). { statement_option(b, K, NULL); }
option ::= option_key(K) EQ option_value(V). { statement_option(b, K, V); }
option ::= option_key(K) option_value(V). { statement_option(b, K, V); }
%type option_key {const char *}
option_key(A) ::= ID|QUOTED|STRING|NULL(W). { A = build_option_key(b, NULL, W); }
option_key(A) ::= option_key(K) MINUS ID(W). { A = build_option_key(b, K, W); }
%type option_value {const char *}
option_value(A) ::= STRING|QUOTED(T). { A = build_text(b, T); }
option_value(A) ::= bare_value(V). { A = build_typed_text(b, V); }
%type bare_value {span}
bare_value(A) ::= ID|NUMBER|DURATION|ON(T). { A = T->at; }
bare_value(A) ::= bare_value(A) ID|NUMBER|COLON|MINUS(T). { A = span_join(A, T->at); }

statement ::= insert_head VALUES rows. { statement_query(b, STATEMENT_INSERT, NULL); }
statement ::= insert_head full_query(Q). { statement_query(b, STATEMENT_INSERT, Q); }
statement ::= insert_head insert_columns VALUES rows. { statement_query(b, STATEMENT_INSERT, NULL); }
statement ::= insert_head insert_columns full_query(Q). { statement_query(b, STATEMENT_INSERT, Q); }
insert_head ::= INSERT INTO object_name.
insert_columns ::= LP insert_column_list RP.
insert_column_list ::= name(N). { statement_column(b, N, TYPE_NULL); }
insert_column_list ::= insert_column_list COMMA name(N). { statement_column(b, N, TYPE_NULL); }
rows ::= row.
rows ::= rows COMMA row.
row ::= LP(L) exprs(X) RP. { statement_row(b, L, X); }

statement ::= DROP object if_exists object_name. { statement_query(b, STATEMENT_DROP, NULL); }
if_exists ::= .
if_exists ::= IF EXISTS. { b->statement->if_exists = true; }

statement ::= index_statement. { statement_query(b, STATEMENT_NOTHING, NULL); }
index_statement ::= CREATE index if_not_exists name ON name LP orders RP where.
index_statement ::= DROP INDEX if_exists name.
index ::= INDEX.
index ::= UNIQUE INDEX.

// ---- Queries ----
// A `query` is never just a name or just `enclosed`, so `(x)` has one meaning in each place.

%type full_query {ast_query *}
full_query(A) ::= query(A).
full_query(A) ::= enclosed(A).

%type query_or_name {ast_query *}
query_or_name(A) ::= full_query(A).
query_or_name(A) ::= named_query(A).

%type named_query {ast_query *}
named_query(A) ::= name(N). { A = query_named(b, N, NULL); }

%type enclosed {ast_query *}
enclosed(A) ::= LP query(Q) RP. { A = Q; }
enclosed(A) ::= LP enclosed(Q) RP. { A = Q; }
enclosed(A) ::= LP VALUES(T) value_rows(R) RP. { A = query_values(b, T, R); }
enclosed(A) ::= STREAM_OP(T) LP query_or_name(Q) RP. { A = query_stream(b, T, Q); }
enclosed(A) ::= STREAM_OP(T) LP name(N) stream_window(W) RP. {
    A = query_stream(b, T, query_named(b, N, W));
}

%type value_rows {ast_exprs}
value_rows(A) ::= value_row(R). { A = exprs_add(b, (ast_exprs){0}, R); }
value_rows(A) ::= value_rows(L) COMMA value_row(R). { A = exprs_add(b, L, R); }
%type value_row {ast_expr *}
value_row(A) ::= LP(T) exprs(X) RP. { A = node_several(b, AST_ROW, T, X); }

%type query {ast_query *}
query(A) ::= body(A).
query(A) ::= WITH(T) definitions(W) body(Q). { A = query_with(b, T, W, Q); }
query(A) ::= WITH(T) definitions(W) enclosed(Q). { A = query_with(b, T, W, Q); }

%type definitions {with_list}
definitions(A) ::= name(N) names_opt(C) as enclosed(Q). { A = with_add(b, (with_list){0}, N, C, Q); }
definitions(A) ::= definitions(L) COMMA name(N) names_opt(C) as enclosed(Q). {
    A = with_add(b, L, N, C, Q);
}

as ::= AS.
as ::= AS MATERIALIZED.
as ::= AS NOT MATERIALIZED.

%type body {ast_query *}
body(A) ::= compound(A).
body(A) ::= compound(Q) tail(T). { A = query_tail(b, Q, T, true); }
body(A) ::= enclosed(Q) tail(T). { A = query_tail(b, Q, T, false); }

%type compound {ast_query *}
compound(A) ::= select(A).
compound(A) ::= compound(L) set_operator(T) operand(R). { A = query_set(b, T, L, R); }
compound(A) ::= compound(L) set_operator(T) select(R). { A = query_set(b, T, L, R); }
compound(A) ::= operand(L) set_operator(T) operand(R). { A = query_set(b, T, L, R); }
compound(A) ::= operand(L) set_operator(T) select(R). { A = query_set(b, T, L, R); }

%type operand {ast_query *}
operand(A) ::= enclosed(A).
operand(A) ::= named_query(A).

// The value is the first token; query_set looks at the one after it.
set_operator(A) ::= UNION|EXCEPT|INTERSECT(A).
set_operator(A) ::= UNION|EXCEPT|INTERSECT(A) ALL|DISTINCT.

%type tail {query_ending}
tail(A) ::= ORDER BY result_order(O). { A = (query_ending){.order = O}; }
tail(A) ::= ORDER BY result_order(O) limit(L). { A = L; A.order = O; }
tail(A) ::= limit(A).
%type limit {query_ending}
limit(A) ::= LIMIT expr(L). { A = (query_ending){.limit = L}; }
limit(A) ::= LIMIT expr(L) OFFSET expr(O). { A = (query_ending){.limit = L, .offset = O}; }
limit(A) ::= LIMIT expr(O) COMMA expr(L). { A = (query_ending){.limit = L, .offset = O}; }
limit(A) ::= fetch(L). { A = (query_ending){.limit = L}; }
limit(A) ::= OFFSET expr(O) ROW|ROWS. { A = (query_ending){.offset = O}; }
limit(A) ::= OFFSET expr(O) ROW|ROWS fetch(L). { A = (query_ending){.limit = L, .offset = O}; }
limit(A) ::= OFFSET expr(O). { A = (query_ending){.offset = O}; }
limit(A) ::= OFFSET expr(O) LIMIT expr(L). { A = (query_ending){.limit = L, .offset = O}; }

%type fetch {ast_expr *}
fetch(A) ::= FETCH FIRST|NEXT NUMBER(N) ROW|ROWS ONLY. { A = node_literal(b, N); }

%type result_order {ast_orders}
result_order(A) ::= orders(A).
result_order(A) ::= all(X) sorting(O). { O.expr = X; A = orders_add(b, (ast_orders){0}, O); }
%type all {ast_expr *}
all(A) ::= ALL(T). { A = node_several(b, AST_ALL, T, (ast_exprs){0}); }
%type orders {ast_orders}
orders(A) ::= order(O). { A = orders_add(b, (ast_orders){0}, O); }
orders(A) ::= orders(L) COMMA order(O). { A = orders_add(b, L, O); }
%type order {ast_order}
order(A) ::= expr(X) sorting(O). { A = O; A.expr = X; }
%type sorting {ast_order}
sorting(A) ::= direction(D). { A = (ast_order){NULL, D, !D}; }
sorting(A) ::= direction(D) NULLS FIRST. { A = (ast_order){NULL, D, true}; }
sorting(A) ::= direction(D) NULLS LAST. { A = (ast_order){NULL, D, false}; }
%type direction {bool}
direction(A) ::= . { A = false; }
direction(A) ::= ASC. { A = false; }
direction(A) ::= DESC. { A = true; }

%type select {ast_query *}
select(A) ::= head(H) from(F) where(W) group(G) having(V) windows(N) qualify(Q). {
    A = query_select(b, H, &(select_clauses){F, W, G, V, N, Q});
}
select(A) ::= FROM(T) joins(F) late_head(H) where(W) group(G) having(V) windows(N) qualify(Q). {
    H.select = T;
    A = query_select(b, H, &(select_clauses){F, W, G, V, N, Q});
}
%type late_head {select_head}
late_head(A) ::= . { A = (select_head){0}; }
late_head(A) ::= head(A).

%type head {select_head}
head(A) ::= SELECT(T) DISTINCT ON LP exprs(K) RP items(I). { A = (select_head){T, NULL, I, false, K}; }
head(A) ::= SELECT(T) distinct(D) items(I). { A = (select_head){T, NULL, I, D}; }
head(A) ::= SELECT(T) distinct(D) SELECT_STREAM(S) LP distinct(E) items(I) RP. {
    A = (select_head){T, S, I, D || E};
}
head(A) ::= SELECT(T) distinct(D) BARE_STREAM(S) distinct(E) items(I). {
    A = (select_head){T, S, I, D || E};
}
%type distinct {bool}
distinct(A) ::= . { A = false; }
distinct(A) ::= ALL. { A = false; }
distinct(A) ::= DISTINCT. { A = true; }

%type items {item_list}
items(A) ::= item(I). { A = items_add(b, (item_list){0}, I); }
items(A) ::= items(L) COMMA item(I). { A = items_add(b, L, I); }
items(A) ::= items(A) LAST_COMMA.
%type item {select_item}
item(A) ::= STAR(T) exclude(E) replace(R). { A = (select_item){T, NULL, NULL, E, R}; }
item(A) ::= name(N) PERIOD STAR(T) exclude(E) replace(R). { A = (select_item){T, NULL, N, E, R}; }
item(A) ::= expr(X). { A = (select_item){.expr = X}; }
item(A) ::= expr(X) alias(N). { A = (select_item){.expr = X, .name = N}; }
item(A) ::= expr(X) STRING(N). { A = (select_item){.expr = X, .name = N}; }
%type exclude {ast_exprs}
exclude(A) ::= . { A = (ast_exprs){0}; }
exclude(A) ::= EXCLUDE column_name(C). { A = exprs_add(b, (ast_exprs){0}, C); }
exclude(A) ::= EXCLUDE LP column_names(L) RP. { A = L; }
%type column_names {ast_exprs}
column_names(A) ::= column_name(C). { A = exprs_add(b, (ast_exprs){0}, C); }
column_names(A) ::= column_names(L) COMMA column_name(C). { A = exprs_add(b, L, C); }
%type column_name {ast_expr *}
column_name(A) ::= name(N). { A = node_column(b, NULL, N); }
column_name(A) ::= name(T) PERIOD name(N). { A = node_column(b, T, N); }
%type replace {item_list}
replace(A) ::= . { A = (item_list){0}; }
replace(A) ::= REPLACE LP replacements(L) RP. { A = L; }
%type replacements {item_list}
replacements(A) ::= expr(X) AS name(N). { A = items_add(b, (item_list){0}, (select_item){NULL, X, N}); }
replacements(A) ::= replacements(L) COMMA expr(X) AS name(N). {
    A = items_add(b, L, (select_item){NULL, X, N});
}
alias(A) ::= name(A).
alias(A) ::= AS ID|QUOTED|STRING(N). { A = N; }

%type where {ast_expr *}
where(A) ::= . { A = NULL; }
where(A) ::= WHERE expr(X). { A = X; }
%type group {ast_exprs}
group(A) ::= . { A = (ast_exprs){0}; }
group(A) ::= GROUP BY exprs(X). { A = X; }
group(A) ::= GROUP BY all(X). { A = exprs_add(b, (ast_exprs){0}, X); }
%type having {ast_expr *}
having(A) ::= . { A = NULL; }
having(A) ::= HAVING expr(X). { A = X; }
%type qualify {ast_expr *}
qualify(A) ::= . { A = NULL; }
qualify(A) ::= QUALIFY expr(X). { A = X; }

// ---- FROM ----

%type from {ast_from *}
from(A) ::= . { A = NULL; }
from(A) ::= FROM joins(J). { A = J; }

%type joins {ast_from *}
joins(A) ::= from_item(A).
joins(A) ::= joins(L) join(J) from_item(R). { A = from_join(b, L, J, R, NULL, (ast_names){0}); }
joins(A) ::= joins(L) join(J) from_item(R) ON expr(X). {
    A = from_join(b, L, J, R, X, (ast_names){0});
}
joins(A) ::= joins(L) join(J) from_item(R) USING names(N). { A = from_join(b, L, J, R, NULL, N); }

%type join {join_operator}
join(A) ::= COMMA. { A = (join_operator){.kind = JOIN_INNER}; }
join(A) ::= join_kind(K) JOIN. { A = (join_operator){.kind = K}; }
join(A) ::= NATURAL join_kind(K) JOIN. { A = (join_operator){K, .natural = true}; }
join(A) ::= ASOF join_kind(K) JOIN. { A = (join_operator){K, .asof = true}; }
%type join_kind {ast_join_kind}
join_kind(A) ::= . { A = JOIN_INNER; }
join_kind(A) ::= INNER|CROSS. { A = JOIN_INNER; }
join_kind(A) ::= LEFT outer. { A = JOIN_LEFT; }
join_kind(A) ::= RIGHT outer. { A = JOIN_RIGHT; }
join_kind(A) ::= FULL outer. { A = JOIN_FULL; }
join_kind(A) ::= SEMI. { A = JOIN_SEMI; }
join_kind(A) ::= ANTI. { A = JOIN_ANTI; }
outer ::= .
outer ::= OUTER.

%type from_item {ast_from *}
from_item(A) ::= source(A).
from_item(A) ::= source(S) alias(N). { A = from_label(b, S, N, NULL); }
from_item(A) ::= source(S) alias(N) names(C). { A = from_columns(b, from_label(b, S, N, NULL), C); }
from_item(A) ::= source(S) stream_window(W). { A = from_label(b, S, NULL, W); }
from_item(A) ::= source(S) alias(N) stream_window(W). { A = from_label(b, S, N, W); }
from_item(A) ::= source(S) stream_window(W) alias(N). { A = from_label(b, S, N, W); }

%type source {ast_from *}
source(A) ::= name(N). { A = from_name(b, N); }
source(A) ::= STRING(N). { A = from_name(b, N); }
source(A) ::= file_name(F). { A = from_file(b, F); }
source(A) ::= enclosed(Q). [SUBQUERY] { A = from_query(b, Q); }
source(A) ::= name(N) LP exprs(X) RP. { A = from_call(b, node_call(b, N, X, false, false)); }
source(A) ::= LATERAL name(N) LP exprs(X) RP. { A = from_call(b, node_call(b, N, X, false, false)); }
source(A) ::= LP joins(J) RP. { A = J; }
%type file_name {span}
file_name(A) ::= name(N) PERIOD ID(E). { A = span_join(N->at, E->at); }
file_name(A) ::= file_name(A) PERIOD ID(E). { A = span_join(A, E->at); }

// ---- Patterns ----

source(A) ::= from_item(S) MATCH_RECOGNIZE(T) LP partition(K) over_order(O) measures(M) per_match(R)
              skip(X) PATTERN pattern(P) within(W) defines(D) RP. {
    A = from_match(b, S, (ast_match){T->at, K, O, M.items, D.items, M.count, D.count, R,
                                     X.skip, X.skip_name, X.skip_at, P, W});
}
%type measures {item_list}
measures(A) ::= . { A = (item_list){0}; }
measures(A) ::= MEASURES measure_list(L). { A = L; }
%type measure_list {item_list}
measure_list(A) ::= measure(I). { A = items_add(b, (item_list){0}, I); }
measure_list(A) ::= measure_list(L) COMMA measure(I). { A = items_add(b, L, I); }
%type measure {select_item}
measure(A) ::= expr(X). { A = (select_item){.expr = X}; }
measure(A) ::= expr(X) alias(N). { A = (select_item){.expr = X, .name = N}; }
%type per_match {bool}
per_match(A) ::= . { A = false; }
per_match(A) ::= ONE ROW PER MATCH. { A = false; }
per_match(A) ::= ALL ROWS PER MATCH. { A = true; }
%type skip {match_skipping}
skip(A) ::= . { A = (match_skipping){.skip = AFTER_LAST_ROW}; }
skip(A) ::= AFTER MATCH SKIP PAST LAST ROW. { A = (match_skipping){.skip = AFTER_LAST_ROW}; }
skip(A) ::= AFTER MATCH SKIP TO NEXT ROW. { A = (match_skipping){.skip = AFTER_FIRST_ROW}; }
skip(A) ::= AFTER MATCH SKIP TO FIRST name(N). { A = match_skip_to(b, AT_FIRST_OF, N); }
skip(A) ::= AFTER MATCH SKIP TO LAST name(N). { A = match_skip_to(b, AT_LAST_OF, N); }
skip(A) ::= AFTER MATCH SKIP TO name(N). { A = match_skip_to(b, AT_LAST_OF, N); }
%type pattern {const ast_pattern *}
pattern(A) ::= LP(T) pattern_parts RP. { A = build_pattern(b, T); }
pattern_parts ::= .
// The others are for the repair of a misspelt PATTERN.
pattern_parts ::= pattern_parts PATTERN_PART|ID|PLUS|STAR.
%type within {const ast_amount *}
within(A) ::= . { A = NULL; }
within(A) ::= WITHIN amount(D). { A = D; }
%type defines {item_list}
defines(A) ::= . { A = (item_list){0}; }
defines(A) ::= DEFINE define_list(L). { A = L; }
%type define_list {item_list}
define_list(A) ::= name(N) AS expr(X). { A = defines_add(b, (item_list){0}, N, X); }
define_list(A) ::= define_list(L) COMMA name(N) AS expr(X). { A = defines_add(b, L, N, X); }

call(A) ::= name(N) LP distinct name(V) PERIOD STAR RP. { A = node_count_of(b, N, V); }
expr(A) ::= RUNNING_OR_FINAL(T) call(C) filter(F). {
    A = node_in_match(b, T, node_finish_call(b, C, F, NULL));
}

// ---- Windows ----

%type stream_window {ast_window *}
stream_window(A) ::= LB(T) window_body(W) RB. { A = window_finish(b, T, (ast_exprs){0}, W); }
stream_window(A) ::= LB(T) PARTITION BY exprs(K) window_body(W) RB. {
    A = window_finish(b, T, K, W);
}
%type window_body {ast_window *}
window_body(A) ::= NOW. { A = window_new(b, WINDOW_NOW, NULL, NULL); }
window_body(A) ::= UNBOUNDED. { A = window_new(b, WINDOW_UNBOUNDED, NULL, NULL); }
window_body(A) ::= RANGE UNBOUNDED. { A = window_new(b, WINDOW_UNBOUNDED, NULL, NULL); }
window_body(A) ::= ROWS UNBOUNDED. { A = window_new(b, WINDOW_UNBOUNDED, NULL, NULL); }
window_body(A) ::= RANGE amount(T) slide(L). { A = window_new(b, WINDOW_RANGE, T, L); }
window_body(A) ::= RANGE amount(T) SLIDE amount(L) OFFSET amount(D). {
    A = window_offset(window_new(b, WINDOW_RANGE, T, L), D);
}
window_body(A) ::= ROWS amount(N) slide(M). { A = window_new(b, WINDOW_ROWS, N, M); }
window_body(A) ::= SESSION amount(G). { A = window_new(b, WINDOW_SESSION, G, NULL); }
%type slide {const ast_amount *}
slide(A) ::= . { A = NULL; }
slide(A) ::= SLIDE amount(L). { A = L; }

%type amount {const ast_amount *}
amount(A) ::= DURATION|STRING(N). { A = build_amount(b, N, NULL); }
amount(A) ::= NUMBER(N). { A = build_amount(b, N, NULL); }
amount(A) ::= NUMBER(N) ID(U). { A = build_amount(b, N, U); }
amount(A) ::= interval(A).
%type interval {const ast_amount *}
interval(A) ::= INTERVAL NUMBER|DURATION|STRING(N). { A = build_amount(b, N, NULL); }
interval(A) ::= INTERVAL NUMBER|DURATION|STRING(N) UNIT(U). { A = build_amount(b, N, U); }

%type windows {over_list}
windows(A) ::= . { A = (over_list){0}; }
windows(A) ::= WINDOW window_list(L). { A = L; }
%type window_list {over_list}
window_list(A) ::= name(N) AS over_body(O). { A = overs_add(b, (over_list){0}, N, O); }
window_list(A) ::= window_list(L) COMMA name(N) AS over_body(O). { A = overs_add(b, L, N, O); }

%type over {ast_over *}
over(A) ::= . { A = NULL; }
over(A) ::= OVER name(N). { A = over_new(b, N, N, (ast_exprs){0}, (ast_orders){0}, NULL); }
over(A) ::= OVER over_body(O). { A = O; }
%type over_body {ast_over *}
over_body(A) ::= LP(T) base(N) partition(P) over_order(O) frame(F) RP. {
    A = over_new(b, T, N, P, O, F);
}
base(A) ::= . { A = NULL; }
base(A) ::= name(A).
%type partition {ast_exprs}
partition(A) ::= . { A = (ast_exprs){0}; }
partition(A) ::= PARTITION BY exprs(X). { A = X; }
%type over_order {ast_orders}
over_order(A) ::= . { A = (ast_orders){0}; }
over_order(A) ::= ORDER BY orders(O). { A = O; }
%type frame {ast_over *}
frame(A) ::= . { A = NULL; }
frame(A) ::= ROWS|RANGE|GROUPS(T) bound(S). {
    A = over_frame(b, T, S, (frame_bound){BOUND_CURRENT_ROW, NULL});
}
frame(A) ::= ROWS|RANGE|GROUPS(T) BETWEEN bound(S) AND bound(E). { A = over_frame(b, T, S, E); }
%type bound {frame_bound}
bound(A) ::= UNBOUNDED PRECEDING. { A = (frame_bound){BOUND_UNBOUNDED_PRECEDING, NULL}; }
bound(A) ::= amount(N) PRECEDING. { A = (frame_bound){BOUND_PRECEDING, N}; }
bound(A) ::= CURRENT ROW. { A = (frame_bound){BOUND_CURRENT_ROW, NULL}; }
bound(A) ::= amount(N) FOLLOWING. { A = (frame_bound){BOUND_FOLLOWING, N}; }
bound(A) ::= UNBOUNDED FOLLOWING. { A = (frame_bound){BOUND_UNBOUNDED_FOLLOWING, NULL}; }

// ---- Expressions ----

%type expr {ast_expr *}
expr(A) ::= NUMBER|STRING|NULL(T). { A = node_literal(b, T); }
expr(A) ::= TIME_PREFIX(T) STRING(S). { A = node_cast(b, T, node_literal(b, S), TYPE_TIME); }
expr(A) ::= interval(I). { A = node_interval(b, I); }
expr(A) ::= name(N). { A = node_column(b, NULL, N); }
expr(A) ::= name(T) PERIOD name(N). { A = node_column(b, T, N); }
expr(A) ::= LP(T) expr(X) RP. { A = node_widen(b, T, X); }
expr(A) ::= LP(T) exprs(L) COMMA expr(X) RP. { A = node_several(b, AST_ROW, T, exprs_add(b, L, X)); }
expr(A) ::= LB(T) exprs_opt(L) RB. { A = node_several(b, AST_LIST, T, L); }
expr(A) ::= enclosed(Q). [SUBQUERY] { A = node_subquery(b, AST_SUBQUERY, NULL, Q); }
expr(A) ::= EXISTS(T) enclosed(Q). { A = node_widen(b, T, node_subquery(b, AST_EXISTS, NULL, Q)); }
expr(A) ::= CAST(T) LP expr(X) AS type(Y) RP. { A = node_cast(b, T, X, Y); }
expr(A) ::= TRY_CAST(T) LP distinct expr(X) AS type(Y) RP. { A = node_cast(b, T, X, Y); }
expr(A) ::= expr(X) COLONS ID(Y) type_size. { A = node_cast(b, NULL, X, build_type(b, Y->at)); }

expr(A) ::= expr(X) AT ID ID expr(Z). { A = X ? node_syntax_call(b, "timezone", X->at, Z, X) : NULL; }
expr(A) ::= EXTRACT(T) LP ID|STRING(U) FROM expr(X) RP. {
    A = node_syntax_call(b, "date_part", T->at, node_word(b, U), X);
}
expr(A) ::= name(N) LP distinct exprs(L) WORD_COMMA expr(X) RP. {
    A = node_worded_call(b, N, L, X, NULL);
}
expr(A) ::= name(N) LP distinct exprs(L) WORD_COMMA expr(X) FOR expr(Y) RP. {
    A = node_worded_call(b, N, L, X, Y);
}
expr(A) ::= name(N) LP TRIM_SIDE exprs_opt(L) WORD_COMMA expr(X) RP. {
    A = node_worded_call(b, N, L, X, NULL);
}
expr(A) ::= INTERVAL_OF(T) LP expr(X) RP ID(U). { A = node_interval_of(b, T, X, U); }
expr(A) ::= GROUPING_SETS(T) ID LP sets(L) RP. { A = node_grouping_sets(b, T, L); }
%type sets {ast_exprs}
sets(A) ::= set(X). { A = exprs_add(b, (ast_exprs){0}, X); }
sets(A) ::= sets(L) COMMA set(X). { A = exprs_add(b, L, X); }
%type set {ast_expr *}
set(A) ::= expr(A).
set(A) ::= LP(T) RP. { A = node_several(b, AST_ROW, T, (ast_exprs){0}); }
call(A) ::= call(C) WITHIN_GROUP GROUP LP ORDER BY orders(O) RP. { A = node_within_group(b, C, O); }
expr(A) ::= call(C) filter(F) over(O). { A = node_finish_call(b, C, F, O); }
%type call {ast_expr *}
call(A) ::= name(N) LP distinct(D) exprs_opt(X) RP. { A = node_call(b, N, X, D, false); }
call(A) ::= name(N) LP distinct(D) exprs(X) ORDER BY orders(O) RP. {
    A = node_order_call(b, node_call(b, N, X, D, false), O);
}
call(A) ::= name(N) LP distinct(D) STAR RP. { A = node_call(b, N, (ast_exprs){0}, D, true); }
call(A) ::= name(N) LP distinct(D) exprs(X) NULL_RULE(T) NULLS RP. {
    A = node_null_rule(node_call(b, N, X, D, false), T);
}
call(A) ::= call(C) OUTER_NULL_RULE(T) NULLS. { A = node_null_rule(C, T); }
// A def may have this name.
call(A) ::= TRY_CAST(N) LP distinct(D) exprs_opt(X) RP. { A = node_call(b, N, X, D, false); }
%type filter {ast_expr *}
filter(A) ::= . { A = NULL; }
filter(A) ::= FILTER LP WHERE expr(X) RP. { A = X; }
filter(A) ::= FILTER LP expr(X) RP. { A = X; }

expr(A) ::= PLUS(T) expr(X). [UNARY] { A = node_widen(b, T, X); }
expr(A) ::= MINUS(T) expr(X). [UNARY] { A = node_negate(b, T, X); }
expr(A) ::= NOT(T) expr(X). { A = node_widen(b, T, node_not(b, true, X)); }
expr(A) ::= expr(X) CONCAT(T) expr(Y). { A = node_binary(b, T, X, Y); }
expr(A) ::= expr(X) STAR|SLASH|PERCENT(T) expr(Y). { A = node_binary(b, T, X, Y); }
expr(A) ::= expr(X) PLUS|MINUS(T) expr(Y). { A = node_binary(b, T, X, Y); }
expr(A) ::= expr(X) LT|LE|GT|GE(T) expr(Y). { A = node_binary(b, T, X, Y); }
expr(A) ::= expr(X) EQ|NE(T) expr(Y). { A = node_binary(b, T, X, Y); }
expr(A) ::= expr(X) LT|LE|GT|GE(T) ANY|ALL enclosed(Q). { A = node_quantified(b, T, X, Q); }
expr(A) ::= expr(X) EQ|NE(T) ANY|ALL enclosed(Q). { A = node_quantified(b, T, X, Q); }
expr(A) ::= expr(X) AND(T) expr(Y). { A = node_binary(b, T, X, Y); }
expr(A) ::= expr(X) OR(T) expr(Y). { A = node_binary(b, T, X, Y); }
expr(A) ::= expr(X) SLASHES(T) expr(Y). { A = node_operator(b, build_text(b, T), X, Y, NULL); }
expr(A) ::= expr(X) POWER(T) expr(Y). { A = node_operator(b, build_text(b, T), X, Y, NULL); }
expr(A) ::= expr(X) LB expr(Y) RB. { A = node_operator(b, "list_extract", X, Y, NULL); }
expr(A) ::= expr(X) SIMILAR TO expr(Y). { A = node_operator(b, "~", X, Y, NULL); }
expr(A) ::= expr(X) NOT SIMILAR TO expr(Y). [SIMILAR] {
    A = node_not(b, true, node_operator(b, "~", X, Y, NULL));
}
expr(A) ::= expr(X) AMPERSAND|BAR|SHIFT_LEFT|SHIFT_RIGHT(T) expr(Y). {
    A = node_operator(b, build_text(b, T), X, Y, NULL);
}
expr(A) ::= expr(X) TILDE expr(Y). { A = node_operator(b, "~", X, Y, NULL); }
expr(A) ::= expr(X) NOT_TILDE expr(Y). { A = node_not(b, true, node_operator(b, "~", X, Y, NULL)); }

// A path is no whole expression, so that `j->-1->>'a'::int` reads from left to right.
expr(A) ::= expr(X) ARROW|LONG_ARROW(T) path(Y). { A = node_operator(b, build_text(b, T), X, Y, NULL); }
%type path {ast_expr *}
path(A) ::= NUMBER|STRING|NULL(T). { A = node_literal(b, T); }
path(A) ::= MINUS(M) NUMBER(T). { A = node_negate(b, M, node_literal(b, T)); }
path(A) ::= name(N). { A = node_column(b, NULL, N); }
path(A) ::= name(T) PERIOD name(N). { A = node_column(b, T, N); }
path(A) ::= LP expr(X) RP. { A = X; }

expr(A) ::= expr(X) IS expr(Y). { A = node_is(b, X, Y); }
expr(A) ::= expr(X) IS NOT expr(Y). { A = node_not(b, true, node_is(b, X, Y)); }
expr(A) ::= expr(X) IS NOT DISTINCT FROM expr(Y). { A = node_is(b, X, Y); }
expr(A) ::= expr(X) IS DISTINCT FROM expr(Y). { A = node_not(b, true, node_is(b, X, Y)); }
expr(A) ::= expr(X) ISNULL. { A = node_is(b, X, node_null(b)); }
expr(A) ::= expr(X) NOTNULL. { A = node_not(b, true, node_is(b, X, node_null(b))); }
expr(A) ::= expr(X) NOT NULL. { A = node_not(b, true, node_is(b, X, node_null(b))); }

// Each of these operators has the value "is negated".
%type like {bool}
like(A) ::= LIKE. { A = false; }
like(A) ::= NOT LIKE. { A = true; }
%type ilike {bool}
ilike(A) ::= ILIKE. { A = false; }
ilike(A) ::= NOT ILIKE. { A = true; }
%type regexp {bool}
regexp(A) ::= REGEXP. { A = false; }
regexp(A) ::= NOT REGEXP. { A = true; }
%type between {bool}
between(A) ::= BETWEEN. { A = false; }
between(A) ::= NOT BETWEEN. { A = true; }
%type in {bool}
in(A) ::= IN. { A = false; }
in(A) ::= NOT IN. { A = true; }

expr(A) ::= expr(X) like(N) expr(Y). [LIKE] { A = node_not(b, N, node_of(b, AST_LIKE, X, Y, NULL)); }
expr(A) ::= expr(X) like(N) expr(Y) ESCAPE expr(Z). [LIKE] {
    A = node_not(b, N, node_of(b, AST_LIKE, X, Y, Z));
}
expr(A) ::= expr(X) ilike(N) expr(Y). [LIKE] { A = node_not(b, N, node_operator(b, "ilike", X, Y, NULL)); }
expr(A) ::= expr(X) ilike(N) expr(Y) ESCAPE expr(Z). [LIKE] {
    A = node_not(b, N, node_operator(b, "ilike", X, Y, Z));
}
expr(A) ::= expr(X) regexp(N) expr(Y). [REGEXP] {
    A = node_not(b, N, node_of(b, AST_REGEXP, X, Y, NULL));
}
expr(A) ::= expr(X) between(N) expr(Y) AND expr(Z). [BETWEEN] {
    A = node_not(b, N, node_of(b, AST_BETWEEN, X, Y, Z));
}
expr(A) ::= expr(X) in(N) LP exprs_opt(L) RP. [IN] { A = node_not(b, N, node_in(b, X, L)); }
expr(A) ::= expr(X) in(N) LB exprs_opt(L) RB. [IN] { A = node_not(b, N, node_in(b, X, L)); }
expr(A) ::= expr(X) in(N) operand(Q). [IN] {
    A = node_not(b, N, node_subquery(b, AST_IN_QUERY, X, Q));
}

expr(A) ::= CASE(T) whens(W) else(E) END. { A = node_case(b, T, NULL, W, E); }
expr(A) ::= CASE(T) expr(X) whens(W) else(E) END. { A = node_case(b, T, X, W, E); }
%type whens {ast_exprs}
whens(A) ::= WHEN expr(X) THEN expr(Y). { A = exprs_add(b, exprs_add(b, (ast_exprs){0}, X), Y); }
whens(A) ::= whens(L) WHEN expr(X) THEN expr(Y). { A = exprs_add(b, exprs_add(b, L, X), Y); }
%type else {ast_expr *}
else(A) ::= . { A = node_null(b); }
else(A) ::= ELSE expr(X). { A = X; }

%type exprs {ast_exprs}
exprs(A) ::= expr(X). { A = exprs_add(b, (ast_exprs){0}, X); }
exprs(A) ::= exprs(L) COMMA expr(X). { A = exprs_add(b, L, X); }
%type exprs_opt {ast_exprs}
exprs_opt(A) ::= . { A = (ast_exprs){0}; }
exprs_opt(A) ::= exprs(A).

// ---- Names ----

name(A) ::= ID|QUOTED(A).
%type names {ast_names}
names(A) ::= LP name_list(L) RP. { A = L; }
%type name_list {ast_names}
name_list(A) ::= name(N). { A = names_add(b, (ast_names){0}, N); }
name_list(A) ::= name_list(L) COMMA name(N). { A = names_add(b, L, N); }
%type names_opt {ast_names}
names_opt(A) ::= . { A = (ast_names){0}; }
names_opt(A) ::= names(A).

%code {
/* No construct holds more than this many symbols on the stack for one level of nesting. */
enum { SYMBOLS_PER_LEVEL = 16 };

int grammar_run(builder *b, const token *tokens, int count) {
    yyParser machine;
    sql_grammarInit(&machine, b);
    int read = 0;
    for (; read <= count; read++) {
        b->next = &tokens[read];
        if (machine.yytos - machine.yystack > SYMBOLS_PER_LEVEL * MAX_NESTING)
            b->status = fail_too_deep(b->next->at, b->err);
        else
            sql_grammar(&machine, b->next->code, b->next);
        if (b->stuck || b->status != OK)
            break;
    }
    sql_grammarFinalize(&machine);
    return read;
}
}
