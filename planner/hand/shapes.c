/* shapes.c: runs the whole program on shapes, until no queue or variable gets a new one. */
#include "functions/def/check.h"
#include "planner/hand/hand.h"

typedef struct {
    by_hand *h;
    checker checker;
    const shape **records; /* Of each input. */
    bool grew;
} flow;

/* A hidden column is a field only if some function asks for it. */
static status describe_input(flow *f, int i, arena *a) {
    hand_input *in = &f->h->inputs[i];
    const source_info *info = source_describe(in->source);
    int *columns = ARENA_ARRAY(a, int, info->column_count);
    text_ref *keys = ARENA_ARRAY(a, text_ref, info->column_count);
    shape_part *parts = ARENA_ARRAY(f->checker.arena, shape_part, info->column_count);
    if (!columns || !keys || !parts)
        return ERR_MEMORY;
    int count = 0;
    for (int c = 0; c < info->column_count; c++) {
        const source_column *column = &info->columns[c];
        TRY(datum_field_key(column->name, a, &keys[count]));
        if (column->hidden && module_field(&f->h->module, &keys[count]) < 0)
            continue;
        value_type equated = column->type == TYPE_NULL ? TYPE_TEXT : column->type;
        checked_column checked = {column->declared, column->type, equated,
                                  .if_only_carried = TYPE_TEXT, .carries = column->carries};
        parts[count] = (shape_part){checker_add_column(&f->checker, checked),
                                    arena_printf(a, "%s", column->name), keys[count]};
        if (!parts[count].name)
            return ERR_MEMORY;
        columns[count++] = c;
    }
    in->spec.count = count;
    in->spec.columns = columns;
    in->keys = keys;
    f->records[i] = shape_of_parts(&f->checker, KIND_RECORD, (shape_parts){parts, count});
    return f->checker.status;
}

static void widen(flow *f, const shape **known, const shape *more) {
    const shape *joined = shape_join(&f->checker, *known, more);
    f->grew |= joined != *known;
    *known = joined;
}

static void check_result_count(checker *s, const hand_operator *op, const shape *result,
                               int count) {
    def_name name = op->text->function;
    if (count < 2 || result == &shape_anything || !checker_rules_out(s, result, 0) ||
        (result->fewest_items == count && result->items.count == count))
        return;
    s->status =
        fail_at(s->err, ERR_QUERY, name.at, "\"%s\" must give a tuple of %d", name.name, count);
    failure_hint(s->err, "It gives a list for each output queue, then a value for each output "
                         "variable.");
}

static void check_list(checker *s, const hand_operator *op, int output, const shape *list) {
    def_name queue = op->text->out.queues[output];
    if (!checker_rules_out(s, list, KIND_BIT(KIND_LIST)))
        return;
    s->status =
        fail_at(s->err, ERR_QUERY, queue.at, "\"%s\" gives %s for the queue \"%s\"",
                op->text->function.name, datum_kind_name(shape_some_kind(s, list)), queue.name);
    failure_hint(s->err, "A queue takes a list of items: [x], or [] for none.");
}

static status flow_through(flow *f, const hand_operator *op) {
    checker *s = &f->checker;
    by_hand *h = f->h;
    const operator_decl *w = &op->wiring;
    const shape **arguments = ARENA_ARRAY(s->arena, const shape *, 2 + w->reads.count);
    if (!arguments)
        return ERR_MEMORY;
    int count = 1, results = w->outputs.count + w->writes.count;
    arguments[0] = &shape_nothing;
    for (int i = 0; i < w->inputs.count; i++)
        arguments[0] = shape_join(s, arguments[0], h->queues[w->inputs.at[i]].shape);
    if (w->inputs.count > 1)
        arguments[count++] = shape_of_kinds(s, KIND_BIT(KIND_INT));
    for (int i = 0; i < w->reads.count; i++)
        arguments[count++] = h->variables[w->reads.at[i]].shape;
    const shape *result = def_check(s, op->function, arguments);
    check_result_count(s, op, result, results);
    for (int i = 0; i < results; i++) {
        const shape *part = results > 1 ? shape_item(result, i) : result;
        if (i < w->outputs.count) {
            check_list(s, op, i, part);
            widen(f, &h->queues[w->outputs.at[i]].shape, shape_element(part));
        } else {
            widen(f, &h->variables[w->writes.at[i - w->outputs.count]].shape, part);
        }
    }
    return s->status;
}

static status flow_until_steady(flow *f) {
    do {
        f->grew = f->checker.changed = false;
        for (int o = 0; o < f->h->text->operator_count; o++)
            TRY(flow_through(f, &f->h->operators[o]));
    } while (f->grew || f->checker.changed);
    return OK;
}

static status flow_from_inputs(flow *f) {
    by_hand *h = f->h;
    for (int q = 0; q < h->queue_count; q++)
        h->queues[q].shape = q < h->text->input_count ? f->records[q] : &shape_nothing;
    for (int v = 0; v < h->variable_count; v++)
        h->variables[v].shape = &shape_nothing;
    return flow_until_steady(f);
}

