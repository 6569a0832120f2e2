/* exchange.c: Wait, Exchange and Select.
 *
 * Exchange runs on the calling thread, so it touches no row. The first copy to reach an item finds
 * its rows' owners, and each copy then gathers its own. */
#include "brooklet/fission/fission.h"
#include "brooklet/wrappers.h"

/* ---- Wait ---- */

static status pass_on(step *s, batch *item, int port) {
    (void)port;
    return step_emit(s, 0, batch_retain(item));
}

/* Makes `out` stand for `rows`, all at `time`. It borrows the inputs. */
static status fill_merged(batch *out, merged_rows rows, int64_t time) {
    out->rows = rows.count;
    out->time = ARENA_ARRAY(&out->arena, int64_t, rows.count);
    if (!out->time || !rows.order ||
        !batch_set_payload(out, &merged_payload, arena_copy(&out->arena, &rows, sizeof rows)))
        return ERR_MEMORY;
    for (uint32_t i = 0; i < rows.count; i++)
        out->time[i] = time;
    for (int side = 0; side < 2; side++)
        if (rows.inputs[side])
            TRY(batch_borrow(out, rows.inputs[side]));
    return OK;
}

static status pass_on_merged(step *s, const merged_rows *rows) {
    batch *out = batch_new(s->batch_mem, 0);
    if (!out)
        return ERR_MEMORY;
    merged_rows kept = *rows;
    kept.order = arena_copy(&out->arena, rows->order, rows->count * sizeof *rows->order);
    return step_emit_filled(s, out, fill_merged(out, kept, merged_last_time(rows)));
}

const operator_class wait_class = {
    .name = "Wait", .wrapper = WRAP_R2R, .fire = pass_on, .merged = pass_on_merged};

/* ---- Exchange ---- */

const payload_kind exchanged_payload = {"an item for every copy"};

typedef struct {
    batch *item;
    const uint8_t *owner;
    int64_t first_ordinal;
    pthread_mutex_t lock; /* Guards the next two until they are set. */
    bool has_owners;
    uint8_t *owners; /* Of the rows, numbered as in merged_rows. */
} exchanged;

/* An ordinal's low half is the row's place in its item. */
static status fill_exchanged(exchange_state *st, batch *item, batch *out) {
    exchanged *e = batch_set_payload(out, &exchanged_payload, ARENA_NEW(&out->arena, exchanged));
    uint8_t *owners = arena_alloc(&out->arena, item->rows);
    if (!e || !owners)
        return ERR_MEMORY;
    *e = (exchanged){item, st->owner, st->items++ << 32, PTHREAD_MUTEX_INITIALIZER,
                     .owners = owners};
    return OK;
}

static status exchange_fire(step *s, batch *item, int port) {
    exchange_state *st = s->state;
    if (!st->spread_over)
        return pass_on(s, item, port);
    batch *out = batch_derive(item, 0);
    status result = out ? fill_exchanged(st, item, out) : ERR_MEMORY;
    for (int copy = 0; copy < st->spread_over && result == OK; copy++)
        result = step_emit(s, copy, batch_retain(out));
    batch_release(out);
    return result;
}

const operator_class exchange_class = {
    .name = "Exchange", .state.size = sizeof(exchange_state), .fire = exchange_fire};

/* ---- Select ---- */

static const merged_rows *merged_in(const batch *item) {
    return item->payload_kind == &merged_payload ? item->payload_data : NULL;
}

status exchange_key_groups(const exchange_params *params, batch *item, arena *scratch,
                           uint8_t *groups) {
    const merged_rows *rows = merged_in(item);
    for (int side = 1; side >= 0; side--) {
        const batch *in = rows ? rows->inputs[side] : side ? NULL : item;
        if (!in)
            continue;
        row_layout l;
        TRY(layout_of_columns(&l, params->types[side], params->keys[side], scratch));
        const uint64_t *keys =
            rows_pack(&l, in->columns, params->keys[side].at, 0, in->rows, scratch);
        if (!keys)
            return ERR_MEMORY;
        key_groups_of(&l, l.count, keys, in->rows, groups);
        groups += in->rows;
    }
    return OK;
}

static status find_owners(step *s, exchanged *e) {
    TRY(exchange_key_groups(s->params, e->item, s->scratch, e->owners));
    const uint8_t *owner = e->owner;
    for (uint8_t *row = e->owners, *end = row + e->item->rows; row < end; row++)
        *row = owner[*row];
    e->has_owners = true;
    return OK;
}

