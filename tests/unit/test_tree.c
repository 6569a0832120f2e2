/* The counted tree against an array of counts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "core/rows/tree.h"

enum { KEYS = 200, STEPS = 4000 };

typedef struct {
    tree_node node;
    int key;
    bool linked;
} item;

static int compare(const void *key, const tree_node *node) {
    return *(const int *)key - ((const item *)node)->key;
}

static void check_node(const tree_node *n) {
    int heights[2] = {0, 0};
    int64_t total = n->count;
    for (int side = 0; side < 2; side++) {
        if (!n->child[side])
            continue;
        assert_ptr_equal(n->child[side]->parent, n);
        heights[side] = n->child[side]->height;
        total += n->child[side]->total;
    }
    assert_true(abs(heights[0] - heights[1]) <= 1);
    assert_int_equal(n->height, 1 + MAX(heights[0], heights[1]));
    assert_int_equal(n->total, total);
}

static void check_tree(const tree *t, const item *items) {
    const tree_node *previous = NULL;
    int64_t position = 0;
    for (int key = 0; key < KEYS; key++) {
        if (!items[key].linked)
            continue;
        const tree_node *n = &items[key].node;
        check_node(n);
        assert_ptr_equal(previous ? tree_next(previous) : tree_first(t), n);
        assert_ptr_equal(tree_previous(n), previous);
        assert_int_equal(tree_position(n), position);
        for (int64_t i = 0; i < n->count; i++)
            assert_ptr_equal(tree_at(t, position++), n);
        previous = n;
    }
    assert_ptr_equal(tree_last(t), previous);
    assert_int_equal(tree_total(t), position);
    assert_null(tree_at(t, position));
    assert_null(tree_at(t, -1));
}

static void unlink_item(tree_node *node, void *context) {
    (void)context;
    assert_true(((item *)node)->linked);
    ((item *)node)->linked = false;
}

static void random_changes_keep_order_balance_and_positions(void **unused) {
    (void)unused;
    item items[KEYS] = {0};
    tree t = {0};
    uint64_t seed = 1;
    for (int step = 0; step < STEPS; step++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        int key = step < KEYS / 2 ? step : (int)((seed >> 33) % KEYS);
        tree_place place;
        tree_node *found = tree_find(&t, &key, compare, &place);
        assert_ptr_equal(found, items[key].linked ? &items[key].node : NULL);
        if (!found) {
            items[key] = (item){.key = key, .linked = true};
            tree_insert(&t, &items[key].node, place, (int64_t)(seed >> 62));
        } else if (seed >> 62) {
            tree_remove(&t, found);
            items[key].linked = false;
        } else {
            tree_add(found, 1);
        }
        check_tree(&t, items);
    }
    tree_clear(&t, unlink_item, NULL);
    check_tree(&t, items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_keep_order_balance_and_positions)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
