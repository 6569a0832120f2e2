/* tables.c: the types of tables, their declarations, and `emit`. */
#include "functions/sawzall/checker.h"

/* ---- stdout, stderr and output ---- */

static const ir_member one_word = {&ir_i64, 0};
static const ir_type no_fields = {IR_RECORD, 1, .parts = (ir_member *)&one_word, 1};
static const szl_type no_index = {SZL_TUPLE, .ir = &no_fields};
static const szl_table_form line_form = {.kept = SZL(STRING)}, byte_form = {.kept = SZL(BYTES)};
static const szl_type lines = {SZL_TABLE,   &ir_pointer, NULL,
                               SZL(STRING), &no_index,   .table = &line_form};
static const szl_type bytes = {SZL_TABLE,  &ir_pointer, NULL,
                               SZL(BYTES), &no_index,   .table = &byte_form};

const szl_table *szl_standard_table(const char *name) {
    static const szl_table tables[] = {{"stdout", &lines, -1, CHANNEL_OUTPUT, .ends_lines = true},
                                       {"stderr", &lines, -1, CHANNEL_ERRORS, .ends_lines = true},
                                       {"output", &bytes, -1, .channel = CHANNEL_OUTPUT}};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (!strcmp(tables[i].name, name))
            return &tables[i];
    return NULL;
}

/* ---- Types ---- */

static bool can_be_added(const szl_type *t, bool with_maps, szl_pairs *seen) {
    if (t->kind != SZL_TUPLE && (t->kind != SZL_MAP || !with_maps))
        return szl_is_number(t) || t->kind == SZL_TIME;
    if (!szl_pairs_add(seen, t, NULL))
        return !seen->is_full;
    for (int i = 0; i < t->count; i++)
        if (!can_be_added(t->parts[i].type, with_maps, seen))
            return false;
    return !t->element || can_be_added(t->element, with_maps, seen);
}

static void check_kind(checker *c, const szl_node *x, const szl_type *t) {
    const szl_table_form *form = t->table;
    bool has_size = form->kind > TABLE_SUM;
    bool has_weight = form->kind >= TABLE_MAXIMUM && form->kind <= TABLE_TOP;
    if (has_size != (x->kids[0] != NULL))
        szl_refuse(c, x->at, has_size ? "%s needs a size after it" : "%s takes no size", x->text);
    else if (has_weight != (form->weight != NULL))
        szl_refuse(c, x->at, has_weight ? "%s needs a weight" : "%s takes no weight", x->text);
    else if (szl_type_holds_code(t->key) || szl_type_holds_code(form->kept) ||
             szl_type_holds_code(form->weight))
        szl_refuse(c, x->at, "a table cannot hold functions or tables");
    else if (form->kind == TABLE_SUM && !form->path &&
             !can_be_added(form->kept, true, &(szl_pairs){0}))
        szl_refuse(c, x->at, "sum cannot add up %s", szl_type_text(form->kept).text);
    else if (form->kind == TABLE_TOP && !can_be_added(form->weight, false, &(szl_pairs){0}))
        szl_refuse(c, x->at, "top cannot add up weights of %s", szl_type_text(form->weight).text);
}

static typed check_clause(checker *c, const szl_node *x) {
    if (x->kind == SYNTAX_FILE && x->count == 1)
        return (typed){szl_check_as(c, x->kids[0], SZL(STRING)), SZL(STRING)};
    return szl_check_format_call(c, &(intrinsic_call){.args = x->kids, x->count, .at = x->at});
}

/* Has `x`, a size or a file clause, evaluated among the statics. */
static word *check_static(checker *c, szl_node *x, szl_node *owner) {
    function_scope beforehand;
    outer_place outer = szl_open_static(c, &beforehand, owner);
    word *words = NULL;
    ir_node *value =
        x->kind == SYNTAX_FILE ? check_clause(c, x).node : szl_check_as(c, x, SZL(INT));
    ir_add(c->m, beforehand.body,
           ir_assign(c->m, ir_static(c->m, ir_type_of(value), &words), value));
    szl_close_static(c, outer);
    return words;
}

static ir_function *check_format(checker *c, szl_node *x, const szl_type *t, szl_part value) {
    ir_module *m = c->m;
    function_scope f = {.syntax = x, ir_function_new(m, "format", &ir_text, x->at)};
    outer_place outer = szl_open_function(c, &f);
    for (int i = 0; i <= t->count; i++) {
        szl_part part = i < t->count ? t->parts[i] : value;
        if (part.type->is_open)
            szl_refuse(c, x->at, "a format cannot take a type whose declaration has not ended");
        szl_declare_set(c, part, ir_parameter(m, f.code, part.type->ir), f.body);
    }
    ir_add(m, f.body, ir_try(m, ir_return(m, check_clause(c, x).node), ir_return_fault(m)));
    szl_close_function(c, outer);
    return f.code;
}

