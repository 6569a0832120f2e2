/* text.h: growing strings, and how UTF-8 text looks on a terminal.
 *
 * Unlike the library, the program gives up when memory runs out, so nothing here can fail. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))

/* Returns `memory`, or ends the program if an allocation gave NULL. */
void *or_give_up(void *memory) __attribute__((returns_nonnull));
/* Zeroed memory. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *old, size_t count, size_t size) __attribute__((returns_nonnull));

/* Zero-initialised, it is empty. A NUL follows the bytes. */
typedef struct {
    char *bytes;
    size_t size, capacity;
} text;

void text_add(text *t, const char *bytes, size_t size);
void text_put(text *t, const char *string);
void text_print(text *t, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_vprint(text *t, const char *format, va_list arguments);
void text_repeat(text *t, const char *string, int times);
/* Adds a whole number with commas between its thousands. */
void text_add_count(text *t, long long count);
const char *text_string(const text *t);
void text_truncate(text *t, size_t size);
void text_drop_front(text *t, size_t size);
void text_free(text *t);

/* Adds text that is safe to show: control codes are dropped, and bytes that are not UTF-8 become
 * U+FFFD. Newlines and tabs are kept if `keep_lines`, and otherwise become spaces. */
void text_add_printable(text *t, const char *bytes, size_t size, bool keep_lines);
/* The terminal columns that printable text takes. */
int text_width(const char *bytes, size_t size);
/* Adds printable text, cut short with an ellipsis if it is wider than `width`. Returns the width
 * of what was added. */
int text_add_clipped(text *t, const char *bytes, size_t size, int width);
/* Adds any text as one printable line of at most `width`. */
void text_add_line(text *t, const char *string, int width);
