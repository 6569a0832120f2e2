/* test_native.c: seeded random routines give the same words interpreted and as native code. They
 * mix every operator and conversion, on the values at which C's own would be undefined. */
#include <math.h>
#include <stdlib.h>

#include "functions/ir/ir.h"
#include "tests/support/testing.h"

enum { ROUTINES = 12, TYPES = 5, LOCALS = 2, STATEMENTS = 14, DEPTH = 3, CALLS = 40 };

static const ir_type *const types[TYPES] = {&ir_i32, &ir_i64, &ir_u64, &ir_f32, &ir_f64};
static const span nowhere = {"line", 0, 1};

typedef struct {
    ir_module *m;
    ir_function *f;
    uint64_t seed;
    ir_node *locals[TYPES][LOCALS], *arrays[TYPES];
} maker;

static int below(maker *k, int bound) {
    return random_below(&k->seed, bound);
}

static bool is_real(int type) {
    return types[type]->kind >= IR_F32;
}

static ir_node *constant(maker *k, int type) {
    static const int64_t integers[] = {0,  1,  -1,        2,         3,         31,
                                       32, 65, INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX};
    static const double reals[] = {0, -0.0, 0.1, -2.5, 3e9, -3e9, 1e19, 1e300, INFINITY, NAN};
    return is_real(type) ? ir_real(k->m, types[type], reals[below(k, COUNT_OF(reals))])
                         : ir_integer(k->m, types[type], integers[below(k, COUNT_OF(integers))]);
}

static ir_node *expression(maker *k, int type, int depth);

/* One index in eight is out of range. */
static ir_node *place(maker *k, int type, int depth) {
    if (!depth || below(k, 3))
        return k->locals[type][below(k, LOCALS)];
    ir_node *index = ir_binary(k->m, IR_AND, expression(k, 1, depth - 1), ir_int(k->m, 7));
    return ir_index(k->m, k->arrays[type], index, nowhere);
}

static ir_node *condition(maker *k, int depth) {
    int type = below(k, TYPES);
    ir_operator op = IR_EQUAL + below(k, IR_AT_LEAST - IR_EQUAL + 1);
    ir_node *x = expression(k, type, depth);
    return ir_binary(k->m, op, x, expression(k, type, depth));
}

static ir_node *operation(maker *k, int type, int depth) {
    ir_node *x = expression(k, type, depth), *y = expression(k, type, depth);
    int op = below(k, 10);
    if (op <= IR_MULTIPLY)
        return ir_binary(k->m, op, x, y);
    if (is_real(type))
        return op < 7 ? ir_binary(k->m, IR_DIVIDE, x, y) : ir_unary(k->m, IR_NEGATE + op - 7, x);
    if (op >= IR_AND && op <= IR_RIGHT)
        return ir_binary(k->m, op, x, y);
    op = IR_QUOTIENT + below(k, types[type] == &ir_i64 ? IR_BELOW - IR_QUOTIENT : 2);
    return ir_checked(k->m, op, x, y, "fault", nowhere);
}

static ir_node *expression(maker *k, int type, int depth) {
    switch (below(k, depth ? 9 : 3)) {
    case 0: return constant(k, type);
    case 1:
    case 2: return place(k, type, depth);
    case 3: return ir_convert(k->m, types[type], expression(k, below(k, TYPES), depth - 1));
    case 4: {
        ir_node *test = condition(k, depth - 1), *then = expression(k, type, depth - 1);
        return ir_choose(k->m, test, then, expression(k, type, depth - 1));
    }
    case 5: return ir_convert(k->m, types[type], condition(k, depth - 1));
    default: return operation(k, type, depth - 1);
    }
}

static ir_node *statement(maker *k) {
    int type = below(k, TYPES);
    ir_node *target = place(k, type, 1), *fallback = k->locals[type][0];
    ir_node *assignment = ir_assign(k->m, target, expression(k, type, DEPTH));
    if (!below(k, 4))
        assignment = ir_if(k->m, condition(k, 1), assignment, NULL);
    return ir_try(k->m, assignment, ir_assign(k->m, fallback, constant(k, type)));
}

