/* Text that the printer copies without asking its format comes out as the format would have it. */
#include "io/sinks/printer.h"
#include "tests/support/testing.h"

enum { LONGEST = 70, ROWS = LONGEST + 1 };

/* Prints plain text of every length, with `odd` at `place` if it reaches that far. */
static void check(const text_format *format, char delimiter, char odd, int place, memory *mem) {
    static const value_type types[] = {TYPE_TEXT, TYPE_TEXT};
    static const char *const names[] = {"a", "a name too long for one cell, \"and quoted\""};
    result_shape shape = {.types = {2, types}, .names = names};
    char text[LONGEST], cell[6 * LONGEST + 3];
    memset(text, 'x', sizeof text);
    text[place] = odd;
    batch *rows = batch_alloc(mem, shape.types, ROWS);
    buffer printed = {.mem = mem}, expected = {.mem = mem};
    for (int i = 0; i < ROWS; i++) {
        rows->columns[0].text[i] = rows->columns[1].text[i] = text_borrow(text, i);
        int size = (int)(format->escape(cell, text, i, delimiter) - cell);
        if (format->objects)
            buffer_printf(&expected, "{\"a\":%.*s,\"%s\":%.*s}\n", size, cell,
                          "a name too long for one cell, \\\"and quoted\\\"", size, cell);
        else
            buffer_printf(&expected, "%.*s%c%.*s\n", size, cell, delimiter, size, cell);
    }
    const printer *p = NULL;
    assert_int_equal(printer_new(&shape, format, delimiter, false, &rows->arena, &p), OK);
    assert_int_equal(print_rows(p, rows, &rows->arena, &printed), OK);
    assert_int_equal(printed.length, expected.length);
    assert_memory_equal(printed.data, expected.data, expected.length);
    buffer_free(&printed);
    buffer_free(&expected);
    batch_release(rows);
}

static void every_byte_in_every_place(void **state) {
    (void)state;
    memory mem;
    memory_init(&mem, SIZE_MAX);
    for (int odd = 1; odd < 256; odd++) {
        for (int place = 0; place < LONGEST; place += place < 34 ? 1 : 7) {
            check(&csv_format, odd % 2 ? ';' : ',', (char)odd, place, &mem);
            check(&tsv_format, '\t', (char)odd, place, &mem);
            check(&excel_format, ',', (char)odd, place, &mem);
            check(&json_format, ',', (char)odd, place, &mem);
        }
    }
    memory_destroy(&mem);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_byte_in_every_place)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
