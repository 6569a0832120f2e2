/* containers.c: the nodes for arrays, maps, boxes and text, most of which are builtins. */
#include "functions/ir/node.h"
#include "functions/machine/objects.h"

static bool expects_kind(ir_module *m, const ir_type *type, ir_kind kind) {
    return module_expects(m, type->kind == kind && type->element, "no array, map or box");
}

static bool expects_element(ir_module *m, const ir_type *array, const ir_node *x) {
    return expects_kind(m, array, IR_ARRAY) &&
           module_expects(m, types_match(array->element, x->type), "a wrong element");
}

/* ---- Comparing ---- */

static status run_equal(machine *m, const void *data, const word *args, word *result) {
    const ir_type *type = data;
    bool equal;
    if (value_equals(type, args, args + type->words, &equal) != OK)
        return machine_fail(m, "these values pass the limit of 1,000 levels of nesting");
    result->i = equal;
    return OK;
}

static status run_text_order(machine *m, const void *data, const word *args, word *result) {
    (void)m, (void)data;
    result->i = text_compare(text_at(args), text_at(args) + 1);
    return OK;
}

ir_node *ir_compare_values(ir_module *m, ir_operator op, ir_node *x, ir_node *y) {
    bool is_text = x->type->kind == IR_TEXT;
    if (!module_expects(m, types_match(x->type, y->type) && (is_text || op <= IR_UNEQUAL),
                        "values that cannot be compared"))
        return m->harmless;
    if (op > IR_UNEQUAL)
        return ir_binary(m, op,
                         ir_builtin(m, run_text_order, NULL, &ir_i64, IR_NODES(x, y), 2, (span){0}),
                         ir_int(m, 0));
    ir_node *equal = is_text
                         ? ir_node_new(m, (ir_node){NODE_OPERATION, &ir_i64, .op = OP_SAME_TEXT},
                                       IR_NODES(x, y), 2)
                         : ir_builtin(m, run_equal, x->type, &ir_i64, IR_NODES(x, y), 2, (span){0});
    return op == IR_EQUAL ? equal : ir_not(m, equal);
}

/* ---- Arrays ---- */

typedef struct {
    const ir_type *type;
    int count;
} array_literal;

static status run_literal(machine *m, const void *data, const word *args, word *result) {
    const array_literal *literal = data;
    result->o = NULL;
    return array_add(m, literal->type, &result->o, args, literal->count);
}

ir_node *ir_array(ir_module *m, const ir_type *type, ir_node *const *elements, int count, span at) {
    for (int i = 0; i < count; i++)
        expects_element(m, type, elements[i]);
    const void *literal = ir_keep(m, &(array_literal){type, count}, sizeof(array_literal));
    return count ? ir_builtin(m, run_literal, literal, type, elements, count, at)
                 : ir_zero(m, type);
}

static status run_filled(machine *m, const void *data, const word *args, word *result) {
    const ir_type *element = ((const ir_type *)data)->element;
    TRY(array_new(m, data, args->i, &result->o));
    uint64_t bits = 0;
    for (int i = 0; i < element->words; i++)
        bits |= args[1 + i].u;
    value_share(element, args + 1);
    for (int64_t i = 0; bits && i < args->i; i++)
        move_words(result->o->items + i * element->words, args + 1, (size_t)element->words);
    return OK;
}

ir_node *ir_filled(ir_module *m, const ir_type *type, ir_node *count, ir_node *element, span at) {
    expects_element(m, type, element);
    return ir_builtin(m, run_filled, type, type, IR_NODES(count, element), 2, at);
}

ir_node *ir_index(ir_module *m, ir_node *array, ir_node *index, span at) {
    if (!expects_kind(m, array->type, IR_ARRAY) ||
        !module_expects(m, type_is_integer(index->type), "an index that is no integer"))
        return m->harmless;
    site where = {at, .message = "index %1 is out of range for an array of length %2"};
    return ir_node_new(m, (ir_node){NODE_INDEX, array->type->element, .site = where},
                       IR_NODES(array, index), 2);
}

ir_node *ir_length(ir_module *m, ir_node *x) {
    if (x->type->kind == IR_TEXT)
        return ir_binary(m, IR_AND, ir_view(m, &ir_i64, x, 0), ir_int(m, UINT32_MAX));
    module_expects(m, x->type->kind == IR_ARRAY || x->type->kind == IR_MAP, "no array or map");
    return ir_node_new(m, (ir_node){NODE_OPERATION, &ir_i64, .op = OP_COUNT}, &x, 1);
}

