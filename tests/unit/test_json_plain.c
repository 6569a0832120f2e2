/* The fast path of JSON Lines against simdjson, on random lines and on damaged ones. It must take
 * every ordinary line, no bad one, and give the same fields. SEED and TRIALS choose others. */
#include <string.h>

#include "tests/support/testing.h"

#include "io/text/line_format.h"

enum { LINES = 300, MOST_NAMES = 6 };

#define PICK(t, list) ((list)[random_below(&(t)->seed, (int)COUNT_OF(list))])

typedef struct {
    uint64_t seed;
    buffer text;
    int variety; /* How many of the keys are in use. */
    bool ordered, spaced, numbered;
    bool odd; /* The line in hand may be bad, or be left to the general path. */
} trial;

#define LONG(end) ("a_key_that_is_longer_than_one_vector_of_bytes_" end)
static const char *const KEYS[] = {"a",         "b",       "ab",      "A",        "a.b",
                                   "",          "\\u0061", "c:,",     "é",        "\\u00e9",
                                   "q\\\"\\\\", LONG("1"), LONG("2"), "a\\u0000", "B"};
static const char *const NAMES[] = {"a",  "b",   "ab", "a.b",   "a.b.a",   "b.a",     "a.",
                                    ".a", "c:,", "é",  "q\"\\", LONG("1"), "missing", "a.ab"};

static bool one_in(trial *t, int n) {
    return !random_below(&t->seed, n);
}

static void put(trial *t, const char *token) {
    static const char *const spaces[] = {"", "", " ", " ", "\t", "  \r "};
    buffer_puts(&t->text, token);
    buffer_puts(&t->text, t->spaced ? PICK(t, spaces) : "");
}

static void put_string(trial *t) {
    static const char *const parts[] = {"x",    "some words ", "\\\"",    "\\\\",
                                        "\\n",  "\\/",         "\\u20ac", "\\ud83d\\ude00",
                                        "é漢😀", "{[,:]}",      "\x7f !#", "null"};
    static const char *const odd[] = {"\\x", "\\ud83d", "\\udc00",     "\\u12",
                                      "\t",  "\xff",    "\xed\xa0\x80"};
    buffer_puts(&t->text, "\"");
    for (int n = random_below(&t->seed, one_in(t, 8) ? 40 : 4); n; n--)
        buffer_puts(&t->text, t->odd && one_in(t, 20) ? PICK(t, odd) : PICK(t, parts));
    put(t, "\"");
}

static void put_object(trial *t, int depth);

static void put_value(trial *t, int depth) {
    static const char *const bare[] = {"0",
                                       "-0",
                                       "7",
                                       "12345678",
                                       "-1234567890123456789012",
                                       "0.5",
                                       "-10.123456789",
                                       "1e5",
                                       "0E-07",
                                       "2.5e+3",
                                       "true",
                                       "false",
                                       "null",
                                       "NaN"};
    static const char *const odd[] = {"01",       "-",         "1.",   ".5",  "1e",    "+1",
                                      "1.2.3",    "-01",       "0x1",  "tru", "nulls", "True",
                                      "Infinity", "-Infinity", "-NaN", "1 2", ""};
    int kind = random_below(&t->seed, depth < 4 ? 8 : 6);
    if (kind < 3) {
        put(t, t->odd && one_in(t, 10) ? PICK(t, odd) : PICK(t, bare));
    } else if (kind < 6) {
        put_string(t);
    } else if (kind == 6) {
        put_object(t, depth + 1);
    } else {
        put(t, "[");
        for (int n = random_below(&t->seed, 4); n; put(t, --n ? "," : ""))
            put_value(t, depth + 1);
        put(t, "]");
    }
}

static void put_object(trial *t, int depth) {
    static const char *const odd[] = {"\\x", "\\ud83d", "a\\"};
    put(t, "{");
    for (int i = 0, n = random_below(&t->seed, 7); i < n; put(t, ++i < n ? "," : "")) {
        const char *key = KEYS[t->ordered ? i : random_below(&t->seed, t->variety)];
        buffer_printf(&t->text, "\"%s", t->odd && one_in(t, 40) ? PICK(t, odd) : key);
        if (t->numbered && !one_in(t, 4))
            buffer_printf(&t->text, "%d", random_below(&t->seed, 100000));
        put(t, "\"");
        put(t, ":");
        put_value(t, depth);
    }
    put(t, "}");
}

