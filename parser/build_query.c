/* build_query.c: queries and FROM items. What has no node of its own is made a subquery:
 *
 *   (select ... limit 5) order by x   =>   select * from (select ... limit 5) order by x
 *   (a join b) as x                   =>   (select * from a join b) as x
 *   values (1, 2), (3, 4)             =>   select unnest([1, 3]) as col0, unnest([2, 4]) as col1 */
#include <strings.h>

#include "core/word_list.h"
#include "parser/build.h"
#include "parser/terminals.h"

item_list items_add(builder *b, item_list list, select_item item) {
    const char *name = build_text(b, item.name);
    if (!building(b))
        return list;
    ast_item made;
    if (item.expr)
        made = (ast_item){item.expr->at, item.expr, .alias = name};
    else
        made =
            (ast_item){span_join((name ? item.name : item.star)->at, item.star->at), .table = name,
                       .excluded = item.excluded, .replacements = item.replacements.items,
                       .replacement_count = item.replacements.count};
    (void)BUILD_APPEND(b, list.items, list.count, made);
    return list;
}

/* Each definition may read the one before, so their number counts as nesting. */
with_list with_add(builder *b, with_list list, const token *name, ast_names columns,
                   const ast_query *query) {
    ast_with with = {name->at, build_text(b, name), columns, query};
    build_depth(b, list.count + 1, name->at);
    for (int i = 0; building(b) && i < list.count; i++)
        if (!strcasecmp(list.items[i].name, with.name))
            build_fail(b, name->at, NULL, "\"%s\" is defined twice in this with clause", with.name);
    (void)BUILD_APPEND(b, list.items, list.count, with);
    return list;
}

static ast_query *deepen(builder *b, ast_query *query, int below) {
    query->depth = MAX(query->depth, below + 1);
    return build_depth(b, query->depth, b->next[-1].at) ? query : NULL;
}

static ast_query *query_new(builder *b, ast_query_kind kind, span first, int below) {
    ast_query *query = BUILD_NEW(b, ast_query);
    if (!query)
        return NULL;
    *query = (ast_query){kind, .at = build_span(b, first)};
    return deepen(b, query, below);
}

static ast_query *select_all(builder *b, const ast_from *from) {
    ast_item *star = BUILD_NEW(b, ast_item);
    ast_query *query = star ? query_new(b, QUERY_SELECT, from->at, from->depth) : NULL;
    if (!query)
        return NULL;
    star->at = from->at;
    query->items = star;
    query->item_count = 1;
    query->from = from;
    return query;
}

static int item_depth(const ast_item *item) {
    int depth = expr_depth(item->expr);
    for (int i = 0; i < item->replacement_count; i++)
        depth = MAX(depth, item->replacements[i].expr->depth);
    return depth;
}

static int select_depth(item_list items, const select_clauses *c) {
    int depth = MAX(c->from ? c->from->depth : 0, exprs_depth(c->group));
    const ast_expr *conditions[] = {c->where, c->having, c->qualify};
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        depth = MAX(depth, expr_depth(conditions[i]));
    for (int i = 0; i < items.count; i++)
        depth = MAX(depth, item_depth(&items.items[i]));
    for (int i = 0; i < c->windows.count; i++)
        depth = MAX(depth, over_depth(&c->windows.items[i]));
    return depth;
}

ast_query *query_select(builder *b, select_head head, const select_clauses *clauses) {
    if (!building(b))
        return NULL;
    if (!head.items.count)
        head.items = items_add(b, head.items, (select_item){.star = head.select});
    int depth = MAX(select_depth(head.items, clauses), exprs_depth(head.distinct_on));
    ast_query *query = query_new(b, QUERY_SELECT, head.select->at, depth);
    if (!query)
        return NULL;
    query->distinct = head.distinct;
    query->distinct_on = head.distinct_on;
    query->items = head.items.items;
    query->item_count = head.items.count;
    query->from = clauses->from;
    query->where = clauses->where;
    query->group = clauses->group;
    query->having = clauses->having;
    query->windows = clauses->windows.items;
    query->window_count = clauses->windows.count;
    query->qualify = clauses->qualify;
    if (!head.stream_operator)
        return query;
    ast_query *stream = query_stream(b, head.stream_operator, query);
    if (stream)
        stream->at = query->at;
    return stream;
}

