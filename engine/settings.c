#include "engine/settings.h"

#include <ctype.h>
#include <sched.h>
#include <strings.h>
#include <unistd.h>

#include "core/number/number.h"
#include "core/time/calendar.h"

enum { MAX_THREADS = 256, MAX_BATCH_ROWS = 1 << 20 };

static const struct {
    const char *name;
    unsigned classes; /* The input_classes that it reaches. */
    bool is_switch, shapes_results;
} input_settings[INPUT_SETTINGS] = {
    {"follow", INPUT_STREAM, true, false},
    {"strict", INPUT_STREAM | INPUT_TABLE | INPUT_PUSHED, true, false},
    {"heartbeat", INPUT_STREAM | INPUT_PUSHED, false, false},
    {"time", INPUT_STREAM | INPUT_PUSHED, false, true},
    {"lateness", INPUT_STREAM | INPUT_PUSHED, false, true},
    {"max-gap", INPUT_STREAM | INPUT_PUSHED, false, true},
    {"columns", INPUT_STREAM, false, true},
    {"pattern", INPUT_STREAM, false, true},
    {"input-format", INPUT_STREAM | INPUT_TABLE, false, true},
    {"delimiter", INPUT_STREAM | INPUT_TABLE, false, true},
    {"decimal", INPUT_STREAM | INPUT_TABLE, false, true},
    {"time-format", INPUT_STREAM | INPUT_TABLE | INPUT_PUSHED, false, true},
};

static const struct {
    const char *name;
    size_t offset;
} switches[] = {
    {"fusion", offsetof(settings, fusion)},
    {"fission", offsetof(settings, fission)},
    {"reorder", offsetof(settings, reorder)},
    {"share", offsetof(settings, share)},
    {"incremental", offsetof(settings, incremental)},
    {"simd", offsetof(settings, simd)},
    {"stats", offsetof(settings, stats)},
    {"stdin", offsetof(settings, use_stdin)},
    {"stdout", offsetof(settings, watch_stdout)},
};

static size_t default_memory_limit(void) {
    long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (size_t)pages / 4 * 3 * (size_t)sysconf(_SC_PAGESIZE) : SIZE_MAX;
}

void settings_init(settings *s, memory *root) {
    *s = (settings){.mem = root, .threads = 1, .checkpoint_interval = MICROS_PER_SECOND};
    s->fusion = s->fission = s->reorder = s->share = s->incremental = s->simd = true;
    root->limit = default_memory_limit();
}

void settings_free(settings *s) {
    mem_free(s->rejects);
    mem_free(s->state);
    for (int i = 0; i < INPUT_SETTINGS; i++)
        mem_free(s->input[i]);
}

static status bad_value(const char *name, const char *text, const char *wanted, failure *err) {
    return fail(err, ERR_USAGE, "%s must be %s, not \"%s\"", name, wanted, text);
}

static status read_switch(const char *name, const char *text, bool *on, failure *err) {
    bool given = true;
    if (text && !parse_boolean(text, strlen(text), &given))
        return bad_value(name, text, "on or off", err);
    *on = given;
    return OK;
}

static bool read_count(const char *text, int64_t most, int64_t *count) {
    return parse_integer(text, strlen(text), count) && *count >= 1 && *count <= most;
}

static status replace_text(settings *s, char **slot, const char *text) {
    char *copy = text ? mem_strdup(s->mem, text) : NULL;
    if (text && !copy)
        return ERR_MEMORY;
    mem_free(*slot);
    *slot = copy;
    return OK;
}

static status set_emit(settings *s, const char *text, failure *err) {
    if (!text || strcasecmp(text, "auto") == 0)
        s->emit = EMIT_AUTO;
    else if (strcasecmp(text, "final") == 0)
        s->emit = EMIT_FINAL;
    else if (strcasecmp(text, "changes") == 0)
        s->emit = EMIT_CHANGES;
    else
        return bad_value("--emit", text, "auto, final or changes", err);
    return OK;
}

static status set_format(settings *s, const char *text, failure *err) {
    output_format format = OUTPUT_AUTO;
    bool drawn = !text || strcasecmp(text, "rows") == 0 || strcasecmp(text, "table") == 0 ||
                 strcasecmp(text, "chart") == 0;
    if (!drawn && !output_format_from_name(text, &format))
        return bad_value("--format", text, "table, csv, tsv, jsonl, excel or chart", err);
    s->format = format;
    return OK;
}

static int usable_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static status set_threads(settings *s, const char *text, failure *err) {
    int64_t count = 1;
    if (text && strcasecmp(text, "all") == 0)
        count = usable_cores();
    else if (text && !read_count(text, INT64_MAX, &count))
        return bad_value("--threads", text, "a whole number of at least 1", err);
    s->threads = (int)MIN(count, MAX_THREADS);
    return OK;
}

static status set_batch(settings *s, const char *text, failure *err) {
    int64_t rows = 0;
    if (text && !read_count(text, MAX_BATCH_ROWS, &rows))
        return bad_value("batch", text, "a number of rows from 1 to 1048576", err);
    s->batch_rows = (uint32_t)rows;
    return OK;
}

