/* compare.c: comparisons and `in`, as lists of the rows that pass.
 *
 * No real is NaN, so the six comparisons are two tests, equal and less, with the operands swapped
 * or the answer inverted. The loops do not branch on the answer. NULL slots hold harmless values,
 * so they are tested like the others and dropped afterwards, if there are any. */
#include <stdlib.h>

#include "relops/scalar/kernel.h"

typedef bool row_test(const operand *a, const operand *b, uint32_t row);

static bool integers_equal(const operand *a, const operand *b, uint32_t row) {
    return operand_integer(a, row) == operand_integer(b, row);
}

static bool integer_less(const operand *a, const operand *b, uint32_t row) {
    return operand_integer(a, row) < operand_integer(b, row);
}

static bool reals_equal(const operand *a, const operand *b, uint32_t row) {
    return operand_real(a, row) == operand_real(b, row);
}

static bool real_less(const operand *a, const operand *b, uint32_t row) {
    return operand_real(a, row) < operand_real(b, row);
}

static bool texts_equal(const operand *a, const operand *b, uint32_t row) {
    return text_equal(operand_text(a, row), operand_text(b, row));
}

/* `b` is a constant that is inline, so its two words say all. */
static bool equals_short_text(const operand *a, const operand *b, uint32_t row) {
    const uint64_t *x = operand_text(a, row)->words;
    const uint64_t *y = b->v.text->words;
    return !((x[0] ^ y[0]) | (x[1] ^ y[1]));
}

static bool text_less(const operand *a, const operand *b, uint32_t row) {
    return text_compare(operand_text(a, row), operand_text(b, row)) < 0;
}

/* Exact, although the integer may have no real of its own. */
static int order_integer_and_real(int64_t n, double x) {
    if ((double)n != x)
        return (double)n < x ? -1 : 1;
    return x >= 0x1p63 ? -1 : (n > (int64_t)x) - (n < (int64_t)x);
}

static int order_unlike(const operand *a, const operand *b, uint32_t row) {
    return a->v.type == TYPE_REAL
               ? -order_integer_and_real(operand_integer(b, row), operand_real(a, row))
               : order_integer_and_real(operand_integer(a, row), operand_real(b, row));
}

static bool unlike_equal(const operand *a, const operand *b, uint32_t row) {
    return order_unlike(a, b, row) == 0;
}

static bool unlike_less(const operand *a, const operand *b, uint32_t row) {
    return order_unlike(a, b, row) < 0;
}

ALWAYS_INLINE uint32_t pick_rows(row_test *test, operand a, operand b, uint32_t rows, bool wanted,
                                 uint32_t *restrict picks) {
    size_t count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        picks[count] = i;
        count += test(&a, &b, i) == wanted;
    }
    return count;
}

static uint32_t pick_equal(operand a, operand b, uint32_t rows, bool wanted, uint32_t *picks) {
    if ((a.v.type == TYPE_REAL) != (b.v.type == TYPE_REAL))
        return pick_rows(unlike_equal, a, b, rows, wanted, picks);
    if (a.v.type == TYPE_REAL)
        return pick_rows(reals_equal, a, b, rows, wanted, picks);
    if (!type_is_text(a.v.type))
        return pick_rows(integers_equal, a, b, rows, wanted, picks);
    if (!b.mask && b.v.text->length <= TEXT_INLINE)
        return pick_rows(equals_short_text, a, b, rows, wanted, picks);
    return pick_rows(texts_equal, a, b, rows, wanted, picks);
}

static uint32_t pick_less(operand a, operand b, uint32_t rows, bool wanted, uint32_t *picks) {
    if ((a.v.type == TYPE_REAL) != (b.v.type == TYPE_REAL))
        return pick_rows(unlike_less, a, b, rows, wanted, picks);
    if (a.v.type == TYPE_REAL)
        return pick_rows(real_less, a, b, rows, wanted, picks);
    if (!type_is_text(a.v.type))
        return pick_rows(integer_less, a, b, rows, wanted, picks);
    return pick_rows(text_less, a, b, rows, wanted, picks);
}

