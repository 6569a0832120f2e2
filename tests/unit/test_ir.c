/* test_ir.c: the intermediate form, on the interpreter and as native code. */
#include <math.h>

#include "functions/ir/ir.h"
#include "functions/machine/objects.h"
#include "tests/support/testing.h"

typedef struct {
    memory mem;
    arena arena;
    failure err;
    ir_module *m;
    ir_function *f; /* From an integer, `n`, to an integer. */
    ir_node *n, *body;
    size_t heap; /* After the last run. */
} trial;

static const span nowhere = {"line", 0, 1};

static void open_trial(trial *t, native_mode mode) {
    *t = (trial){.arena.mem = &t->mem};
    memory_init(&t->mem, 512 << 20);
    t->m = ir_module_new(&(machine_options){.native = mode}, true, &t->arena, &t->err);
    t->f = ir_function_new(t->m, "main", &ir_i64, nowhere);
    t->n = ir_parameter(t->m, t->f, &ir_i64);
    t->body = ir_block(t->m);
}

static void finish(trial *t, ir_node *result) {
    ir_add(t->m, t->body, result);
    ir_define(t->m, t->f, t->body);
    assert_int_equal(ir_finish(t->m), OK);
    assert_int_equal(ir_routine(t->f)->native != NULL, t->m->unit.options.native == NATIVE_ON);
}

static status attempt(trial *t, int64_t n, word *result) {
    machine m;
    machine_open(&m, &t->m->unit, &t->mem, &t->err);
    status outcome = machine_call(&m, ir_routine(t->f), &(word){.i = n}, result);
    t->heap = m.heap.total;
    machine_close(&m);
    return outcome;
}

static int64_t run(trial *t, int64_t n) {
    word result;
    assert_int_equal(attempt(t, n, &result), OK);
    return result.i;
}

static void close_trial(trial *t) {
    arena_free(&t->arena);
    assert_int_equal(t->mem.used, 0);
    memory_destroy(&t->mem);
}

static ir_node *declare(trial *t, ir_node *x) {
    ir_node *local = ir_local(t->m, t->f, ir_type_of(x));
    ir_add(t->m, t->body, ir_assign(t->m, local, x));
    return local;
}

static ir_node *plus(ir_module *m, ir_node *x, ir_node *y) {
    return ir_binary(m, IR_ADD, x, y);
}

/* Runs `body` for each `i` below n. */
static void repeat(trial *t, ir_node *i, ir_node *body) {
    ir_module *m = t->m;
    ir_add(m, t->body, ir_assign(m, i, ir_int(m, 0)));
    ir_add(m, t->body,
           ir_while(m, ir_binary(m, IR_LESS, i, t->n),
                    ir_then(m, body, ir_assign(m, i, plus(m, i, ir_int(m, 1)))), nowhere));
}

#define IN_BOTH_MODES(t)                                                                           \
    for (native_mode mode = NATIVE_OFF; mode <= NATIVE_ON && (open_trial(&(t), mode), true);       \
         close_trial(&(t)), mode += NATIVE_ON)

static void test_reals_and_conversions(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_module *m = t.m;
        ir_node *i = ir_local(m, t.f, &ir_i64), *total = declare(&t, ir_real(m, &ir_f32, 0));
        ir_node *root =
            ir_math2(m, pow, ir_convert(m, &ir_f64, plus(m, i, i)), ir_real(m, &ir_f64, 2));
        repeat(&t, i, ir_assign(m, total, plus(m, total, ir_convert(m, &ir_f32, root))));
        finish(&t, ir_convert(m, &ir_i32, total));
        assert_int_equal(run(&t, 4), 56);
        assert_int_equal(run(&t, 100000), INT32_MAX);
    }
}

static void test_an_operand_keeps_its_value_while_later_ones_assign(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_node *later = ir_then(t.m, ir_assign(t.m, t.n, ir_int(t.m, 100)), t.n);
        finish(&t, plus(t.m, t.n, later));
        assert_int_equal(run(&t, 1), 101);
    }
}

static void test_nested_arrays_are_values(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_module *m = t.m;
        const ir_type *row = ir_array_of(m, &ir_i64), *grid = ir_array_of(m, row);
        ir_node *zero = ir_int(m, 0), *one = ir_int(m, 1);
        ir_node *a =
            declare(&t, ir_filled(m, grid, t.n, ir_filled(m, row, t.n, one, nowhere), nowhere));
        ir_node *b = declare(&t, a);
        ir_node *cell = ir_index(m, ir_index(m, a, one, nowhere), one, nowhere);
        ir_add(m, t.body, ir_assign(m, cell, ir_int(m, 10)));
        ir_node *others = plus(m, ir_index(m, ir_index(m, a, zero, nowhere), one, nowhere),
                               ir_index(m, ir_index(m, b, one, nowhere), one, nowhere));
        finish(&t, plus(m, cell, others));
        assert_int_equal(run(&t, 2), 12);
        assert_int_equal(attempt(&t, 1, &(word){0}), ERR_DATA);
        assert_string_equal(t.err.message, "index 1 is out of range for an array of length 1");
    }
}

