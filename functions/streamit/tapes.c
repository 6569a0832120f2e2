/* tapes.c: pop, peek and push, and the loop that fires a filter many times in one call.
 *
 * Items lie in plain arrays, and every access is checked against a register: see si_register. With
 * fixed rates the checks are those of the rates themselves, and the registers can be locals. A
 * dynamic filter's owner moves its items while it has yielded, so its registers stay in the
 * fields, and no pointer is held across a wait. */
#include "functions/streamit/checker.h"

#define REGISTER(name) (c->frame.registers[REGISTER_##name])

static const char *const popped_too_many = "a firing pops more than the pop rate of %1";
static const char *const pushed_too_many = "a firing pushes more than the push rate of %1";

bool si_is_tape_call(const si_syntax *x, const void *unused) {
    (void)unused;
    return x->kind == SI_CALL &&
           (!strcmp(x->name, "pop") || !strcmp(x->name, "peek") || !strcmp(x->name, "push"));
}

ir_node *si_increase(ir_module *m, ir_node *place, int by) {
    return ir_assign(m, place, ir_binary(m, IR_ADD, place, ir_int(m, by)));
}

static ir_node *advance(ir_module *m, const si_type *item, ir_node *pointer) {
    return ir_assign(m, pointer, ir_advance(m, item->ir, pointer, ir_int(m, 1)));
}

static ir_node *fault_if(ir_module *m, ir_node *test, const char *message, ir_node *x, ir_node *y,
                         span at) {
    return ir_if(m, test, ir_raise(m, message, x, y, at), NULL);
}

/* ---- Dynamic rates ---- */

static ir_node *wait_while(si_checker *c, ir_node *lacks, ir_node *wanted, span at) {
    ir_module *m = c->m;
    return ir_while(m, lacks, ir_then(m, ir_assign(m, REGISTER(WANTED), wanted), ir_yield(m)), at);
}

static ir_node *wait_for_item(si_checker *c, ir_node *index, span at) {
    ir_node *wanted = ir_binary(c->m, IR_ADD, ir_int(c->m, 1), index);
    return wait_while(c, ir_binary(c->m, IR_AT_MOST, REGISTER(VISIBLE), index), wanted, at);
}

/* No count is ever DYNAMIC_RATE. */
static ir_node *count_one(si_checker *c, ir_node *count, ir_node *rate, const char *message,
                          span at) {
    ir_module *m = c->m;
    return ir_then(m, fault_if(m, ir_binary(m, IR_EQUAL, count, rate), message, rate, NULL, at),
                   si_increase(m, count, 1));
}

static ir_node *check_count(si_checker *c, ir_node *count, ir_node *rate, const char *message,
                            span at) {
    ir_module *m = c->m;
    return fault_if(m, ir_binary(m, IR_LESS, count, rate), message, count, rate, at);
}

/* ---- The calls ---- */

static ir_node *pop(si_checker *c, const si_type *item, span at) {
    ir_module *m = c->m;
    ir_node *block = ir_block(m), *first = ir_int(m, 0);
    if (c->current->stream.is_dynamic) {
        ir_add(m, block, count_one(c, REGISTER(POPPED), REGISTER(POP), popped_too_many, at));
        ir_add(m, block, wait_for_item(c, first, at));
    } else {
        ir_add(m, block,
               fault_if(m, ir_binary(m, IR_AT_MOST, REGISTER(VISIBLE), REGISTER(KEPT)),
                        popped_too_many, REGISTER(POP), NULL, at));
    }
    ir_node *taken = ir_hold(m, c->frame.function, block, ir_at(m, item->ir, REGISTER(IN), first));
    ir_add(m, block, advance(m, item, REGISTER(IN)));
    ir_add(m, block, si_increase(m, REGISTER(VISIBLE), -1));
    ir_add(m, block, taken);
    return block;
}

