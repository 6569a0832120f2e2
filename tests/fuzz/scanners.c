#include "tests/fuzz/scanners.h"

#include <inttypes.h>

#include "io/source/class.h"
#include "io/text/scanner.h"
#include "tests/fuzz/targets.h"

enum { MOST_COLUMNS = 6 };

void print_field(buffer *out, const char *bytes, size_t length) {
    buffer_printf(out, "%d:", bytes ? (int)length : -1);
    buffer_append(out, bytes, bytes ? length : 0);
}

static void print_row(const batch *b, uint32_t row, buffer *out, buffer *texts) {
    buffer_printf(
        out, "\n%u@%" PRId64,
        line_of_row(&((const scanned_chunk *)batch_payload(b, &scanned_payload))->lines, row),
        b->time[row]);
    for (int c = 0; c < b->column_count; c++) {
        value x = vector_get(&b->columns[c], row);
        buffer_printf(out, " %d %" PRIx64, x.null, x.text.words[0]);
        if (x.type != TYPE_TEXT)
            continue;
        buffer_append(out, text_data(&x.text), MAX(x.text.length, TEXT_INLINE));
        if (texts)
            print_field(texts, x.null ? NULL : text_data(&x.text), x.text.length);
    }
}

static buffer scan_to_text(const scan_plan *r, scan_input in, memory *mem, buffer *texts) {
    buffer out = {.mem = mem};
    arena scratch = {.mem = mem};
    scan_builder d;
    REQUIRE(builder_open(&d, r, &(chunk){0}, mem) == OK && scan_text(&d, in, &scratch) == OK &&
            builder_finish(&d, 0) == OK);
    arena_free(&scratch);
    const scanned_chunk *p = d.scanned;
    buffer_printf(&out, "%u lines, %zu open", p->lines.count, p->open_length);
    for (uint32_t row = 0; row < d.rows; row++) {
        print_row(d.batch, row, &out, texts);
        for (int c = 0; c < d.batch->column_count; c++) {
            value x = vector_get(&d.batch->columns[c], row);
            bool is_long = x.type == TYPE_TEXT && x.text.length > TEXT_INLINE;
            REQUIRE(d.borrows || !is_long ||
                    (uintptr_t)x.text.pointer - (uintptr_t)in.text > in.length);
        }
    }
    for (const reject *bad = p->rejects; bad && bad < p->rejects + p->reject_count; bad++)
        buffer_printf(&out, "\n%u %u %td %zu %s", bad->row, bad->line, bad->text.bytes - in.text,
                      (size_t)bad->text.length, bad->why);
    batch_release(d.batch);
    return out;
}

static source *open_source(char delimiter, const char *letters, source_reporter *reporter,
                           arena *a) {
    static const char *const names[] = {"_a", "_b", "_c", "_d", "_e", "_f"};
    static const char known[] = "tirsbTNF";
    static const value_type known_types[] = {TYPE_TEXT, TYPE_INT,  TYPE_REAL, TYPE_TIME,
                                             TYPE_BOOL, TYPE_TIME, TYPE_INT,  TYPE_REAL};
    static const int positions[] = {0, 1, 2, 3, 4, 5};
    declared_column columns[MOST_COLUMNS];
    value_type types[MOST_COLUMNS];
    source_options o = source_defaults();
    for (; letters[o.declared_count]; o.declared_count++) {
        int c = o.declared_count;
        types[c] = known_types[strchr(known, letters[c]) - known];
        columns[c] = (declared_column){names[c], types[c]};
        o.time = letters[c] < 'a' ? names[c] : o.time;
    }
    o.name = "s";
    o.declared = columns;
    o.delimiter = delimiter == '{' ? 0 : delimiter;
    o.input_format = delimiter == '{' ? "jsonl" : NULL;
    o.decimal = delimiter == ';' ? ',' : 0;
    source *s;
    source_time time;
    failure err;
    program p = {.arena = a};
    int queue;
    REQUIRE(source_open(&o, reporter, a->mem, &s, &err) == OK && source_start(s, &err) == OK &&
            source_find_time(s, false, &time, &err) == OK && program_input(&p, "s", &queue) == OK);
    scan_spec spec = {o.declared_count, positions,   {o.declared_count, types},
                      time.timing,      time.column, .scale = time.scale};
    REQUIRE(source_add_scan(s, &spec, &p, &queue, &err) == OK);
    return s;
}

void compare_paths(scan_plan *plan, const char *text, size_t length, memory *mem, buffer *rows) {
    char *lines = mem_zalloc(mem, length + 1 + ARENA_PADDING);
    REQUIRE(lines);
    if (length)
        memcpy(lines, text, length);
    lines[length] = '\n';
    scan_input in = {lines, length + 1, .final = length % 2, .general = true};
    buffer expected = scan_to_text(plan, in, mem, rows);
    in.general = false;
    for (int simd = SIMD_NONE; simd <= (int)simd_best(); simd++) {
        plan->simd = (simd_level)simd;
        buffer got = scan_to_text(plan, in, mem, NULL);
        REQUIRE(got.length == expected.length && !memcmp(got.data, expected.data, got.length));
        buffer_free(&got);
    }
    buffer_free(&expected);
    mem_free(lines);
}

void compare_scanners(const char *text, size_t length, char delimiter, const char *types,
                      buffer *rows) {
    memory mem;
    memory_init(&mem, SIZE_MAX);
    arena a = {.mem = &mem};
    source_reporter reporter = {0};
    source *s = open_source(delimiter, types, &reporter, &a);
    compare_paths(s->plans, text, length, &mem, rows);
    source_close(s);
    arena_free(&a);
    REQUIRE(mem.used == 0);
    memory_destroy(&mem);
}
