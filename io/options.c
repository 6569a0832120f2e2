#include "io/options.h"

#include <strings.h>

#include "io/delimited/csv.h"

bool is_named(record_field word, const char *name) {
    return word.length && strlen(name) == word.length &&
           !strncasecmp(name, word.bytes, word.length);
}

static const struct {
    const char *name;
    input_format format;
} formats[] = {{"csv", FORMAT_DELIMITED},     {"tsv", FORMAT_DELIMITED},
               {"jsonl", FORMAT_JSON_LINES},  {"json", FORMAT_JSON_LINES},
               {"ndjson", FORMAT_JSON_LINES}, {"sqlite", FORMAT_TABLE}};

static bool find_format(const char *name, input_format *format) {
    for (size_t i = 0; name && i < COUNT_OF(formats); i++) {
        if (!strcasecmp(name, formats[i].name)) {
            *format = formats[i].format;
            return true;
        }
    }
    return false;
}

/* ---- Setting ---- */

typedef status parser(const char *name, const char *text, void *to, failure *err);

static status wrong(failure *err, const char *name, const char *text, const char *wanted) {
    fail(err, ERR_USAGE, "\"%s\" is not a value for %s", text, name);
    failure_hint(err, "Give %s.", wanted);
    return ERR_USAGE;
}

static status set_text(const char *name, const char *text, void *to, failure *err) {
    if (!*text)
        return fail(err, ERR_USAGE, "%s needs a value", name);
    *(const char **)to = text;
    return OK;
}

static status set_format(const char *name, const char *text, void *to, failure *err) {
    input_format format;
    if (!find_format(text, &format))
        return wrong(err, name, text, "csv, tsv, jsonl or sqlite");
    return set_text(name, text, to, err);
}

static status set_time_format(const char *name, const char *text, void *to, failure *err) {
    const char *fault = time_format_fault(text);
    if (fault)
        return fail(err, ERR_USAGE, "%s does not support \"%.2s\"", name, fault);
    return set_text(name, text, to, err);
}

static status set_delimiter(const char *name, const char *text, void *to, failure *err) {
    if (!strcmp(text, "\\t") || !strcasecmp(text, "tab"))
        text = "\t";
    if (strlen(text) != 1 || (unsigned char)*text >= 0x80 || strchr("\"\r\n", *text))
        return wrong(err, name, text, "\"tab\", or one ASCII character that is not a quote");
    *(char *)to = *text;
    return OK;
}

static status set_decimal(const char *name, const char *text, void *to, failure *err) {
    if (strcmp(text, ".") != 0 && strcmp(text, ",") != 0)
        return wrong(err, name, text, "\".\" or \",\"");
    *(char *)to = *text;
    return OK;
}

static status set_duration(const char *name, const char *text, void *to, failure *err) {
    int64_t nanos;
    if (!parse_duration(text, strlen(text), &nanos, NULL))
        return wrong(err, name, text, "a duration such as 500ms, 5s, 2m, 1h or 1d");
    *(int64_t *)to = nanos / 1000 + (nanos % 1000 > 0);
    return OK;
}

static status set_lateness(const char *name, const char *text, void *to, failure *err) {
    if (strcasecmp(text, "unbounded") != 0)
        return set_duration(name, text, to, err);
    *(int64_t *)to = LATENESS_UNBOUNDED;
    return OK;
}

static status set_switch(const char *name, const char *text, void *to, failure *err) {
    return parse_boolean(text, strlen(text), to) ? OK : wrong(err, name, text, "on or off");
}

typedef struct {
    const char *name;
    parser *set;
    size_t offset;
} option;

static const option *find_option(const char *name) {
    static const option options[] = {
        {"columns", set_text, offsetof(source_options, columns)},
        {"time", set_text, offsetof(source_options, time)},
        {"input-format", set_format, offsetof(source_options, input_format)},
        {"time-format", set_time_format, offsetof(source_options, time_format)},
        {"pattern", set_text, offsetof(source_options, pattern)},
        {"table", set_text, offsetof(source_options, table)},
        {"delimiter", set_delimiter, offsetof(source_options, delimiter)},
        {"decimal", set_decimal, offsetof(source_options, decimal)},
        {"lateness", set_lateness, offsetof(source_options, lateness)},
        {"heartbeat", set_duration, offsetof(source_options, heartbeat)},
        {"max-gap", set_duration, offsetof(source_options, max_gap)},
        {"follow", set_switch, offsetof(source_options, follow)},
        {"strict", set_switch, offsetof(source_options, strict)},
    };
    char dashed[16] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof dashed; i++)
        dashed[i] = name[i] == '_' ? '-' : name[i];
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (!strcasecmp(dashed, options[i].name))
            return &options[i];
    return NULL;
}

