/* Runs the fuzz targets on the inputs that were kept, and on seeded tables of awkward fields. */
#include <glob.h>

#include "tests/fuzz/scanners.h"
#include "tests/fuzz/targets.h"
#include "tests/support/testing.h"

static void replay(const char *pattern, int (*target)(const uint8_t *, size_t)) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        buffer bytes = file_read(found.gl_pathv[i]);
        assert_int_equal(target((const uint8_t *)bytes.data, bytes.length), 0);
        buffer_free(&bytes);
    }
    globfree(&found);
}

static void kept_inputs(void **state) {
    (void)state;
    replay("tests/fuzz/kept/query/*", fuzz_query);
    replay("tests/fuzz/kept/sawzall/*", fuzz_sawzall);
    replay("tests/sawzall/programs/*", fuzz_sawzall);
    replay("tests/fuzz/kept/streamit/*", fuzz_streamit);
    replay("tests/fuzz/kept/csv/*", fuzz_csv);
    replay("tests/fuzz/kept/json/*", fuzz_json);
    replay("tests/fuzz/kept/log/*", fuzz_log);
    replay("tests/fuzz/kept/number/*", fuzz_number);
    replay("tests/fuzz/kept/timestamp/*", fuzz_timestamp);
}

static void add_random(buffer *text, uint64_t *seed, const char *alphabet, int count) {
    while (count--)
        buffer_append(text, alphabet + random_below(seed, (int)strlen(alphabet)), 1);
}

/* A column keeps to its `style`, so that the kernels meet runs of like values. */
static void add_value(buffer *text, uint64_t *seed, char type, int style, int row) {
    static const char *const zones[] = {"", "Z", "+02:00", " UTC", " PM"};
    static const char *const words[] = {"", "NA", "true", "false", "null", "no", "1e999", "-", "."};
    if (type == 'b' || (style % 11 == 1 && !random_below(seed, 4))) {
        buffer_puts(text, words[random_below(seed, COUNT_OF(words))]);
    } else if (type == 's' && style % 4 == 2) {
        buffer_printf(text, "20%02d-%02d-%02d%s", 64 * random_below(seed, 2),
                      random_below(seed, 14), random_below(seed, 33),
                      style % 8 == 2 ? "" : " 10:00:01");
    } else if (type == 't') {
        add_random(text, seed, style % 4 ? "abcdef" : "ab \xC3\xA9", random_below(seed, 2 + style));
    } else if (type == 's' || type == 'T') {
        buffer_printf(text, "2010-01-%02dT09:%02d:%02d", 21 + row / 150, row / 20 % 60,
                      random_below(seed, 60));
        buffer_puts(text, style % 10 ? "." : "");
        add_random(text, seed, "0123456789", style % 10);
        buffer_puts(text, zones[style / 8]);
    } else {
        add_random(text, seed, "--+", random_below(seed, 4) == 0);
        add_random(text, seed, "0123456789", 1 + random_below(seed, 1 + style / 2));
        add_random(text, seed, ".", (type == 'r' || type == 'F') && random_below(seed, 3));
        add_random(text, seed, "0123456789", random_below(seed, 4));
        if (style % 5 == 3 && random_below(seed, 2))
            buffer_printf(text, "e%+d", random_below(seed, 60) - 40);
    }
}

static void add_field(buffer *text, uint64_t *seed, char type, int style, int row) {
    static const char *const inside[] = {"\"\"", ",", "\"\"\"\"", "\n"};
    bool quoted = style % 3 == 0 && random_below(seed, 8);
    buffer_puts(text, quoted ? "\"" : style % 7 ? "" : " ");
    add_value(text, seed, type, style, row);
    while (quoted && type == 't' && style % 2 && random_below(seed, 2)) {
        buffer_puts(text, inside[random_below(seed, style > 20 ? 4 : 3)]);
        add_value(text, seed, type, 1, row);
    }
    buffer_puts(text, quoted ? "\"" : "");
}

