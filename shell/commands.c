#include "shell/commands.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "shell/statements.h"

enum { MOST_WORDS = 64 };

typedef struct {
    const char *name, *arguments, *help;
    int least, most;
    /* `words` are the arguments, with NULL after them. */
    bool (*run)(session *s, char **words);
} command;

/* Prints and frees an answer. */
static bool answer(session *s, text *lines) {
    screen_write_raw(&s->display.screen, text_string(lines), lines->size);
    text_free(lines);
    return session_check(s, CQL_OK);
}

static bool run_help(session *s, char **words);

static bool run_tables(session *s, char **words) {
    (void)words;
    text lines = {0};
    const char *name, *kind;
    for (int i = 0; (name = cql_name(s->db, i, &kind)); i++)
        text_print(&lines, "%-6s  %s\n", kind, name);
    if (!lines.size && s->interactive)
        text_put(&lines, "There are none yet: .open a file, or create a stream.\n");
    return answer(s, &lines);
}

/* Always a table, whatever the mode. */
static bool describe(session *s, const char *name, bool titled) {
    display *d = &s->display;
    char *copy = or_give_up(strdup(name));
    text title = {0};
    text_put(&title, d->has_printed ? "\n" : "");
    if (titled)
        text_print(&title, "%s:\n", copy);
    display_format format = d->format;
    d->format = FORMAT_TABLE;
    d->has_printed = false;
    terminal_use_utf8();
    bool done = answer(s, &title) && session_check(s, cql_describe(s->db, copy, display_event, d));
    d->format = format;
    free(copy);
    return done;
}

static bool run_schema(session *s, char **words) {
    if (words[0])
        return describe(s, words[0], false);
    bool done = true;
    const char *name;
    for (int i = 0; (name = cql_name(s->db, i, NULL)); i++)
        done &= describe(s, name, true);
    return done;
}

static bool run_open(session *s, char **words) {
    bool done = true;
    for (; *words && done; words++) {
        const char *path = strchr(*words, '=');
        if (strcmp(path ? path + 1 : *words, "-") == 0)
            return session_fail(s, EXIT_FAILURE, "standard input holds the statements");
        done = session_bind(s, *words);
    }
    return done;
}

static bool run_read(session *s, char **words) {
    return statements_run_file(s, words[0]);
}

static bool run_mode(session *s, char **words) {
    if (words[0])
        return session_set(s, "format", words[0]);
    text line = {0};
    text_print(&line, "%s\n", s->format.bytes);
    return answer(s, &line);
}

static bool run_output(session *s, char **words) {
    return session_redirect(s, words[0] && strcmp(words[0], "stdout") != 0 ? words[0] : NULL);
}

static bool run_set(session *s, char **words) {
    return session_set(s, words[0] + strspn(words[0], "-"), words[1]);
}

static bool run_timer(session *s, char **words) {
    if (strcasecmp(words[0], "on") != 0 && strcasecmp(words[0], "off") != 0)
        return session_fail(s, EXIT_FAILURE, "usage: .timer on|off");
    s->timer = strcasecmp(words[0], "on") == 0;
    return true;
}

static bool run_queries(session *s, char **words) {
    (void)words;
    text lines = {0};
    const char *query;
    for (int i = 0, number; (query = cql_query(s->db, i, &number)); i++) {
        text_print(&lines, "%d  ", number);
        text_add_printable(&lines, query, strlen(query), false);
        long long rows = cql_count(s->db, number)->rows;
        text_put(&lines, "  (");
        text_add_count(&lines, rows);
        text_put(&lines, rows == 1 ? " row read)\n" : " rows read)\n");
    }
    if (!lines.size && s->interactive)
        text_put(&lines, "No query is running.\n");
    return answer(s, &lines);
}

static bool run_stop(session *s, char **words) {
    int number = 0, other;
    if (!words[0] && cql_query(s->db, 1, &other))
        return session_fail(s, EXIT_FAILURE, "several queries are running: .stop N, or .stop all");
    if (words[0] && strcasecmp(words[0], "all") != 0) {
        char *end;
        long given = strtol(words[0], &end, 10);
        number = (int)given;
        if (*end || given < 1 || given != number)
            return session_fail(s, EXIT_FAILURE, "usage: .stop [N|all]");
    }
    bool any = cql_query(s->db, 0, &other);
    if (!session_check(s, cql_stop(s->db, number)))
        return false;
    if (s->interactive)
        screen_say(&s->display.screen, "%s", any ? "stopped" : "No query is running.");
    return true;
}

static bool run_quit(session *s, char **words) {
    (void)words;
    s->quitting = true;
    return true;
}

