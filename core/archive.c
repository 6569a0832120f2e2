#include "core/archive.h"

archive archive_for_saving(buffer *out) {
    return (archive){.out = out};
}

archive archive_for_loading(const void *bytes, size_t size) {
    const char *start = size ? bytes : "";
    return (archive){.loading = true, .next = start, .end = start + size};
}

bool archive_check(archive *a, status s) {
    if (a->status == OK)
        a->status = s;
    return a->status == OK;
}

static void put_bytes(archive *a, const void *bytes, size_t size) {
    buffer_append(a->out, bytes, size);
    archive_check(a, buffer_status(a->out));
}

const char *archive_take_bytes(archive *a, size_t size) {
    if (!archive_check(a, size <= (size_t)(a->end - a->next) ? OK : ERR_DATA))
        return NULL;
    a->next += size;
    return a->next - size;
}

static void put_varint(archive *a, uint64_t x) {
    uint8_t bytes[10];
    size_t size = 0;
    for (; x >= 0x80; x >>= 7)
        bytes[size++] = (uint8_t)(x | 0x80);
    bytes[size++] = (uint8_t)x;
    put_bytes(a, bytes, size);
}

static uint64_t take_varint(archive *a) {
    uint64_t x = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        const char *byte = archive_take_bytes(a, 1);
        if (!byte)
            return 0;
        x |= (uint64_t)(*byte & 0x7F) << shift;
        if (!(*byte & 0x80))
            return x;
    }
    archive_check(a, ERR_DATA);
    return 0;
}

/* The sign goes in the lowest bit, so that small negative numbers are short too. */
void archive_i64(archive *a, int64_t *x) {
    if (a->loading) {
        uint64_t folded = take_varint(a);
        *x = (int64_t)((folded >> 1) ^ (0 - (folded & 1)));
    } else {
        put_varint(a, ((uint64_t)*x << 1) ^ (*x < 0 ? UINT64_MAX : 0));
    }
}

/* Byte-reversed, because round numbers end in zero bits. */
void archive_f64(archive *a, double *x) {
    uint64_t bits;
    if (a->loading) {
        bits = __builtin_bswap64(take_varint(a));
        memcpy(x, &bits, sizeof bits);
    } else {
        memcpy(&bits, x, sizeof bits);
        put_varint(a, __builtin_bswap64(bits));
    }
}

void archive_bool(archive *a, bool *x) {
    if (a->loading)
        *x = take_varint(a) != 0;
    else
        put_varint(a, *x);
}

void archive_count(archive *a, size_t *count) {
    if (!a->loading) {
        put_varint(a, *count);
        return;
    }
    *count = take_varint(a);
    if (!archive_check(a, *count <= (size_t)(a->end - a->next) ? OK : ERR_DATA))
        *count = 0;
}

void archive_buffer(archive *a, buffer *b) {
    size_t length = b->length;
    archive_count(a, &length);
    if (a->loading)
        b->length = 0;
    if (length && !a->loading)
        put_bytes(a, b->data, length);
    const char *bytes = length && a->loading ? archive_take_bytes(a, length) : NULL;
    if (bytes) {
        buffer_append(b, bytes, length);
        archive_check(a, buffer_status(b));
    }
}

void archive_text(archive *a, text_ref *t) {
    size_t length = a->loading ? 0 : t->length;
    archive_count(a, &length);
    if (!a->loading) {
        put_bytes(a, text_data(t), length);
        return;
    }
    const char *bytes = archive_take_bytes(a, length);
    *t = bytes ? text_borrow(bytes, length) : text_borrow("", 0);
}

void archive_value(archive *a, value *x) {
    if (a->loading)
        x->text = text_borrow("", 0);
    archive_bool(a, &x->null);
    if (!x->null)
        descriptor_of(x->type)->persist(a, &x->i64);
}

void archive_progress(archive *a, progress *p) {
    archive_i64(a, &p->frontier);
    archive_bool(a, &p->paused);
    archive_i64(a, &p->stop);
    archive_i64(a, &p->first_tick);
    for (int i = 0; i < MAX_BEATS; i++) {
        archive_i64(a, &p->beats[i].first);
        archive_i64(a, &p->beats[i].step);
    }
}

static void archive_cell(archive *a, batch *b, int column, size_t row) {
    vector *v = &b->columns[column];
    value x = a->loading ? (value){.type = v->type} : vector_get(v, row);
    archive_value(a, &x);
    if (!a->loading)
        return;
    if (x.null)
        archive_check(a, vector_allow_nulls(v, b->rows, &b->arena));
    archive_check(a, value_keep(&x, &b->arena));
    vector_set(v, row, &x);
}

static void archive_rows(archive *a, batch *b) {
    for (size_t row = 0; row < b->rows && a->status == OK; row++) {
        bool deleted = !a->loading && batch_weight(b, row) < 0;
        archive_i64(a, &b->time[row]);
        archive_bool(a, &deleted);
        if (a->loading && deleted && !b->weight) {
            b->weight = ARENA_ARRAY(&b->arena, int8_t, b->rows);
            if (archive_check(a, b->weight ? OK : ERR_MEMORY) && b->weight)
                memset(b->weight, 1, b->rows);
        }
        if (a->loading && deleted && b->weight)
            b->weight[row] = -1;
        for (int c = 0; c < b->column_count; c++)
            archive_cell(a, b, c, row);
    }
}

void archive_batch(archive *a, batch **b, schema types, memory *mem) {
    size_t rows = a->loading ? 0 : (*b)->rows;
    archive_count(a, &rows);
    if (a->loading)
        *b = batch_alloc(mem, types, (uint32_t)rows);
    if (!*b) {
        archive_check(a, ERR_MEMORY);
        return;
    }
    archive_rows(a, *b);
    if (a->loading && a->status != OK) {
        batch_release(*b);
        *b = NULL;
    }
}
