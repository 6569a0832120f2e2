#include "io/schema/options.h"

#include "core/time/calendar.h"

static status keep_text(const char **text, arena *a) {
    return !*text || (*text = arena_strndup(a, *text, strlen(*text))) ? OK : ERR_MEMORY;
}

status options_keep(source_options *o, arena *a) {
    const char **texts[] = {&o->name,         &o->path,        &o->columns, &o->time,
                            &o->input_format, &o->time_format, &o->pattern, &o->table,
                            &o->encoding,     &o->nulls};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        TRY(keep_text(texts[i], a));
    TRY(keep_text(&o->since, a));
    TRY(keep_text(&o->until, a));
    TRY(keep_text(&o->log_format, a));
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
