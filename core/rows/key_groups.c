#include "core/rows/key_groups.h"

/* Unrelated to the keytable's hash, or each copy would fill only a part of its table. */
ALWAYS_INLINE uint8_t group_of(uint64_t word) {
    return (uint8_t)((word ^ word >> 29) * UINT64_C(0xBF58476D1CE4E5B9) /
                     (UINT64_MAX / KEY_GROUPS + 1));
}

void key_groups_of(const row_layout *l, int fields, const uint64_t *rows, size_t count,
                   uint8_t *groups) {
    const size_t stride = (size_t)l->words;
    memset(groups, 0, count);
    for (const row_field *f = l->fields; f < l->fields + fields; f++) {
        const type_descriptor *type = descriptor_of(f->type);
        const uint64_t *word = rows + f->at;
        uint8_t *group = groups, *end = groups + count;
        for (; !type_is_text(f->type) && group < end; group++, word += stride)
            *group = group_of(word[0] + *group);
        for (; group < end; group++, word += stride) {
            bool is_long = ((const text_ref *)word)->length > TEXT_INLINE;
            *group =
                group_of((is_long ? type->hash(word) : word[0] + word[1] * HASH_SPREAD) + *group);
        }
    }
}

typedef enum { MARK_COMMON, MARK_COUNT, MARK_RECORD, MARK_END } mark_kind;

/* Starts a stretch of bytes, which runs to the next mark. Bytes before the first are common. */
struct key_mark {
    size_t at;
    int64_t order;
    uint8_t kind;
    uint8_t detail; /* A record's key group, or a count's form. */
};

static status add_mark(key_marks *m, mark_kind kind, int detail, int64_t order) {
    TRY(RESERVE(m->bytes.mem, m->marks, m->capacity, m->count + 1));
    m->marks[m->count++] = (key_mark){m->bytes.length, order, (uint8_t)kind, (uint8_t)detail};
    return OK;
}

static bool is_marked(const archive *a) {
    return a->marks && a->marks->depth == 1 && a->status == OK;
}

static void mark(archive *a, mark_kind kind, int detail) {
    if (is_marked(a) && !a->loading)
        archive_check(a, add_mark(a->marks, kind, detail, 0));
}

static size_t persist_count(archive *a, size_t count, count_form form) {
    int64_t number = (int64_t)count;
    if (form == COUNT_UNSIGNED) {
        archive_count(a, &count);
        return count;
    }
    archive_i64(a, &number);
    return archive_check(a, number < 0 ? ERR_DATA : OK) ? (size_t)number : 0;
}

size_t key_list_begin(archive *a, size_t count, count_form form) {
    if (a->marks)
        a->marks->depth++;
    mark(a, MARK_COUNT, form);
    count = persist_count(a, count, form);
    mark(a, MARK_COMMON, 0);
    return count;
}

void key_list_record(archive *a, const row_layout *l, const uint64_t *key) {
    uint8_t group = 0;
    if (is_marked(a) && a->loading)
        a->marks->next++;
    else if (is_marked(a))
        key_groups_of(l, a->marks->key_fields, key, 1, &group);
    mark(a, MARK_RECORD, group);
}

void key_list_order(archive *a, int64_t *order) {
    if (a->loading)
        *order = is_marked(a) ? a->marks->marks[a->marks->next - 1].order : 0;
    else if (is_marked(a))
        a->marks->marks[a->marks->count - 1].order = *order;
}

void key_list_end(archive *a) {
    mark(a, MARK_END, 0);
    if (a->marks)
        a->marks->depth--;
}

/* Appends the bytes of mark `i`, or for -1, those before the first. */
static void append_stretch(buffer *out, const key_marks *m, ptrdiff_t i) {
    size_t start = i < 0 ? 0 : m->marks[i].at;
    size_t end = (size_t)(i + 1) < m->count ? m->marks[i + 1].at : m->bytes.length;
    if (start < end)
        buffer_append(out, m->bytes.data + start, end - start);
}

/* The records of the list whose count is mark `i`; with `owner`, only those of that copy. */
static size_t count_records(const key_marks *m, size_t i, const uint8_t *owner, int copy) {
    size_t count = 0;
    for (const key_mark *k = m->marks + i; k->kind != MARK_END; k++)
        count += k->kind == MARK_RECORD && (!owner || owner[k->detail] == copy);
    return count;
}

status key_marks_share(const key_marks *all, const uint8_t *owner, int copy, key_marks *share) {
    archive a = archive_for_saving(&share->bytes);
    append_stretch(a.out, all, -1);
    for (size_t i = 0; i < all->count; i++) {
        const key_mark *k = &all->marks[i];
        if (k->kind == MARK_COUNT) {
            persist_count(&a, count_records(all, i, owner, copy), k->detail);
        } else if (k->kind != MARK_RECORD) {
            append_stretch(a.out, all, (ptrdiff_t)i);
        } else if (owner[k->detail] == copy) {
            TRY(add_mark(share, MARK_RECORD, k->detail, (int64_t)i - (int64_t)all->count));
            append_stretch(a.out, all, (ptrdiff_t)i);
        }
    }
    return buffer_status(a.out);
}

/* The share whose next record comes first, or NULL if they are all past their records. */
static key_marks *first_record(key_marks *shares, int count) {
    key_marks *first = NULL;
    for (key_marks *m = shares; m < shares + count; m++)
        if (m->marks[m->next].kind == MARK_RECORD &&
            (!first || m->marks[m->next].order < first->marks[first->next].order))
            first = m;
    return first;
}

/* Apart from their records, all the shares have the same marks and the same bytes. */
void key_marks_unite(key_marks *shares, int count, archive *a) {
    append_stretch(a->out, shares, -1);
    while (shares->next < shares->count) {
        for (key_marks *m; (m = first_record(shares, count));)
            append_stretch(a->out, m, (ptrdiff_t)m->next++);
        const key_mark *k = &shares->marks[shares->next];
        size_t records = 0;
        for (int i = 0; k->kind == MARK_COUNT && i < count; i++)
            records += count_records(&shares[i], shares[i].next, NULL, 0);
        if (k->kind == MARK_COUNT)
            persist_count(a, records, k->detail);
        else
            append_stretch(a->out, shares, (ptrdiff_t)shares->next);
        for (int i = 0; i < count; i++)
            shares[i].next++;
    }
    archive_check(a, buffer_status(a->out));
}

void key_marks_free(key_marks *m) {
    buffer_free(&m->bytes);
    mem_free(m->marks);
}
