#include "engine/cluster/dealer.h"

#include "core/rows/key_groups.h"
#include "engine/cluster/parcel.h"
#include "relops/expr.h"

/* A batch may keep a whole chunk of text alive, so their number has a limit too. */
enum { ROWS_IN_A_DEAL = 1 << 16, BATCHES_IN_A_DEAL = 64 };

/* What one input has given since it was last dealt out. */
typedef struct {
    dealer *dealer;
    int input;
    batch *parts[BATCHES_IN_A_DEAL];
    size_t part_count, rows;
    progress progress;
    bool has_news;
} pile;

struct dealer {
    run_plan *plan;
    cql_result *result;
    pile *piles; /* One for each input of the split. */
    buffer parcel;
};

/* ---- Key groups ---- */

static status hash_keys(const split_input *in, const expr_input *rows, uint8_t *groups) {
    vector *keys = ARENA_ARRAY(rows->arena, vector, in->key_count);
    value_type *types = ARENA_ARRAY(rows->arena, value_type, in->key_count);
    if (!keys || !types)
        return ERR_MEMORY;
    for (int k = 0; k < in->key_count; k++) {
        TRY(expr_evaluate(in->key[k], rows, &keys[k]));
        types[k] = in->key[k]->type;
    }
    row_layout layout;
    TRY(layout_make(&layout, (schema){in->key_count, types}, rows->arena));
    const uint64_t *packed = rows_pack(&layout, keys, NULL, 0, rows->rows, rows->arena);
    if (packed)
        key_groups_of(&layout, layout.count, packed, rows->rows, groups);
    return packed ? OK : ERR_MEMORY;
}

/* A row whose key cannot be computed goes to the first group. The query fails there, unless it
 * filters the row out before it comes to the key. */
static status find_groups(const split_input *in, batch *rows, uint32_t first, uint32_t count,
                          uint8_t *groups) {
    arena scratch = {.mem = rows->arena.mem};
    failure ignored;
    batch *part = batch_slice(rows, first, count);
    status outcome = batch_release_with(&scratch, part);
    if (outcome == OK)
        outcome =
            hash_keys(in, &(expr_input){part->columns, count, &scratch, &ignored}, groups + first);
    arena_free(&scratch);
    if (outcome == OK || outcome == ERR_MEMORY)
        return outcome;
    groups[first] = 0;
    if (count == 1)
        return OK;
    TRY(find_groups(in, rows, first, count / 2, groups));
    return find_groups(in, rows, first + count / 2, count - count / 2, groups);
}

/* The rows of group g are picks[starts[g]] up to picks[starts[g + 1]], in the order they came. */
typedef struct {
    uint32_t *picks;
    uint32_t starts[KEY_GROUPS + 1];
} sorted_rows;

static status sort_by_group(const split_input *in, batch *rows, sorted_rows *out) {
    enum { HASHED_AT_ONCE = 2048 };
    uint8_t *groups = arena_alloc(&rows->arena, rows->rows);
    *out = (sorted_rows){.picks = ARENA_ARRAY(&rows->arena, uint32_t, rows->rows)};
    if (!groups || !out->picks)
        return ERR_MEMORY;
    for (uint32_t first = 0; first < rows->rows; first += HASHED_AT_ONCE)
        TRY(find_groups(in, rows, first, MIN(rows->rows - first, HASHED_AT_ONCE), groups));
    uint32_t next[KEY_GROUPS];
    for (uint32_t i = 0; i < rows->rows; i++)
        out->starts[groups[i] + 1]++;
    for (int g = 0; g < KEY_GROUPS; g++)
        out->starts[g + 1] += next[g] = out->starts[g];
    for (uint32_t i = 0; i < rows->rows; i++)
        out->picks[next[groups[i]]++] = i;
    return OK;
}

/* ---- Dealing ---- */

static status give(dealer *d, parcel_label label, const batch *rows) {
    d->parcel.length = 0;
    TRY(parcel_write(label, rows, &d->parcel));
    return result_give_parcel(d->result, (int)label.group, &d->parcel);
}

