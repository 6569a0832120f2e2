/* unrolling.c: short counted loops that walk along the input or an array, which is where most
 * filters spend their time.
 *
 *     for (; i < n; i++) sum += peek(i) * w[n - 1 - i];
 *
 * is preceded by a second loop, which runs only if both walks stay in range to the end. It takes
 * eight turns at a time, and checks no index. The loop as written then does what is left, so
 * whatever faults, faults there, and in the same order. */
#include "functions/streamit/checker.h"

enum { TURNS = 8, LARGEST_BODY = 40, MOST_WALKS = 6 };

/* A peek, or an element that is read, whose index moves by `direction` in each turn. */
typedef struct {
    const si_syntax *syntax, *index;
    int direction;
    const si_type *element;
    int lanes;
    ir_node *pointers[LANES]; /* To it, in the first of the eight turns. */
    ir_node *shared;          /* Its value in this turn, if all lanes use that one; else NULL. */
} walk;

struct si_unrolling {
    si_checker *c;
    const si_syntax *loop, *counter;
    walk walks[MOST_WALKS];
    int walk_count, size, turn;
};

/* ---- Which loops ---- */

static bool is_name(const si_syntax *x, const char *name) {
    return x->kind == SI_NAME && !strcmp(x->name, name);
}

static bool changes_or_hides(const si_syntax *x, const void *name) {
    return si_assigns_to(x, name) || (x->kind == SI_VARIABLE && !strcmp(x->name, name));
}

/* It has one value throughout the loop, and cannot fault. */
static bool is_steady(const si_unrolling *u, const si_syntax *x) {
    switch (x->kind) {
    case SI_INTEGER: return true;
    case SI_NAME:
        return !is_name(x, u->counter->name) &&
               !si_syntax_any(u->loop->body, changes_or_hides, x->name);
    case SI_MEMBER: return is_steady(u, x->left);
    case SI_BINARY: return x->op <= SI_TIMES && is_steady(u, x->left) && is_steady(u, x->right);
    default: return false;
    }
}

/* 1 or -1 if `x` moves by that much when the counter rises by 1; else 0. */
static int direction_of(const si_unrolling *u, const si_syntax *x) {
    if (x->kind != SI_BINARY || x->op > SI_MINUS)
        return is_name(x, u->counter->name);
    if (is_steady(u, x->right))
        return direction_of(u, x->left);
    return is_steady(u, x->left) ? direction_of(u, x->right) * (x->op == SI_MINUS ? -1 : 1) : 0;
}

static void note_walk(si_unrolling *u, const si_syntax *x, const si_syntax *index) {
    int direction = direction_of(u, index);
    if (!direction || u->walk_count == MOST_WALKS ||
        si_expression(u->c, index).type->kind != SI_INT)
        return;
    const si_type *element = x->kind == SI_INDEX ? si_expression(u->c, x->left).type->element
                                                 : u->c->current->stream.input;
    u->walks[u->walk_count++] = (walk){x, index, direction, element, .lanes = si_lanes_of(u->c, x)};
}

/* Nothing in the body may leave it, move the input, or let the collector move an array. */
static bool spoils(const si_syntax *x, const void *context) {
    si_unrolling *u = (si_unrolling *)context;
    if (++u->size > LARGEST_BODY || (x->kind >= SI_FOR && x->kind <= SI_RETURN) ||
        (x->kind == SI_TYPE && !si_is_scalar(si_resolve_type(u->c, x))))
        return true;
    if (x->kind == SI_CALL && (si_find_helper(u->c, x->name) || !strcmp(x->name, "pop")))
        return true;
    if (x->kind == SI_CALL && !strcmp(x->name, "peek"))
        note_walk(u, x, x->items.at[0]);
    else if (x->kind == SI_INDEX && is_steady(u, x->left))
        note_walk(u, x, x->right);
    return changes_or_hides(x, u->counter->name);
}

static bool counts_up(si_unrolling *u) {
    const si_syntax *test = u->loop->test, *next = u->loop->right;
    if (!test || test->kind != SI_BINARY || (test->op != SI_LESS && test->op != SI_AT_MOST) ||
        test->left->kind != SI_NAME || !next || next->items.count != 1)
        return false;
    u->counter = test->left;
    next = next->items.at[0];
    bool adds_one =
        next->kind == SI_PREFIX || next->kind == SI_POSTFIX ||
        (next->kind == SI_ASSIGN && next->right->kind == SI_INTEGER && next->right->integer == 1);
    return adds_one && next->op == SI_PLUS && is_name(next->left, u->counter->name) &&
           is_steady(u, test->right) && si_expression(u->c, test->left).type->kind == SI_INT &&
           si_expression(u->c, test->right).type->kind == SI_INT;
}

/* ---- Their code ---- */

static ir_node *wide(si_checker *c, const si_syntax *x) {
    return ir_convert(c->m, &ir_i64, si_expression(c, x).code);
}

