/* registry.c: which class and format serve an output. */
#include "core/paths.h"
#include "core/word_list.h"
#include "io/sinks/class.h"

typedef struct {
    const char *names, *extensions; /* With spaces between. */
    output_kind kind;
} output_format;

/* The first is the default. */
static const output_format formats[] = {
    {"csv", "csv", {&file_sink, &csv_format}},
    {"tsv", "tsv", {&file_sink, &tsv_format}},
    {"jsonl json ndjson", "jsonl json ndjson", {&file_sink, &json_format}},
    {"excel", "excel", {&file_sink, &excel_format}},
    {"raw", "", {&file_sink, &raw_format}},
    {"sqlite", "sqlite sqlite3 db", {&growing_table_sink, NULL}},
    {"prometheus prom", "prom", {&prometheus_sink, NULL}},
    {"parquet", "parquet", {&parquet_sink, NULL}},
    {"arrow feather", "arrow feather", {&arrow_sink, NULL}},
};

/* Text under one of these names would only mislead the program that opens it. */
static const char unsupported[] = "arrows avro orc xlsx xls zip zst bz2 xz";

static status pass_text(destination *d, const char *bytes, size_t size, failure *err) {
    return d->options.write(d->options.context, bytes, size, err);
}

static status pass_rows(destination *d, batch *rows, failure *err) {
    return d->options.take(d->options.context, rows, err);
}

static const sink_class text_callback = {.write_text = pass_text};
static const sink_class row_callback = {.write = pass_rows};

static const output_kind *find_kind(const char *word, size_t length, bool is_extension) {
    for (const output_format *f = formats; f < formats + COUNT_OF(formats); f++)
        if (word_list_has(is_extension ? f->extensions : f->names, word, length))
            return &f->kind;
    return NULL;
}

bool output_format_exists(const char *name) {
    return find_kind(name, strlen(name), false) != NULL;
}

bool output_format_is_text(const char *name) {
    const output_kind *kind = find_kind(name, strlen(name), false);
    return kind && kind->text;
}

/* What follows the last point before `end` in the file's name; `end` if there is no point. */
static const char *extension_before(const char *path, const char *end) {
    const char *p = end;
    while (p > path && p[-1] != '.' && p[-1] != '/')
        p--;
    return p > path && p[-1] == '.' ? p : end;
}

static status choose_format(sink_options *o, output_kind *out, failure *err) {
    const char *path = o->path && !o->program ? o->path : "", *end = path + strlen(path);
    const char *extension = extension_before(path, end);
    if (!strcasecmp(extension, "gz")) {
        o->gzip = true;
        end = extension - 1;
        extension = extension_before(path, end);
    }
    size_t length = (size_t)(end - extension);
    const char *name = o->table ? "sqlite" : o->format;
    const output_kind *kind =
        name ? find_kind(name, strlen(name), false) : find_kind(extension, length, true);
    if (!kind && word_list_has(unsupported, extension, length))
        return with_hint(err,
                         fail(err, ERR_QUERY, "cannot write %s: .%.*s files are not supported",
                              path, (int)length, extension),
                         "Write .csv, .tsv, .jsonl, any of them with .gz, .parquet, .arrow, or a "
                         "SQLite .db. For a spreadsheet, write .csv with (format = 'excel').");
    *out = kind ? *kind : formats[0].kind;
    return OK;
}

/* What the options ask for that the format cannot give, or NULL. */
static const char *find_misfit(const sink_options *o, const output_kind *kind) {
    if (o->path && !*o->path)
        return o->program ? "copy needs a command" : "copy needs the name of a file";
    bool has_footer = kind->class == &parquet_sink || kind->class == &arrow_sink;
    if (has_footer && (!o->path || o->program))
        return "only a file can be Parquet or Arrow";
    if (has_footer && o->direct)
        return "a Parquet or Arrow file cannot be resumed, as --state needs; write CSV, JSON Lines "
               "or SQLite, and convert that";
    if (!kind->text && (!o->path || o->program))
        return "only a file can be a SQLite database or hold Prometheus metrics";
    if (o->mode != MODE_REPLACE && kind->class != &growing_table_sink &&
        (o->mode != MODE_CURRENT || kind->class != &prometheus_sink))
        return "mode is for a SQLite table, such as one in a file whose name ends in .db";
    if (o->program && o->gzip)
        return "a program gets its rows uncompressed";
    if (o->each && !o->program)
        return "each is for copy ... to program 'COMMAND'";
    if (o->each && (o->format || o->delimiter || o->no_header))
        return "with each, columns are variables, which have no format, delimiter or header";
    return NULL;
}

static status choose_topic(const sink_options *o, output_kind *out, failure *err) {
    const output_kind *named = o->format ? find_kind(o->format, strlen(o->format), false) : NULL;
    *out = (output_kind){&kafka_sink, NULL};
    if ((named && named->text != &json_format) || o->table || o->mode || o->each || o->delimiter ||
        o->no_header || o->gzip)
        return with_hint(err, fail(err, ERR_QUERY, "a Kafka topic gets each row as a JSON object"),
                         "Its options are key, kafka_config and \"kafka.NAME\".");
    return OK;
}

status output_kind_choose(sink_options *o, output_kind *out, failure *err) {
    if (!o->program && path_is_topic(o->path))
        return choose_topic(o, out, err);
    if (o->key || o->kafka.setting_count)
        return fail(err, ERR_QUERY, "key and \"kafka.NAME\" are for copy ... to 'kafka://...'");
    TRY(choose_format(o, out, err));
    const char *misfit = find_misfit(o, out);
    if (misfit)
        return fail(err, ERR_QUERY, "%s", misfit);
    if (o->take || o->each)
        *out = (output_kind){o->take ? &row_callback : &each_row_sink, NULL};
    else if (o->write || o->program)
        out->class = o->write ? &text_callback : &piped_sink;
    else if (o->mode == MODE_CURRENT && out->class == &growing_table_sink)
        out->class = &current_table_sink;
    return OK;
}

status sink_choose_use(const sink_options *options, result_use *out, failure *err) {
    sink_options chosen = *options;
    output_kind kind;
    TRY(output_kind_choose(&chosen, &kind, err));
    *out = kind.text && kind.text->objects ? USE_JSON : kind.class->use;
    return OK;
}