/* The rows of `in` whose owner is this copy, with room for their ordinals. They are listed in
 * `picks`, which has room for one more. NULL on failure. */
static batch *gather_own(step *s, batch *in, const uint8_t *owners, uint32_t *picks) {
    const int copy = ((const exchange_params *)s->params)->copy;
    size_t count = 0;
    for (uint32_t i = 0, rows = in->rows; i < rows; i++) {
        picks[count] = i;
        count += owners[i] == copy;
    }
    batch *out = batch_gather(in, picks, (uint32_t)count);
    if (out && (out->ordinal = ARENA_ARRAY(&out->arena, int64_t, count)))
        return out;
    batch_release(out);
    return NULL;
}

static status select_rows(step *s, const exchanged *e, uint32_t *picks, batch **out) {
    if (!(*out = gather_own(s, e->item, e->owners, picks)))
        return ERR_MEMORY;
    int64_t *ordinal = (*out)->ordinal;
    for (size_t i = 0, count = (*out)->rows; i < count; i++)
        ordinal[i] = e->first_ordinal + picks[i];
    batch_set_payload(*out, e->item->payload_kind, e->item->payload_data);
    return OK;
}

/* Gives `own`, whose rows are some of `all`, its order and its ordinals. `numbers` is what each of
 * its rows was numbered in `all`. */
static status order_own(step *s, const exchanged *e, const merged_rows *all,
                        const uint32_t *numbers, merged_rows *own, arena *a) {
    uint32_t *renumbered = ARENA_ARRAY(s->scratch, uint32_t, all->count);
    uint32_t *order = ARENA_ARRAY(a, uint32_t, own->count + 1);
    int64_t *ordinals = ARENA_ARRAY(s->scratch, int64_t, own->count + 1);
    if (!renumbered || !order || !ordinals)
        return ERR_MEMORY;
    const uint32_t count = own->count;
    for (uint32_t i = 0; i < all->count; i++)
        renumbered[i] = count;
    for (uint32_t i = 0; i < count; i++)
        renumbered[numbers[i]] = i;
    const uint32_t *next = all->order;
    for (int64_t done = 0, ordinal = e->first_ordinal; done < count; ordinal++) {
        uint32_t number = order[done] = renumbered[*next++];
        ordinals[number] = ordinal;
        done += number < count;
    }
    own->order = order;
    for (int side = 0; side < 2; side++)
        if (own->inputs[side])
            memcpy(own->inputs[side]->ordinal, ordinals + (side ? 0 : merged_count(own, 1)),
                   merged_count(own, side) * sizeof *ordinals);
    return OK;
}

static status select_merged(step *s, const exchanged *e, uint32_t *picks, batch **out) {
    const merged_rows *all = merged_in(e->item);
    merged_rows own = {.spent = {all->spent[0], all->spent[1]}, .progress = all->progress};
    for (uint32_t side = 2, first = 0; side--; first += merged_count(all, 1)) {
        if (!all->inputs[side])
            continue;
        batch *rows = gather_own(s, all->inputs[side], e->owners + first, picks + own.count);
        TRY(batch_release_with(s->scratch, rows));
        for (uint32_t i = 0; i < rows->rows; i++)
            picks[own.count++] += first;
        own.inputs[side] = rows->rows ? rows : NULL;
    }
    if (!(*out = batch_derive(e->item, 0)))
        return ERR_MEMORY;
    TRY(order_own(s, e, all, picks, &own, &(*out)->arena));
    return fill_merged(*out, own, e->item->time[0]);
}

static status select_fire(step *s, batch *item, int port) {
    if (item->payload_kind != &exchanged_payload)
        return pass_on(s, item, port);
    exchanged *e = item->payload_data;
    pthread_mutex_lock(&e->lock);
    status result = e->has_owners ? OK : find_owners(s, e);
    pthread_mutex_unlock(&e->lock);
    uint32_t *picks = ARENA_ARRAY(s->scratch, uint32_t, item->rows + 1);
    TRY(picks ? result : ERR_MEMORY);
    batch *out = NULL;
    result = (merged_in(e->item) ? select_merged : select_rows)(s, e, picks, &out);
    if (result == OK) {
        out->progress = e->item->progress;
        out->ticks = e->item->ticks;
        out->tick_count = e->item->tick_count;
    }
    return step_emit_filled(s, out, result);
}

const operator_class select_class = {.name = "Select", .fire = select_fire};
