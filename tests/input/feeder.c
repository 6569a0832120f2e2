#include "tests/input/feeder.h"

#include <poll.h>
#include <stdio.h>
#include <strings.h>

#include "engine/options.h"

#include "core/number/number.h"
#include "core/time/calendar.h"

static void print_value(buffer *out, value x) {
    char text[NUMBER_TEXT_MAX + TIME_TEXT_MAX];
    if (x.null)
        buffer_puts(out, "<null>");
    else if (x.type == TYPE_TEXT)
        buffer_append(out, text_data(&x.text), x.text.length);
    else if (x.type == TYPE_REAL)
        buffer_append(out, text, (size_t)(format_real(text, x.f64) - text));
    else if (x.type == TYPE_TIME)
        buffer_append(out, text, (size_t)(format_timestamp(text, x.i64) - text));
    else
        buffer_append(out, text, (size_t)(format_integer(text, x.i64) - text));
}

/* Also checks the promises that a stream makes. */
static status collect(step *s, batch *item, int port) {
    (void)port;
    feeder *f = (feeder *)s->params;
    int64_t reached = f->progress.frontier;
    for (uint32_t row = 0; row < item->rows; reached = item->time[row++]) {
        char text[TIME_TEXT_MAX];
        assert_true(item->time[row] >= reached);
        if (f->timing > TIMING_FIXED)
            buffer_printf(&f->rows, "%.*s@",
                          (int)(format_clock_time(text, item->time[row], &f->scale, NULL) - text),
                          text);
        buffer_puts(&f->rows, batch_weight(item, row) < 0 ? "-" : "");
        for (int c = 0; c < item->column_count; c++) {
            buffer_puts(&f->rows, c ? "|" : "");
            print_value(&f->rows, vector_get(&item->columns[c], row));
        }
        buffer_puts(&f->rows, "\n");
    }
    assert_true(item->progress.frontier >= reached);
    assert_int_equal(item->tick_count, f->timing == TIMING_FIXED ? 0 : item->rows);
    f->progress = item->progress;
    return OK;
}

static void hear(void *context, report_level level, const char *text) {
    (void)level;
    buffer_printf(context, "%s\n", text);
}

void feeder_init(feeder *f, const char *path, const char *wanted) {
    *f = (feeder){.options = source_defaults(), .wanted = wanted, .threads = 1, .readers = 1};
    f->options.name = "s";
    f->options.path = path;
    memory_init(&f->mem, SIZE_MAX);
    memory_init(&f->text_mem, SIZE_MAX);
    f->rows.mem = f->messages.mem = &f->text_mem;
    buffer_puts(&f->rows, "");
    buffer_puts(&f->messages, "");
    f->reporter = (source_reporter){.say = hear, .context = &f->messages};
    f->progress = progress_at(TIME_START);
    f->arena.mem = &f->mem;
    f->program.arena = &f->arena;
}

void feeder_option(feeder *f, const char *name, const char *text) {
    ast_option option = {.key = name, .value = text ? text : "on"};
    assert_int_equal(option_for_input(&option, &f->options, &f->err), OK);
}

typedef struct {
    char text[256];
    const char *names[FEEDER_COLUMNS];
    value_type types[FEEDER_COLUMNS];
    int columns[FEEDER_COLUMNS];
    int count;
} wishes;

static void read_wishes(const char *wanted, wishes *w) {
    char *rest;
    snprintf(w->text, sizeof w->text, "%s", wanted ? wanted : "");
    for (char *name = strtok_r(w->text, ": ", &rest); name; name = strtok_r(NULL, ": ", &rest)) {
        w->names[w->count] = name;
        assert_true(type_from_name(strtok_r(NULL, ": ", &rest), &w->types[w->count++]));
    }
}

static void find_columns(const feeder *f, wishes *w) {
    const source_info *info = source_describe(f->source);
    for (int i = 0; i < w->count; i++) {
        int c = 0;
        while (c < info->column_count && strcasecmp(info->columns[c].name, w->names[i]) != 0)
            c++;
        assert_in_range(c, 0, info->column_count - 1);
        w->columns[i] = c;
    }
    for (int c = 0; !f->wanted && c < MIN(info->column_count, FEEDER_COLUMNS); c++) {
        w->columns[w->count] = c;
        w->types[w->count++] = TYPE_TEXT;
    }
}

