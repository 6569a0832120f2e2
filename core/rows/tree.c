/* tree.c: an AVL tree. The heights of a node's subtrees differ by at most one, and its total is
 * its own count plus theirs. Nodes are relinked, never copied, so users' pointers stay good. */
#include "core/rows/tree.h"

static int height_of(const tree_node *n) {
    return n ? n->height : 0;
}

static int64_t total_of(const tree_node *n) {
    return n ? n->total : 0;
}

static void refresh(tree_node *n) {
    int left = height_of(n->child[0]);
    int right = height_of(n->child[1]);
    n->height = 1 + MAX(left, right);
    n->total = n->count + total_of(n->child[0]) + total_of(n->child[1]);
}

/* Hangs `heir`, which may be NULL, where `old` hangs. */
static void replace(tree *t, const tree_node *old, tree_node *heir) {
    tree_node *parent = old->parent;
    if (parent)
        parent->child[parent->child[1] == old] = heir;
    else
        t->root = heir;
    if (heir)
        heir->parent = parent;
}

static void adopt(tree_node *parent, int side, tree_node *child) {
    parent->child[side] = child;
    if (child)
        child->parent = parent;
}

/* Raises n's child on `side` above it, and returns that child. */
static tree_node *rotate(tree *t, tree_node *n, int side) {
    tree_node *raised = n->child[side];
    replace(t, n, raised);
    adopt(n, side, raised->child[!side]);
    adopt(raised, !side, n);
    refresh(n);
    refresh(raised);
    return raised;
}

static tree_node *rebalance(tree *t, tree_node *n) {
    int lean = height_of(n->child[1]) - height_of(n->child[0]);
    int side = lean > 0;
    tree_node *taller = n->child[side];
    if (!taller || (lean >= -1 && lean <= 1)) {
        refresh(n);
        return n;
    }
    if (taller->child[!side] && taller->child[!side]->height > height_of(taller->child[side]))
        rotate(t, taller, !side);
    return rotate(t, n, side);
}

static void add_to_totals(tree_node *n, int64_t change) {
    for (; n; n = n->parent)
        n->total += change;
}

/* Restores the balance from `n` up, once the totals are right. Above a subtree that has kept its
 * height, nothing has changed. */
static void retrace(tree *t, tree_node *n) {
    while (n) {
        int before = n->height;
        n = rebalance(t, n);
        if (n->height == before)
            return;
        n = n->parent;
    }
}

static tree_node *outermost(tree_node *n, int side) {
    while (n && n->child[side])
        n = n->child[side];
    return n;
}

static tree_node *neighbour(const tree_node *n, int side) {
    if (n->child[side])
        return outermost(n->child[side], !side);
    while (n->parent && n->parent->child[side] == n)
        n = n->parent;
    return n->parent;
}

void tree_insert(tree *t, tree_node *node, tree_place place, int64_t count) {
    *node = (tree_node){.parent = place.parent, .count = count, .total = count, .height = 1};
    if (place.parent)
        place.parent->child[place.side] = node;
    else
        t->root = node;
    add_to_totals(place.parent, count);
    retrace(t, place.parent);
}

void tree_remove(tree *t, tree_node *node) {
    add_to_totals(node, -node->count);
    if (!node->child[0] || !node->child[1]) {
        replace(t, node, node->child[!node->child[0]]);
        retrace(t, node->parent);
        return;
    }
    /* The next node has no left child, so it can move up into this one's place. */
    tree_node *heir = outermost(node->child[1], 0);
    tree_node *shrunk = heir->parent == node ? heir : heir->parent;
    for (tree_node *n = heir->parent; n != node; n = n->parent)
        n->total -= heir->count;
    replace(t, heir, heir->child[1]);
    replace(t, node, heir);
    adopt(heir, 0, node->child[0]);
    adopt(heir, 1, node->child[1]);
    heir->height = node->height;
    heir->total = node->total;
    retrace(t, shrunk);
}

void tree_add(tree_node *node, int64_t change) {
    node->count += change;
    add_to_totals(node, change);
}

tree_node *tree_first(const tree *t) {
    return outermost(t->root, 0);
}

tree_node *tree_last(const tree *t) {
    return outermost(t->root, 1);
}

tree_node *tree_next(const tree_node *node) {
    return neighbour(node, 1);
}

tree_node *tree_previous(const tree_node *node) {
    return neighbour(node, 0);
}

tree_node *tree_at(const tree *t, int64_t position) {
    tree_node *n = t->root;
    while (n) {
        int64_t before = total_of(n->child[0]);
        if (position < before) {
            n = n->child[0];
        } else if (position < before + n->count) {
            return n;
        } else {
            position -= before + n->count;
            n = n->child[1];
        }
    }
    return NULL;
}

int64_t tree_position(const tree_node *node) {
    int64_t position = total_of(node->child[0]);
    for (; node->parent; node = node->parent)
        if (node->parent->child[1] == node)
            position += node->parent->total - node->total;
    return position;
}

void tree_clear(tree *t, void (*dispose)(tree_node *node, void *context), void *context) {
    tree_node *n = t->root;
    t->root = NULL;
    /* Turning left children into ancestors flattens the tree with no stack. */
    while (n) {
        tree_node *left = n->child[0];
        if (left) {
            n->child[0] = left->child[1];
            left->child[1] = n;
            n = left;
        } else {
            tree_node *right = n->child[1];
            dispose(n, context);
            n = right;
        }
    }
}
