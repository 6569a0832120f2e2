#include "relops/rank/ranking.h"

status rank_order_init(rank_order *o, step *s, const row_pool *rows) {
    const rank_params *params = s->params;
    *o = (rank_order){.params = params, .rows = rows, .dense = rank_is_dense(params)};
    o->one_number =
        params->order_count == 1 && !type_is_text(s->input.types[params->order[0].column]);
    for (int i = 0; i < params->function_count; i++)
        o->ties |= params->functions[i] != RANK_ROW_NUMBER;
    row_layout ranks;
    schema added = {params->function_count, s->output.types + s->input.count};
    TRY(layout_make(&ranks, added, s->lasting));
    o->tail = arena_zalloc(s->lasting, (size_t)ranks.words * sizeof *o->tail);
    return o->tail ? layout_concat(&o->output, &rows->layout, &ranks, s->lasting) : ERR_MEMORY;
}

status rank_write(const rank_order *o, writer *w, uint32_t row, const int64_t *ranks, int64_t time,
                  int weight) {
    const row_layout *input = &o->rows->layout;
    const row_field *fields = o->output.fields + input->count;
    for (int i = 0; i < o->params->function_count; i++)
        o->tail[fields[i].at - input->words] = (uint64_t)ranks[o->params->functions[i]];
    return writer_put_pair(w, row_pool_row(o->rows, row), input->words, o->tail, time, weight);
}

size_t rank_entry_size(const rank_order *o) {
    if (o->dense)
        return sizeof(rank_entry);
    return o->params->function_count ? offsetof(rank_entry, leader) : offsetof(rank_entry, ranks);
}

int entry_compare_keys(const rank_order *o, const rank_entry *a, const rank_entry *b) {
    return rank_compare(o, a->prefix, row_pool_row(o->rows, a->row), b->prefix, b->row);
}

int entry_compare(const rank_order *o, const rank_entry *a, const rank_entry *b) {
    int order = entry_compare_keys(o, a, b);
    return order ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static const rank_entry *entry_of(const tree_node *node, size_t offset) {
    return (const rank_entry *)((const char *)node - offset);
}

/* Where `e` goes in a tree whose nodes are `offset` bytes into their entries. */
ALWAYS_INLINE tree_place place_for(const tree *t, size_t offset, const rank_order *o,
                                   const rank_entry *e) {
    tree_place place = {0};
    for (tree_node *n = t->root; n; n = n->child[place.side])
        place = (tree_place){n, entry_compare(o, e, entry_of(n, offset)) > 0};
    return place;
}

static bool is_leader(const rank_order *o, const rank_entry *e) {
    const rank_entry *previous = entry_previous(e);
    return !previous || entry_compare_keys(o, previous, e);
}

static void add_leader(ranking *r, const rank_order *o, rank_entry *e) {
    tree_insert(&r->leaders, &e->leader, place_for(&r->leaders, offsetof(rank_entry, leader), o, e),
                1);
}

void ranking_add(ranking *r, const rank_order *o, rank_entry *e) {
    tree_insert(&r->entries, &e->node, place_for(&r->entries, 0, o, e), 1);
    if (!o->dense || !is_leader(o, e))
        return;
    rank_entry *next = entry_next(e);
    if (next && !entry_compare_keys(o, e, next))
        tree_remove(&r->leaders, &next->leader);
    add_leader(r, o, e);
}

void ranking_remove(ranking *r, const rank_order *o, rank_entry *e) {
    rank_entry *heir = NULL;
    if (o->dense && is_leader(o, e)) {
        tree_remove(&r->leaders, &e->leader);
        heir = entry_next(e);
    }
    tree_remove(&r->entries, &e->node);
    if (heir && !entry_compare_keys(o, heir, e))
        add_leader(r, o, heir);
}

static bool lies_before(const rank_order *o, const rank_entry *other, const rank_entry *e,
                        entry_side side) {
    int order = side == BEFORE_PEERS || side == AFTER_PEERS ? entry_compare_keys(o, other, e)
                                                            : entry_compare(o, other, e);
    return order ? order < 0 : side >= AFTER_ENTRY;
}

int64_t ranking_position(const ranking *r, const rank_order *o, const rank_entry *e,
                         entry_side side) {
    int64_t position = 0;
    for (const tree_node *n = r->entries.root; n;) {
        bool before = lies_before(o, entry_of(n, 0), e, side);
        if (before)
            position += 1 + (n->child[0] ? n->child[0]->total : 0);
        n = n->child[before];
    }
    return position;
}

static int64_t ranks_in_use(const ranking *r, const rank_order *o) {
    return tree_total(o->params->bounded == RANK_DENSE_RANK ? &r->leaders : &r->entries);
}

int64_t ranking_count_through(const ranking *r, const rank_order *o, int64_t rank) {
    if (rank <= 0)
        return 0;
    if (rank >= ranks_in_use(r, o))
        return tree_total(&r->entries);
    if (o->params->bounded == RANK_ROW_NUMBER)
        return rank;
    if (o->params->bounded == RANK_RANK)
        return ranking_position(r, o, ranking_at(r, rank - 1), AFTER_PEERS);
    return tree_position(&entry_of(tree_at(&r->leaders, rank), offsetof(rank_entry, leader))->node);
}

bool ranking_is_full(const ranking *r, const rank_order *o) {
    return ranks_in_use(r, o) >= o->params->through;
}

void ranking_ranks(const ranking *r, const rank_order *o, const rank_entry *e, int64_t position,
                   int64_t *ranks) {
    int64_t first_peer = o->ties ? ranking_position(r, o, e, BEFORE_PEERS) : position;
    ranks[RANK_ROW_NUMBER] = position + 1;
    ranks[RANK_RANK] = first_peer + 1;
    ranks[RANK_DENSE_RANK] =
        o->ties && o->dense ? tree_position(&ranking_at(r, first_peer)->leader) + 1 : 0;
}
