#include "shell/arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "shell/commands.h"

/* getopt_long gives a long option as its place in the table, plus LONG_CODE. */
enum { LONG_CODE = 256, HELP_INDENT = 29, HELP_WIDTH = 80 };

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

/* Adds `words` to the line that began at `start`, in a column of their own. */
static void write_column(text *out, size_t start, const char *words) {
    for (const char *word = words; *word; word += strspn(word, " ")) {
        int size = (int)strcspn(word, " "), used = (int)(out->size - start);
        if (word == words ? used >= HELP_INDENT : used + size >= HELP_WIDTH) {
            text_put(out, "\n");
            start = out->size;
        }
        text_repeat(out, " ", HELP_INDENT - 1 - (int)(out->size - start));
        text_print(out, " %.*s", size, word);
        word += size;
    }
    text_put(out, "\n");
}

static void write_help(text *out) {
    text_put(out, USAGE);
    const cql_option *o;
    for (int i = 0; (o = cql_option_at(i)); i++) {
        if (o->heading)
            text_print(out, "\n%s:\n", o->heading);
        size_t start = out->size;
        if (o->places & CQL_FOR_PROGRAM)
            text_print(out, "  --%s %s", o->name, o->value ? o->value : "");
        else if (o->places & CQL_FOR_SET)
            text_print(out, "  %s=%s", o->name, o->value ? o->value : "on|off");
        if (o->letter)
            text_print(out, "%s(-%c)", o->value ? " " : "", o->letter);
        if (out->size > start)
            write_column(out, start, o->help);
    }
    text_put(out, EPILOGUE);
}

/* A query may start with a comment. */
static bool is_option(const char *argument) {
    size_t name = strcspn(argument, "= \t\n");
    return argument[0] == '-' && argument[1] && (!argument[name] || argument[name] == '=');
}

/* Whether `typed` is mostly the start of `name`, or differs by one letter or a swap of two. */
static bool resembles(const char *typed, size_t length, const char *name) {
    size_t size = strlen(name), start = 0, end = 0;
    while (start < length && typed[start] == name[start])
        start++;
    while (start + end < length && start + end < size &&
           typed[length - 1 - end] == name[size - 1 - end])
        end++;
    bool swapped = length == size && start + end + 2 == size && typed[start] == name[start + 1] &&
                   typed[start + 1] == name[start];
    return (start >= 3 && 3 * start > 2 * length) || swapped ||
           start + end + 1 >= (length > size ? length : size);
}

static bool refuse_option(session *s, const char *argument, size_t length) {
    const char *typed = argument + strspn(argument, "-"), *nearest = NULL;
    const cql_option *o;
    for (int i = 0; (o = cql_option_at(i)); i++)
        if ((o->places & CQL_FOR_PROGRAM) && resembles(typed, strcspn(typed, "="), o->name) &&
            (!nearest || strncmp(typed, o->name, strlen(nearest) + 1) == 0))
            nearest = o->name;
    return session_fail(s, EXIT_USAGE, "unknown option %.*s\n%s%s%s", (int)length, argument,
                        nearest ? "Did you mean --" : "", nearest ? nearest : "",
                        nearest ? "?" : "cql --help lists the options.");
}

/* Prints the help or the version, after which there is nothing more to do. */
static bool answer(session *s, bool with_help) {
    text lines = {0};
    if (with_help)
        write_help(&lines);
    else
        text_print(&lines, "cql %s\n", cql_version());
    screen_write(&s->display.screen, &lines);
    text_free(&lines);
    return false;
}

static bool apply_option(session *s, const cql_option *o, const char *value, job *out) {
    if (o->places & CQL_FOR_HANDLE)
        return session_set(s, o->name, value);
    if (o->letter != 'f')
        return answer(s, o->letter == 'h');
    if (out->file)
        return session_fail(s, EXIT_USAGE, "-f can be given only once");
    out->file = value;
    return true;
}

