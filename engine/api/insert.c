/* insert.c: working out the rows of an `insert`. */
#include "engine/api/insert.h"

#include <strings.h>

#include "engine/api/push.h"
#include "engine/run/queries.h"

/* The rows of one `insert`, as they are worked out. */
typedef struct {
    cql *db;
    script *script;
    const ast_statement *statement;
    object *target;       /* For `create table ... as`, NULL until the query has run. */
    ast_statement *table; /* Which is then declared by this. */
    arena arena;
    int *positions; /* The target's column for each value of a row. */
    int width;
    value *values; /* Whole rows of the target. */
    size_t row_count, capacity;
} insertion;

static status find_position(insertion *in, const ast_column *named, int *position) {
    const object *o = in->target;
    nearest_name search = {.word = named->name};
    for (*position = 0; *position < o->column_count; ++*position) {
        if (strcasecmp(o->columns[*position].name, named->name) == 0)
            return OK;
        nearest_name_offer(&search, o->columns[*position].name);
    }
    failure *err = &in->db->err;
    return with_nearest(
        err,
        fail_at(err, ERR_QUERY, named->at, "\"%s\" has no column \"%s\"", o->name, named->name),
        &search);
}

static status find_positions(insertion *in) {
    const ast_statement *s = in->statement;
    in->width = s->column_count ? s->column_count : in->target->column_count;
    in->positions = ARENA_ARRAY(&in->arena, int, in->width);
    if (!in->positions)
        return ERR_MEMORY;
    for (int i = 0; i < in->width; i++) {
        in->positions[i] = i;
        if (!s->column_count)
            continue;
        TRY(find_position(in, &s->columns[i], &in->positions[i]));
        for (int j = 0; j < i; j++)
            if (in->positions[j] == in->positions[i])
                return fail_at(&in->db->err, ERR_QUERY, s->columns[i].at,
                               "column \"%s\" is named twice", s->columns[i].name);
    }
    return OK;
}

static status check_width(insertion *in, int width) {
    if (width == in->width)
        return OK;
    return fail_at(&in->db->err, ERR_QUERY, in->statement->name_at,
                   "each row needs %d value%s, and has %d", in->width, in->width == 1 ? "" : "s",
                   width);
}

/* Appends a row of NULLs. */
static status new_row(insertion *in, value **row) {
    size_t columns = in->target ? in->target->column_count : in->width;
    TRY(RESERVE(&in->db->mem, in->values, in->capacity, (in->row_count + 1) * columns));
    *row = in->values + in->row_count++ * columns;
    for (size_t c = 0; c < columns; c++)
        (*row)[c] = (value){.null = true};
    return OK;
}

static status collect(void *context, batch *rows, failure *err) {
    (void)err;
    insertion *in = context;
    for (uint32_t i = 0; i < rows->rows; i++) {
        value *row = NULL;
        TRY(new_row(in, &row));
        for (int c = 0; c < in->width; c++) {
            value *x = &row[in->target ? in->positions[c] : c];
            *x = vector_get(&rows->columns[c], i);
            TRY(value_keep(x, &in->arena));
        }
    }
    return OK;
}

static bool follows(const run_query *q) {
    for (int i = 0; i < q->input_count; i++)
        if (q->inputs[i]->followed)
            return true;
    return false;
}

/* The columns that the statement does not name, or gives no type, follow the result's. */
static status describe_table(insertion *in, const run_query *q) {
    const ast_statement *s = in->statement;
    if (follows(q))
        return with_hint(&in->db->err,
                         fail_at(&in->db->err, ERR_QUERY, s->name_at,
                                 "a table cannot be filled from input that never ends"),
                         "Write create view ... as, or create stream ... as.");
    in->width = MAX(s->column_count, q->shape->types.count);
    arena *a = &in->script->arena;
    ast_column *columns = ARENA_ARRAY(a, ast_column, in->width);
    if (!columns || !(in->table = arena_copy(a, s, sizeof *s)))
        return ERR_MEMORY;
    for (int c = 0; c < q->shape->types.count; c++) {
        const char *name = q->shape->names[c];
        value_type type = q->shape->types.types[c];
        columns[c] = c < s->column_count
                         ? s->columns[c]
                         : (ast_column){s->name_at, .name = arena_strndup(a, name, strlen(name))};
        if (!columns[c].name)
            return ERR_MEMORY;
        if (columns[c].type == TYPE_NULL)
            columns[c].type = type == TYPE_NULL ? TYPE_INT : type;
    }
    in->table->query = NULL;
    in->table->columns = columns;
    in->table->column_count = in->width;
    return OK;
}

