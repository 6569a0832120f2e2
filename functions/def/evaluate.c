/* evaluate.c: a walk over the code. It is the meaning that derived forms are tested against. */
#include "functions/def/evaluate.h"

enum { SMALL_FRAME = 8 };

typedef struct {
    datum *slots;
    arena *arena;
    failure *err;
} frame;

static status run(const frame *f, const code *c, datum *out);

/* Locals and constants are most of the operands, and are read where they lie. */
ALWAYS_INLINE status operand(const frame *f, const code *c, datum *room, const datum **out) {
    *out = c->kind == CODE_LOCAL      ? &f->slots[c->slot]
           : c->kind == CODE_CONSTANT ? &c->constant
                                      : room;
    return *out == room ? run(f, c, room) : OK;
}

static status run_operation(const frame *f, const code *c, datum *out) {
    datum x, room;
    const datum *y = &x;
    if (c->args[0]->kind == CODE_LOCAL)
        x = f->slots[c->args[0]->slot];
    else
        TRY(run(f, c->args[0], &x));
    if (c->count > 1 && !operation_is_decided(c->op, &x))
        TRY(operand(f, c->args[1], &room, &y));
    if (x.kind == KIND_REAL && y->kind == KIND_REAL && c->op >= DO_ADD && c->op <= DO_DIVIDE) {
        *out = datum_real(operation_on_reals(c->op, x.f64, y->f64));
        return OK;
    }
    switch (operation_apply(c->op, &x, y, f->arena, out)) {
    case FAULT_NONE: return OK;
    case FAULT_KINDS: return code_fail_operands(c, x.kind, y->kind, ERR_DATA, f->err);
    case FAULT_OVERFLOW: return code_fail_overflow(c->source->at, f->err);
    default: return ERR_MEMORY;
    }
}

static status run_items(const frame *f, const code *c, datum *out) {
    datum *items = ARENA_ARRAY(f->arena, datum, c->count);
    if (!items)
        return ERR_MEMORY;
    for (int i = 0; i < c->count; i++)
        TRY(run(f, c->args[i], &items[i]));
    *out = datum_of_items(c->constant.kind, items, c->count);
    out->names = c->constant.names;
    if (out->depth > DATUM_MAX_DEPTH)
        return fail_at(f->err, ERR_DATA, c->source->at,
                       "this value passes the limit of 1,000 levels of nesting");
    return OK;
}

static status run_field(const frame *f, const code *c, datum *out) {
    datum room;
    const datum *record;
    TRY(operand(f, c->args[0], &room, &record));
    if (record->kind != KIND_RECORD && record->kind != KIND_NULL)
        return code_fail_kind(c->args[0], "a record", record->kind, ERR_DATA, f->err);
    const datum *field = record->kind ? datum_field(record, &c->constant.text) : NULL;
    *out = field ? *field : (datum){0};
    return OK;
}

/* Not inlined, so that only calls pay for its frame on the stack. */
__attribute__((noinline)) static status run_call(const frame *f, const code *c, datum *out) {
    datum small[SMALL_FRAME];
    int slots = c->callee->slots;
    frame inner = *f;
    inner.slots = slots <= SMALL_FRAME ? small : mem_alloc(f->arena->mem, slots * sizeof(datum));
    status s = inner.slots ? OK : ERR_MEMORY;
    for (int i = 0; i < c->count && s == OK; i++)
        s = run(f, c->args[i], &inner.slots[i]);
    if (s == OK)
        s = run(&inner, c->callee->body, out);
    if (inner.slots != small)
        mem_free(inner.slots);
    return s;
}

static status run_sql(const frame *f, const code *c, datum *out) {
    datum *args = ARENA_ARRAY(f->arena, datum, c->count);
    if (!args)
        return ERR_MEMORY;
    for (int i = 0; i < c->count; i++) {
        TRY(run(f, c->args[i], &args[i]));
        if (args[i].kind >= KIND_LIST)
            return code_fail_kind(c->args[i], "a plain value", args[i].kind, ERR_DATA, f->err);
    }
    return c->site->library->run(c, args, f->arena, out, f->err);
}

static status run_if(const frame *f, const code *c, datum *out) {
    datum condition;
    TRY(run(f, c->args[0], &condition));
    if (condition.kind > KIND_BOOL)
        return code_fail_kind(c->args[0], "a boolean", condition.kind, ERR_DATA, f->err);
    return run(f, c->args[datum_is_true(&condition) ? 1 : 2], out);
}

/* Null comes apart into nulls. */
static status bind(const frame *f, const code *c, const datum *x) {
    if (c->width == 1) {
        f->slots[c->slot] = *x;
        return OK;
    }
    if (x->kind != KIND_NULL && (x->kind != KIND_TUPLE || x->count != (uint32_t)c->width))
        return code_fail_pattern(c, x->kind, (int)x->count, ERR_DATA, f->err);
    for (int i = 0; i < c->width; i++)
        f->slots[c->slot + i] = x->kind == KIND_NULL ? *x : x->items[i];
    return OK;
}

static status run_for(const frame *f, const code *c) {
    datum list, unused;
    TRY(run(f, c->args[0], &list));
    if (list.kind != KIND_LIST)
        return code_fail_kind(c->args[0], "a list", list.kind, ERR_DATA, f->err);
    for (uint32_t i = 0; i < list.count; i++) {
        TRY(bind(f, c, &list.items[i]));
        TRY(run(f, c->args[1], &unused));
    }
    return OK;
}

static status run(const frame *f, const code *c, datum *out) {
    switch (c->kind) {
    case CODE_CONSTANT: *out = c->constant; return OK;
    case CODE_LOCAL: *out = f->slots[c->slot]; return OK;
    case CODE_OPERATION: return run_operation(f, c, out);
    case CODE_ITEMS: return run_items(f, c, out);
    case CODE_FIELD: return run_field(f, c, out);
    case CODE_CALL: return run_call(f, c, out);
    case CODE_SQL: return run_sql(f, c, out);
    case CODE_IF: return run_if(f, c, out);
    case CODE_BLOCK:
        *out = (datum){0};
        for (int i = 0; i < c->count; i++)
            TRY(run(f, c->args[i], out));
        return OK;
    case CODE_BIND:
    case CODE_ASSIGN:
        TRY(run(f, c->args[0], out));
        TRY(bind(f, c, out));
        break;
    case CODE_FOR: TRY(run_for(f, c)); break;
    }
    *out = (datum){0};
    return OK;
}

status def_evaluate(const def_function *f, const datum *arguments, arena *a, datum *out,
                    failure *err) {
    frame top = {ARENA_ARRAY(a, datum, f->slots), a, err};
    if (!top.slots)
        return ERR_MEMORY;
    memcpy(top.slots, arguments, f->def->parameter_count * sizeof *arguments);
    return run(&top, f->body, out);
}

status def_store_result(const ast_def *def, const datum *result, vector *v, size_t row, arena *a,
                        failure *err) {
    status stored = datum_to_cell(result, v, row, a);
    if (stored != ERR_DATA)
        return stored;
    if (result->kind == KIND_REAL && v->type == TYPE_INT)
        return code_fail_overflow(def->name_at, err);
    return fail_at(err, ERR_DATA, def->name_at, "\"%s\" gave %s, and must give %s", def->name,
                   datum_kind_name(result->kind), datum_kind_name((datum_kind)v->type));
}
