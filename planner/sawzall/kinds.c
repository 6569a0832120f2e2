#include "planner/sawzall/kinds.h"

#include <stdlib.h>

#include "core/rows/rows.h"

enum { FEWEST_HASHES = 4096, MANY_QUANTILE_VALUES = 1 << 16 };

buffer *line_start(table_run *r) {
    r->line = r->lines.length;
    buffer_append(&r->lines, &(uint32_t){0}, sizeof(uint32_t));
    return &r->lines;
}

void line_end(table_run *r) {
    uint32_t length = (uint32_t)(r->lines.length - r->line - sizeof length);
    r->lines.failed |= r->lines.length > INT32_MAX;
    if (!r->lines.failed)
        memcpy(r->lines.data + r->line, &length, sizeof length);
}

void tally_print(tally_form form, const word *totals, buffer *out) {
    for (int i = 0; i < form.count; i++) {
        buffer_puts(out, i ? ", " : "");
        packed_print_number(out, form.kinds[i], totals[i]);
    }
}

static table_entry *at(const table_run *r, const entries *e, size_t i) {
    return entry_at(e, &r->entries, i);
}

/* Adds the text that has been built in `r->key`. */
static status add_key(table_run *r, entries *e, table_entry **out) {
    TRY(r->key.length > INT32_MAX ? ERR_MEMORY : buffer_status(&r->key));
    return entries_add(e, &r->entries, text_borrow(r->key.data, r->key.length), out);
}

/* Starts a line with the value that is at `offset` in an entry's text. */
static buffer *print_value(table_run *r, const table_entry *entry, size_t offset) {
    offset = MIN(offset, entry->key.length);
    text_ref value = text_borrow(text_data(&entry->key) + offset, entry->key.length - offset);
    packed_print(line_start(r), r->form->kept, &value);
    return &r->lines;
}

static uint64_t hash_of(const text_ref *value, uint64_t salt) {
    uint64_t hash = 0;
    (void)value_hash(&ir_text, (const word *)value, &hash); /* Text is never too deep. */
    return hash_mix(hash_mix(hash, salt), 1);
}

static uint64_t just_size(uint64_t size) {
    return size;
}

/* ---- sum, of maps: an entry for each number, under the keys and fields that lead to it. An entry
 * for each key too keeps one whose value has no numbers. ---- */

static void enter_field(table_run *r, size_t length, int field) {
    r->key.length = length;
    buffer_append(&r->key, (uint8_t[]){(uint8_t)(field >> 8), (uint8_t)field}, 2);
}

static void enter_key(table_run *r, size_t length, const szl_type *map, packed_reader *from,
                      buffer *out) {
    const char *start = from->next;
    packed_take(from, map->key, true, out);
    r->key.length = length;
    buffer_append(&r->key, start, (size_t)(from->next - start));
    buffer_append(&r->key, "", 1);
}

static status add_leaves(table_run *r, entries *e, const szl_type *t, packed_reader *value) {
    size_t length = r->key.length;
    table_entry *entry;
    if (szl_is_scalar(t)) {
        TRY(add_key(r, e, &entry));
        tally_add_one(t->kind, &entry->numbers[t->kind == SZL_FLOAT],
                      packed_take_number(value, t->kind));
    }
    for (int i = 0; i < t->count; i++) {
        enter_field(r, length, i);
        TRY(add_leaves(r, e, t->parts[i].type, value));
    }
    while (t->kind == SZL_MAP && packed_take_more(value)) {
        enter_key(r, length, t, value, NULL);
        TRY(szl_is_scalar(t->element) ? OK : add_key(r, e, &entry));
        TRY(add_leaves(r, e, t->element, value));
    }
    return OK;
}

static status add_to_sum(table_run *r, entries *e, const text_ref *value, const text_ref *weight) {
    (void)weight;
    packed_reader reader = packed_reader_of(value);
    return add_leaves(r, e, r->form->kept, &reader);
}

typedef struct {
    table_run *run;
    const entries *entries;
    uint32_t next;
} leaf_cursor;

/* The next entry, if it starts with the first `length` bytes of the key. */
static const table_entry *next_under(const leaf_cursor *c, size_t length) {
    const table_entry *entry = c->next < c->entries->count ? at(c->run, c->entries, c->next) : NULL;
    return entry && !c->run->key.failed && entry->key.length >= length &&
                   (!length || !memcmp(text_data(&entry->key), c->run->key.data, length))
               ? entry
               : NULL;
}