static void generated_tables(void **state) {
    (void)state;
    uint64_t seed = (uint64_t)number_from_environment("SEED", 1);
    for (long round = number_from_environment("ROUNDS", 400); round > 0; round--) {
        buffer text = text_new();
        int width = 1 + random_below(&seed, 6);
        int styles[6];
        add_random(&text, &seed, ",,;\t", 1);
        add_random(&text, &seed, round % 3 ? "tttirrsbTNF" : "t", width);
        buffer_puts(&text, "\n");
        for (int c = 0; c < width; c++)
            styles[c] = random_below(&seed, 40);
        for (int row = random_below(&seed, 500); row > 0; row--) {
            for (int c = 0; c < width; c++) {
                add_field(&text, &seed, text.data[1 + c], styles[c], row);
                buffer_append(&text, &(char){text.data[0]}, c + 1 < width);
            }
            buffer_puts(&text, round % 5 ? "\n" : "\r\n");
        }
        size_t first = (size_t)width + 2;
        for (int faults = random_below(&seed, 2) * 20; faults && text.length > first; faults--)
            text.data[first + (size_t)random_below(&seed, (int)(text.length - first))] =
                "\",;\n\r .-:6x"[random_below(&seed, 11)];
        assert_int_equal(fuzz_csv((const uint8_t *)text.data, text.length), 0);
        buffer_free(&text);
    }
}

/* Keys start at any one and may be missing; a number may be a string. */
static void add_object(buffer *text, uint64_t *seed, const char *types, const int *styles,
                       int row) {
    int width = (int)strlen(types), first = random_below(seed, width);
    buffer_puts(text, "{\"x\":1");
    for (int i = 0; i < width; i += 1 + !random_below(seed, 20)) {
        int c = (first + i) % width;
        const char *quote = strchr("tsT", types[c]) || styles[c] % 2 ? "\"" : "";
        buffer_printf(text, ",\"_%c\":%s", 'a' + c, quote);
        add_value(text, seed, types[c], styles[c], row);
        buffer_printf(text, "%s%s", *quote && !random_below(seed, 9) ? "\\u0031" : "", quote);
    }
    buffer_puts(text, random_below(seed, 50) ? "}\n" : "}\r\n \n");
}

static void generated_json(void **state) {
    (void)state;
    uint64_t seed = (uint64_t)number_from_environment("SEED", 1);
    for (long round = number_from_environment("ROUNDS", 200); round > 0; round--) {
        buffer types = text_new(), text = text_new();
        int styles[6];
        add_random(&types, &seed, "tttirrsbTNF", 1 + random_below(&seed, 6));
        for (size_t c = 0; c < types.length; c++)
            styles[c] = random_below(&seed, 40);
        for (int row = 1 + random_below(&seed, 700); row > 0; row--)
            add_object(&text, &seed, types.data, styles, row);
        compare_scanners(text.data, text.length, '{', types.data, NULL);
        buffer_free(&types);
        buffer_free(&text);
    }
}

/* Runs of the kept lines, in which digits change and now and then a byte is spoilt. */
static void generated_logs(void **state) {
    (void)state;
    uint64_t seed = (uint64_t)number_from_environment("SEED", 1);
    glob_t found;
    assert_int_equal(glob("tests/fuzz/kept/log/*.log", 0, NULL, &found), 0);
    for (long round = number_from_environment("ROUNDS", 150); round > 0; round--) {
        buffer model = file_read(found.gl_pathv[(size_t)round % found.gl_pathc]), text = text_new();
        const char *lines = strchr(model.data, '\n') + 1;
        buffer_append(&text, model.data, (size_t)(lines - model.data));
        for (int i = 1; i < 4; i++)
            text.data[i] = (char)('@' + random_below(&seed, 64));
        for (const char *line = lines; *line; line = strchr(line, '\n') + 1)
            for (int copies = 1 + random_below(&seed, 150); copies > 0; copies--)
                buffer_append(&text, line, strcspn(line, "\n") + 1);
        for (char *p = text.data + (lines - model.data); *p; p++) {
            if (*p >= '0' && *p <= '9' && !random_below(&seed, 40))
                *p = (char)('0' + random_below(&seed, 10));
            else if (round % 2 && !random_below(&seed, 900))
                *p = "\"\\ \n\r:,[]=-\033\xE9"[random_below(&seed, 13)];
        }
        assert_int_equal(fuzz_log((const uint8_t *)text.data, text.length), 0);
        buffer_free(&model);
        buffer_free(&text);
    }
    globfree(&found);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_inputs), cmocka_unit_test(generated_tables),
        cmocka_unit_test(generated_json), cmocka_unit_test(generated_logs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