static status set_schedule(settings *s, const char *text, failure *err) {
    int64_t seed = 0;
    if (text && !parse_integer(text, strlen(text), &seed))
        return bad_value("schedule", text, "a whole number", err);
    s->random = text != NULL;
    s->seed = (uint64_t)seed;
    return OK;
}

static status set_checkpoint(settings *s, const char *text, failure *err) {
    int64_t nanos = 1000 * MICROS_PER_SECOND;
    if (text && !parse_duration(text, strlen(text), &nanos, NULL))
        return bad_value("checkpoint", text, "a duration such as 500ms or 10s", err);
    s->checkpoint_interval = nanos / 1000;
    return OK;
}

/* Reads 4096, 512K, 32MB or 1.5 GiB; every unit is a power of 1,024. */
static bool read_size(const char *text, double *bytes) {
    static const char units[] = "kmgt";
    size_t digits = strspn(text, "0123456789.");
    if (!parse_real(text, digits, bytes))
        return false;
    const char *rest = text + digits + (text[digits] == ' ');
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    if (unit) {
        *bytes *= (double)(INT64_C(1024) << (10 * (unit - units)));
        rest++;
    }
    return *bytes >= 1 && (!*rest || strcasecmp(rest, "b") == 0 || strcasecmp(rest, "ib") == 0);
}

static status set_memory(settings *s, const char *text, failure *err) {
    double bytes = (double)default_memory_limit();
    if (text && !read_size(text, &bytes))
        return bad_value("--memory", text, "a size such as 512M or 4G", err);
    s->mem->limit = bytes < (double)(SIZE_MAX / 2) ? (size_t)bytes : SIZE_MAX;
    return OK;
}

static status set_rejects(settings *s, const char *text, failure *err) {
    if (text && !*text)
        return bad_value("--rejects", text, "a path", err);
    return replace_text(s, &s->rejects, text);
}

static status set_state(settings *s, const char *text, failure *err) {
    if (text && !*text)
        return bad_value("--state", text, "a path", err);
    return replace_text(s, &s->state, text);
}

static status set_pair(settings *s, const char *text, failure *err) {
    char key[32];
    const char *equals = text ? strchr(text, '=') : NULL;
    if (!equals || (size_t)(equals - text) >= sizeof key || strncmp(text, "set=", 4) == 0)
        return bad_value("--set", text ? text : "", "KEY=VALUE, such as fusion=off", err);
    memcpy(key, text, equals - text);
    key[equals - text] = '\0';
    return settings_set(s, key, equals + 1, err);
}

static const struct {
    const char *name;
    status (*set)(settings *s, const char *text, failure *err);
} setters[] = {
    {"emit", set_emit},     {"format", set_format},     {"threads", set_threads},
    {"batch", set_batch},   {"schedule", set_schedule}, {"checkpoint", set_checkpoint},
    {"memory", set_memory}, {"rejects", set_rejects},   {"state", set_state},
    {"set", set_pair},
};

static status set_input(settings *s, int which, const char *text, failure *err) {
    const char *name = input_settings[which].name;
    if (input_settings[which].is_switch) {
        bool on = false;
        TRY(read_switch(name, text, &on, err));
        text = on ? "true" : NULL;
    }
    source_options trial = source_defaults();
    if (text)
        TRY(source_option_set(&trial, name, text, err));
    return replace_text(s, &s->input[which], text);
}

static bool is_named(nearest_name *search, const char *name) {
    nearest_name_offer(search, name);
    return strcmp(search->word, name) == 0;
}

status settings_set(settings *s, const char *name, const char *text, failure *err) {
    nearest_name search = {.word = name};
    for (size_t i = 0; i < COUNT_OF(setters); i++)
        if (is_named(&search, setters[i].name))
            return setters[i].set(s, text, err);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (is_named(&search, switches[i].name))
            return read_switch(name, text, (bool *)((char *)s + switches[i].offset), err);
    for (int i = 0; i < INPUT_SETTINGS; i++)
        if (is_named(&search, input_settings[i].name))
            return set_input(s, i, text, err);
    fail(err, ERR_USAGE, "there is no option \"%s\"", name);
    if (search.best)
        failure_hint(err, "Did you mean \"%s\"?", search.best);
    return ERR_USAGE;
}

source_options settings_for_input(const settings *s, input_class class) {
    source_options options = source_defaults();
    failure unused;
    for (int i = 0; i < INPUT_SETTINGS; i++)
        if (s->input[i] && (input_settings[i].classes & class))
            (void)source_option_set(&options, input_settings[i].name, s->input[i], &unused);
    options.portable = !s->simd;
    options.parallel = s->threads > 1;
    options.batch_rows = s->batch_rows;
    return options;
}

void settings_print(const settings *s, buffer *out) {
    static const char *const modes[] = {"auto", "final", "changes"};
    buffer_printf(out, "emit=%s\n", modes[s->emit]);
    for (int i = 0; i < INPUT_SETTINGS; i++)
        if (s->input[i] && input_settings[i].shapes_results)
            buffer_printf(out, "%s=%s\n", input_settings[i].name, s->input[i]);
}