ast_query *query_values(builder *b, const token *word, ast_exprs rows) {
    item_list items = {0};
    for (int c = 0; building(b) && c < rows.items[0]->count; c++) {
        ast_exprs column = {0};
        for (int i = 0; i < rows.count; i++) {
            if (rows.items[i]->count != rows.items[0]->count)
                return build_fail(b, rows.items[i]->at, NULL,
                                  "this row is not as long as the first");
            column = exprs_add(b, column, rows.items[i]->args[c]);
        }
        ast_exprs list = exprs_add(b, (ast_exprs){0}, node_several(b, AST_LIST, word, column));
        ast_expr *call = node_call(b, word, list, false, false);
        ast_item item = {word->at, call, .alias = arena_printf(b->arena, "col%d", c)};
        if (build_check(b, item.alias ? OK : ERR_MEMORY))
            call->name = "unnest";
        (void)BUILD_APPEND(b, items.items, items.count, item);
    }
    return query_select(b, (select_head){word, .items = items}, &(select_clauses){0});
}

ast_query *query_named(builder *b, const token *name, const ast_window *window) {
    return select_all(b, from_label(b, from_name(b, name), NULL, window));
}

ast_query *query_stream(builder *b, const token *word, const ast_query *query) {
    if (!building(b))
        return NULL;
    ast_query_kind kind = token_is(word, "istream")   ? QUERY_ISTREAM
                          : token_is(word, "dstream") ? QUERY_DSTREAM
                                                      : QUERY_RSTREAM;
    ast_query *stream = query_new(b, kind, word->at, query->depth);
    if (stream)
        stream->left = query;
    return stream;
}

ast_query *query_set(builder *b, const token *word, const ast_query *left, const ast_query *right) {
    if (!building(b))
        return NULL;
    ast_query_kind kind = word->code == TK_UNION    ? QUERY_UNION
                          : word->code == TK_EXCEPT ? QUERY_EXCEPT
                                                    : QUERY_INTERSECT;
    ast_query *query = query_new(b, kind, left->at, MAX(left->depth, right->depth));
    if (query) {
        query->left = left;
        query->right = right;
        query->all = word[1].code == TK_ALL;
    }
    return query;
}

static ast_query *with_ending(builder *b, ast_query *query, query_ending ending) {
    if (!building(b))
        return NULL;
    query->at = build_span(b, query->at);
    query->order = ending.order;
    query->limit = ending.limit;
    query->offset = ending.offset;
    int counts = MAX(expr_depth(ending.limit), expr_depth(ending.offset));
    return deepen(b, query, MAX(orders_depth(ending.order), counts));
}

ast_query *query_tail(builder *b, ast_query *query, query_ending ending, bool bare) {
    if (!building(b))
        return NULL;
    if (bare && query->kind >= QUERY_ISTREAM) {
        /* `select istream(a) from s limit 1`: the ending belongs to the select. */
        ast_query *select = BUILD_NEW(b, ast_query);
        if (select)
            *select = *query->left;
        query->at = build_span(b, query->at);
        query->left = with_ending(b, select, ending);
        return query->left ? deepen(b, query, query->left->depth) : NULL;
    }
    if (query->order.count || query->limit || query->offset)
        query = select_all(b, from_query(b, query));
    return with_ending(b, query, ending);
}