/* Replaces, removes or adds one byte of the last line, or cuts it short. */
static void damage(trial *t, size_t start) {
    static const char bytes[] = "\"\"\\{}[],,::0-.e \t\r\f\x1a\0\x80\xc3x";
    size_t at = start + (size_t)random_below(&t->seed, (int)(t->text.length - start));
    int how = random_below(&t->seed, 7) / 2;
    buffer_puts(&t->text, " ");
    char *p = t->text.data + at;
    if (how < 2)
        memmove(p + how, p + !how, t->text.length - at - 1);
    if (how)
        *p = PICK(t, bytes);
    t->text.length = how == 3 ? at + 1 : t->text.length;
}

static void write_lines(trial *t, bool odd[LINES]) {
    for (int i = 0; i < LINES; i++) {
        size_t start = t->text.length;
        t->odd = one_in(t, 4);
        put(t, "");
        put_object(t, 0);
        for (odd[i] = t->odd; one_in(t, 4); odd[i] = true)
            damage(t, start);
        buffer_puts(&t->text, "\n");
    }
}

static bool same_field(record_field a, record_field b) {
    return !a.bytes == !b.bytes && a.length == b.length &&
           (!a.bytes || !b.bytes || !memcmp(a.bytes, b.bytes, a.length));
}

/* Returns how many lines the general path found bad. */
static int compare(const trial *t, const bool *odd, const char **names, int count, simd_level simd,
                   arena *a) {
    void *splitter;
    assert_int_equal(json_lines_format.open(NULL, names, count, a, &splitter), OK);
    const char *line = arena_copy(a, t->text.data, t->text.length), *end = line + t->text.length;
    int bad = 0;
    for (int i = 0; line < end; i++) {
        record_field fields[MOST_NAMES] = {0}, expected[MOST_NAMES];
        line_run run = {line, end, fields, .most = 1, .keep = a, .simd = simd};
        assert_int_equal(json_lines_format.split_plain(splitter, &run), OK);
        const char *stop = memchr(line, '\n', (size_t)(end - line)), *why;
        bool sound =
            json_lines_format.split(splitter, line, (size_t)(stop - line), a, expected, &why) == OK;
        bool right = run.count ? sound && run.next == stop + 1 : odd[i] && run.next == line;
        for (int f = 0; right && run.count && f < count; f++)
            right = same_field(fields[f], expected[f]);
        if (!right)
            print_error("%s: %.*s\n", run.count ? "misread" : "left", (int)(stop - line), line);
        assert_true(right);
        bad += !sound;
        line = stop + 1;
    }
    return bad;
}

static void plain_lines_agree_with_simdjson(void **state) {
    (void)state;
    memory mem;
    memory_init(&mem, SIZE_MAX);
    long first = number_from_environment("SEED", 1),
         trials = number_from_environment("TRIALS", 200);
    for (long seed = first; seed < first + trials; seed++) {
        arena a = {.mem = &mem};
        trial t = {(uint64_t)seed,
                   {.mem = &mem},
                   .ordered = seed % 3 == 0,
                   .spaced = seed % 2,
                   .numbered = seed % 5 == 0};
        t.variety = 1 + random_below(&t.seed, COUNT_OF(KEYS));
        bool odd[LINES];
        write_lines(&t, odd);
        const char *names[MOST_NAMES];
        int count = 0;
        for (size_t i = 0; i < COUNT_OF(NAMES) && count < MOST_NAMES - 1; i++)
            if (one_in(&t, 3))
                names[count++] = NAMES[i];
        if (one_in(&t, 4))
            names[count++] = "A";
        for (int simd = SIMD_NONE; simd <= (int)simd_best(); simd++)
            assert_in_range(compare(&t, odd, names, count, (simd_level)simd, &a), LINES / 10,
                            LINES / 2);
        buffer_free(&t.text);
        arena_free(&a);
    }
    memory_destroy(&mem);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(plain_lines_agree_with_simdjson)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