/* Whether it is in range for that many turns, from this one on. */
static ir_node *stays_in_range(si_checker *c, const walk *w, ir_node *turns) {
    ir_module *m = c->m;
    ir_node *first = wide(c, w->index);
    ir_node *limit = w->syntax->kind == SI_INDEX
                         ? ir_length(m, si_expression(c, w->syntax->left).code)
                         : c->frame.registers[REGISTER_VISIBLE];
    if (w->direction > 0)
        return ir_both(m, ir_binary(m, IR_AT_LEAST, first, ir_int(m, 0)),
                       ir_binary(m, IR_AT_MOST, ir_binary(m, IR_ADD, first, turns), limit));
    return ir_both(m, ir_binary(m, IR_LESS, first, limit),
                   ir_binary(m, IR_AT_LEAST, ir_binary(m, IR_ADD, first, ir_int(m, 1)), turns));
}

static ir_node *pointer_to(si_checker *c, const walk *w) {
    ir_node *start = w->syntax->kind == SI_INDEX
                         ? ir_elements(c->m, si_expression(c, w->syntax->left).code)
                         : c->frame.registers[REGISTER_IN];
    return ir_advance(c->m, w->element->ir, start, wide(c, w->index));
}

static ir_node *value_now(const si_unrolling *u, const walk *w, int lane) {
    return ir_at(u->c->m, w->element->ir, w->pointers[lane],
                 ir_int(u->c->m, w->direction * u->turn));
}

static ir_node *eight_turns(si_unrolling *u, ir_node *counter) {
    si_checker *c = u->c;
    ir_module *m = c->m;
    si_variable *outer = c->scope;
    ir_node *block = ir_block(m);
    for (walk *w = u->walks; w < u->walks + u->walk_count; w++) {
        for (int lane = 0; lane < w->lanes; lane++) {
            si_enter_lane(c, lane);
            w->pointers[lane] = ir_hold(m, c->frame.function, block, pointer_to(c, w));
        }
    }
    c->frame.unrolling = u;
    for (u->turn = 0; u->turn < TURNS; u->turn++, c->scope = outer) {
        for (walk *w = u->walks; c->frame.lockstep && w < u->walks + u->walk_count; w++)
            if (w->lanes == 1)
                w->shared = ir_hold(m, c->frame.function, block, value_now(u, w, 0));
        si_declare_local(c, u->counter->name, BASIC(SI_INT),
                         ir_binary(m, IR_ADD, counter, ir_int(m, u->turn)));
        ir_add(m, block, si_statement(c, u->loop->body));
    }
    c->frame.unrolling = NULL;
    return ir_then(m, block,
                   ir_assign(m, counter, ir_binary(m, IR_ADD, counter, ir_int(m, TURNS))));
}

ir_node *si_unrolled(si_checker *c, const si_syntax *loop) {
    ir_module *m = c->m;
    si_unrolling u = {c, .loop = loop};
    if (si_failed(c) || c->frame.phase != PHASE_FIRING || c->current->stream.is_dynamic ||
        !counts_up(&u) || si_syntax_any(loop->body, spoils, &u) || !u.walk_count)
        return ir_block(m);
    ir_node *block = ir_block(m), *now = wide(c, u.counter), *end = wide(c, loop->test->right);
    end = loop->test->op == SI_LESS ? end : ir_binary(m, IR_ADD, end, ir_int(m, 1));
    ir_node *turns = ir_hold(m, c->frame.function, block, ir_binary(m, IR_SUBTRACT, end, now));
    ir_node *is_safe = ir_binary(m, IR_AT_LEAST, turns, ir_int(m, TURNS));
    if (loop->test->op == SI_AT_MOST) /* Or the counter would wrap. */
        is_safe = ir_both(m, is_safe, ir_binary(m, IR_AT_MOST, end, ir_int(m, INT32_MAX)));
    for (const walk *w = u.walks; w < u.walks + u.walk_count; w++) {
        for (int lane = 0; lane < w->lanes; lane++) {
            si_enter_lane(c, lane);
            is_safe = ir_both(m, is_safe, stays_in_range(c, w, turns));
        }
    }
    ir_node *fast = ir_block(m);
    ir_node *last =
        ir_hold(m, c->frame.function, fast, ir_binary(m, IR_ADD, end, ir_int(m, -TURNS)));
    ir_add(m, fast,
           ir_do_while(m, eight_turns(&u, si_expression(c, u.counter).code),
                       ir_binary(m, IR_AT_MOST, now, last), loop->at));
    return ir_then(m, block, ir_if(m, is_safe, fast, NULL));
}

bool si_is_unchecked(si_checker *c, const si_syntax *x, si_value *out) {
    const si_unrolling *u = c->frame.unrolling;
    for (int i = 0; u && i < u->walk_count; i++) {
        const walk *w = &u->walks[i];
        if (w->syntax == x) {
            int lane = w->lanes > 1 ? c->frame.lane : 0;
            *out = (si_value){w->element, w->shared ? w->shared : value_now(u, w, lane)};
            return true;
        }
    }
    return false;
}