static status give_by_key(dealer *d, parcel_label label, batch *rows) {
    sorted_rows sorted;
    TRY(sort_by_group(&d->plan->split.inputs[label.input], rows, &sorted));
    for (const uint32_t *start = sorted.starts; label.group < KEY_GROUPS; label.group++, start++) {
        batch *own = batch_gather(rows, sorted.picks + start[0], start[1] - start[0]);
        status given = own ? give(d, label, own) : ERR_MEMORY;
        batch_release(own);
        TRY(given);
    }
    return OK;
}

static status give_rows(const pile *p, batch *rows) {
    const plan_split *split = &p->dealer->plan->split;
    parcel_label label = {p->input, 0, TIME_START, p->progress};
    for (uint32_t i = 0; rows && i < rows->rows; i++)
        label.latest = MAX(label.latest, rows->time[i]);
    if (rows && split->inputs[p->input].key_count)
        return give_by_key(p->dealer, label, rows);
    for (; label.group < (split->obstacle ? 1 : KEY_GROUPS); label.group++)
        TRY(give(p->dealer, label, rows));
    return OK;
}

static void clear(pile *p) {
    while (p->part_count)
        batch_release(p->parts[--p->part_count]);
    p->rows = 0;
    p->has_news = false;
}

static status deal(pile *p) {
    if (!p->has_news)
        return OK;
    batch *rows = p->rows ? batch_concat(&p->dealer->plan->db->mem, p->parts, p->part_count) : NULL;
    status outcome = rows || !p->rows ? OK : ERR_MEMORY;
    clear(p);
    if (outcome == OK)
        outcome = give_rows(p, rows);
    batch_release(rows);
    return outcome;
}

status dealer_deliver(dealer *d) {
    for (int i = 0; i < d->plan->split.input_count; i++)
        TRY(deal(&d->piles[i]));
    return OK;
}

/* An input that is left behind would keep the rows of the others waiting in every group. A
 * sender's progress means nothing, since it has only some of the input's rows. */
static status collect(step *s, batch *item, int port) {
    (void)port;
    pile *p = (pile *)s->params;
    bool has_moved = item->progress.frontier != p->progress.frontier ||
                     item->progress.paused != p->progress.paused;
    p->has_news |= item->rows || (has_moved && p->dealer->plan->role == CQL_READER);
    p->progress = item->progress;
    if (item->rows)
        p->parts[p->part_count++] = batch_retain(item);
    p->rows += item->rows;
    uint32_t asked = p->dealer->plan->settings.batch_rows;
    bool is_due = p->rows >= (asked ? asked : ROWS_IN_A_DEAL) ||
                  p->part_count == BATCHES_IN_A_DEAL || progress_is_end(&item->progress);
    return is_due ? dealer_deliver(p->dealer) : OK;
}

/* Its variable only keeps it on the calling thread. */
static const operator_class deal_class = {.name = "Deal", .state.size = 1, .fire = collect};

/* ---- Opening ---- */

static void close_dealer(void *context) {
    dealer *d = context;
    for (int i = 0; i < d->plan->split.input_count; i++)
        clear(&d->piles[i]);
    buffer_free(&d->parcel);
}

static status attach(run_plan *p, const split_input *in, pile *to) {
    int queue;
    TRY(translation_input(&p->translation, in->source, &queue));
    TRY(source_add_scan(in->source, &in->scan, &p->program, &queue, p->err));
    return program_sink(&p->program, &(stage){&deal_class, .params = to}, queue);
}

status dealer_open(run_plan *p, cql_result *result) {
    dealer *d = p->dealer = ARENA_NEW(&p->arena, dealer);
    pile *piles = arena_zalloc(&p->arena, (size_t)p->split.input_count * sizeof *piles);
    if (!d || !piles)
        return ERR_MEMORY;
    *d = (dealer){p, result, piles, .parcel.mem = &p->db->mem};
    TRY(arena_defer(&p->arena, close_dealer, d));
    for (int i = 0; i < p->split.input_count; i++) {
        piles[i] = (pile){d, i, .progress = progress_at(TIME_START)};
        if (p->listed_inputs[i].is_pushed == (p->role == CQL_SENDER))
            TRY(attach(p, &p->split.inputs[i], &piles[i]));
    }
    return OK;
}
