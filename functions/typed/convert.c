/* convert.c: between the ways in which a value can be kept. */
#include "functions/typed/columns.h"

/* The parts of ir_any. The first starts with the kind, and ends with the count. */
enum { HEAD, FIRST, SECOND };

_Static_assert(offsetof(datum, count) == 4 && offsetof(datum, items) == 8, "as ir_any has it");

static bool has_flag(const typing *t) {
    return t->type != t->payload;
}

typed typed_hold(const generator *g, ir_node *block, typed x) {
    return (typed){ir_hold(g->ir, g->function, block, x.node), x.typing};
}

typed typed_present(const generator *g, ir_node *payload, const typing *to) {
    ir_module *m = g->ir;
    return (typed){has_flag(to) ? ir_record(m, to->type, IR_NODES(ir_int(m, 1), payload)) : payload,
                   to};
}

typed typed_null(const generator *g, const typing *to) {
    return (typed){to->type == &ir_f64 ? ir_real(g->ir, &ir_f64, NAN) : ir_zero(g->ir, to->type),
                   to};
}

ir_node *typed_is_present(const generator *g, typed x) {
    ir_module *m = g->ir;
    if (x.typing->kinds <= NULL_KIND || !typing_may_be(x.typing, KIND_NULL))
        return ir_int(m, x.typing->kinds > NULL_KIND);
    if (typing_is_boxed(x.typing))
        return ir_not(m, boxed_is(g, x.node, KIND_NULL));
    return has_flag(x.typing) ? ir_part(m, x.node, 0) : ir_binary(m, IR_EQUAL, x.node, x.node);
}

ir_node *typed_payload(const generator *g, typed x) {
    return has_flag(x.typing) ? ir_part(g->ir, x.node, 1) : x.node;
}

typed typed_part(const generator *g, typed x, int index) {
    const typing *part = typing_part(x.typing, index);
    if (typing_is_boxed(x.typing))
        return typed_unbox(g, boxed_item(g, x.node, ir_int(g->ir, index)), part);
    if (index < 0 || index >= x.typing->count)
        return typed_null(g, part);
    if (x.typing->is_row)
        return typed_column(g, x.typing, index, typed_payload(g, x));
    return (typed){ir_part(g->ir, typed_payload(g, x), index), part};
}

/* ---- Boxes ---- */

ir_node *boxed_is(const generator *g, ir_node *boxed, datum_kind kind) {
    ir_module *m = g->ir;
    ir_node *found = ir_binary(m, IR_AND, ir_part(m, boxed, HEAD), ir_int(m, UINT8_MAX));
    return ir_binary(m, IR_EQUAL, found, ir_int(m, kind));
}

ir_node *boxed_count(const generator *g, ir_node *boxed) {
    ir_module *m = g->ir;
    return ir_binary(m, IR_RIGHT, ir_view(m, &ir_u64, ir_part(m, boxed, HEAD), 0), ir_int(m, 32));
}

ir_node *boxed_item(const generator *g, ir_node *boxed, ir_node *index) {
    return ir_at(g->ir, &ir_any, ir_part(g->ir, boxed, FIRST), index);
}

typedef struct {
    datum like;
    span at;
} items_site;

static status run_items(machine *m, const void *data, const word *args, word *result) {
    const items_site *site = data;
    const datum *items = arena_copy(&m->heap, args, site->like.count * sizeof *items);
    if (!items)
        return ERR_MEMORY;
    datum made = datum_of_items(site->like.kind, items, site->like.count);
    made.names = site->like.names;
    *(datum *)result = made;
    if (made.depth > DATUM_MAX_DEPTH)
        return fail_at(m->err, ERR_DATA, site->at,
                       "this value passes the limit of 1,000 levels of nesting");
    return OK;
}

ir_node *boxed_items(const generator *g, datum like, ir_node *const *items, int count, span at) {
    static const datum none = {0};
    like.count = (uint32_t)count;
    if (!count) {
        datum empty = {like.kind, .depth = 1, .items = &none, .names = like.names};
        return ir_constant(g->ir, &ir_any, (const word *)&empty);
    }
    const items_site *site = ir_keep(g->ir, &(items_site){like, at}, sizeof *site);
    return generate_builtin(g, run_items, site, &ir_any, items, count);
}

/* `x` is held, and is not null. */
static ir_node *box_present(const generator *g, typed x) {
    ir_module *m = g->ir;
    const typing *t = x.typing;
    if (!t->has_parts) {
        ir_node *payload = typed_payload(g, x);
        ir_node *second = t->payload->words > 1 ? ir_view(m, &ir_i64, payload, 1) : ir_int(m, 0);
        return ir_record(
            m, &ir_any,
            IR_NODES(ir_int(m, typing_kind(t)), ir_view(m, &ir_i64, payload, 0), second));
    }
    ir_node **items = IR_ARRAY_OF(m, ir_node *, t->count);
    for (int i = 0; items && i < t->count; i++)
        items[i] = typed_box(g, typed_part(g, x, i));
    return boxed_items(g, (datum){typing_kind(t), .names = t->names}, items, items ? t->count : 0,
                       (span){0});
}