ir_node *ir_elements(ir_module *m, ir_node *array) {
    expects_kind(m, array->type, IR_ARRAY);
    return ir_advance(m, &ir_i64, ir_view(m, &ir_pointer, array, 0),
                      ir_int(m, offsetof(heap_object, items) / sizeof(word)));
}

static status add_all(machine *m, const ir_type *type, heap_object **array,
                      const heap_object *more) {
    return more ? array_add(m, type, array, more->items, more->count) : OK;
}

static status run_join(machine *m, const void *data, const word *args, word *result) {
    const ir_type *type = data;
    if (type->kind == IR_TEXT)
        return text_join(m, text_at(args), text_at(args) + 1, text_at(result));
    TRY(array_new(m, type, object_count(args[0].o) + object_count(args[1].o), &result->o));
    result->o->count = 0;
    TRY(add_all(m, type, &result->o, args[0].o));
    return add_all(m, type, &result->o, args[1].o);
}

ir_node *ir_join(ir_module *m, ir_node *x, ir_node *y, span at) {
    ir_kind kind = x->type->kind;
    module_expects(m, kind == y->type->kind && (kind == IR_TEXT || kind == IR_ARRAY), "a bad join");
    return ir_builtin(m, run_join, x->type, x->type, IR_NODES(x, y), 2, at);
}

static status run_append(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    const ir_type *type = data;
    return array_add(m, type, args[type->element->words].p, args, 1);
}

ir_node *ir_append(ir_module *m, ir_node *place, ir_node *element, span at) {
    expects_element(m, place->type, element);
    return ir_builtin(m, run_append, place->type, &ir_void, IR_NODES(element, ir_address(m, place)),
                      2, at);
}

static status run_extend(machine *m, const void *data, const word *args, word *result) {
    (void)result;
    return add_all(m, data, args[1].p, args[0].o);
}

ir_node *ir_extend(ir_module *m, ir_node *place, ir_node *array, span at) {
    expects_kind(m, place->type, IR_ARRAY);
    expects_kind(m, array->type, IR_ARRAY);
    return ir_builtin(m, run_extend, place->type, &ir_void, IR_NODES(array, ir_address(m, place)),
                      2, at);
}

/* ---- Maps ---- */

static status fault_no_key(machine *m) {
    return machine_fault(m, "the map has no such key");
}

status builtin_find(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    return (result->p = map_find(args->o, args + 1)) ? OK : fault_no_key(m);
}

status builtin_find_to_change(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    heap_object **map = args->p;
    TRY(object_own(m, map));
    return (result->p = map_find(*map, args + 1)) ? OK : fault_no_key(m);
}

status builtin_find_or_add(machine *m, const void *data, const word *args, word *result) {
    return map_place(m, data, args->p, args + 1, (word **)result);
}

static bool expects_key(ir_module *m, const ir_node *map, const ir_node *key) {
    return expects_kind(m, map->type, IR_MAP) &&
           module_expects(m, types_match(map->type->key, key->type), "a key of the wrong type");
}

ir_node *ir_lookup(ir_module *m, ir_node *map, ir_node *key, span at) {
    if (!expects_key(m, map, key))
        return m->harmless;
    return ir_node_new(m, (ir_node){NODE_LOOKUP, map->type->element, .site.at = at},
                       IR_NODES(map, key), 2);
}

static status run_has_key(machine *m, const void *data, const word *args, word *result) {
    (void)m, (void)data;
    result->i = map_find(args->o, args + 1) != NULL;
    return OK;
}

ir_node *ir_has_key(ir_module *m, ir_node *map, ir_node *key) {
    expects_key(m, map, key);
    return ir_builtin(m, run_has_key, NULL, &ir_i64, IR_NODES(map, key), 2, (span){0});
}

/* ---- Boxes ---- */

static status run_new_box(machine *m, const void *data, const word *args, word *result) {
    (void)args;
    return array_new(m, data, 1, &result->o);
}

ir_node *ir_new_box(ir_module *m, const ir_type *type, span at) {
    expects_kind(m, type, IR_BOX);
    return ir_builtin(m, run_new_box, type, type, NULL, 0, at);
}

ir_node *ir_content(ir_module *m, ir_node *box) {
    if (!expects_kind(m, box->type, IR_BOX))
        return m->harmless;
    site where = {.message = "this variable is used before its declaration has been reached"};
    return ir_node_new(m, (ir_node){NODE_CONTENT, box->type->element, .site = where}, &box, 1);
}