static status run_collecting(insertion *in, run *r, const ast_query *query) {
    run_query *q = NULL;
    r->plan.settings.emit = EMIT_FINAL;
    r->plan.settings.stats = false;
    TRY(run_plan_query(r, query, in->target ? USE_ROWS : USE_TABLE, &q));
    TRY(in->target ? OK : describe_table(in, q));
    TRY(check_width(in, q->shape->types.count));
    TRY(run_add(r, q, &(sink_options){.take = collect, .context = in}, query->at));
    TRY(run_start(r));
    return run_to_end(r);
}

static status collect_query(insertion *in, const ast_query *query) {
    run *r = NULL;
    status outcome = run_open(in->db, in->script, RUN_PLAIN, &r);
    if (outcome == OK)
        outcome = run_collecting(in, r, query);
    run_close(r);
    return outcome;
}

/* Reads a literal, perhaps with a minus sign; false for anything else. */
static bool read_literal(const ast_expr *e, value *out) {
    bool negated = e->kind == AST_NEGATE;
    const ast_expr *literal = negated ? e->args[0] : e;
    *out = literal->literal;
    if (literal->kind != AST_LITERAL || !negated)
        return literal->kind == AST_LITERAL;
    if (out->type == TYPE_REAL)
        out->f64 = -out->f64;
    return out->type == TYPE_REAL ||
           (out->type == TYPE_INT && !__builtin_sub_overflow(0, out->i64, &out->i64));
}

/* A row that is not all literals is worked out as `select row`. */
static status collect_row(insertion *in, ast_exprs exprs) {
    TRY(check_width(in, exprs.count));
    value *row = NULL;
    TRY(new_row(in, &row));
    int known = 0;
    while (known < in->width && read_literal(exprs.items[known], &row[in->positions[known]]))
        known++;
    if (known == in->width)
        return OK;
    in->row_count--;
    ast_query select = {.kind = QUERY_SELECT, .at = in->statement->at, .item_count = in->width};
    select.items = ARENA_ARRAY(&in->arena, ast_item, in->width);
    if (!select.items)
        return ERR_MEMORY;
    for (int c = 0; c < in->width; c++)
        select.items[c] = (ast_item){.at = exprs.items[c]->at, .expr = exprs.items[c]};
    return collect_query(in, &select);
}

static status insert_rows(insertion *in) {
    const ast_statement *s = in->statement;
    TRY(push_find_target(in->db, s->name, s->name_at, &in->target));
    TRY(find_positions(in));
    if (s->query)
        TRY(collect_query(in, s->query));
    for (int i = 0; i < s->row_count; i++)
        TRY(collect_row(in, s->rows[i]));
    return push_rows(in->db, in->target, in->values, in->row_count, s->name_at);
}

static status fill_table(insertion *in) {
    const ast_statement *s = in->statement;
    TRY(collect_query(in, s->query));
    TRY(catalog_create(&in->db->catalog, in->script, in->table, &in->db->err));
    object *table = catalog_declared(&in->db->catalog, s->name);
    return push_rows(in->db, table, in->values, in->row_count, s->name_at);
}

status insert_statement(cql *db, script *from, const ast_statement *insert) {
    insertion in = {.db = db, .script = from, .statement = insert, .arena.mem = &db->mem};
    status outcome = insert->kind == STATEMENT_CREATE ? fill_table(&in) : insert_rows(&in);
    mem_free(in.values);
    arena_free(&in.arena);
    return outcome;
}
