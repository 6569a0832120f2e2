#include "planner/sawzall/entries.h"

#include <stdlib.h>

enum { SHORTEST_END = 4 };

static int compare_keys(const void *a, const void *b) {
    return text_compare(a, b);
}

void entries_settle(entries *e, const entry_form *f) {
    if (e->sorted < e->count)
        qsort(e->bytes, e->count, entry_size(f), compare_keys);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < e->count; i++) {
        table_entry *next = entry_at(e, f, i), *last = kept ? entry_at(e, f, kept - 1) : NULL;
        bool repeats = last && text_equal(&last->key, &next->key);
        for (int n = 0; repeats && n < f->tally.count; n++)
            tally_add_one(f->tally.kinds[n], &last->numbers[n], next->numbers[n]);
        if (repeats || kept >= f->limit)
            text_disown(&next->key);
        else
            memmove(entry_at(e, f, kept++), next, entry_size(f));
    }
    e->count = e->sorted = kept;
}

static status append(entries *e, const entry_form *f, text_ref key, table_entry **out) {
    TRY(e->count < UINT32_MAX
            ? RESERVE(f->mem, e->bytes, e->capacity, (e->count + 1) * entry_size(f))
            : ERR_MEMORY);
    TRY(text_own(&key, f->mem));
    *out = memset(entry_at(e, f, e->count++), 0, entry_size(f));
    (*out)->key = key;
    return OK;
}

status entries_add(entries *e, const entry_form *f, text_ref key, table_entry **out) {
    if (e->count - e->sorted >= MAX(e->sorted, SHORTEST_END))
        entries_settle(e, f);
    *out = NULL;
    if (e->sorted >= f->limit &&
        (!e->sorted || text_compare(&key, &entry_at(e, f, e->sorted - 1)->key) > 0))
        return OK;
    for (uint32_t low = 0, high = e->sorted; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        int order = text_compare(&key, &(*out = entry_at(e, f, middle))->key);
        if (!order)
            return OK;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return append(e, f, key, out);
}

void entries_release(entries *e, const entry_form *f) {
    for (uint32_t i = 0; i < e->count; i++)
        text_disown(&entry_at(e, f, i)->key);
    mem_free(e->bytes);
    *e = (entries){0};
}

/* They are saved as they lie, so that a resumed run adds floats in the same order. */
void entries_persist(entries *e, const entry_form *f, archive *a) {
    size_t count = e->count, sorted = e->sorted;
    archive_i64(a, &e->added);
    archive_count(a, &count);
    archive_count(a, &sorted);
    archive_check(a, sorted <= count && e->added >= 0 ? OK : ERR_DATA);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        table_entry *entry = a->loading ? NULL : entry_at(e, f, i);
        text_ref key = entry ? entry->key : (text_ref){0};
        archive_text(a, &key);
        if (!entry && !archive_check(a, append(e, f, key, &entry)))
            break;
        for (int n = 0; entry && n < f->tally.count; n++)
            archive_i64(a, &entry->numbers[n].i);
    }
    e->sorted = (uint32_t)MIN(sorted, e->count);
}
