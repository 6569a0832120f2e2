/* testing.h: cmocka, and what many tests need: text, files in a scratch folder, and seeds.
 *
 * A function here that cannot do its job fails the test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* core/failure.h has that name. */

#include "core/buffer.h"

/* An empty buffer whose `data` is already a string. Free it with buffer_free. */
buffer text_new(void);
void text_clear(buffer *text);

/* Sorts each run of lines that agree in their first `fields` comma-separated fields. */
void text_sort_lines(buffer *text, int fields);

/* cmocka fixtures: make a new temporary folder the current one; go back, and remove it. */
int scratch_enter(void **state);
int scratch_leave(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

void file_write(const char *path, const char *text);
void file_append(const char *path, const char *text);
buffer file_read(const char *path);
void assert_file_holds(const char *path, const char *expected);
void assert_contains(const char *text, const char *part);

/* The number in an environment variable, if it is set. */
long number_from_environment(const char *name, long otherwise);

/* From 0 to count - 1. Any value of `*state` is a good seed. */
int random_below(uint64_t *state, int count);