static void print_leaves(leaf_cursor *c, const szl_type *t, bool is_inner, int depth) {
    buffer *out = &c->run->lines;
    size_t length = c->run->key.length;
    const table_entry *entry = next_under(c, length);
    c->next += entry && entry->key.length == length;
    if (szl_is_scalar(t) || depth > MAX_VALUE_DEPTH) {
        packed_print_number(out, t->kind, entry ? entry->numbers[t->kind == SZL_FLOAT] : (word){0});
        return;
    }
    is_inner |= t->kind == SZL_MAP;
    buffer_puts(out, is_inner ? "{ " : "");
    for (int i = 0; i < t->count; i++) {
        buffer_puts(out, i ? ", " : "");
        enter_field(c->run, length, i);
        print_leaves(c, t->parts[i].type, is_inner, depth + 1);
    }
    for (uint32_t first = c->next; t->kind == SZL_MAP && (entry = next_under(c, length));) {
        uint32_t before = c->next;
        packed_reader key = packed_reader_of(&entry->key);
        key.next += length;
        buffer_puts(out, before > first ? ", " : "");
        enter_key(c->run, length, t, &key, out);
        buffer_puts(out, ": ");
        print_leaves(c, t->element, true, depth + 1);
        c->next = MAX(c->next, before + 1);
    }
    buffer_puts(out, is_inner ? " }" : "");
}

static void print_sum(table_run *r, entries *e) {
    line_start(r);
    print_leaves(&(leaf_cursor){r, e, 0}, r->form->kept, false, 0);
    line_end(r);
}

/* ---- maximum and minimum: the weight, inverted for a maximum; the row's number; the value ---- */

static void invert_for_maximum(table_run *r) {
    for (size_t i = 0; r->form->kind == TABLE_MAXIMUM && i < r->key.length; i++)
        r->key.data[i] = (char)~r->key.data[i];
}

static status add_to_extreme(table_run *r, entries *e, const text_ref *value,
                             const text_ref *weight) {
    table_entry *entry;
    buffer_append(&r->key, text_data(weight), weight->length);
    invert_for_maximum(r);
    buffer_append(&r->key, packed_number(SZL_UINT, (word){.i = e->added}).bytes, PACKED_NUMBER);
    buffer_append(&r->key, text_data(value), value->length);
    TRY(add_key(r, e, &entry));
    if (entry)
        entry->numbers->u = weight->length;
    return OK;
}

static void print_extreme(table_run *r, entries *e) {
    for (uint32_t i = 0; i < e->count; i++) {
        const table_entry *entry = at(r, e, i);
        size_t length = MIN(entry->numbers->u, entry->key.length);
        buffer_puts(print_value(r, entry, length + PACKED_NUMBER), ", ");
        r->key.length = 0;
        buffer_append(&r->key, text_data(&entry->key), length);
        invert_for_maximum(r);
        if (!r->key.failed)
            packed_take(&(packed_reader){r->key.data, r->key.data + length}, r->form->weight, false,
                        &r->lines);
        line_end(r);
    }
}

/* ---- top: every value, with its total weight ---- */

static status add_to_top(table_run *r, entries *e, const text_ref *value, const text_ref *weight) {
    table_entry *entry;
    TRY(entries_add(e, &r->entries, *value, &entry));
    tally_add(r->entries.tally, entry->numbers, weight);
    return OK;
}

static int compare_totals(const void *a, const void *b, void *tally) {
    const table_entry *x = a, *y = b;
    const tally_form *form = tally;
    for (int i = 0; i < form->count; i++) {
        uint64_t p = packed_bits(form->kinds[i], x->numbers[i]),
                 q = packed_bits(form->kinds[i], y->numbers[i]);
        if (p != q)
            return p > q ? -1 : 1;
    }
    return text_compare(&x->key, &y->key);
}

static void print_top(table_run *r, entries *e) {
    tally_form tally = r->entries.tally;
    if (e->count)
        qsort_r(e->bytes, e->count, entry_size(&r->entries), compare_totals, &tally);
    e->sorted = 0;
    for (uint32_t i = 0; i < MIN(e->count, r->size); i++) {
        buffer_puts(print_value(r, at(r, e, i), 0), ", ");
        tally_print(tally, at(r, e, i)->numbers, &r->lines);
        for (int n = 0; n < tally.count; n++)
            buffer_puts(&r->lines, ", 0");
        line_end(r);
    }
}

/* ---- unique: the least hashes, whose spacing tells how many there are ---- */

static uint64_t hashes_kept(uint64_t size) {
    return MAX(size, FEWEST_HASHES) + 1;
}

static status add_to_unique(table_run *r, entries *e, const text_ref *value,
                            const text_ref *weight) {
    (void)weight;
    return entries_add(e, &r->entries, packed_number(SZL_UINT, (word){.u = hash_of(value, 0)}),
                       &(table_entry *){NULL});
}