/* Only the first reader's rows are kept. */
static status make_program(feeder *f, wishes *w) {
    static const operator_class collect_class = {.name = "Collect", .fire = collect};
    source_time time;
    find_columns(f, w);
    TRY(source_find_time(f->source, f->timing == TIMING_COLUMN, &time, &f->err));
    assert_true(f->timing != TIMING_COLUMN || time.timing == TIMING_COLUMN);
    f->scale = time.scale;
    scan_spec spec = {w->count,    w->columns, {w->count, w->types}, f->timing,
                      time.column, time.scale, .state_key = "reader"};
    TRY(program_input(&f->program, "s", &f->queue));
    for (int i = 0; i < f->readers; i++) {
        int queue = f->queue;
        TRY(source_add_scan(f->source, &spec, &f->program, &queue, &f->err));
        if (i == 0)
            TRY(program_sink(&f->program, &(stage){.class = &collect_class, .params = f}, queue));
    }
    return program_finish(
        &f->program, &(rewrite_options){.fusion = true, .fission = true, .threads = f->threads});
}

static status persist_variable(void *context, variable_ref *v) {
    variable_persist(v, context);
    return ((archive *)context)->status;
}

status feeder_open(feeder *f) {
    wishes w = {0};
    read_wishes(f->wanted, &w);
    source_options options = f->options;
    options.mentioned = w.names;
    options.mentioned_count = w.count;
    f->mem.fail_after = f->fail_after;
    TRY(source_open(&options, &f->reporter, &f->mem, &f->source, &f->err));
    archive saved =
        f->resume ? archive_for_loading(f->resume->data, f->resume->length) : (archive){0};
    saved.version = SOURCE_STATE_VERSION;
    TRY(f->resume ? source_persist(f->source, &saved, &f->err) : source_start(f->source, &f->err));
    TRY(make_program(f, &w));
    TRY(executor_open(&f->program, &(executor_options){.threads = f->threads}, &f->mem, &f->err,
                      &f->executor));
    return f->resume ? executor_visit_variables(f->executor, persist_variable, &saved) : OK;
}

status feeder_pump(feeder *f) {
    while (!(f->options.resumable && source_at_end(f->source))) {
        batch *chunk;
        TRY(source_next(f->source, &chunk, &f->err));
        if (!chunk)
            break;
        TRY(executor_push(f->executor, f->queue, chunk));
        TRY(executor_run(f->executor));
    }
    return executor_drain(f->executor);
}

void feeder_wait(feeder *f) {
    int64_t micros = MIN(source_deadline(f->source) - source_clock(), 100000);
    poll(&(struct pollfd){source_fd(f->source), POLLIN, 0}, 1, (int)(MAX(micros, 0) / 1000 + 1));
    batch *chunk;
    assert_int_equal(feeder_pump(f), OK);
    assert_int_equal(source_idle(f->source, &chunk, &f->err), OK);
    if (chunk)
        assert_int_equal(executor_push(f->executor, f->queue, chunk), OK);
    assert_int_equal(executor_drain(f->executor), OK);
}

void feeder_await(feeder *f, const char *expected) {
    int64_t deadline = source_clock() + 10 * MICROS_PER_SECOND;
    assert_int_equal(feeder_pump(f), OK);
    while (f->rows.length < strlen(expected) && source_clock() < deadline)
        feeder_wait(f);
    assert_string_equal(f->rows.data, expected);
}

void feeder_save(feeder *f, buffer *out) {
    archive a = archive_for_saving(out);
    assert_int_equal(source_persist(f->source, &a, &f->err), OK);
    assert_int_equal(executor_visit_variables(f->executor, persist_variable, &a), OK);
}

void feeder_stop(feeder *f) {
    executor_close(f->executor);
    source_close(f->source);
    f->executor = NULL;
    f->source = NULL;
    arena_free(&f->arena);
    assert_int_equal(f->mem.used, 0);
}

status feeder_run(feeder *f) {
    status outcome = feeder_open(f);
    if (outcome == OK)
        outcome = feeder_pump(f);
    feeder_stop(f);
    return outcome;
}

void feeder_free(feeder *f) {
    feeder_stop(f);
    buffer_free(&f->rows);
    buffer_free(&f->messages);
    memory_destroy(&f->mem);
    memory_destroy(&f->text_mem);
}