/* The table as getopt_long takes it. A switch may have a value too, as in --follow=off. */
static struct option *list_options(text *letters) {
    struct option *list = allocate(1, sizeof *list);
    text_put(letters, "+:");
    const cql_option *o;
    for (int i = 0, count = 0; (o = cql_option_at(i)); i++) {
        if (!(o->places & CQL_FOR_PROGRAM))
            continue;
        list = reallocate(list, count + 2, sizeof *list);
        list[count++] = (struct option){o->name, o->value ? required_argument : optional_argument,
                                        NULL, LONG_CODE + i};
        list[count] = (struct option){0};
        if (o->letter)
            text_print(letters, o->value ? "%c:" : "%c::", o->letter);
    }
    return list;
}

/* The option that getopt_long found, if `length` bytes spell it in full. An abbreviation is
 * refused, since the next option to be added could change its meaning. */
static const cql_option *option_spelt(int code, size_t length) {
    const cql_option *o;
    for (int i = 0; (o = cql_option_at(i)); i++)
        if (code == LONG_CODE + i ? length == 2 + strlen(o->name)
                                  : code == o->letter && length == 2)
            return o;
    return NULL;
}

/* Acts on the `code` that getopt_long gave for `argument`. */
static bool take_option(session *s, int code, const char *argument, job *out) {
    size_t length = strcspn(argument, "=");
    const cql_option *o = option_spelt(code == ':' ? optopt : code, length);
    if (!o)
        return refuse_option(s, argument, length);
    if (code == ':')
        return session_fail(s, EXIT_USAGE, "%s needs a value: %s", argument, o->value);
    return apply_option(s, o, argument[length] ? argument + length + 1 : optarg, out);
}

/* Applies the options, and moves the operands to the front, counting them in `*count`. */
static bool take_options(session *s, int total, char **arguments, int *count, job *out) {
    text letters = {0};
    struct option *list = list_options(&letters);
    bool going = true;
    for (bool ended = false; going && optind < total;) {
        char *argument = arguments[optind];
        if (ended || !is_option(argument)) {
            arguments[(*count)++] = arguments[optind++];
            continue;
        }
        int code = getopt_long(total, arguments, letters.bytes, list, NULL);
        ended = code == -1;
        going = ended || take_option(s, code, argument, out);
    }
    text_free(&letters);
    free(list);
    return going;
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

/* A Sawzall script reads all its inputs in turn, so their names only keep them apart. */
static bool take_lines(session *s, const char *argument, int number) {
    text name = {0};
    text_print(&name, "input%d", number);
    bool is_bound = session_bind_as(s, name.bytes, argument);
    text_free(&name);
    return is_bound;
}

static bool take_input(session *s, const char *argument, int *bound, job *out) {
    if (strcmp(argument, "-") == 0 || has_suffix(argument, "=-"))
        out->binds_stdin = true;
    if (s->runs_sawzall)
        return take_lines(s, argument, ++*bound);
    if (strcmp(argument, "-") == 0)
        return true;
    if (has_suffix(argument, ".cql") || has_suffix(argument, ".sql"))
        if (!strchr(argument, '='))
            return session_fail(s, EXIT_USAGE, "to run a batch file, say: cql -f %s", argument);
    bool is_program = has_suffix(argument, ".szl") || has_suffix(argument, ".str");
    if (is_program && !strchr(argument, '=') && !out->file && !out->query)
        return session_fail(s, EXIT_USAGE, "to run a program, say: cql -f %s", argument);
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

bool arguments_apply(session *s, int total, char **arguments, job *out) {
    *out = (job){0};
    int count = 0;
    if (!take_options(s, total, arguments, &count, out))
        return false;
    const char *extension = out->file ? strrchr(out->file, '.') : NULL;
    s->runs_sawzall = extension && strcasecmp(extension, ".szl") == 0;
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
        return answer(s, true);
    return true;
}