static void print_unique(table_run *r, entries *e) {
    uint64_t count = e->count;
    if (count == r->entries.limit) {
        double last = (double)unpack_number(SZL_UINT, at(r, e, count - 1)->key.bytes).u;
        count =
            MAX(count, (uint64_t)MIN((double)(count - 1) * 0x1p64 / (last + 1), (double)e->added));
    }
    szl_put_whole(line_start(r), count, false, 10);
    line_end(r);
}

/* ---- set ---- */

static uint64_t one_more(uint64_t size) {
    return size + 1;
}

static status add_to_set(table_run *r, entries *e, const text_ref *value, const text_ref *weight) {
    (void)weight;
    return entries_add(e, &r->entries, *value, &(table_entry *){NULL});
}

static void print_set(table_run *r, entries *e) {
    for (uint32_t i = 0; e->count <= r->size && i < e->count; i++) {
        print_value(r, at(r, e, i), 0);
        line_end(r);
    }
}

/* ---- sample: the rows whose numbers have the least hashes, printed as they came ---- */

static status add_to_sample(table_run *r, entries *e, const text_ref *value,
                            const text_ref *weight) {
    (void)weight;
    table_entry *entry;
    uint64_t lot = hash_of(value, (uint64_t)e->added * HASH_SPREAD);
    buffer_append(&r->key, packed_number(SZL_UINT, (word){.u = lot}).bytes, PACKED_NUMBER);
    buffer_append(&r->key, text_data(value), value->length);
    TRY(add_key(r, e, &entry));
    if (entry)
        entry->numbers->i = -e->added;
    return OK;
}

static void print_sample(table_run *r, entries *e) {
    if (e->count)
        qsort_r(e->bytes, e->count, entry_size(&r->entries), compare_totals, &r->entries.tally);
    e->sorted = 0;
    for (uint32_t i = 0; i < e->count; i++) {
        print_value(r, at(r, e, i), PACKED_NUMBER);
        line_end(r);
    }
}

/* ---- quantile: every value, with its count; once there are many, a value also counts for its
 * light neighbours below. The least and the greatest stay exact. ---- */

static void thin_out(table_run *r, entries *e, uint64_t many) {
    entries_settle(e, &r->entries);
    uint64_t light = (uint64_t)e->added / (many / 4);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < e->count; i++) {
        table_entry *entry = at(r, e, i), *next = i + 1 < e->count ? at(r, e, i + 1) : NULL;
        if (next && entry->numbers->u + next->numbers->u <= light) {
            next->numbers->u += entry->numbers->u;
            text_disown(&entry->key);
        } else {
            memmove(at(r, e, kept++), entry, entry_size(&r->entries));
        }
    }
    e->count = e->sorted = kept;
}

static status add_to_quantile(table_run *r, entries *e, const text_ref *value,
                              const text_ref *weight) {
    (void)weight;
    uint64_t many = MAX(MANY_QUANTILE_VALUES, 64 * MIN(r->size, UINT32_MAX));
    if (e->count > many)
        thin_out(r, e, many);
    table_entry *entry;
    TRY(entries_add(e, &r->entries, *value, &entry));
    entry->numbers->u++;
    return OK;
}

static void print_quantile(table_run *r, entries *e) {
    uint64_t steps = MAX(r->size, 2) - 1, seen = 0;
    uint32_t next = 0;
    for (uint64_t i = 0; e->count && i <= steps && !r->lines.failed; i++) {
        uint64_t rank = (uint64_t)(((unsigned __int128)i * (uint64_t)e->added + steps - 1) / steps);
        while (next < e->count && (!next || seen < rank))
            seen += at(r, e, next++)->numbers->u;
        print_value(r, at(r, e, next - 1), 0);
        line_end(r);
    }
}

static const szl_kind int_and_float[] = {SZL_INT, SZL_FLOAT};

const table_kind table_kinds[] = {
    [TABLE_SUM] = {NULL, {int_and_float, 2}, add_to_sum, print_sum},
    [TABLE_MAXIMUM] = {just_size, {int_and_float, 1}, add_to_extreme, print_extreme},
    [TABLE_MINIMUM] = {just_size, {int_and_float, 1}, add_to_extreme, print_extreme},
    [TABLE_TOP] = {NULL, {NULL, 0}, add_to_top, print_top},
    [TABLE_UNIQUE] = {hashes_kept, {NULL, 0}, add_to_unique, print_unique},
    [TABLE_SET] = {one_more, {NULL, 0}, add_to_set, print_set},
    [TABLE_SAMPLE] = {just_size, {int_and_float, 1}, add_to_sample, print_sample},
    [TABLE_QUANTILE] = {NULL, {int_and_float, 1}, add_to_quantile, print_quantile},
};
