/* build.c: the builder's sticky errors, names and types, and the statement around a query. */
#include "parser/build.h"

#include <stdarg.h>
#include <strings.h>

enum { MAX_DECLARED_COLUMNS = 4096 };

bool build_check(builder *b, status s) {
    if (b->status == OK)
        b->status = s;
    return b->status == OK;
}

static void *allocated(builder *b, void *block) {
    build_check(b, block ? OK : ERR_MEMORY);
    return block;
}

void *build_alloc(builder *b, size_t size) {
    return building(b) ? allocated(b, arena_zalloc(b->arena, size)) : NULL;
}

void *build_fail(builder *b, span at, const char *hint, const char *format, ...) {
    if (!building(b))
        return NULL;
    va_list args;
    va_start(args, format);
    b->status = vfail_at(b->err, ERR_QUERY, at, format, args);
    va_end(args);
    if (hint)
        failure_hint(b->err, "%s", hint);
    return NULL;
}

void *build_refuse(builder *b, span at, const char *construct) {
    return build_fail(b, at, NULL, "%s is not supported", construct);
}

bool build_depth(builder *b, int depth, span at) {
    if (building(b) && depth > MAX_NESTING)
        b->status = fail_too_deep(at, b->err);
    return building(b);
}

const char *build_text(builder *b, const token *t) {
    return building(b) && t ? allocated(b, token_content(t, LEX_SQL, b->arena, NULL)) : NULL;
}

const char *build_typed_text(builder *b, span at) {
    return building(b) ? allocated(b, arena_strndup(b->arena, span_text(at), at.length)) : NULL;
}

static void fail_unknown_type(builder *b, const token *word) {
    static const char *const common[] = {"integer", "real",  "text",    "timestamp", "boolean",
                                         "int",     "float", "varchar", "double",    "bigint"};
    nearest_name search = {.word = build_text(b, word)};
    if (!search.word)
        return;
    for (size_t i = 0; i < COUNT_OF(common); i++)
        nearest_name_offer(&search, common[i]);
    build_fail(b, word->at, "The types are integer, real, text, timestamp and boolean.",
               "there is no type \"%.*s\"", SPAN_ARGS(word->at));
    if (search.best)
        failure_hint(b->err, "Did you mean %s?", search.best);
}

/* One word names the type; the others may only qualify it, as in `unsigned big int`. */
value_type build_type(builder *b, span words) {
    value_type type = TYPE_NULL;
    lexer lex = lexer_at(words.source, words.offset, LEX_SQL);
    while (building(b) && span_end(lex.last.at) < span_end(words)) {
        token word = lexer_next(&lex);
        const char *name = build_text(b, &word);
        bool is_last = span_end(word.at) == span_end(words);
        if (token_is_any(&word, "default collate autoincrement generated"))
            build_refuse(b, word.at, name);
        else if (name && type == TYPE_NULL && type_from_name(name, &type))
            continue;
        else if ((is_last && type == TYPE_NULL) ||
                 !token_is_any(&word, "unsigned big native varying precision with without time "
                                      "zone integer int"))
            fail_unknown_type(b, &word);
    }
    return type;
}

const char *build_option_key(builder *b, const char *start, const token *word) {
    const char *text = build_text(b, word);
    if (!text)
        return NULL;
    if (start && !build_depth(b, (int)strlen(start), word->at))
        return NULL;
    char *key = arena_printf(b->arena, "%s%s%s", start ? start : "", start ? "-" : "", text);
    for (char *c = allocated(b, key); c && *c; c++)
        *c = *c == '_' ? '-' : ascii_lower(*c);
    return key;
}

ast_names names_add(builder *b, ast_names list, const token *name) {
    const char *text = build_text(b, name);
    list.at = list.count ? span_join(list.at, name->at) : name->at;
    (void)BUILD_APPEND(b, list.items, list.count, text);
    return list;
}

void statement_query(builder *b, ast_statement_kind kind, const ast_query *query) {
    b->statement->kind = kind;
    b->statement->query = query;
}

void statement_name(builder *b, const token *name) {
    b->statement->name = build_text(b, name);
    b->statement->name_at = name->at;
}

void statement_path(builder *b, const token *path, const char *standard) {
    b->statement->path_at = path->at;
    if (path->kind != TOKEN_WORD)
        b->statement->path = build_text(b, path);
    else if (token_is(path, standard))
        b->statement->path = "-";
    else
        build_fail(b, path->at, "A path stands in single quotes.",
                   "expected a path or %s, but found \"%.*s\"", standard, SPAN_ARGS(path->at));
}

void statement_program(builder *b, const token *word, const token *command) {
    if (!token_is(word, "program"))
        build_fail(b, word->at, "Write to 'PATH', or to program 'COMMAND'.",
                   "syntax error: unexpected \"%.*s\"", SPAN_ARGS(word->at));
    statement_path(b, command, NULL);
    b->statement->to_program = true;
}

void statement_column(builder *b, const token *name, value_type type) {
    ast_statement *s = b->statement;
    ast_column column = {name->at, build_text(b, name), type};
    if (s->column_count == MAX_DECLARED_COLUMNS)
        build_fail(b, name->at, NULL, "this passes the limit of 4,096 columns");
    for (int i = 0; building(b) && i < s->column_count; i++)
        if (!strcasecmp(s->columns[i].name, column.name))
            build_fail(b, name->at, "Names ignore case.", "the column \"%s\" is listed twice",
                       column.name);
    (void)BUILD_APPEND(b, s->columns, s->column_count, column);
}

void statement_option(builder *b, const char *key, const char *text) {
    const token *first = b->next - 1;
    while (!token_is_any(first - 1, "( ,"))
        first--;
    ast_option option = {build_span(b, first->at), key, text ? text : "true"};
    (void)BUILD_APPEND(b, b->statement->options, b->statement->option_count, option);
}

void statement_row(builder *b, const token *open, ast_exprs row) {
    ast_statement *s = b->statement;
    if (s->row_count && row.count != s->rows[0].count)
        build_fail(b, open->at, "Give every row the same number of values.",
                   "this row has %d value%s, but the first has %d", row.count,
                   row.count == 1 ? "" : "s", s->rows[0].count);
    (void)BUILD_APPEND(b, s->rows, s->row_count, row);
}

void statement_declare(builder *b) {
    statement_query(b, STATEMENT_CREATE, NULL);
    if (b->statement->object == OBJECT_VIEW)
        build_fail(b, b->statement->name_at, "Write create view NAME as select ...",
                   "a view needs a query");
}

void statement_table(builder *b, const token *word) {
    b->statement->object = OBJECT_TABLE;
    b->says_relation = token_is(word, "relation");
}

/* In CQL, a relation that is defined by a query goes on changing with it. */
void statement_derive(builder *b, const ast_query *query) {
    statement_query(b, STATEMENT_CREATE, query);
    if (b->says_relation)
        b->statement->object = OBJECT_VIEW;
}