/* Each turn folds every local into the result. A NaN's bits are no part of its meaning. */
static ir_node *digest(maker *k, ir_node *total) {
    ir_module *m = k->m;
    ir_node *block = ir_block(m);
    for (int i = 0; i < TYPES * LOCALS; i++) {
        ir_node *x = k->locals[i / LOCALS][i % LOCALS], *bits = x;
        if (is_real(i / LOCALS))
            bits = ir_choose(m, ir_binary(m, IR_EQUAL, x, x),
                             ir_view(m, &ir_i64, ir_convert(m, &ir_f64, x), 0), ir_int(m, 1));
        ir_node *mixed = ir_binary(m, IR_MULTIPLY, total, ir_int(m, 1000003));
        ir_add(m, block, ir_assign(m, total, ir_binary(m, IR_ADD, mixed, bits)));
    }
    return block;
}

static routine *make_routine(maker *k) {
    ir_module *m = k->m;
    k->f = ir_function_new(m, "random", &ir_i64, nowhere);
    ir_node *total = ir_parameter(m, k->f, &ir_i64), *body = ir_block(m), *turn = ir_block(m);
    for (int type = 0; type < TYPES; type++) {
        ir_node *start = ir_convert(m, types[type], total);
        for (int i = 0; i < LOCALS; i++)
            k->locals[type][i] = ir_hold(m, k->f, body, start);
        k->arrays[type] = ir_hold(
            m, k->f, body, ir_filled(m, ir_array_of(m, types[type]), ir_int(m, 7), start, nowhere));
    }
    ir_node *left = ir_local(m, k->f, &ir_i64);
    for (int i = 0; i < STATEMENTS; i++)
        ir_add(m, turn, statement(k));
    ir_add(m, turn, digest(k, total));
    ir_add(m, turn, ir_assign(m, left, ir_binary(m, IR_SUBTRACT, left, ir_int(m, 1))));
    ir_add(m, body, ir_assign(m, left, ir_int(m, 5)));
    ir_add(m, body, ir_while(m, left, turn, nowhere));
    ir_define(m, k->f, ir_then(m, body, total));
    return ir_routine(k->f);
}

static void run_all(native_mode mode, int64_t results[ROUTINES][CALLS]) {
    const char *seed = getenv("SEED");
    memory mem;
    memory_init(&mem, SIZE_MAX);
    arena a = {.mem = &mem};
    failure err;
    maker k = {ir_module_new(&(machine_options){.native = mode}, true, &a, &err),
               .seed = seed ? strtoull(seed, NULL, 10) : 1};
    routine *routines[ROUTINES];
    for (int r = 0; r < ROUTINES; r++)
        routines[r] = make_routine(&k);
    assert_int_equal(ir_finish(k.m), OK);
    machine m;
    machine_open(&m, &k.m->unit, &mem, &err);
    for (int i = 0; i < ROUTINES * CALLS; i++) {
        word argument = {.u = (uint64_t)(i % CALLS - 9) << (i % 7 ? 0 : 30)};
        assert_int_equal(routines[i / CALLS]->native != NULL, mode == NATIVE_ON);
        assert_int_equal(machine_call(&m, routines[i / CALLS], &argument,
                                      (word *)&results[i / CALLS][i % CALLS]),
                         OK);
    }
    machine_close(&m);
    arena_free(&a);
    memory_destroy(&mem);
}

static void test_both_ways_agree(void **state) {
    (void)state;
    int64_t interpreted[ROUTINES][CALLS], native[ROUTINES][CALLS];
    run_all(NATIVE_OFF, interpreted);
    run_all(NATIVE_ON, native);
    assert_memory_equal(interpreted, native, sizeof native);
    assert_int_not_equal(native[0][0], native[0][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_both_ways_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
