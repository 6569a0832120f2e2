/* The hash table against a plain list, through its one-key and its many-key calls. */
#include "core/rows/keytable.h"
#include "tests/support/testing.h"

enum { KEYS = 40000, ROWS = 300, ROUNDS = 400, MOST_COLUMNS = 4 };

typedef struct {
    memory mem;
    arena arena;
    schema types;
    bool long_text;
    keytable table;
    uint32_t known[KEYS]; /* Each key's number plus one, or 0. */
    uint64_t random;
} trial;

/* Long texts share their length and first bytes, so only what they point at tells them apart. */
static value field_of(trial *t, int key, int column) {
    value x = {.type = t->types.types[column], .null = !key};
    if (x.type != TYPE_TEXT) {
        x.i64 = column ? key % 7 : key;
        return x;
    }
    const char *text = arena_printf(&t->arena, t->long_text && key % 3 ? "a long key %06d" : "%d",
                                    column ? key % 5 : key);
    assert_non_null(text);
    x.text = text_borrow(text, strlen(text));
    return x;
}

static batch *draw_keys(trial *t, int range, int *keys) {
    batch *b = batch_alloc(&t->mem, t->types, ROWS);
    assert_non_null(b);
    for (int c = 0; c < t->types.count; c++)
        assert_int_equal(vector_allow_nulls(&b->columns[c], ROWS, &b->arena), OK);
    for (int i = 0; i < ROWS; i++) {
        keys[i] = random_below(&t->random, range);
        for (int c = 0; c < t->types.count; c++) {
            value x = field_of(t, keys[i], c);
            vector_set(&b->columns[c], i, &x);
        }
    }
    return b;
}

static void play_round(trial *t, int range) {
    int keys[ROWS];
    batch *b = draw_keys(t, range, keys);
    const row_layout *l = &t->table.pool.layout;
    const uint64_t *packed = rows_pack(l, b->columns, NULL, 0, ROWS, &t->arena);
    uint32_t *ids;
    assert_int_equal(keytable_find_rows(&t->table, b, (column_list){0}, &t->arena, &ids), OK);
    for (int i = 0; i < ROWS; i++)
        assert_int_equal(ids[i], t->known[keys[i]] - 1);
    assert_int_equal(keytable_add_rows(&t->table, b, (column_list){0}, 0, ROWS, &t->arena, &ids),
                     OK);
    for (int i = 0; i < ROWS; i++) {
        if (!t->known[keys[i]])
            t->known[keys[i]] = ids[i] + 1;
        assert_int_equal(ids[i], t->known[keys[i]] - 1);
        assert_int_equal(keytable_find(&t->table, packed + i * l->words), ids[i]);
    }
    for (int i = 0; i < ROWS; i += 4) {
        if (t->known[keys[i]])
            keytable_remove(&t->table, ids[i]);
        t->known[keys[i]] = 0;
    }
    batch_release(b);
    arena_free(&t->arena);
}

static bool is_unlucky(void *context, uint32_t id) {
    (void)context;
    return id % 3 == 0;
}

static void sweep_some(trial *t) {
    keytable_sweep(&t->table, is_unlucky, NULL);
    for (int key = 0; key < KEYS; key++)
        if (t->known[key] && is_unlucky(NULL, t->known[key] - 1))
            t->known[key] = 0;
}

static void try_layout(schema types, bool long_text) {
    static trial t;
    t = (trial){.types = types, .long_text = long_text};
    memory_init(&t.mem, SIZE_MAX);
    t.arena.mem = &t.mem;
    arena lasting = {.mem = &t.mem};
    row_layout layout;
    assert_int_equal(layout_make(&layout, types, &lasting), OK);
    keytable_init(&t.table, &layout, sizeof(int64_t), &t.mem);
    /* While there are few keys, the recent ones are remembered. */
    for (int round = 0; round < ROUNDS / 4; round++)
        play_round(&t, 200);
    assert_true(t.table.recent != NULL);
    for (int round = 0; round < ROUNDS; round++) {
        play_round(&t, 1 + round * (KEYS / ROUNDS));
        if (round % 50 == 7)
            sweep_some(&t);
    }
    uint32_t held = 0;
    for (int key = 0; key < KEYS; key++)
        held += t.known[key] > 0;
    assert_int_equal(t.table.pool.count, held);
    keytable_free(&t.table);
    arena_free(&lasting);
    assert_int_equal(t.mem.used, 0);
    memory_destroy(&t.mem);
}

static void agrees_with_a_list_at_every_width(void **state) {
    (void)state;
    static const value_type layouts[][MOST_COLUMNS] = {
        {TYPE_INT},
        {TYPE_INT, TYPE_TIME},
        {TYPE_TEXT},
        {TYPE_TEXT, TYPE_INT},
        {TYPE_TEXT, TYPE_INT, TYPE_INT},
        {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT},
    };
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        schema types = {0, layouts[i]};
        while (types.count < MOST_COLUMNS && layouts[i][types.count] != TYPE_NULL)
            types.count++;
        try_layout(types, false);
        if (layouts[i][0] == TYPE_TEXT)
            try_layout(types, true);
    }
}

/* Brief text is hashed and compared as four words, and longer text by libraries. */
static void every_byte_of_long_text_counts(void **state) {
    (void)state;
    memory mem;
    memory_init(&mem, SIZE_MAX);
    arena a = {.mem = &mem};
    row_layout l;
    assert_int_equal(layout_make(&l, (schema){1, (value_type[]){TYPE_TEXT}}, &a), OK);
    char one[48], other[48];
    memset(one, 'a', sizeof one);
    for (size_t length = TEXT_INLINE + 1; length < sizeof one; length++) {
        for (size_t changed = 0; changed <= length; changed++) {
            memcpy(other, one, sizeof one);
            other[changed] = 'b';
            const text_ref x = text_borrow(one, length), y = text_borrow(other, length);
            assert_int_equal(row_equal(&l, x.words, y.words), changed == length);
            assert_int_equal(row_hash(&l, x.words) == row_hash(&l, y.words), changed == length);
        }
    }
    arena_free(&a);
    memory_destroy(&mem);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_list_at_every_width),
                                       cmocka_unit_test(every_byte_of_long_text_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
