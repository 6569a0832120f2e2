#include "io/registry.h"

#include "core/paths.h"
#include "io/source/class.h"
#include "io/text/format.h"

extern const source_class text_source, sqlite_source, pushed_source, files_source;
extern const source_class arrow_stream_source, table_file_source;
extern const source_class kafka_source, remote_source;
extern const text_format delimited_text, json_text, pattern_text;
extern const text_format combined_text, syslog_text, cri_text, logfmt_text, lines_text;

/* Saved states hold these positions: add at the end. */
const input_format input_formats[] = {
    [FORMAT_DEFAULT] = {&text_source, &delimited_text, {"csv", "tsv"}},
    {&text_source, &json_text, {"jsonl", "json", "ndjson"}},
    [FORMAT_PATTERN] = {&text_source, &pattern_text, {NULL}},
    {&sqlite_source, NULL, {"sqlite"}},
    {&text_source, &combined_text, {"combined", "nginx", "apache"}},
    {&text_source, &cri_text, {"cri"}},
    {&text_source, &syslog_text, {"syslog"}},
    {&text_source, &logfmt_text, {"logfmt"}},
    {&text_source, &lines_text, {"lines"}},
    {&table_file_source, NULL, {"parquet", "arrow", "feather"}},
};
const int input_format_count = COUNT_OF(input_formats);

int format_named(const char *name) {
    for (int f = 0; name && f < input_format_count; f++)
        for (size_t i = 0; i < COUNT_OF(input_formats[f].names); i++)
            if (input_formats[f].names[i] && !strcasecmp(name, input_formats[f].names[i]))
                return f;
    return FORMAT_NONE;
}

bool input_format_exists(const char *name) {
    return format_named(name) != FORMAT_NONE;
}

int format_given(const source_options *o) {
    if (o->raw_lines)
        return format_named("lines");
    const char *name = o->table ? "sqlite" : o->log_format ? "nginx" : o->input_format;
    return o->pattern ? FORMAT_PATTERN : format_named(name);
}

const source_class *source_class_for(const source_options *o) {
    if (o->is_remote)
        return &remote_source;
    if (o->arrow)
        return &arrow_stream_source;
    if (!o->path && o->fd < 0)
        return &pushed_source;
    if (path_is_topic(o->path))
        return &kafka_source;
    if (!o->is_member && !o->raw_lines && path_names_many(o->path))
        return &files_source;
    int given = format_given(o);
    for (int f = 0; f < input_format_count; f++) {
        const source_class *class = input_formats[f].class;
        if (given == FORMAT_NONE ? class->recognises && class->recognises(o) : f == given)
            return class;
    }
    return &text_source;
}
