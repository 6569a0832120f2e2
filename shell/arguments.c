#include "shell/arguments.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "shell/commands.h"

typedef struct {
    const char *heading; /* Of the part of the help that it starts. */
    const char *name;
    const char *value; /* NULL for a switch. */
    const char *help;
} option;

/* The library's options, then the program's own. */
static const option OPTIONS[] = {
    {"Output", "format", "F",
     "table, csv, tsv, jsonl, excel or chart\n"
     "(default: table on a terminal, else csv)"},
    {NULL, "emit", "auto|final|changes", "what to print of a result that changes"},
    {"Input", "follow", NULL, "read files from the start, then as tail -F does"},
    {NULL, "columns", "A,B,C", "names for input that has no header"},
    {NULL, "input-format", "F", "csv, tsv, jsonl, ... (default: from the content)"},
    {NULL, "delimiter", "C", "the character between fields"},
    {NULL, "decimal", "C", "the decimal mark, if the numbers leave it in doubt"},
    {NULL, "pattern", "REGEX", "read log lines; named groups are the columns"},
    {"Time", "time", "COL[:s|ms|us|ns]", "the time column; or row, or arrival"},
    {NULL, "time-format", "FMT", "how times are written, in strptime's codes"},
    {NULL, "lateness", "D|unbounded", "hold rows for D (500ms, 5s, 2m, 1h) to sort them"},
    {NULL, "heartbeat", "D", "move the clock on when an input is silent for D"},
    {NULL, "max-gap", "D", "reject a row that moves the clock by more than D"},
    {"Bad rows, limits and restarts", "strict", NULL, "stop at the first bad or late row"},
    {NULL, "rejects", "FILE", "keep rejected lines in FILE"},
    {NULL, "memory", "SIZE", "the most to use (default: three quarters of RAM)"},
    {NULL, "state", "FILE", "checkpoint to FILE, and resume from it"},
    {"Execution", "threads", "N", "how many to use (default: all cores)"},
    {NULL, "stats", NULL, "print counters on stderr"},
    {NULL, "set", "KEY=VALUE",
     "fusion, fission, reorder, share, incremental,\n"
     "simd = on|off; batch=ROWS; schedule=SEED"},
    {NULL, "file", "FILE", "(-f) run the statements of FILE"},
    {NULL, "help", NULL, "(-h) print this"},
    {NULL, "version", NULL, "print the version"},
};
enum { OWN_OPTIONS = 3, HELP_INDENT = 28 };

static const char USAGE[] =
    "Usage: cql [OPTIONS] QUERY [INPUT...]     run one or more statements\n"
    "       cql [OPTIONS] -f FILE [INPUT...]   run a batch file\n"
    "       cql [OPTIONS] [INPUT...]           the shell, or statements from stdin\n"
    "\n"
    "Continuous SQL over CSV files, logs and pipes. An INPUT is a path\n"
    "(data/trades.csv is named trades), NAME=PATH, or NAME=- for standard input.\n"
    "\n"
    "  cql 'select ticker, sum(shares) from trades group by ticker' trades.csv\n"
    "  cql .schema trades.csv\n"
    "  cql --follow 'select avg(price) from trades [range 1 minute]' trades.csv\n";

static const char EPILOGUE[] =
    "\nExit status: 0 done; 1 bad query, or failed input or output; 2 bad usage;\n"
    "3 done, but some rows were rejected or late. See `man cql` for the language.\n";

const char *option_name(int index) {
    return index < COUNT(OPTIONS) - OWN_OPTIONS ? OPTIONS[index].name : NULL;
}

static void write_help(text *out) {
    text_put(out, USAGE);
    for (const option *o = OPTIONS; o < OPTIONS + COUNT(OPTIONS); o++) {
        if (o->heading)
            text_print(out, "\n%s:\n", o->heading);
        size_t start = out->size;
        text_print(out, "  --%s %s", o->name, o->value ? o->value : "");
        text_repeat(out, " ", HELP_INDENT + 1 - (int)(out->size - start));
        for (const char *c = o->help; *c; c++) {
            text_add(out, c, 1);
            text_repeat(out, " ", *c == '\n' ? HELP_INDENT + 1 : 0);
        }
        text_put(out, "\n");
    }
    text_put(out, EPILOGUE);
}

/* A query may start with a comment. */
static bool is_option(const char *argument) {
    size_t name = strcspn(argument, "= \t\n");
    return argument[0] == '-' && argument[1] && (!argument[name] || argument[name] == '=');
}

static const option *find_option(const char *argument, size_t length) {
    if (length == 2 && (argument[1] == 'f' || argument[1] == 'h'))
        return argument[1] == 'f' ? find_option("--file", 6) : find_option("--help", 6);
    for (const option *o = OPTIONS; o < OPTIONS + COUNT(OPTIONS) && argument[1] == '-'; o++)
        if (strlen(o->name) == length - 2 && strncmp(o->name, argument + 2, length - 2) == 0)
            return o;
    return NULL;
}

