/* sort.c: ranking that keeps every row and reports only at the end, as a plain `order by`
 * does. The rows are stored as they come and sorted once: a radix sort on their prefixes, then a
 * comparison sort of each run of equal prefixes. A tree would miss the cache at every level. */
#include <stdlib.h>

#include "core/rows/keytable.h"
#include "relops/rank/ranking.h"

typedef struct {
    rank_order order;
    keytable partitions; /* None is ever removed, so they are numbered by arrival. */
    row_pool rows;       /* Likewise. The payload is the partition's number. */
    int64_t time;        /* Of the output, were input to end now. */
} sort_state;

typedef struct {
    uint64_t prefix;
    uint32_t partition, row;
} sort_item;

enum { DIGIT_BITS = 8, DIGIT_VALUES = 1 << DIGIT_BITS, PREFIX_BITS = 64, KEY_BITS = 96 };

static status keep_row(sort_state *st, const uint64_t *row, uint32_t partition) {
    uint32_t id;
    TRY(row_pool_add(&st->rows, row, &id));
    *(uint32_t *)row_pool_payload(&st->rows, id) = partition;
    return OK;
}

static status sort_fire(step *s, batch *item, int port) {
    (void)port;
    const rank_params *params = s->params;
    sort_state *st = s->state;
    const row_layout *layout = &st->rows.layout;
    const uint64_t *row = rows_pack(layout, item->columns, NULL, 0, item->rows, s->scratch);
    if (!row)
        return ERR_MEMORY;
    uint32_t *ids;
    TRY(keytable_add_rows(&st->partitions, item, params->partition, 0, item->rows, s->scratch,
                          &ids));
    for (uint32_t i = 0; i < item->rows; i++, row += layout->words)
        TRY(keep_row(st, row, ids[i]));
    return OK;
}

ALWAYS_INLINE size_t digit_of(const sort_item *item, int shift) {
    return (shift < PREFIX_BITS ? item->prefix >> shift
                                : item->partition >> (shift - PREFIX_BITS)) %
           DIGIT_VALUES;
}

