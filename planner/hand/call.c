/* call.c: one step of an operator written by hand: call its `def`, store its variables, and only
 * then emit, because a fused reader runs inside the emit.
 *
 * A call works in an arena of its own. What outlives it is copied: items into their batch, and a
 * variable's value into a new arena that replaces the old. */
#include "functions/def/evaluate.h"
#include "planner/hand/hand.h"

typedef struct {
    arena arena;
    datum value;
} variable;

static status open_variable(step *s) {
    ((variable *)s->state)->arena.mem = s->mem;
    return OK;
}

static void release_variable(void *v) {
    arena_free(&((variable *)v)->arena);
}

static void persist_variable(step *s, void *state, archive *a) {
    (void)s;
    variable *v = state;
    datum_persist(&v->value, &v->arena, a);
}

const variable_class hand_variable_class = {sizeof(variable), open_variable, release_variable,
                                            .persist = persist_variable};

static bool is_untouched(const datum *old, const datum *now) {
    return old->kind >= KIND_LIST && old->kind == now->kind && old->items == now->items &&
           old->count == now->count;
}

/* One new value may point into another's old arena, so all are copied before any is freed. */
static status store_variables(step *s, const datum *values, int count, arena *scratch) {
    variable *fresh = arena_zalloc(scratch, count * sizeof *fresh);
    status copied = fresh ? OK : ERR_MEMORY;
    int made = 0;
    for (; made < count && copied == OK; made++) {
        const variable *v = s->writes[made];
        if (is_untouched(&v->value, &values[made]))
            continue;
        fresh[made] = (variable){{.mem = v->arena.mem}, values[made]};
        copied = datum_keep(&fresh[made].value, &fresh[made].arena);
    }
    for (int i = 0; i < made; i++) {
        bool replaces = copied == OK && fresh[i].arena.mem;
        release_variable(replaces ? s->writes[i] : &fresh[i]);
        if (replaces)
            *(variable *)s->writes[i] = fresh[i];
    }
    return copied;
}

/* Null is no items, so an `if` needs no `else`. */
static status add_items(step *s, int output, const datum *list, batch **out) {
    const ast_operator *text = ((const hand_operator *)s->params)->text;
    if (list->kind != KIND_LIST && list->kind != KIND_NULL)
        return fail_at(s->err, ERR_DATA, text->out.queues[output].at,
                       "\"%s\" gave %s for this queue, which takes a list", text->function.name,
                       datum_kind_name(list->kind));
    for (uint32_t i = 0; list->kind == KIND_LIST && i < list->count; i++) {
        if (!*out && !(*out = datums_new(s->batch_mem)))
            return ERR_MEMORY;
        datum_list *b = batch_payload(*out, &datums_payload);
        datum item = list->items[i];
        TRY(datum_keep(&item, &(*out)->arena));
        TRY(APPEND(&(*out)->arena, b->items, b->count, item));
    }
    return OK;
}

static status call_once(step *s, const datum *item, int port, batch **outputs, arena *scratch) {
    const hand_operator *op = s->params;
    const operator_decl *w = &op->wiring;
    datum *arguments = ARENA_ARRAY(scratch, datum, 2 + w->reads.count), result;
    if (!arguments)
        return ERR_MEMORY;
    int count = 0, wanted = w->outputs.count + w->writes.count;
    arguments[count++] = *item;
    if (w->inputs.count > 1)
        arguments[count++] = datum_int(port + 1);
    for (int i = 0; i < w->reads.count; i++)
        arguments[count++] = ((const variable *)s->reads[i])->value;
    TRY(def_evaluate(op->function, arguments, scratch, &result, s->err));
    if (wanted > 1 && (result.kind != KIND_TUPLE || result.count != (uint32_t)wanted))
        return fail_at(s->err, ERR_DATA, op->text->function.at, "\"%s\" did not give a tuple of %d",
                       op->text->function.name, wanted);
    const datum *results = wanted > 1 ? result.items : &result;
    for (int i = 0; i < w->outputs.count; i++)
        TRY(add_items(s, i, &results[i], &outputs[i]));
    return store_variables(s, results + w->outputs.count, w->writes.count, scratch);
}

static status call(step *s, batch *item, int port) {
    const hand_operator *op = s->params;
    const datum_list *in = batch_payload(item, &datums_payload);
    int output_count = op->wiring.outputs.count;
    batch **outputs = arena_zalloc(s->scratch, output_count * sizeof *outputs);
    if (!outputs)
        return ERR_MEMORY;
    status result = OK;
    for (int i = 0; i < in->count && result == OK; i++) {
        arena scratch = {.mem = s->batch_mem};
        result = call_once(s, &in->items[i], port, outputs, &scratch);
        arena_free(&scratch);
    }
    for (int i = 0; i < output_count; i++) {
        if (outputs[i] && result == OK)
            result = datums_emit(s, i, outputs[i], op->ordered);
        batch_release(outputs[i]);
    }
    return result;
}

const operator_class hand_call_class = {.name = "Call", .fire = call};