static uint32_t drop_nulls(const uint8_t *valid, uint32_t *picks, uint32_t count) {
    if (!valid)
        return count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = picks[i];
        picks[kept] = row;
        kept += valid[row];
    }
    return kept;
}

static bool is_same(const operand *a, const operand *b, uint32_t row) {
    if (vector_is_null(&a->v, row) || vector_is_null(&b->v, row))
        return vector_is_null(&a->v, row) == vector_is_null(&b->v, row);
    if ((a->v.type == TYPE_REAL) != (b->v.type == TYPE_REAL))
        return unlike_equal(a, b, row);
    if (a->v.type == TYPE_REAL)
        return reals_equal(a, b, row);
    return type_is_text(a->v.type) ? texts_equal(a, b, row) : integers_equal(a, b, row);
}

uint32_t compare_pick(expr_op op, const operand *args, uint32_t rows, bool wanted,
                      uint32_t *picks) {
    if (op == EXPR_IS && (args[0].v.valid || args[1].v.valid))
        return pick_rows(is_same, args[0], args[1], rows, wanted, picks);
    bool equality = op == EXPR_EQUAL || op == EXPR_NOT_EQUAL || op == EXPR_IS;
    bool swap = equality ? !args[0].mask : op == EXPR_GREATER || op == EXPR_LESS_EQUAL;
    wanted ^= op == EXPR_NOT_EQUAL || op == EXPR_LESS_EQUAL || op == EXPR_GREATER_EQUAL;
    uint32_t count = equality ? pick_equal(args[swap], args[!swap], rows, wanted, picks)
                              : pick_less(args[swap], args[!swap], rows, wanted, picks);
    return drop_nulls(args[1].v.valid, picks, drop_nulls(args[0].v.valid, picks, count));
}

/* The constants of an `in`, sorted by a key that is the value itself for a number, and a digest
 * for text. A search then compares words only, and needs no branch until its last step. */
typedef struct {
    uint64_t key;
    const text_ref *text;
} set_member;

static inline uint64_t member_key(type_storage storage, const void *slot) {
    if (storage == STORAGE_TEXT)
        return text_digest(slot);
    uint64_t key = load_bytes(slot, sizeof key);
    return storage == STORAGE_REAL && !(key << 1) ? 0 : key;
}

static int compare_members(const void *a, const void *b) {
    uint64_t x = ((const set_member *)a)->key;
    uint64_t y = ((const set_member *)b)->key;
    return (x > y) - (x < y);
}

status set_prepare(expr *e, arena *a) {
    size_t count = (size_t)e->count - 1;
    set_member *members = ARENA_ARRAY(a, set_member, count);
    if (!members)
        return ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const value *x = &e->args[i + 1]->constant;
        members[i] = (set_member){member_key(storage_of(x->type), &x->text), &x->text};
    }
    qsort(members, count, sizeof *members, compare_members);
    e->prepared = members;
    return OK;
}

static bool set_holds(const set_member *members, size_t count, type_storage storage,
                      const void *slot) {
    uint64_t key = member_key(storage, slot);
    size_t last = 0; /* The last member whose key is not greater, if there is one. */
    for (size_t left = count; left > 1; left -= left / 2)
        last += members[last + left / 2].key <= key ? left / 2 : 0;
    if (storage != STORAGE_TEXT)
        return members[last].key == key;
    for (size_t i = last + 1; i-- && members[i].key == key;)
        if (text_equal(members[i].text, slot))
            return true;
    return false;
}

uint32_t set_pick(const expr *e, const operand *x, uint32_t rows, bool wanted, uint32_t *picks) {
    size_t width = type_width(x->v.type);
    type_storage storage = storage_of(x->v.type);
    uint32_t count = 0;
    for (uint32_t i = 0; i < rows; i++) {
        const char *slot = (const char *)x->v.data + (i & x->mask) * width;
        picks[count] = i;
        count += set_holds(e->prepared, (size_t)e->count - 1, storage, slot) == wanted;
    }
    return drop_nulls(x->v.valid, picks, count);
}
