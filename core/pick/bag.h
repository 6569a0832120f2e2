/* bag.h: entries in order, with a count for each. Every change is O(log n). */
#pragma once

#include "core/pick/entry.h"
#include "core/rows/tree.h"

/* A bag is a `tree` of these. It owns their text, and none has a count of 0. */
typedef struct {
    tree_node node;
    entry entry;
} bag_node;

static inline const entry *bag_entry(const tree_node *node) {
    return &((const bag_node *)node)->entry;
}

status bag_add(tree *bag, const entry *e, int64_t count, bool descending, memory *mem);
/* False if there is no such entry. */
bool bag_remove(tree *bag, const entry *e, bool descending);
/* The first entry of an ascending bag that is not before `e`, or NULL. */
const entry *bag_seek(const tree *bag, const entry *e);
void bag_clear(tree *bag);
/* How many different entries there are, then each with its count. */
void bag_persist(tree *bag, const entry_order *order, memory *mem, archive *a);
