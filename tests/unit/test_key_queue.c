/* The queues of a keyed store, and the merge of two lists of times, against plain arrays. */
#include <stdio.h>

#include "core/rows/interleave.h"
#include "core/rows/key_queue.h"
#include "tests/support/testing.h"

enum { QUEUES = 5, STEPS = 20000, MOST = 700, TIMES = 40 };

/* Every third row has long text, which a queue must own and free. */
static void make_row(int number, char *room, uint64_t *row) {
    snprintf(room, 32, number % 3 ? "%d" : "a long text %d", number);
    text_ref text = text_borrow(room, strlen(room));
    memcpy(row, &text, sizeof text);
}

static void assert_holds(key_queues *all, key_queue *q, const int *numbers, uint32_t count) {
    assert_int_equal(q->count, count);
    for (uint32_t i = 0; i < count; i += 1 + count / 4) {
        char room[32];
        uint64_t row[2];
        make_row(numbers[i], room, row);
        assert_true(row_equal(&all->layout, row, key_queue_at(all, q, i)));
        assert_int_equal(key_queue_at(all, q, i)[2], numbers[i]);
    }
}

static void change(key_queues *all, key_queue *q, int *numbers, int number, int choice) {
    char room[32];
    uint64_t row[2];
    make_row(number, room, row);
    uint32_t count = q->count;
    uint32_t gone = choice == 1 && count ? (uint32_t)number % count : 0;
    if (choice > 2 && count < MOST) {
        key_queue_push(all, q, row)[2] = numbers[count] = number;
        return;
    }
    if (!count)
        return;
    memmove(numbers + gone, numbers + gone + 1, (count - gone - 1) * sizeof *numbers);
    if (choice == 2)
        key_queue_rotate(all, q, row)[2] = numbers[count - 1] = number;
    else if (choice == 1)
        key_queue_remove(all, q, gone);
    else
        key_queue_pop(all, q);
}

static void queues_agree_with_arrays(void **state) {
    (void)state;
    static int numbers[QUEUES][MOST];
    uint64_t queues[QUEUES][4] = {0}, random = 1;
    memory mem;
    memory_init(&mem, SIZE_MAX);
    arena lasting = {.mem = &mem};
    row_layout layout;
    assert_int_equal(layout_make(&layout, (schema){1, (value_type[]){TYPE_TEXT}}, &lasting), OK);
    key_queues all;
    key_queues_init(&all, &layout, 1, &mem);
    assert_int_equal(key_queue_size(&all), sizeof queues[0]);
    for (int step = 0; step < STEPS; step++) {
        /* The first queues stay near empty, and the last grow too large for a slab. */
        int i = random_below(&random, QUEUES);
        key_queue *q = (key_queue *)queues[i];
        change(&all, q, numbers[i], step, random_below(&random, 4 + i));
        assert_holds(&all, q, numbers[i], q->count);
    }
    assert_true(all.slabs.large > 0);
    for (int i = 0; i < QUEUES; i++)
        key_queue_clear(&all, (key_queue *)queues[i]);
    key_queues_free(&all);
    arena_free(&lasting);
    assert_int_equal(mem.used, 0);
    memory_destroy(&mem);
}

static time_list draw_times(uint64_t *random, int64_t *times) {
    time_list list = {times, (uint32_t)random_below(random, TIMES)};
    for (uint32_t i = 0; i < list.count; i++)
        times[i] = (i ? times[i - 1] : 0) + random_below(random, 3);
    return list;
}

static void a_merge_in_parts_is_a_stable_merge(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int trial = 0; trial < 2000; trial++) {
        int64_t times[2][TIMES];
        time_list a = draw_times(&random, times[0]);
        time_list b = trial % 4 ? draw_times(&random, times[1]) : a;
        while (a.count + b.count) {
            time_list first = a, second = b;
            uint32_t order[2 * TIMES];
            interleave_limit(&first, &second, 1 + (uint32_t)random_below(&random, TIMES));
            assert_true(first.count + second.count > 0);
            interleave(first, second, order);
            for (uint32_t at = 0, i = 0, j = 0; at < first.count + second.count; at++) {
                bool from_a = a.count && (!b.count || *a.time <= *b.time);
                assert_int_equal(order[at], from_a ? i++ : first.count + j++);
                time_list *taken = from_a ? &a : &b;
                *taken = (time_list){taken->time + 1, taken->count - 1};
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(queues_agree_with_arrays),
                                       cmocka_unit_test(a_merge_in_parts_is_a_stable_merge)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
