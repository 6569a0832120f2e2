/* lockstep.c: four firings of a filter at once.
 *
 * A sum of products is a chain of additions that must be made in order, so one firing leaves the
 * processor waiting. The firings of a filter that keeps no state are independent. Where their loops
 * do not depend on the items, four of them can go through each loop together, each in its own
 * *lane*. A statement that *varies* with the items is compiled once for each lane, and any other
 * just once. If any lane faults, the plain loop makes those firings again, and reports it. */
#include "functions/streamit/checker.h"

enum { LARGEST_WORK = 120 };

struct si_lockstep {
    si_checker *c;
    const char *varying[LARGEST_WORK]; /* Names of variables. */
    int varying_count, size;
    bool gains; /* The lanes share a loop that computes with items. */
    ir_node *registers[LANES][REGISTERS];
};

/* ---- What varies ---- */

static bool is_varying(const si_syntax *x, const void *context) {
    const si_lockstep *l = context;
    for (int i = 0; (x->kind == SI_NAME || x->kind == SI_VARIABLE) && i < l->varying_count; i++)
        if (!strcmp(l->varying[i], x->name))
            return true;
    return si_is_tape_call(x, NULL);
}

static bool varies(const si_lockstep *l, const si_syntax *x) {
    return si_syntax_any(x, is_varying, l);
}

/* Whether all lanes take the same way through it. */
static bool is_shared_control(const si_lockstep *l, const si_syntax *x) {
    if (x->kind == SI_FOR && (varies(l, x->left) || varies(l, x->right)))
        return false;
    return x->kind >= SI_BLOCK && x->kind <= SI_DO && !varies(l, x->test);
}

static bool note_if_set(const si_syntax *x, const void *context) {
    si_lockstep *l = (si_lockstep *)context;
    const si_syntax *set = x->kind == SI_VARIABLE ? x : si_assigned_root(x);
    if (set && !is_varying(set, l))
        l->varying[l->varying_count++] = set->name;
    return false;
}

static void find_varying(si_lockstep *l, const si_syntax *x, bool is_in_loop) {
    if (!x || !varies(l, x))
        return;
    if (x->kind != SI_VARIABLES && !is_shared_control(l, x)) {
        si_syntax_any(x, note_if_set, l);
        l->gains |= is_in_loop && x->kind == SI_ASSIGN;
        return;
    }
    for (int i = 0; i < x->items.count; i++)
        find_varying(l, x->items.at[i], is_in_loop);
    find_varying(l, x->left, is_in_loop);
    find_varying(l, x->right, is_in_loop);
    find_varying(l, x->body, true);
}

static bool spoils(const si_syntax *x, const void *context) {
    si_lockstep *l = (si_lockstep *)context;
    return ++l->size > LARGEST_WORK || (x->kind >= SI_BREAK && x->kind <= SI_RETURN) ||
           (x->kind == SI_TYPE && !si_is_scalar(si_resolve_type(l->c, x))) ||
           (x->kind == SI_CALL && si_find_helper(l->c, x->name));
}

static bool is_worth_it(si_lockstep *l, const si_syntax *body) {
    const si_stream *s = &l->c->current->stream;
    if (si_failed(l->c) || s->is_dynamic || s->keeps_state || s->prints ||
        s->input->kind < SI_FLOAT || !si_is_scalar(s->input) || !si_is_scalar(s->output) ||
        si_syntax_any(body, spoils, l))
        return false;
    for (int known = -1; known < l->varying_count;) {
        known = l->varying_count;
        l->gains = false;
        find_varying(l, body, false);
    }
    return l->gains;
}

/* ---- Code ---- */

int si_lanes_of(const si_checker *c, const si_syntax *x) {
    return c->frame.lockstep && varies(c->frame.lockstep, x) ? LANES : 1;
}

void si_enter_lane(si_checker *c, int lane) {
    si_frame *f = &c->frame;
    if (f->lockstep)
        memcpy(f->registers, f->lockstep->registers[f->lane = lane], sizeof f->registers);
}

