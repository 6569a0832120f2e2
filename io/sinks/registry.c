#include "io/sinks/registry.h"

#include "core/number/digits.h"
#include "core/number/number.h"

#define DEFAULT_TABLE "result"

static bool is_word(const char *text, const char *word) {
    return spells(text, strlen(text), word);
}

static bool find_format(const char *name, size_t length, output_format *format) {
    static const struct {
        const char *name;
        output_format format;
    } formats[] = {{"csv", OUTPUT_CSV},    {"tsv", OUTPUT_TSV},      {"jsonl", OUTPUT_JSONL},
                   {"json", OUTPUT_JSONL}, {"ndjson", OUTPUT_JSONL}, {"excel", OUTPUT_EXCEL}};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (spells(name, length, formats[i].name)) {
            *format = formats[i].format;
            return true;
        }
    }
    return false;
}

bool output_format_from_name(const char *name, output_format *format) {
    return find_format(name, strlen(name), format);
}

/* Each setter returns NULL, or what the value should have been. */
static const char *set_format(sink_options *o, const char *text) {
    if (!is_word(text, "sqlite"))
        return output_format_from_name(text, &o->format) ? NULL
                                                         : "csv, tsv, jsonl, excel or sqlite";
    o->table = o->table ? o->table : DEFAULT_TABLE;
    return NULL;
}

static const char *set_table(sink_options *o, const char *text) {
    o->table = text;
    return *text ? NULL : "a name";
}

static const char *set_delimiter(sink_options *o, const char *text) {
    if (is_word(text, "tab") || is_word(text, "\\t"))
        text = "\t";
    o->delimiter = *text;
    bool usable = strlen(text) == 1 && (unsigned char)*text < 0x80 && !is_digit(*text) &&
                  !is_letter(*text) && !strchr("\"'\r\n+-.", *text);
    return usable ? NULL : "tab, or one character that is no quote and is not used in numbers";
}

static const char *set_header(sink_options *o, const char *text) {
    bool wanted = true;
    bool known = !*text || parse_boolean(text, strlen(text), &wanted);
    o->no_header = !wanted;
    return known ? NULL : "true or false";
}

static const char *set_compression(sink_options *o, const char *text) {
    o->gzip = is_word(text, "gzip");
    return o->gzip || is_word(text, "none") ? NULL : "gzip or none";
}

status sink_option(sink_options *options, const char *name, const char *text, span at,
                   failure *err) {
    static const struct {
        const char *name;
        const char *(*set)(sink_options *o, const char *text);
    } known[] = {{"format", set_format},
                 {"table", set_table},
                 {"delimiter", set_delimiter},
                 {"header", set_header},
                 {"compression", set_compression}};
    nearest_name nearest = {.word = name};
    text = text ? text : "";
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        nearest_name_offer(&nearest, known[i].name);
        if (!is_word(name, known[i].name))
            continue;
        const char *wanted = known[i].set(options, text);
        if (!wanted)
            return OK;
        fail_at(err, ERR_QUERY, at, "%s cannot be '%s'", known[i].name, text);
        failure_hint(err, "Use %s.", wanted);
        return ERR_QUERY;
    }
    fail_at(err, ERR_QUERY, at, "copy has no option \"%s\"", name);
    if (nearest.best)
        failure_hint(err, "Did you mean \"%s\"?", nearest.best);
    else
        failure_hint(err, "Its options are format, table, delimiter, header and compression.");
    return ERR_QUERY;
}

/* What follows the last point before `end` in the file's name; `end` if there is no point. */
static const char *extension_before(const char *path, const char *end) {
    const char *p = end;
    while (p > path && p[-1] != '.' && p[-1] != '/')
        p--;
    return p > path && p[-1] == '.' ? p : end;
}

static bool is_one_of(const char *text, size_t length, const char *const *words) {
    while (*words && !spells(text, length, *words))
        words++;
    return *words;
}

static status apply_extension(sink_options *o, failure *err) {
    static const char *const databases[] = {"db", "sqlite", "sqlite3", NULL};
    /* Text under one of these names would only mislead the program that opens it. */
    static const char *const unsupported[] = {"parquet", "arrow", "feather", "avro", "orc", "xlsx",
                                              "xls",     "zip",   "zst",     "bz2",  "xz",  NULL};
    const char *end = o->path + strlen(o->path), *extension = extension_before(o->path, end);
    if (is_word(extension, "gz")) {
        o->gzip = true;
        end = extension - 1;
        extension = extension_before(o->path, end);
    }
    size_t length = (size_t)(end - extension);
    if (o->table || o->format != OUTPUT_AUTO || find_format(extension, length, &o->format))
        return OK;
    if (is_one_of(extension, length, databases))
        o->table = DEFAULT_TABLE;
    if (!is_one_of(extension, length, unsupported))
        return OK;
    fail(err, ERR_QUERY, "cannot write %s: .%.*s files are not supported", o->path, (int)length,
         extension);
    failure_hint(err, "Write .csv, .tsv, .jsonl, any of them with .gz, or a SQLite .db. For a "
                      "spreadsheet, write .csv with (format = 'excel').");
    return ERR_QUERY;
}

static bool keep_string(const char **text, arena *a) {
    return !*text || (*text = arena_strndup(a, *text, strlen(*text)));
}

status sink_options_settle(sink_options *o, arena *a, failure *err) {
    if (!keep_string(&o->path, a) || !keep_string(&o->table, a))
        return ERR_MEMORY;
    if (o->path && !*o->path)
        return fail(err, ERR_QUERY, "copy needs the name of a file");
    if (o->path)
        TRY(apply_extension(o, err));
    if (o->table && (o->gzip || o->delimiter || o->format != OUTPUT_AUTO))
        return fail(err, ERR_QUERY, "a SQLite table takes no format, delimiter or compression");
    if (o->format == OUTPUT_AUTO)
        o->format = OUTPUT_CSV;
    return OK;
}