bool source_option_exists(const char *name) {
    return find_option(name) != NULL;
}

status source_option_set(source_options *o, const char *name, const char *text, failure *err) {
    const option *found = find_option(name);
    if (!found)
        return fail(err, ERR_USAGE, "there is no input option \"%s\"", name);
    if (!text && found->set != set_switch)
        return fail(err, ERR_USAGE, "%s needs a value", found->name);
    return found->set(found->name, text ? text : "on", (char *)o + found->offset, err);
}

/* ---- Keeping ---- */

static status keep_text(const char **text, arena *a) {
    return !*text || (*text = arena_strndup(a, *text, strlen(*text))) ? OK : ERR_MEMORY;
}

status options_keep(source_options *o, arena *a) {
    const char **texts[] = {&o->name,         &o->path,        &o->columns, &o->time,
                            &o->input_format, &o->time_format, &o->pattern, &o->table};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(keep_text(texts[i], a));
    declared_column *declared =
        arena_copy(a, o->declared, (size_t)o->declared_count * sizeof *declared);
    const char **mentioned =
        (const char **)arena_copy(a, o->mentioned, (size_t)o->mentioned_count * sizeof *mentioned);
    if (!declared || !mentioned)
        return ERR_MEMORY;
    for (int i = 0; i < o->declared_count; i++)
        TRY(keep_text(&declared[i].name, a));
    for (int i = 0; i < o->mentioned_count; i++)
        TRY(keep_text(&mentioned[i], a));
    o->declared = declared;
    o->mentioned = mentioned;
    return OK;
}

/* ---- Reading ---- */

time_option options_time(const source_options *o) {
    if (!o->time)
        return (time_option){.timing = TIMING_NONE};
    if (!strcasecmp(o->time, "row"))
        return (time_option){.timing = TIMING_ROW};
    if (!strcasecmp(o->time, "arrival"))
        return (time_option){.timing = TIMING_ARRIVAL};
    time_option time = {.timing = TIMING_COLUMN, .column = field_of_text(o->time)};
    const char *colon = strrchr(o->time, ':');
    int64_t unit = colon ? duration_unit(colon + 1, strlen(colon + 1)) : 0;
    if (unit) {
        time.column.length = (uint32_t)(colon - o->time);
        time.nanos_per_number = unit;
    }
    return time;
}

bool options_format(const source_options *o, input_format *format) {
    if (!o->pattern && !o->table)
        return find_format(o->input_format, format);
    *format = o->pattern ? FORMAT_PATTERN : FORMAT_TABLE;
    return true;
}

char options_delimiter(const source_options *o) {
    bool tabs = o->input_format && !strcasecmp(o->input_format, "tsv");
    return o->delimiter || !tabs ? o->delimiter : '\t';
}

status options_names(const source_options *o, arena *a, record_field **names, int *count) {
    *names = NULL;
    *count = 0;
    for (const char *next = o->columns; next;) {
        size_t length = strcspn(next, ",");
        TRY(APPEND(a, *names, *count, field_trim((record_field){next, (uint32_t)length})));
        next = next[length] ? next + length + 1 : NULL;
    }
    for (int i = 0; !o->columns && i < o->declared_count; i++)
        TRY(APPEND(a, *names, *count, field_of_text(o->declared[i].name)));
    return OK;
}

bool options_mention(const source_options *o, record_field word) {
    for (int i = 0; i < o->mentioned_count; i++)
        if (is_named(word, o->mentioned[i]))
            return true;
    for (int i = 0; i < o->declared_count; i++)
        if (is_named(word, o->declared[i].name))
            return true;
    return false;
}