/* A column that nothing looks at, and that can reject no row, is not read. */
static status type_input(const flow *f, int i, arena *a) {
    shape_parts fields = f->records[i]->fields;
    hand_input *in = &f->h->inputs[i];
    value_type *types = ARENA_ARRAY(a, value_type, fields.count);
    int *columns = (int *)in->spec.columns, count = 0;
    text_ref *keys = (text_ref *)in->keys;
    if (!types)
        return ERR_MEMORY;
    for (int c = 0; c < fields.count; c++) {
        const checked_column *column = &f->checker.columns[fields.at[c].shape->column - 1];
        types[count] = checker_column_type(&f->checker, fields.at[c].shape->column);
        columns[count] = columns[c];
        keys[count] = keys[c];
        count += column->read || column->is_seen || column->uses || column->declared ||
                 f->checker.lost_track || f->h->may_resume;
    }
    in->spec.count = count;
    in->spec.types = (schema){count, types};
    return OK;
}

static status fail_unprintable(const checker *s, const hand_output *out, const shape_part *field) {
    const char *kind = datum_kind_name(shape_some_kind(s, field->shape));
    if (out->keys)
        fail_at(s->err, ERR_QUERY, out->at, "the field \"%s\" of this output is %s", field->name,
                kind);
    else
        fail_at(s->err, ERR_QUERY, out->at, "an item of this output may be %s", kind);
    failure_hint(s->err,
                 "An output prints records of plain values, such as {name: \"a\", size: 1}.");
    return ERR_QUERY;
}

static status describe_output(const flow *f, hand_output *out, arena *a) {
    const checker *s = &f->checker;
    const shape *item = f->h->queues[out->queue].shape;
    bool of_records = shape_kinds(s, item) == KIND_BIT(KIND_RECORD);
    shape_part whole = {item, .name = "value"};
    shape_parts fields = of_records ? item->fields : (shape_parts){&whole, 1};
    value_type *types = ARENA_ARRAY(a, value_type, fields.count);
    const char **names = ARENA_ARRAY(a, const char *, fields.count);
    uint8_t *carried = ARENA_ARRAY(a, uint8_t, fields.count);
    text_ref *keys = ARENA_ARRAY(a, text_ref, fields.count);
    if (!types || !names || !carried || !keys)
        return ERR_MEMORY;
    out->keys = of_records ? keys : NULL;
    for (int c = 0; c < fields.count; c++) {
        const shape *field = fields.at[c].shape;
        const checked_column *column = field->column ? &s->columns[field->column - 1] : NULL;
        types[c] = shape_column_type(s, field);
        names[c] = fields.at[c].name;
        keys[c] = fields.at[c].key;
        carried[c] = column && type_is_text(types[c]) && !column->uses ? column->carries : 0;
        if (types[c] == TYPE_NULL)
            return fail_unprintable(s, out, &fields.at[c]);
    }
    out->shape.kind = RESULT_STREAM;
    out->shape.types = (schema){fields.count, types};
    out->shape.names = names;
    out->shape.carried = carried;
    return OK;
}

static status check_flow(flow *f, arena *a) {
    const ast_brooklet *text = f->h->text;
    for (int i = 0; i < text->input_count; i++)
        TRY(describe_input(f, i, a));
    TRY(flow_from_inputs(f));
    f->checker.settled = true;
    TRY(flow_from_inputs(f));
    f->checker.strict = true;
    TRY(flow_until_steady(f));
    for (int i = 0; i < text->output_count; i++)
        checker_see(&f->checker, f->h->queues[f->h->outputs[i].queue].shape);
    for (int i = 0; i < text->input_count; i++)
        TRY(type_input(f, i, a));
    for (int i = 0; i < text->output_count; i++)
        TRY(describe_output(f, &f->h->outputs[i], a));
    return OK;
}

/* A field that a record lacks may be a key that the first rows of an input lack. */
static status seek_field(const by_hand *h, const char *name, failure *err) {
    bool added = false;
    for (int i = 0; name && i < h->text->input_count && !added; i++)
        TRY(source_seek_column(h->inputs[i].source, name, &added, err));
    return added ? OK : ERR_QUERY;
}

status hand_check_shapes(by_hand *h, arena *a, failure *err) {
    arena shapes = {.mem = a->mem};
    flow f = {h,
              {.arena = &shapes, .err = err},
              .records = ARENA_ARRAY(&shapes, const shape *, h->text->input_count)};
    status checked = f.records ? check_flow(&f, a) : ERR_MEMORY;
    arena_free(&shapes);
    if (checked != ERR_QUERY)
        return checked;
    TRY(seek_field(h, f.checker.missing_field, err));
    *err = (failure){0};
    return hand_check_shapes(h, a, err);
}