static void test_an_array_that_is_put_within_itself_is_the_old_one(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_module *m = t.m;
        ir_type *tree = ir_array_of(m, NULL);
        tree->element = tree;
        ir_node *zero = ir_int(m, 0), *leaves = ir_filled(m, tree, t.n, ir_zero(m, tree), nowhere);
        ir_node *a = declare(&t, leaves), *b = declare(&t, leaves);
        ir_node *in_a = ir_index(m, a, zero, nowhere), *in_b = ir_index(m, b, zero, nowhere);
        ir_add(m, t.body, ir_assign(m, in_a, a));
        ir_add(m, t.body, ir_append(m, in_b, b, nowhere));
        ir_node *old_b = ir_index(m, in_b, zero, nowhere);
        finish(&t, plus(m, ir_length(m, ir_index(m, in_a, zero, nowhere)),
                        ir_length(m, ir_index(m, old_b, zero, nowhere))));
        assert_int_equal(run(&t, 2), 0);
    }
}

static void test_elements_are_read_through_a_pointer(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_module *m = t.m;
        ir_node *a = declare(
            &t, ir_array(m, ir_array_of(m, &ir_i64), IR_NODES(ir_int(m, 5), t.n), 2, nowhere));
        finish(&t, ir_at(m, &ir_i64, ir_elements(m, a), ir_int(m, 1)));
        assert_int_equal(run(&t, 7), 7);
    }
}

static void test_a_callee_cannot_change_its_argument(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_module *m = t.m;
        const ir_type *row = ir_array_of(m, &ir_i64);
        ir_function *spoil = ir_function_new(m, "spoil", &ir_i64, nowhere);
        ir_node *first = ir_index(m, ir_parameter(m, spoil, row), ir_int(m, 0), nowhere);
        ir_define(m, spoil, ir_then(m, ir_assign(m, first, ir_int(m, 50)), first));
        ir_node *a = declare(&t, ir_array(m, row, &t.n, 1, nowhere));
        ir_node *both =
            plus(m, ir_call(m, spoil, &a, nowhere),
                 ir_call_address(m, &ir_i64, ir_function_address(m, spoil), &a, 1, nowhere));
        finish(&t, plus(m, both, ir_index(m, a, ir_int(m, 0), nowhere)));
        assert_int_equal(run(&t, 7), 107);
    }
}

static void test_garbage_is_collected_and_the_rest_kept(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_module *m = t.m;
        const ir_type *row = ir_array_of(m, &ir_text);
        ir_node *i = ir_local(m, t.f, &ir_i64), *dots = declare(&t, ir_zero(m, &ir_text));
        ir_node *map = declare(&t, ir_zero(m, ir_map_of(m, &ir_i64, row)));
        ir_node *entry = ir_lookup(m, map, ir_binary(m, IR_AND, i, ir_int(m, 63)), nowhere);
        ir_node *turn = ir_block(m);
        ir_add(m, turn, ir_assign(m, dots, ir_join(m, dots, ir_bytes(m, ".", 1), nowhere)));
        ir_add(m, turn, ir_assign(m, entry, ir_filled(m, row, ir_int(m, 30), dots, nowhere)));
        ir_add(m, turn, ir_append(m, entry, ir_bytes(m, "longer than twelve", 18), nowhere));
        repeat(&t, i, turn);
        ir_node *last = ir_lookup(m, map, ir_int(m, 63), nowhere);
        finish(&t, plus(m, ir_length(m, ir_index(m, last, ir_int(m, 29), nowhere)),
                        ir_length(m, ir_index(m, last, ir_int(m, 30), nowhere))));
        assert_int_equal(run(&t, 64000), 64018);
        assert_in_range(t.heap, 0, 16 << 20);
    }
}

static void test_faults_are_handled_or_passed_on(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_module *m = t.m;
        ir_function *share = ir_function_new(m, "share", &ir_i64, nowhere);
        ir_node *quotient =
            ir_checked(m, IR_QUOTIENT, ir_int(m, 60), ir_parameter(m, share, &ir_i64),
                       "%1 / %2\nDo not.", nowhere);
        ir_define(m, share, ir_try(m, ir_return(m, quotient), ir_return_fault(m)));
        ir_node *far = ir_call_address(m, &ir_i64, ir_function_address(m, share), &t.n, 1, nowhere);
        ir_node *x = declare(&t, ir_int(m, 0)), *less = plus(m, t.n, ir_int(m, -1));
        ir_add(m, t.body, ir_try(m, ir_assign(m, x, far), ir_assign(m, x, ir_int(m, 1000))));
        finish(&t, plus(m, x, ir_call(m, share, &less, nowhere)));
        assert_int_equal(run(&t, 3), 50);
        assert_int_equal(run(&t, 0), 940);
        assert_int_equal(attempt(&t, 1, &(word){0}), ERR_DATA);
        assert_string_equal(t.err.message, "60 / 0");
        assert_string_equal(t.err.hint, "Do not.");
    }
}