static void declare_in_lanes(si_checker *c, const si_syntax *type, const si_syntax *x,
                             ir_node *block) {
    const si_type *resolved = si_value_type(c, type);
    ir_node *places[LANES] = {0};
    int lanes = si_lanes_of(c, x);
    for (int lane = 0; lane < lanes; lane++) {
        si_enter_lane(c, lane);
        places[lane] = ir_local(c->m, c->frame.function, resolved->ir);
        ir_add(c->m, block, ir_assign(c->m, places[lane], si_first_value(c, type, x->right)));
    }
    si_declare_local(c, x->name, resolved, *places);
    if (lanes > 1 && !si_failed(c))
        memcpy(c->scope->lanes, places, sizeof places);
}

ir_node *si_in_lanes(si_checker *c, const si_syntax *x) {
    const si_lockstep *l = c->frame.lockstep;
    if (!l || is_shared_control(l, x) || !varies(l, x))
        return NULL;
    ir_node *block = ir_block(c->m);
    for (int i = 0; x->kind == SI_VARIABLES && i < x->items.count; i++)
        declare_in_lanes(c, x->type, x->items.at[i], block);
    for (int lane = 0; x->kind != SI_VARIABLES && lane < LANES; lane++) {
        si_enter_lane(c, lane);
        c->frame.lockstep = NULL;
        ir_add(c->m, block, si_statement(c, x));
        c->frame.lockstep = l;
    }
    return block;
}

/* Each lane starts where the one before it will end. Leaves in `next` where the last will. */
static void open_lanes(si_lockstep *l, ir_node **next, ir_node *block) {
    si_checker *c = l->c;
    ir_module *m = c->m;
    const si_stream *s = &c->current->stream;
    for (int lane = 0; lane < LANES; lane++) {
        ir_node **r = memcpy(l->registers[lane], next, sizeof c->frame.registers);
        r[REGISTER_VISIBLE] = r[REGISTER_PEEK];
        for (int i = REGISTER_IN; i <= REGISTER_VISIBLE; i++) {
            if (i == REGISTER_OUT_END)
                r[i] = ir_advance(m, s->output->ir, r[REGISTER_OUT], r[REGISTER_PUSH]);
            r[i] = ir_hold(m, c->frame.function, block, r[i]);
        }
        next[REGISTER_IN] = ir_advance(m, s->input->ir, r[REGISTER_IN], r[REGISTER_POP]);
        next[REGISTER_OUT] = r[REGISTER_OUT_END];
    }
}

static void close_lanes(const si_lockstep *l, ir_node **whole, ir_node *done, ir_node *block) {
    ir_module *m = l->c->m;
    for (int lane = 0; lane < LANES; lane++) {
        ir_node *const *r = l->registers[lane];
        ir_node *broke_a_rate =
            ir_either(m, ir_binary(m, IR_UNEQUAL, r[REGISTER_VISIBLE], r[REGISTER_KEPT]),
                      ir_binary(m, IR_UNEQUAL, r[REGISTER_OUT], r[REGISTER_OUT_END]));
        ir_add(m, block, ir_if(m, broke_a_rate, ir_exit(m, done), NULL));
    }
    ir_add(m, block, ir_assign(m, whole[REGISTER_IN], l->registers[LANES - 1][REGISTER_IN]));
    ir_add(m, block, ir_assign(m, whole[REGISTER_OUT], l->registers[LANES - 1][REGISTER_OUT]));
    ir_add(m, block, si_increase(m, whole[REGISTER_COUNT], LANES));
    ir_add(m, block, si_increase(m, whole[REGISTER_FIRINGS], -LANES));
}

ir_node *si_firings_in_lockstep(si_checker *c, const si_syntax *work) {
    ir_module *m = c->m;
    si_lockstep l = {.c = c};
    ir_node *done = ir_label(m), *turn = ir_block(m), *next[REGISTERS];
    if (work->kind != SI_WORK || !is_worth_it(&l, work->body))
        return done;
    si_frame outer = c->frame;
    open_lanes(&l, memcpy(next, outer.registers, sizeof next), turn);
    c->frame.lockstep = &l;
    ir_add(m, turn, si_statement(c, work->body));
    c->frame = outer;
    close_lanes(&l, outer.registers, done, turn);
    ir_add(m, done,
           ir_while(m,
                    ir_binary(m, IR_AT_LEAST, outer.registers[REGISTER_FIRINGS], ir_int(m, LANES)),
                    ir_try(m, turn, ir_exit(m, done)), work->at));
    return done;
}
