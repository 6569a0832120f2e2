#include "core/pick/bag.h"

static int compare_up(const void *key, const tree_node *node) {
    return entry_compare(key, bag_entry(node), false);
}

static int compare_down(const void *key, const tree_node *node) {
    return entry_compare(key, bag_entry(node), true);
}

static tree_node *find(const tree *bag, const entry *e, bool descending, tree_place *place) {
    return descending ? tree_find(bag, e, compare_down, place)
                      : tree_find(bag, e, compare_up, place);
}

static void dispose(tree_node *node, void *context) {
    (void)context;
    entry_disown(&((bag_node *)node)->entry);
    mem_free(node);
}

status bag_add(tree *bag, const entry *e, int64_t count, bool descending, memory *mem) {
    tree_place place;
    tree_node *equal = find(bag, e, descending, &place);
    if (equal) {
        tree_add(equal, count);
        return OK;
    }
    bag_node *added = mem_alloc(mem, sizeof *added);
    if (!added)
        return ERR_MEMORY;
    added->entry = *e;
    status s = entry_own(&added->entry, mem);
    if (s == OK)
        tree_insert(bag, &added->node, place, count);
    else
        mem_free(added);
    return s;
}

bool bag_remove(tree *bag, const entry *e, bool descending) {
    tree_place place;
    tree_node *equal = find(bag, e, descending, &place);
    if (!equal)
        return false;
    if (equal->count > 1) {
        tree_add(equal, -1);
    } else {
        tree_remove(bag, equal);
        dispose(equal, NULL);
    }
    return true;
}

const entry *bag_seek(const tree *bag, const entry *e) {
    tree_place place;
    const tree_node *node = find(bag, e, false, &place);
    if (!node && place.parent)
        node = place.side ? tree_next(place.parent) : place.parent;
    return node ? bag_entry(node) : NULL;
}

void bag_clear(tree *bag) {
    tree_clear(bag, dispose, NULL);
}

void bag_persist(tree *bag, const entry_order *order, memory *mem, archive *a) {
    size_t different = 0;
    for (const tree_node *n = tree_first(bag); n; n = tree_next(n))
        different++;
    archive_count(a, &different);
    const tree_node *saved = tree_first(bag);
    for (size_t i = 0; i < different && a->status == OK; i++) {
        entry e = saved ? *bag_entry(saved) : (entry){0};
        int64_t count = saved ? saved->count : 0;
        entry_persist(&e, order, a);
        archive_i64(a, &count);
        if (saved)
            saved = tree_next(saved);
        else if (archive_check(a,
                               count > 0 && count <= INT64_MAX - tree_total(bag) ? OK : ERR_DATA))
            archive_check(a, bag_add(bag, &e, count, order->descending, mem));
    }
}
