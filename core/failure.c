#include "core/failure.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/secrets.h"

enum { EXCERPT_BEFORE = 100, EXCERPT_AFTER = 60, LONGEST_NAME = 63 };

static bool continues_character(char c) {
    return ((unsigned char)c & 0xC0) == 0x80;
}

/* Copies the line around `place`, cut to fit, and puts a caret under `place`. */
static void write_excerpt(failure *err, const char *script, const char *line, const char *place) {
    const char *from = place - line > EXCERPT_BEFORE ? place - EXCERPT_BEFORE : line;
    while (from < place && continues_character(*from))
        from++;
    const char *to = place;
    while (*to && *to != '\n' && to - place < EXCERPT_AFTER)
        to++;
    while (to > place && continues_character(*to))
        to--;
    char *out = err->excerpt;
    for (const char *c = from; c < to; c++)
        *out++ = (char)((unsigned char)*c < ' ' ? ' ' : *c);
    secrets_cover(script, (size_t)(from - script), err->excerpt, (size_t)(to - from));
    *out++ = '\n';
    for (const char *c = from; c < place; c++)
        if (!continues_character(*c))
            *out++ = ' ';
    *out++ = '^';
    *out = '\0';
}

static void locate(failure *err, span at) {
    const char *place = at.source + at.offset;
    const char *line = at.source;
    err->source = at.source;
    err->line = err->column = 1;
    for (const char *c = at.source; c < place; c++) {
        if (*c == '\n') {
            err->line++;
            err->column = 1;
            line = c + 1;
        } else if (!continues_character(*c)) {
            err->column++;
        }
    }
    write_excerpt(err, at.source, line, place);
}

/* The arguments may point into `err`, so the message is built apart. */
status vfail_at(failure *err, status code, span at, const char *format, va_list args) {
    failure made = {0};
    (void)vsnprintf(made.message, sizeof made.message, format, args);
    if (at.source)
        locate(&made, at);
    *err = made;
    return code;
}

status fail(failure *err, status code, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vfail_at(err, code, (span){0}, format, args);
    va_end(args);
    return code;
}

status fail_at(failure *err, status code, span at, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vfail_at(err, code, at, format, args);
    va_end(args);
    return code;
}

status with_hint(failure *err, status code, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(err->hint, sizeof err->hint, format, args);
    va_end(args);
    return code;
}

void failure_hint(failure *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->hint, sizeof err->hint, format, args);
    va_end(args);
}

void failure_name_file(failure *err, const char *path) {
    (void)snprintf(err->file, sizeof err->file, "%s", path);
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edit distance, in which swapping two neighbours counts as one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

static bool have_same_digits(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strcspn(a, "0123456789");
        b += strcspn(b, "0123456789");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* One edit turns a short word into any number of others (sin and min, id and ip), and so does one
 * to a number (p95 and p99). */
static bool is_slip(const char *typed, const char *meant, size_t distance) {
    size_t length = strlen(typed);
    if (distance > 1 + (length >= 8) || !have_same_digits(typed, meant))
        return false;
    if (length > 3 || !distance)
        return true;
    bool swapped = length > 1 && same_letter(typed[0], meant[1]) && same_letter(typed[1], meant[0]);
    return swapped || (same_letter(*typed, *meant) && strlen(meant) > 2);
}

void nearest_name_offer(nearest_name *search, const char *candidate) {
    size_t length = strlen(search->word);
    size_t candidate_length = strlen(candidate);
    if (length > LONGEST_NAME || candidate_length > LONGEST_NAME)
        return;
    size_t distance = edit_distance(search->word, length, candidate, candidate_length);
    if (*candidate && is_slip(search->word, candidate, distance) &&
        (!search->best || distance < search->distance)) {
        search->best = candidate;
        search->distance = distance;
    }
}

status with_nearest(failure *err, status code, const nearest_name *search) {
    return search->best ? with_hint(err, code, "Did you mean \"%s\"?", search->best) : code;
}
