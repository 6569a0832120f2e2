#include "core/pick/entry.h"

void cell_persist(cell *c, value_type type, archive *a) {
    if (type == TYPE_NULL)
        return;
    value x = cell_value(c, type);
    archive_value(a, &x);
    if (!a->loading)
        return;
    uint8_t valid = !x.null;
    *c = cell_at(&(vector){.type = type, .valid = &valid, .data = &x.text}, 0);
}

void entry_persist(entry *e, const entry_order *order, archive *a) {
    cell_persist(&e->key, order->key_type, a);
    cell_persist(&e->value, order->value_type, a);
}

void entry_rank_persist(uint64_t *rank, value_type type, archive *a) {
    cell c = cell_of_rank(*rank);
    cell_persist(&c, type, a);
    *rank = c.words[1];
}