static ir_node *peek(si_checker *c, const si_type *item, const si_syntax *x) {
    ir_module *m = c->m;
    ir_node *block = ir_block(m), *index = si_value_as(c, x->items.at[0], BASIC(SI_INT));
    ir_node *limit = REGISTER(VISIBLE);
    if (c->current->stream.is_dynamic || si_has_effects(x->items.at[0]))
        index = ir_hold(m, c->frame.function, block, index);
    if (c->current->waits_for_input) {
        ir_add(m, block,
               fault_if(m, ir_binary(m, IR_LESS, index, ir_int(m, 0)), "peek(%1) is out of range",
                        index, NULL, x->at));
        ir_add(m, block, wait_for_item(c, index, x->at));
    } else if (c->current->stream.is_dynamic) {
        limit = ir_binary(m, IR_SUBTRACT, REGISTER(PEEK), REGISTER(POPPED));
    }
    index = ir_checked(m, IR_BELOW, index, limit,
                       "peek(%1) is out of range: the peek rate leaves %2 to look at", x->at);
    ir_add(m, block, ir_at(m, item->ir, REGISTER(IN), index));
    return block;
}

static ir_node *push(si_checker *c, const si_type *item, const si_syntax *x) {
    ir_module *m = c->m;
    ir_node *block = ir_block(m), *none = ir_int(m, 0);
    ir_node *given = ir_hold(m, c->frame.function, block, si_value_as(c, x->items.at[0], item));
    ir_node *is_full = ir_binary(m, IR_EQUAL, REGISTER(OUT), REGISTER(OUT_END));
    if (c->current->stream.is_dynamic) {
        ir_add(m, block, count_one(c, REGISTER(PUSHED), REGISTER(PUSH), pushed_too_many, x->at));
        ir_add(m, block, wait_while(c, is_full, none, x->at));
    } else {
        ir_add(m, block, fault_if(m, is_full, pushed_too_many, REGISTER(PUSH), NULL, x->at));
    }
    ir_add(m, block, ir_assign(m, ir_at(m, item->ir, REGISTER(OUT), none), given));
    ir_add(m, block, advance(m, item, REGISTER(OUT)));
    return block;
}

static si_value iterations(si_checker *c, const si_syntax *x) {
    if (!c->current || c->current->stream.kind != STREAM_FILTER)
        return si_refuse(c, x->at, "iter can be used only in a filter");
    si_expects_arguments(c, x, 0);
    c->current->stream.keeps_state = true;
    ir_node *count = ir_field(c->m, c->current->stream.fields, REGISTER_COUNT);
    return (si_value){BASIC(SI_INT), ir_convert(c->m, &ir_i32, count)};
}

si_value si_tape_call(si_checker *c, const si_syntax *x) {
    if (!strcmp(x->name, "iter"))
        return iterations(c, x);
    if (c->frame.phase != PHASE_FIRING)
        return si_refuse(c, x->at, "%s can be used only in work, prework and helpers", x->name);
    const si_stream *s = &c->current->stream;
    bool pushes = !strcmp(x->name, "push"), pops = !strcmp(x->name, "pop");
    const si_type *item = pushes ? s->output : s->input;
    if (item->kind == SI_VOID)
        return si_refuse(c, x->at, "%s cannot %s, because its %s is void", s->name, x->name,
                         pushes ? "output" : "input");
    if (!si_expects_arguments(c, x, !pops))
        return si_expression(c, x);
    if (pushes)
        return (si_value){BASIC(SI_VOID), push(c, item, x)};
    return (si_value){item, pops ? pop(c, item, x->at) : peek(c, item, x)};
}

/* ---- Firings ---- */

void si_share_registers(si_checker *c) {
    for (int r = 0; r < REGISTERS; r++)
        c->frame.registers[r] = ir_field(c->m, c->current->stream.fields, r);
}

static void place_registers(si_checker *c) {
    const si_declaration *d = c->current;
    si_frame *f = &c->frame;
    bool are_shared = d->stream.is_dynamic;
    for (int i = 0; i < d->helper_count; i++)
        are_shared |= si_syntax_any(d->helpers[i].syntax, si_is_tape_call, NULL);
    si_share_registers(c);
    for (int r = 0; !are_shared && r <= REGISTER_KEPT; r++)
        f->registers[r] = ir_hold(c->m, f->function, f->prologue, f->registers[r]);
    ir_add(c->m, f->prologue,
           ir_assign(c->m, REGISTER(KEPT),
                     ir_binary(c->m, IR_SUBTRACT, REGISTER(PEEK), REGISTER(POP))));
}