static void test_recursion_is_deep_but_bounded(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        ir_module *m = t.m;
        ir_node *inner = ir_call(m, t.f, IR_NODES(plus(m, t.n, ir_int(m, -1))), nowhere);
        finish(&t, ir_choose(m, t.n, plus(m, inner, ir_int(m, 2)), t.n));
        assert_int_equal(run(&t, 100000), 200000);
        assert_int_equal(attempt(&t, -1, &(word){0}), ERR_DATA);
        assert_non_null(strstr(t.err.message, "too deep"));
    }
}

static void test_too_much_memory_has_a_line(void **state) {
    (void)state;
    trial t;
    IN_BOTH_MODES(t) {
        const ir_type *row = ir_array_of(t.m, &ir_i64);
        finish(&t, ir_length(t.m, ir_filled(t.m, row, t.n, t.n, nowhere)));
        assert_int_equal(attempt(&t, 1 << 30, &(word){0}), ERR_MEMORY);
        assert_int_equal(t.err.line, 1);
    }
}

static void test_a_machine_that_has_yielded_is_saved(void **state) {
    (void)state;
    trial t;
    open_trial(&t, NATIVE_OFF);
    ir_module *m = t.m;
    ir_type *fields = ir_record_type(m);
    ir_node *total = ir_field(m, fields, ir_add_part(m, fields, &ir_i64));
    ir_function *f = ir_function_new(m, "waits", &ir_void, nowhere);
    ir_node *text = ir_local(m, f, &ir_text), *body = ir_block(m);
    ir_add(m, body, ir_assign(m, text, ir_bytes(m, "fifteen letters", 15)));
    ir_add(m, body, ir_yield(m));
    ir_add(m, body, ir_assign(m, total, ir_length(m, text)));
    ir_define(m, f, body);
    finish(&t, t.n);
    machine first, second;
    word result = {0};
    buffer bytes = {.mem = &t.mem};
    archive a = archive_for_saving(&bytes);
    machine_open(&first, &m->unit, &t.mem, &t.err);
    machine_open(&second, &m->unit, &t.mem, &t.err);
    second.fields = &result;
    assert_int_equal(machine_call(&first, ir_routine(f), NULL, NULL), OK);
    machine_persist(&first, &a);
    a = archive_for_loading(bytes.data, bytes.length);
    machine_persist(&second, &a);
    assert_true(a.status == OK && machine_has_yielded(&second));
    assert_int_equal(machine_resume(&second), OK);
    assert_true(result.i == 15 && !machine_has_yielded(&second));
    machine_close(&first);
    machine_close(&second);
    buffer_free(&bytes);
    close_trial(&t);
}

static status run_is_native(machine *m, const void *data, const word *args, word *result) {
    (void)data, (void)args;
    result->i = m->native_depth > 0;
    return OK;
}

static void test_native_code_takes_over_within_a_loop(void **state) {
    (void)state;
    trial t;
    open_trial(&t, NATIVE_AUTO);
    ir_module *m = t.m;
    ir_node *turns = declare(&t, ir_int(m, 0)), *halves = declare(&t, ir_real(m, &ir_f64, 0));
    ir_node *text = declare(&t, ir_bytes(m, "kept across the change", 22)), *turn = ir_block(m);
    ir_add(m, turn, ir_assign(m, turns, plus(m, turns, ir_int(m, 1))));
    ir_add(m, turn, ir_assign(m, halves, plus(m, halves, ir_real(m, &ir_f64, 0.5))));
    ir_node *is_native = ir_builtin(m, run_is_native, NULL, &ir_i64, NULL, 0, nowhere);
    ir_add(m, t.body, ir_do_while(m, turn, ir_not(m, is_native), nowhere));
    ir_node *whole = ir_convert(m, &ir_i64, plus(m, halves, halves));
    finish(&t, plus(m, ir_binary(m, IR_SUBTRACT, whole, turns), ir_length(m, text)));
    assert_int_equal(run(&t, 0), 22);
    close_trial(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reals_and_conversions),
        cmocka_unit_test(test_an_operand_keeps_its_value_while_later_ones_assign),
        cmocka_unit_test(test_nested_arrays_are_values),
        cmocka_unit_test(test_an_array_that_is_put_within_itself_is_the_old_one),
        cmocka_unit_test(test_elements_are_read_through_a_pointer),
        cmocka_unit_test(test_a_callee_cannot_change_its_argument),
        cmocka_unit_test(test_garbage_is_collected_and_the_rest_kept),
        cmocka_unit_test(test_faults_are_handled_or_passed_on),
        cmocka_unit_test(test_recursion_is_deep_but_bounded),
        cmocka_unit_test(test_too_much_memory_has_a_line),
        cmocka_unit_test(test_native_code_takes_over_within_a_loop),
        cmocka_unit_test(test_a_machine_that_has_yielded_is_saved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