ir_node *typed_box(const generator *g, typed x) {
    ir_module *m = g->ir;
    if (typing_is_boxed(x.typing))
        return x.node;
    if (x.typing->kinds <= NULL_KIND)
        return ir_then(m, x.node, ir_zero(m, &ir_any));
    ir_node *block = ir_block(m);
    x = typed_hold(g, block, x);
    ir_add(m, block, ir_choose(m, typed_is_present(g, x), box_present(g, x), ir_zero(m, &ir_any)));
    return block;
}

/* The payload for `to`, from the parts of `x`, which is held. */
static ir_node *convert_parts(const generator *g, typed x, const typing *to) {
    ir_node **parts = IR_ARRAY_OF(g->ir, ir_node *, to->count);
    for (int i = 0; parts && i < to->count; i++)
        parts[i] = typing_is_boxed(x.typing)
                       ? typed_unbox(g, boxed_item(g, x.node, ir_int(g->ir, i)), to->parts[i]).node
                       : typed_convert(g, typed_part(g, x, i), to->parts[i]).node;
    return parts ? ir_record(g->ir, to->payload, parts) : x.node;
}

typed typed_unbox(const generator *g, ir_node *boxed, const typing *to) {
    ir_module *m = g->ir;
    if (typing_is_boxed(to))
        return (typed){boxed, to};
    if (to->kinds <= NULL_KIND)
        return typed_null(g, to);
    ir_node *payload = to->has_parts ? convert_parts(g, (typed){boxed, &typing_anything}, to)
                       : to->payload == &ir_text
                           ? ir_view(m, &ir_text, boxed, FIRST)
                           : ir_view(m, to->payload, ir_part(m, boxed, FIRST), 0);
    ir_node *is_null = typing_may_be(to, KIND_NULL) ? boxed_is(g, boxed, KIND_NULL) : ir_int(m, 0);
    return (typed){
        ir_choose(m, is_null, typed_null(g, to).node, typed_present(g, payload, to).node), to};
}

/* ---- Any to any ---- */

static bool are_kept_alike(const typing *a, const typing *b) {
    return a->type == b->type || typings_equal(a, b);
}

typed typed_convert(const generator *g, typed x, const typing *to) {
    ir_module *m = g->ir;
    if (typing_is_boxed(to))
        return (typed){typed_box(g, x), to};
    if (are_kept_alike(x.typing, to))
        return (typed){x.node, to};
    if (x.typing->kinds <= NULL_KIND || to->kinds <= NULL_KIND)
        return (typed){ir_then(m, x.node, typed_null(g, to).node), to};
    ir_node *block = ir_block(m);
    x = typed_hold(g, block, x);
    if (typing_is_boxed(x.typing)) {
        ir_add(m, block, typed_unbox(g, x.node, to).node);
        return (typed){block, to};
    }
    ir_node *payload = to->has_parts && !to->is_row ? convert_parts(g, x, to) : typed_payload(g, x);
    ir_node *is_present = typing_may_be(to, KIND_NULL) ? typed_is_present(g, x) : ir_int(m, 1);
    ir_add(m, block,
           ir_choose(m, is_present, typed_present(g, payload, to).node, typed_null(g, to).node));
    return (typed){block, to};
}

ir_node *typed_real(const generator *g, typed x) {
    ir_module *m = g->ir;
    if (x.typing->type == &ir_f64)
        return x.node;
    if (x.typing->type == &ir_i64)
        return ir_convert(m, &ir_f64, x.node);
    ir_node *block = ir_block(m), *null = ir_real(m, &ir_f64, NAN);
    x = typed_hold(g, block, x);
    ir_node *bits = typing_is_boxed(x.typing) ? ir_part(m, x.node, FIRST) : typed_payload(g, x);
    ir_node *real = ir_choose(m, typed_is_present(g, x), ir_convert(m, &ir_f64, bits), null);
    if (typing_is_boxed(x.typing))
        real = ir_choose(m, boxed_is(g, x.node, KIND_REAL), ir_view(m, &ir_f64, bits, 0), real);
    ir_add(m, block, real);
    return block;
}

ir_node *typed_truth(const generator *g, typed x) {
    ir_module *m = g->ir;
    if (x.typing->type == &ir_i64)
        return x.node;
    ir_node *block = ir_block(m);
    x = typed_hold(g, block, x);
    if (x.typing->kinds <= NULL_KIND)
        ir_add(m, block, ir_int(m, 0));
    else if (typing_is_boxed(x.typing))
        ir_add(m, block, ir_both(m, boxed_is(g, x.node, KIND_BOOL), ir_part(m, x.node, FIRST)));
    else
        ir_add(m, block, ir_both(m, typed_is_present(g, x), typed_payload(g, x)));
    return block;
}