ast_query *query_with(builder *b, const token *first, with_list list, ast_query *query) {
    if (building(b) && query->with_count)
        query = select_all(b, from_query(b, query));
    if (!building(b))
        return NULL;
    query->at = build_span(b, first->at);
    query->with = list.items;
    query->with_count = list.count;
    int below = 0;
    for (int i = 0; i < list.count; i++)
        below = MAX(below, list.items[i].query->depth);
    return deepen(b, query, below);
}

static ast_from *from_new(builder *b, ast_from_kind kind, span at, const char *name) {
    ast_from *from = BUILD_NEW(b, ast_from);
    if (from)
        *from = (ast_from){kind, at, .name = name};
    return from;
}

ast_from *from_name(builder *b, const token *name) {
    return from_new(b, name->kind == TOKEN_STRING ? FROM_PATH : FROM_NAME, name->at,
                    build_text(b, name));
}

ast_from *from_file(builder *b, span path) {
    return from_new(b, FROM_PATH, path, build_typed_text(b, path));
}

ast_from *from_query(builder *b, const ast_query *query) {
    ast_from *from = building(b) ? from_new(b, FROM_QUERY, query->at, NULL) : NULL;
    if (from) {
        from->query = query;
        from->depth = query->depth;
    }
    return from;
}

ast_from *from_call(builder *b, const ast_expr *call) {
    if (!building(b))
        return NULL;
    const value *path = &call->args[0]->literal;
    if (call->count == 1 && type_is_text(path->type) &&
        word_list_has("read_csv read_csv_auto read_json read_json_auto read_ndjson", call->name,
                      strlen(call->name))) {
        const char *name = arena_strndup(b->arena, text_data(&path->text), path->text.length);
        build_check(b, name ? OK : ERR_MEMORY);
        return from_new(b, FROM_PATH, call->args[0]->at, name);
    }
    ast_from *from = from_new(b, FROM_CALL, call->at, call->name);
    if (from) {
        from->call = call;
        from->depth = call->depth;
    }
    return from;
}

ast_from *from_columns(builder *b, ast_from *source, ast_names columns) {
    if (building(b))
        source->columns = columns;
    return source;
}

/* Taken as an alias, such a word would make `a asof join b` a plain join in silence. */
static bool names_other_join(const token *alias) {
    return token_is_any(alias, "asof semi anti positional") && alias[-1].code != TK_AS &&
           token_is_any(alias + 1, "join left inner");
}

ast_from *from_label(builder *b, ast_from *source, const token *alias, const ast_window *window) {
    if (alias && names_other_join(alias))
        return build_fail(b, alias->at,
                          token_is(alias, "asof")
                              ? "Write rstream(select ... from a [now], b [partition by k rows 1])."
                              : "Use exists or not exists, or a condition in on.",
                          "%.*s join is not supported", SPAN_ARGS(alias->at));
    if (building(b) && (source->kind == FROM_JOIN || (window && source->window)))
        source = from_query(b, select_all(b, source));
    if (!building(b))
        return NULL;
    if (alias)
        source->alias = build_text(b, alias);
    if (window) {
        source->window = window;
        source->depth = MAX(source->depth, exprs_depth(window->partition));
    }
    return source;
}

ast_from *from_join(builder *b, const ast_from *left, join_operator join, const ast_from *right,
                    const ast_expr *on, ast_names using) {
    if (!building(b))
        return NULL;
    if (join.natural && (on || using.count))
        return build_fail(b, on ? on->at : using.at, "Leave out natural, or this condition.",
                          "a natural join takes neither on nor using");
    ast_from *from = from_new(b, FROM_JOIN, build_span(b, left->at), NULL);
    if (!from)
        return NULL;
    from->join = join.kind;
    from->natural = join.natural;
    from->asof = join.asof;
    from->left = left;
    from->right = right;
    from->on = on;
    from->using = using;
    from->depth = MAX(MAX(left->depth, right->depth), expr_depth(on)) + 1;
    return build_depth(b, from->depth, right->at) ? from : NULL;
}