static void check_clauses(checker *c, const szl_node *list, const szl_type *t, szl_part value,
                          szl_table_form *form) {
    for (int i = 0; i < list->count; i++) {
        szl_node *x = list->kids[i];
        if (x->kind == SYNTAX_FILE ? form->path != NULL : form->format != NULL)
            szl_refuse(c, x->at, "a table has at most one file and one format");
        if (x->kind == SYNTAX_FILE) {
            form->path = check_static(c, x, x);
            form->path_at = x->at;
        } else {
            form->format = check_format(c, x, t, value);
            form->format_at = x->at;
            form->kept = SZL(STRING);
        }
    }
}

void szl_fill_table_type(checker *c, szl_node *x, szl_type *t) {
    szl_table_form *form = szl_allocate(c, 1, sizeof *form);
    szl_part *indices = szl_allocate(c, (size_t)t->count, sizeof *indices);
    if (!form || !indices)
        return;
    while (form->kind < TABLE_KINDS && strcmp(szl_table_kind_names[form->kind], x->text) != 0)
        form->kind++;
    if (form->kind == TABLE_KINDS) {
        szl_refuse(c, x->at,
                   "tables of the kind \"%s\" are not supported; the kinds are collection, "
                   "sum, maximum, minimum, top, unique, set, sample and quantile",
                   x->text);
        return;
    }
    szl_part value = szl_resolve_part(c, x->kids[2]);
    for (int i = 0; i < t->count; i++)
        indices[i].type = t->parts[i].type;
    t->table = form;
    t->key = t->count == 1 ? t->parts->type : szl_tuple_type(c, indices, t->count, x->at);
    t->element = form->kept = value.type;
    form->weight = x->kids[3] ? szl_resolve_part(c, x->kids[3]).type : NULL;
    if (x->kids[0]) {
        form->size = check_static(c, x->kids[0], x);
        form->size_at = x->kids[0]->at;
    }
    check_clauses(c, x->kids[4], t, value, form);
    if (szl_is_well(c))
        check_kind(c, x, t);
}

ir_node *szl_make_table(checker *c, const szl_node *declaration, const szl_type *type) {
    szl_program *p = c->program;
    szl_table made = {declaration->text, type, p->world.table_count, .channel = -1,
                      .at = declaration->at};
    const szl_table *table = szl_keep(c, &made, sizeof made);
    if (table)
        szl_went_well(c, APPEND(c->m->arena, p->tables, p->world.table_count, table));
    return ir_address_constant(c->m, table);
}

/* ---- emit ---- */

/* The table is the first of the things that are indexed to be one. `indices` gets the rest. */
static typed check_table(checker *c, szl_node *x, szl_node ***indices, int *count) {
    if (x->kind != SYNTAX_INDEX)
        return szl_check_value(c, x, NULL);
    typed outer = check_table(c, x->kids[0], indices, count);
    if (outer.type->kind != SZL_TABLE)
        return szl_element(c, outer, szl_check_index(c, x->kids[1], &(bracket){outer, outer.node}),
                           x->at);
    szl_went_well(c, APPEND(c->m->arena, *indices, *count, x->kids[1]));
    return outer;
}

static bool suits(checker *c, const szl_node *x, const szl_type *t, int indices) {
    if (t->kind != SZL_TABLE)
        szl_refuse(c, x->kids[0]->at, "expected a table, but found %s", szl_type_text(t).text);
    else if (indices != t->count)
        szl_refuse(c, x->kids[0]->at, "this table has %d ind%s, not %d", t->count,
                   t->count == 1 ? "ex" : "ices", indices);
    else if (!x->kids[2] != !t->table->weight)
        szl_refuse(c, x->at,
                   x->kids[2] ? "this table takes no weight" : "this table needs a weight");
    return szl_is_well(c);
}

ir_node *szl_check_emit(checker *c, szl_node *x) {
    ir_module *m = c->m;
    szl_node **indices = NULL;
    int count = 0;
    typed table = check_table(c, x->kids[0], &indices, &count);
    const szl_type *t = table.type;
    ir_node **args = szl_allocate(c, (size_t)count + 4, sizeof *args), *block = ir_block(m);
    if (!suits(c, x, t, count) || !args)
        return block;
    ir_node **next = args;
    *next++ = table.node;
    if (!count)
        *next++ = ir_int(m, 0);
    ir_node **given = next;
    for (int i = 0; i <= count; i++) {
        *next = i < count ? szl_check_as(c, indices[i], t->parts[i].type)
                          : szl_check_as(c, x->kids[1], t->element);
        *next = t->table->format ? szl_hold(c, block, *next) : *next;
        next++;
    }
    if (t->table->format)
        given[count] = ir_call(m, t->table->format, given, x->at);
    if (x->kids[2])
        *next++ = szl_check_as(c, x->kids[2], t->table->weight);
    ir_add(m, block, szl_run(c, szl_emit, NULL, SZL(VOID), args, (int)(next - args), x->at).node);
    return block;
}
