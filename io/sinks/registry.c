/* registry.c: which class and format serve an output. */
#include <strings.h>

#include "io/sinks/class.h"

typedef struct {
    const char *names;      /* As options or extensions, with spaces between. */
    const char *extensions; /* Others that mean it. */
    output_kind kind;
} output_format;

/* The first is the default. */
static const output_format formats[] = {
    {"csv", "", {&file_sink, &csv_format}},
    {"tsv", "", {&file_sink, &tsv_format}},
    {"jsonl json ndjson", "", {&file_sink, &json_format}},
    {"excel", "", {&file_sink, &excel_format}},
    {"sqlite", "db sqlite3", {&table_sink, NULL}},
};

/* Text under one of these names would only mislead the program that opens it. */
static const char unsupported[] = "parquet arrow feather avro orc xlsx xls zip zst bz2 xz";

static status pass_text(destination *d, const char *bytes, size_t size, failure *err) {
    return d->options.write(d->options.context, bytes, size, err);
}

static status pass_rows(destination *d, batch *rows, failure *err) {
    return d->options.take(d->options.context, rows, err);
}

static const sink_class text_callback = {.write_text = pass_text};
static const sink_class row_callback = {.write = pass_rows};

static bool is_listed(const char *list, const char *word, size_t length) {
    for (size_t size; (size = strcspn(list, " ")); list += size + (list[size] == ' '))
        if (size == length && !strncasecmp(list, word, length))
            return true;
    return false;
}

static const output_kind *find_kind(const char *word, size_t length, bool is_extension) {
    for (const output_format *f = formats; f < formats + COUNT_OF(formats); f++)
        if (is_listed(f->names, word, length) ||
            (is_extension && is_listed(f->extensions, word, length)))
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

status output_kind_choose(sink_options *o, output_kind *out, failure *err) {
    if (o->path && !*o->path)
        return fail(err, ERR_QUERY, "copy needs the name of a file");
    const char *path = o->path ? o->path : "", *end = path + strlen(path);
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
    if (!kind && is_listed(unsupported, extension, length))
        return with_hint(err,
                         fail(err, ERR_QUERY, "cannot write %s: .%.*s files are not supported",
                              path, (int)length, extension),
                         "Write .csv, .tsv, .jsonl, any of them with .gz, or a SQLite .db. For a "
                         "spreadsheet, write .csv with (format = 'excel').");
    *out = kind ? *kind : formats[0].kind;
    if (o->take)
        *out = (output_kind){&row_callback, NULL};
    else if (o->write && out->text)
        out->class = &text_callback;
    return OK;
}