/* The option that shares the longest start with `argument`, if that is three letters or more. */
static bool refuse_option(session *s, const char *argument, size_t length) {
    const char *typed = argument + strspn(argument, "-"), *nearest = NULL;
    size_t longest = 2;
    for (const option *o = OPTIONS; o < OPTIONS + COUNT(OPTIONS); o++) {
        size_t shared = 0;
        while (typed[shared] && typed[shared] == o->name[shared])
            shared++;
        if (shared > longest) {
            longest = shared;
            nearest = o->name;
        }
    }
    return session_fail(s, EXIT_USAGE, "unknown option %.*s\n%s%s%s", (int)length, argument,
                        nearest ? "Did you mean --" : "", nearest ? nearest : "",
                        nearest ? "?" : "cql --help lists the options.");
}

static bool apply_option(session *s, const option *o, const char *value, job *out) {
    if (o < OPTIONS + COUNT(OPTIONS) - OWN_OPTIONS)
        return session_set(s, o->name, value);
    if (strcmp(o->name, "file") == 0) {
        if (out->file)
            return session_fail(s, EXIT_USAGE, "-f can be given only once");
        out->file = value;
        return true;
    }
    text answer = {0};
    if (strcmp(o->name, "help") == 0)
        write_help(&answer);
    else
        text_print(&answer, "cql %s\n", cql_version());
    screen_write(&s->display.screen, &answer);
    text_free(&answer);
    return false;
}

/* Applies the options, and moves the other arguments to the front, counting them in `*count`. */
static bool take_options(session *s, int *count, char **arguments, job *out) {
    int total = *count;
    bool ended = false;
    *count = 0;
    for (int i = 0; i < total; i++) {
        char *argument = arguments[i];
        if (ended || !is_option(argument)) {
            arguments[(*count)++] = argument;
            continue;
        }
        if ((ended = strcmp(argument, "--") == 0))
            continue;
        size_t length = strcspn(argument, "=");
        const option *o = find_option(argument, length);
        if (!o)
            return refuse_option(s, argument, length);
        const char *value = argument[length] ? argument + length + 1 : NULL;
        if (o->value && !value && i + 1 == total)
            return session_fail(s, EXIT_USAGE, "%s needs a value: %s", argument, o->value);
        if (o->value && !value)
            value = arguments[++i];
        if (!apply_option(s, o, value, out))
            return false;
    }
    return true;
}

/* A mistyped or not yet written file is better reported as that than as a bad query. */
static bool is_query(const char *argument) {
    bool like_path = strpbrk(argument, "./") && !strpbrk(argument, " \t\n(;*");
    return !is_input(argument) && (!like_path || is_command(argument));
}

static bool has_suffix(const char *string, const char *suffix) {
    size_t size = strlen(string), tail = strlen(suffix);
    return size >= tail && strcmp(string + size - tail, suffix) == 0;
}

static bool take_input(session *s, const char *argument, int *bound, job *out) {
    if (strcmp(argument, "-") == 0 || has_suffix(argument, "=-"))
        out->binds_stdin = true;
    if (strcmp(argument, "-") == 0)
        return true;
    if (has_suffix(argument, ".cql") || has_suffix(argument, ".sql"))
        if (!strchr(argument, '='))
            return session_fail(s, EXIT_USAGE, "to run a batch file, say: cql -f %s", argument);
    if (is_query(argument) && strpbrk(argument, " \n") && !strpbrk(argument, "./"))
        return session_fail(s, EXIT_USAGE,
                            "\"%s\" is not a file\nStatements go in one argument, with ; between "
                            "them, or in the file that -f names.",
                            argument);
    if (!session_bind(s, argument))
        return false;
    if (!cql_name(s->db, (*bound)++, NULL))
        return session_fail(s, EXIT_USAGE,
                            "\"%s\" has the same name as an earlier input\n"
                            "Give each its own, as NAME=PATH.",
                            argument);
    return true;
}

bool arguments_apply(session *s, int count, char **arguments, job *out) {
    *out = (job){0};
    if (!take_options(s, &count, arguments, out))
        return false;
    for (int i = 0, bound = 0; i < count; i++) {
        if (!out->file && !out->query && is_query(arguments[i]))
            out->query = arguments[i];
        else if (out->query && strcasecmp(out->query, "select") == 0)
            return session_fail(s, EXIT_USAGE,
                                "the query must be one argument\n"
                                "Put it in quotes: cql 'select ...' FILE");
        else if (!take_input(s, arguments[i], &bound, out))
            return false;
    }
    if (out->query && strcmp(out->query, "help") == 0)
        return apply_option(s, find_option("-h", 2), NULL, out);
    return true;
}
