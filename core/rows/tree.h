/* tree.h: an ordered set of counted nodes that knows positions. Every call is O(log n).
 *
 * The tree is intrusive: the user embeds a tree_node in a struct, and allocates and frees it.
 * A node stands for `count` equal items, perhaps none; positions count items, from 0. */
#pragma once

#include "core/base.h"

typedef struct tree_node {
    struct tree_node *child[2], *parent;
    int64_t count; /* Change it with tree_add. */
    int64_t total; /* Of this subtree. */
    int height;
} tree_node;

/* All zeros is the empty tree. The struct may be moved: no node points at it. */
typedef struct {
    tree_node *root;
} tree;

/* Where a missing key belongs. */
typedef struct {
    tree_node *parent;
    int side;
} tree_place;

/* The node equal to `key`; else NULL, and `place` is set. `compare` gives key minus node. */
ALWAYS_INLINE tree_node *tree_find(const tree *t, const void *key,
                                   int (*compare)(const void *key, const tree_node *node),
                                   tree_place *place) {
    *place = (tree_place){0};
    for (tree_node *n = t->root; n; n = n->child[place->side]) {
        int order = compare(key, n);
        if (!order)
            return n;
        *place = (tree_place){n, order > 0};
    }
    return NULL;
}

/* Links `node` in, with `count` items. */
void tree_insert(tree *t, tree_node *node, tree_place place, int64_t count);
void tree_remove(tree *t, tree_node *node);
void tree_add(tree_node *node, int64_t change);
/* These return NULL when there is no such node. */
tree_node *tree_first(const tree *t);
tree_node *tree_last(const tree *t);
tree_node *tree_next(const tree_node *node);
tree_node *tree_previous(const tree_node *node);
tree_node *tree_at(const tree *t, int64_t position);
/* How many items come before the node's. */
int64_t tree_position(const tree_node *node);
/* Empties the tree in O(n), calling `dispose` on each node. */
void tree_clear(tree *t, void (*dispose)(tree_node *node, void *context), void *context);

static inline int64_t tree_total(const tree *t) {
    return t->root ? t->root->total : 0;
}