static const char *const popped_too_few = "a firing pops %1, but the pop rate is %2";
static const char *const pushed_too_few = "a firing pushes %1, but the push rate is %2";

static ir_node *dynamic_firing(si_checker *c, ir_node *body, span at) {
    ir_module *m = c->m;
    ir_node *block = ir_block(m);
    ir_add(m, block, ir_assign(m, REGISTER(POPPED), ir_int(m, 0)));
    ir_add(m, block, ir_assign(m, REGISTER(PUSHED), ir_int(m, 0)));
    ir_add(m, block, body);
    ir_add(m, block, check_count(c, REGISTER(POPPED), REGISTER(POP), popped_too_few, at));
    ir_add(m, block, check_count(c, REGISTER(PUSHED), REGISTER(PUSH), pushed_too_few, at));
    return block;
}

static ir_node *reading_firing(si_checker *c, ir_node *body, span at) {
    ir_module *m = c->m;
    ir_node *popped = ir_binary(m, IR_SUBTRACT, REGISTER(PEEK), REGISTER(VISIBLE));
    ir_node *block = ir_then(m, ir_assign(m, REGISTER(VISIBLE), REGISTER(PEEK)), body);
    ir_add(m, block,
           fault_if(m, ir_binary(m, IR_UNEQUAL, REGISTER(VISIBLE), REGISTER(KEPT)), popped_too_few,
                    popped, REGISTER(POP), at));
    return block;
}

static ir_node *writing_firing(si_checker *c, ir_node *body, span at) {
    ir_module *m = c->m;
    const ir_type *item = c->current->stream.output->ir;
    ir_node *end = ir_advance(m, item, REGISTER(OUT), REGISTER(PUSH));
    ir_node *missing = ir_checked(
        m, IR_QUOTIENT,
        ir_view(m, &ir_i64, ir_binary(m, IR_SUBTRACT, REGISTER(OUT_END), REGISTER(OUT)), 0),
        ir_int(m, item->words * (int64_t)sizeof(word)), "", at);
    ir_node *block = ir_then(m, ir_assign(m, REGISTER(OUT_END), end), body);
    ir_add(m, block,
           fault_if(m, ir_binary(m, IR_UNEQUAL, REGISTER(OUT), REGISTER(OUT_END)), pushed_too_few,
                    ir_binary(m, IR_SUBTRACT, REGISTER(PUSH), missing), REGISTER(PUSH), at));
    return block;
}

ir_function *si_firing(si_checker *c, const si_syntax *x) {
    ir_module *m = c->m;
    const si_stream *s = &c->current->stream;
    si_open_frame(c, PHASE_FIRING, x->at);
    c->frame.prologue = ir_block(m);
    place_registers(c);
    ir_node *turn = c->frame.on_return = ir_label(m);
    ir_add(m, turn, si_statement(c, x->body));
    ir_node *goes_on = ir_binary(m, IR_GREATER, REGISTER(FIRINGS), ir_int(m, 0));
    if (s->is_dynamic) {
        turn = dynamic_firing(c, turn, x->at);
        goes_on = ir_both(m, goes_on, ir_binary(m, IR_AT_LEAST, REGISTER(VISIBLE), REGISTER(PEEK)));
    } else {
        turn = s->input->kind == SI_VOID ? turn : reading_firing(c, turn, x->at);
        turn = s->output->kind == SI_VOID ? turn : writing_firing(c, turn, x->at);
    }
    turn = ir_then(m, turn, si_increase(m, REGISTER(COUNT), 1));
    ir_add(m, turn, si_increase(m, REGISTER(FIRINGS), -1));
    ir_node *first = si_firings_in_lockstep(c, x);
    ir_define(m, c->frame.function,
              ir_then(m, c->frame.prologue, ir_then(m, first, ir_while(m, goes_on, turn, x->at))));
    return c->frame.function;
}