static const command COMMANDS[] = {
    {".help", "[FUNCTION]", "list these commands, or explain a function", 0, MOST_WORDS, run_help},
    {".open", "[NAME=]PATH...", "give files names that FROM can use", 1, MOST_WORDS, run_open},
    {".tables", "", "list the inputs, streams, tables and views", 0, 0, run_tables},
    {".schema", "[NAME]", "show columns, their types and the time column", 0, 1, run_schema},
    {".read", "FILE", "run the statements and commands of a file", 1, 1, run_read},
    {".mode", "[FORMAT]", "table, csv, tsv, jsonl, excel, raw or chart", 0, 1, run_mode},
    {".output", "[FILE]", "send results to a file, or back to stdout", 0, 1, run_output},
    {".set", "OPTION [VALUE]", "set a command-line option: .set follow on", 1, 2, run_set},
    {".timer", "on|off", "show how long each statement takes", 1, 1, run_timer},
    {".queries", "", "list the standing queries", 0, 0, run_queries},
    {".stop", "[N|all]", "end a standing query", 0, 1, run_stop},
    {".quit", "", "leave, as Ctrl-D does", 0, 0, run_quit},
    {".exit", "", "the same", 0, 0, run_quit},
};

static void add_without_backquotes(text *lines, const char *markdown) {
    for (size_t size; *markdown; markdown += size + (markdown[size] == '`'))
        text_print(lines, "%.*s", (int)(size = strcspn(markdown, "`")), markdown);
}

/* A function by its name, a group of them in brief, or for "functions", the groups. */
static void explain_functions(text *lines, const char *word) {
    cql_function f;
    const char *group = "";
    for (int i = 0; cql_function_at(i, &f); i++) {
        bool named = !strcasecmp(word, f.name);
        if (named || !strcasecmp(word, f.group)) {
            text_put(lines, f.name);
            add_without_backquotes(lines, f.help);
            text_put(lines, "\n");
        }
        if (named)
            text_print(lines, "  %s%s%s\n", f.types, *f.types ? "\n  " : "", f.example);
        if (!strcasecmp(word, "functions") && strcmp(group, f.group) != 0)
            text_print(lines, ".help %s\n", group = f.group);
    }
}

static bool run_help(session *s, char **words) {
    text lines = {0};
    if (words[0])
        explain_functions(&lines, words[0]);
    if (lines.size)
        return answer(s, &lines);
    for (const command *c = COMMANDS; c < COMMANDS + COUNT(COMMANDS); c++)
        text_print(&lines, "%-8s %-15s %s\n", c->name, c->arguments, c->help);
    text_put(&lines, "\n.help functions lists the groups of functions.\n"
                     "A statement ends with a semicolon. Tab completes; Ctrl-C interrupts.\n"
                     "  select ticker, avg(price) from trades [range 1 minute] group by ticker;\n");
    return answer(s, &lines);
}

const char *command_name(int index) {
    return index < COUNT(COMMANDS) ? COMMANDS[index].name : NULL;
}

/* Splits at spaces, except within quotes. Returns how many words there are, and stores those that
 * fit. A final semicolon is typed from habit, and dropped. */
static int split(char *line, char **words) {
    size_t size = strlen(line);
    while (size && strchr("; \t\r", line[size - 1]))
        line[--size] = '\0';
    int count = 0;
    for (char *from = line, *to = line; *(from += strspn(from, " \t")); count++) {
        if (count < MOST_WORDS)
            words[count] = to;
        for (char quote = 0; *from && (quote || !strchr(" \t", *from)); from++) {
            if (quote ? *from == quote : *from == '\'' || *from == '"')
                quote = quote ? 0 : *from;
            else
                *to++ = *from;
        }
        from += *from != '\0';
        *to++ = '\0';
    }
    return count;
}

/* A command may be cut short, as long as only one starts that way. */
static const command *find_command(const char *word) {
    const command *found = NULL;
    for (const command *c = COMMANDS; c < COMMANDS + COUNT(COMMANDS); c++) {
        if (strncasecmp(c->name, word, strlen(word)) != 0)
            continue;
        if (found)
            return NULL;
        found = c;
    }
    return found;
}

static bool run_line(session *s, char *line) {
    char *words[MOST_WORDS + 1] = {line};
    int count = split(line, words) - 1;
    const command *c = find_command(strcmp(words[0], ".q") == 0 ? ".quit" : words[0]);
    if (!c)
        return session_fail(s, EXIT_FAILURE, "unknown command \"%s\"; .help lists them", words[0]);
    if (count < c->least || count > c->most || count >= MOST_WORDS)
        return session_fail(s, EXIT_FAILURE, "usage: %s %s", c->name, c->arguments);
    return c->run(s, words + 1);
}

bool is_command(const char *line) {
    size_t size = strcspn(line, " \t");
    for (const command *c = COMMANDS; c < COMMANDS + COUNT(COMMANDS); c++)
        if (strlen(c->name) == size && strncmp(c->name, line, size) == 0)
            return true;
    return false;
}

const char *command_meant_by(const char *line) {
    static const char *const WORDS[][2] = {
        {"help", ".help"}, {"quit", ".quit"}, {"exit", ".quit"}, {"\\q", ".quit"}};
    size_t size = strcspn(line, " \t;");
    for (int i = 0; i < COUNT(WORDS) && !line[size + strspn(line + size, " \t;")]; i++)
        if (strlen(WORDS[i][0]) == size && strncasecmp(WORDS[i][0], line, size) == 0)
            return WORDS[i][1];
    return NULL;
}

bool command_run(session *s, const char *typed) {
    char *line = or_give_up(strdup(typed));
    bool done = run_line(s, line);
    free(line);
    return done;
}
