/* A file of any text, through the guessing of its format and then through every path that reads it.
 *
 * The first line is no part of the file. Its first byte chooses an option, the second two switches,
 * and the next two which columns are used; the rest is the option's value. */
#include <sys/mman.h>
#include <unistd.h>

#include "io/source/class.h"
#include "io/text/format.h"
#include "tests/fuzz/scanners.h"
#include "tests/fuzz/targets.h"

enum { CHOICES = 4, MOST_COLUMNS = 12 };

static source_options choose_options(const uint8_t *choices, const char *value) {
    static const char *const formats[8] = {NULL, "combined", "syslog", "logfmt", "cri", "lines"};
    source_options o = source_defaults();
    o.name = "s";
    o.input_format = formats[choices[0] % 8];
    o.log_format = choices[0] % 8 == 6 ? value : NULL;
    o.time_format = choices[0] % 8 == 7 && *value && !time_format_fault(value) ? value : NULL;
    o.multiline = choices[1] & 1;
    o.skip_unmatched = choices[1] & 2;
    return o;
}

static void add_scan(source *s, unsigned unused, arena *a) {
    const source_info *info = source_describe(s);
    int columns[MOST_COLUMNS], count = 0, queue;
    value_type types[MOST_COLUMNS];
    for (int c = 0; c < MIN(info->column_count, MOST_COLUMNS); c++) {
        columns[count] = c;
        types[count] = info->columns[c].type ? info->columns[c].type : TYPE_TEXT;
        count += !(unused >> c & 1);
    }
    source_time time;
    failure err;
    program p = {.arena = a};
    REQUIRE(source_find_time(s, false, &time, &err) == OK && program_input(&p, "s", &queue) == OK);
    scan_spec spec = {count,       columns,     {count, types},
                      time.timing, time.column, .scale = time.scale};
    REQUIRE(source_add_scan(s, &spec, &p, &queue, &err) == OK);
}

static void cut_all(source *s) {
    failure err;
    for (status outcome = OK; outcome == OK && !source_ended(s);) {
        batch *item;
        outcome = source_next(s, &item, &err);
        batch_release(item);
    }
}

int fuzz_log(const uint8_t *data, size_t size) {
    const uint8_t *text = size > CHOICES ? memchr(data + CHOICES, '\n', size - CHOICES) : NULL;
    if (!text)
        return 0;
    memory mem;
    memory_init(&mem, SIZE_MAX);
    arena a = {.mem = &mem};
    const char *value =
        arena_strndup(&a, (const char *)data + CHOICES, (size_t)(text - data) - CHOICES);
    size -= (size_t)(++text - data);
    source_options o = choose_options(data, value);
    o.fd = memfd_create("log", 0);
    REQUIRE(pwrite(o.fd, text, size, 0) == (ssize_t)size);
    source_reporter reporter = {0};
    source *s;
    failure err;
    if (source_open(&o, &reporter, &mem, &s, &err) == OK && source_start(s, &err) == OK &&
        text_format_of(&s->schema)) {
        add_scan(s, data[2] % 64 | data[3] % 64 << 6, &a);
        compare_paths(s->plans, (const char *)text, size, &mem, NULL);
        cut_all(s);
    }
    source_close(s);
    close(o.fd);
    arena_free(&a);
    REQUIRE(mem.used == 0);
    memory_destroy(&mem);
    return 0;
}
