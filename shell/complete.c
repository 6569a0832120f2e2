#include "shell/complete.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "shell/commands.h"

typedef struct {
    completions found;
    const char *start; /* What has been typed of the word. */
} search;

static bool is_word_byte(char c) {
    return isalnum((unsigned char)c) || c == '_' || (c & 0x80);
}

static void offer(search *q, const char *word, size_t size) {
    completions *c = &q->found;
    if (size < c->typed || strncasecmp(word, q->start, c->typed) != 0)
        return;
    text safe = {0};
    text_add_printable(&safe, word, size, false);
    c->words = reallocate(c->words, c->count + 1, sizeof *c->words);
    c->words[c->count++] = safe.bytes;
}

static void offer_all(search *q, const char *word_at(int index)) {
    for (int i = 0; word_at(i); i++)
        offer(q, word_at(i), strlen(word_at(i)));
}

/* The options that `.set` can change, or with `named`, the values of that one. */
static void offer_options(search *q, const char *named) {
    const cql_option *o;
    for (int i = 0; (o = cql_option_at(i)); i++) {
        if (!(o->places & CQL_FOR_PROGRAM) || !(o->places & CQL_FOR_HANDLE))
            continue;
        const char *list = !named ? o->name : strcmp(o->name, named) == 0 ? o->value : "";
        for (size_t size; (size = strcspn(list, "|")); list += size + (list[size] == '|'))
            offer(q, list, size);
    }
}

static void offer_paths(search *q) {
    text pattern = {0};
    text_print(&pattern, "%s*", q->start);
    glob_t paths = {0};
    glob(pattern.bytes, GLOB_MARK, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++)
        offer(q, paths.gl_pathv[i], strlen(paths.gl_pathv[i]));
    globfree(&paths);
    text_free(&pattern);
}

/* A name that is not one word is offered in its quotes. */
static void offer_name(search *q, const char *name, size_t size) {
    size_t plain = 0;
    while (plain < size && is_word_byte(name[plain]))
        plain++;
    int count = q->found.count;
    offer(q, name, size);
    if (plain < size && q->found.count > count) {
        text quoted = {0};
        text_print(&quoted, "\"%s\"", q->found.words[count]);
        free(q->found.words[count]);
        q->found.words[count] = quoted.bytes;
    }
}

static int offer_column(void *context, cql_event event, const cql_result *result) {
    if (event == CQL_ROW) {
        cql_value name = cql_row_value(result, 0);
        offer_name(context, name.text, name.length);
    }
    return 0;
}

static void offer_source(search *q, session *s, const char *name, bool with_columns) {
    char *copy = or_give_up(strdup(name));
    offer_name(q, copy, strlen(copy));
    if (with_columns)
        cql_describe(s->db, copy, offer_column, q);
    free(copy);
}

/* The catalog's names, then those that ./NAME.csv stands for. Unless `statement` is NULL, columns
 * come from the former, and from the files that it mentions. What cannot be described has none. */
static void offer_sources(search *q, session *s, const char *statement) {
    const char *name;
    for (int i = 0; (name = cql_name(s->db, i, NULL)); i++)
        offer_source(q, s, name, statement);
    glob_t files = {0};
    glob("*.csv", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        *strrchr(files.gl_pathv[i], '.') = '\0';
        offer_source(q, s, files.gl_pathv[i],
                     statement && strcasestr(statement, files.gl_pathv[i]));
    }
    globfree(&files);
}

static void start_at(search *q, const char *start) {
    q->start = start;
    q->found.typed = strlen(start);
}

static const char *function_name_at(int index) {
    cql_function f;
    return cql_function_at(index, &f) ? f.name : NULL;
}

static void complete_command(search *q, session *s, const char *line) {
    const char *word = line + strlen(line);
    while (word > line && !strchr(" ='\"", word[-1]))
        word--;
    start_at(q, word);
    if (word == line)
        offer_all(q, command_name);
    else if (strncmp(line, ".sc", 3) == 0)
        offer_sources(q, s, NULL);
    else if (strncmp(line, ".h", 2) == 0)
        offer_all(q, function_name_at);
    else if (strncmp(line, ".se", 3) == 0)
        offer_options(q, NULL);
    else if (strncmp(line, ".m", 2) == 0)
        offer_options(q, "format");
    else if (strncmp(line, ".o", 2) == 0 || strncmp(line, ".r", 2) == 0)
        offer_paths(q);
}

static bool follows(const char *statement, const char *word, const char *keyword) {
    size_t size = strlen(keyword);
    while (word > statement && isspace((unsigned char)word[-1]))
        word--;
    return (size_t)(word - statement) >= size && strncasecmp(word - size, keyword, size) == 0 &&
           (word - size == statement || !is_word_byte(*(word - size - 1)));
}

static void complete_statement(search *q, session *s, const char *before, const char *statement) {
    const char *string = NULL, *word = before + strlen(before);
    for (const char *at = before; (at = strchr(at, '\'')); at++)
        string = string ? NULL : at + 1;
    if (string) {
        start_at(q, string);
        offer_paths(q);
        return;
    }
    while (word > before && is_word_byte(word[-1]))
        word--;
    start_at(q, word);
    bool is_source = follows(before, word, "from") || follows(before, word, "join") ||
                     follows(before, word, "into");
    bool first = word == before + strspn(before, " \t\n");
    if (!first)
        offer_sources(q, s, is_source ? NULL : statement);
    /* The user's own names come before the language's many. */
    if (!q->found.count && !is_source && (word == before || word[-1] != '.') && *word) {
        offer_all(q, cql_keyword);
        for (int i = 0; i < q->found.count && isupper((unsigned char)*word); i++)
            for (char *c = q->found.words[i]; *c; c++)
                *c = (char)toupper((unsigned char)*c);
    }
}

static int compare_words(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_and_merge(completions *c) {
    qsort(c->words, c->count, sizeof *c->words, compare_words);
    int kept = 1;
    c->shared = strlen(c->words[0]);
    for (int i = 1; i < c->count; i++) {
        while (strncmp(c->words[i], c->words[0], c->shared) != 0 ||
               (c->shared && (c->words[0][c->shared] & 0xC0) == 0x80))
            c->shared--;
        if (strcmp(c->words[i], c->words[kept - 1]) == 0)
            free(c->words[i]);
        else
            c->words[kept++] = c->words[i];
    }
    c->count = kept;
}

completions complete(session *s, const char *before, const char *statement) {
    search q = {0};
    const char *start = before + strspn(before, " \t");
    if (*start == '.')
        complete_command(&q, s, start);
    else
        complete_statement(&q, s, before, statement);
    if (q.found.count)
        sort_and_merge(&q.found);
    return q.found;
}

void completions_free(completions *c) {
    for (int i = 0; i < c->count; i++)
        free(c->words[i]);
    free(c->words);
}