/* A stable sort by partition and prefix. Returns whichever array holds the result. */
static sort_item *radix_sort(sort_item *items, sort_item *spare, uint32_t count) {
    sort_item varying = {0};
    for (uint32_t i = 0; i < count; i++) {
        varying.prefix |= items[i].prefix ^ items->prefix;
        varying.partition |= items[i].partition ^ items->partition;
    }
    for (int shift = 0; shift < KEY_BITS; shift += DIGIT_BITS) {
        if (!digit_of(&varying, shift))
            continue;
        uint32_t starts[DIGIT_VALUES + 1] = {0};
        for (uint32_t i = 0; i < count; i++)
            starts[digit_of(&items[i], shift) + 1]++;
        for (int digit = 1; digit < DIGIT_VALUES; digit++)
            starts[digit] += starts[digit - 1];
        for (uint32_t i = 0; i < count; i++)
            spare[starts[digit_of(&items[i], shift)]++] = items[i];
        sort_item *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

static int compare_keys(const rank_order *o, const sort_item *a, const sort_item *b) {
    return rank_compare(o, a->prefix, row_pool_row(o->rows, a->row), b->prefix, b->row);
}

static int compare_items(const void *a, const void *b, void *order) {
    const sort_item *x = a;
    const sort_item *y = b;
    int keys = compare_keys(order, x, y);
    return keys ? keys : (x->row > y->row) - (x->row < y->row);
}

static void sort_ties(rank_order *o, sort_item *items, uint32_t count) {
    for (uint32_t first = 0, end; first < count; first = end) {
        bool sorted = true;
        for (end = first + 1; end < count && items[end].prefix == items[first].prefix &&
                              items[end].partition == items[first].partition;
             end++)
            sorted = sorted && compare_keys(o, &items[end - 1], &items[end]) <= 0;
        if (!sorted)
            qsort_r(items + first, end - first, sizeof *items, compare_items, o);
    }
}

static status write_sorted(step *s, const sort_item *items, uint32_t count) {
    enum { AHEAD = 16 };
    const sort_state *st = s->state;
    const rank_order *o = &st->order;
    const bool counts_peers = o->ties || o->params->bounded != RANK_ROW_NUMBER;
    writer w = writer_for(s, &o->output);
    int64_t ranks[RANK_FUNCTIONS];
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(row_pool_row(o->rows, items[MIN(i + AHEAD, count - 1)].row));
        bool is_first = !i || items[i].partition != items[i - 1].partition;
        if (is_first)
            memset(ranks, 0, sizeof ranks);
        ranks_advance(ranks,
                      counts_peers && !is_first && !compare_keys(o, &items[i - 1], &items[i]));
        if (ranks[o->params->bounded] > o->params->after)
            TRY(rank_write(o, &w, items[i].row, ranks, st->time, 1));
    }
    return writer_flush(&w);
}

static status sort_close(step *s, int64_t time) {
    sort_state *st = s->state;
    if (!progress_is_end(&s->progress)) {
        st->time = time + 1;
        return OK;
    }
    uint32_t count = st->rows.count;
    sort_item *items = ARENA_ARRAY(s->scratch, sort_item, count);
    sort_item *spare = ARENA_ARRAY(s->scratch, sort_item, count);
    if (!items || !spare)
        return ERR_MEMORY;
    for (uint32_t id = 0; id < count; id++)
        items[id] = (sort_item){rank_prefix(&st->order, row_pool_row(&st->rows, id)),
                                *(uint32_t *)row_pool_payload(&st->rows, id), id};
    items = radix_sort(items, spare, count);
    sort_ties(&st->order, items, count);
    TRY(write_sorted(s, items, count));
    row_pool_free(&st->rows);
    return OK;
}

static status sort_open(step *s) {
    const rank_params *params = s->params;
    sort_state *st = s->state;
    row_layout input;
    TRY(layout_make(&input, s->input, s->lasting));
    TRY(keytable_init_columns(&st->partitions, s->input, params->partition, 0, s->mem, s->lasting));
    row_pool_init(&st->rows, &input, sizeof(uint32_t), s->mem);
    st->time = TIME_START;
    return rank_order_init(&st->order, s, &st->rows);
}

static void sort_release(void *variable) {
    sort_state *st = variable;
    keytable_free(&st->partitions);
    row_pool_free(&st->rows);
}

static void persist_row(sort_state *st, uint32_t id, uint64_t *room, archive *a) {
    uint32_t partition = a->loading ? 0 : *(uint32_t *)row_pool_payload(&st->rows, id);
    row_persist(&st->rows.layout, a->loading ? room : row_pool_row(&st->rows, id), a);
    archive_bool(a, &(bool){true}); /* A row without columns must still take a byte. */
    if (keytable_persist_key(&st->partitions, &partition, a) && a->loading)
        archive_check(a, keep_row(st, room, partition));
}

static void sort_persist(step *s, void *variable, archive *a) {
    sort_state *st = variable;
    uint64_t *room = mem_alloc(s->mem, st->rows.stride * sizeof *room);
    size_t count = st->rows.count;
    archive_check(a, room ? OK : ERR_MEMORY);
    archive_i64(a, &st->time);
    archive_count(a, &count);
    for (uint32_t id = 0; room && id < count && a->status == OK; id++)
        persist_row(st, id, room, a);
    mem_free(room);
}

const operator_class *rank_class_for(const rank_params *params) {
    static const operator_class sort_class = {
        .name = "Sort",
        .wrapper = WRAP_R2R,
        .state = {sizeof(sort_state), sort_open, sort_release, sort_persist},
        .fire = sort_fire,
        .close = sort_close,
    };
    return params->at_end && params->through == INT64_MAX ? &sort_class : &rank_class;
}
