#include "core/secrets.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool has_at(const secret_search *s, size_t at, const char *word) {
    return at + strlen(word) <= s->length && !strncasecmp(s->text + at, word, strlen(word));
}

static bool is_one_of(const secret_search *s, size_t at, const char *set) {
    return at < s->length && s->text[at] && strchr(set, s->text[at]);
}

static size_t find(const secret_search *s, size_t at, const char *word) {
    while (at < s->length && !has_at(s, at, word))
        at++;
    return MIN(at, s->length);
}

/* Each of these gives `at` itself if no such thing starts there. */
static size_t skip_comment(const secret_search *s, size_t at) {
    if (has_at(s, at, "--"))
        return find(s, at, "\n");
    return has_at(s, at, "/*") ? MIN(find(s, at + 2, "*/") + 2, s->length) : at;
}

static size_t skip_quoted(const secret_search *s, size_t at) {
    return is_one_of(s, at, "'\"`") ? MIN(find(s, at + 1, (char[]){s->text[at], 0}) + 1, s->length)
                                    : at;
}

static size_t skip_blanks(const secret_search *s, size_t at) {
    for (size_t next; (next = is_one_of(s, at, " \t\r\n") ? at + 1 : skip_comment(s, at)) > at;)
        at = next;
    return at;
}

static bool starts_key(const secret_search *s, size_t at) {
    return has_at(s, at + is_one_of(s, at, "'\"`"), "kafka.");
}

/* Gives what follows the word and any blanks; 0 if that word does not start at `at`. */
static size_t skip_word(const secret_search *s, size_t at, const char *word) {
    bool is_inside = at && (isalnum((unsigned char)s->text[at - 1]) || s->text[at - 1] == '_');
    return !is_inside && has_at(s, at, word) ? skip_blanks(s, at + strlen(word)) : 0;
}

/* Where a list of options starts, if `with` or a path leads into one from `at`; else 0. */
static size_t find_list(const secret_search *s, size_t at) {
    size_t after = skip_word(s, at, "with"), path = skip_word(s, at, "to");
    if (after && starts_key(s, after))
        return after;
    path = path ? path : skip_word(s, at, "from");
    if (path && skip_quoted(s, path) > path)
        after = skip_blanks(s, skip_quoted(s, path));
    return after && is_one_of(s, after, "(") ? after + 1 : 0;
}

static bool found(secret_search *s, size_t start, size_t end) {
    s->start = start;
    s->end = end;
    return end > start;
}

static bool find_password(secret_search *s, size_t at) {
    size_t start = at + strlen("kafka://"), end = start;
    if (!has_at(s, at, "kafka://"))
        return false;
    for (at = start; at < s->length && !is_one_of(s, at, "'\" \n"); at++)
        end = s->text[at] == '@' ? at : end;
    return end > start && found(s, start, end);
}

/* The shell's way to give one. */
static bool find_setting(secret_search *s, size_t at) {
    size_t name = skip_word(s, at, ".set"), value = name ? skip_word(s, name, "kafka") : 0;
    return value && is_one_of(s, value - 1, " \t") && found(s, value, find(s, value, "\n"));
}

/* All that stands between a key and the next option. */
static bool find_value(secret_search *s, size_t key) {
    size_t at = key + is_one_of(s, key, "'\"`");
    while (at < s->length && (isalnum((unsigned char)s->text[at]) || is_one_of(s, at, "._-")))
        at++;
    at += is_one_of(s, key, "'\"`") && is_one_of(s, at, (char[]){s->text[key], 0});
    at = skip_blanks(s, at);
    size_t start = skip_blanks(s, at + is_one_of(s, at, "=")), end = start;
    for (at = start; at < s->length && !is_one_of(s, at, ",);"); at = skip_blanks(s, end))
        end = MAX(skip_quoted(s, at), at + 1);
    return found(s, start, end);
}

/* Moves `end` past one thing in a list, and gives whether that had a secret. An option that is
 * commented out has one too. */
static bool step_in_list(secret_search *s) {
    size_t at = s->end, after = skip_comment(s, at);
    if (after > at) {
        size_t key = find(&(secret_search){s->text, .length = after}, at, "kafka.");
        return found(s, key, after);
    }
    if (starts_key(s, at))
        return find_value(s, at);
    s->in_list = !is_one_of(s, at, ");");
    s->end = MAX(skip_quoted(s, at), at + 1);
    return false;
}

/* Quotes are followed only inside a list, since a def has other rules for them. */
bool secret_next(secret_search *s) {
    if (!s->end && find(s, 0, "kafka") == s->length)
        return false;
    while (s->end < s->length) {
        size_t at = s->end;
        if (s->in_list ? step_in_list(s) : find_password(s, at) || find_setting(s, at))
            return true;
        if (s->end > at)
            continue;
        size_t list = find_list(s, at);
        s->in_list = list > 0;
        s->end = list ? list : at + 1;
    }
    return false;
}

bool secret_is_at(const char *script, size_t offset) {
    for (secret_search s = {script, .length = strlen(script)}; secret_next(&s);)
        if (offset >= s.start && offset < s.end)
            return true;
    return false;
}

void secrets_cover(const char *script, size_t offset, char *copy, size_t length) {
    for (secret_search s = {script, .length = strlen(script)}; secret_next(&s);) {
        size_t quoted = s.end - s.start > 1 && script[s.start] == '\'' && script[s.end - 1] == '\'';
        for (size_t at = MAX(s.start + quoted, offset); at < MIN(s.end - quoted, offset + length);
             at++)
            copy[at - offset] = (char)(script[at] == '\n' ? copy[at - offset] : '*');
    }
}

void secrets_append_without(buffer *out, const char *text, size_t length) {
    size_t at = 0;
    for (secret_search s = {text, .length = length}; secret_next(&s); at = s.end) {
        buffer_append(out, text + at, s.start - at);
        buffer_puts(out, "'***'");
    }
    buffer_append(out, text + at, length - at);
}

const char *secrets_left_out(const char *text, size_t length, arena *a) {
    buffer rest = {.mem = a->mem};
    secrets_append_without(&rest, text, length);
    const char *kept =
        rest.failed ? NULL : arena_strndup(a, rest.data ? rest.data : "", rest.length);
    buffer_free(&rest);
    return kept;
}
