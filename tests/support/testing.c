#include "tests/support/testing.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static memory account;

static void open_account(void) {
    memory_init(&account, SIZE_MAX);
}

buffer text_new(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_account);
    buffer text = {.mem = &account};
    buffer_puts(&text, " ");
    text_clear(&text);
    return text;
}

void text_clear(buffer *text) {
    text->length = 0;
    text->data[0] = '\0';
}

static size_t key_length(const char *line, int fields) {
    size_t length = 0;
    while (fields > 0 && line[length])
        fields -= line[length++] == ',';
    return length;
}

static int compare_lines(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool same_key(const char *a, const char *b, int fields) {
    size_t length = key_length(a, fields);
    return length == key_length(b, fields) && strncmp(a, b, length) == 0;
}

void text_sort_lines(buffer *text, int fields) {
    char **lines = calloc(text->length + 1, sizeof *lines);
    assert_non_null(lines);
    size_t count = 0;
    for (char *rest = text->data; rest && *rest;)
        lines[count++] = strsep(&rest, "\n");
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && same_key(lines[first], lines[end], fields))
            end++;
        qsort(lines + first, end - first, sizeof *lines, compare_lines);
    }
    buffer sorted = text_new();
    for (size_t i = 0; i < count; i++)
        buffer_printf(&sorted, "%s\n", lines[i]);
    free(lines);
    buffer_free(text);
    *text = sorted;
}

static buffer scratch_path;
static int home;

int scratch_enter(void **state) {
    (void)state;
    const char *parent = getenv("TMPDIR");
    scratch_path = text_new();
    buffer_printf(&scratch_path, "%s/cql-test-XXXXXX", parent ? parent : "/tmp");
    home = open(".", O_RDONLY | O_CLOEXEC);
    return home < 0 || !mkdtemp(scratch_path.data) || chdir(scratch_path.data);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

int scratch_leave(void **state) {
    (void)state;
    bool failed = fchdir(home) || close(home) ||
                  nftw(scratch_path.data, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    buffer_free(&scratch_path);
    return failed;
}

static void put_file(const char *path, const char *mode, const char *text) {
    FILE *file = fopen(path, mode);
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

void file_write(const char *path, const char *text) {
    put_file(path, "w", text);
}

void file_append(const char *path, const char *text) {
    put_file(path, "a", text);
}

buffer file_read(const char *path) {
    buffer text = text_new();
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        buffer_append(&text, block, size);
    assert_false(ferror(file) || fclose(file));
    return text;
}

void assert_file_holds(const char *path, const char *expected) {
    buffer text = file_read(path);
    assert_string_equal(text.data, expected);
    buffer_free(&text);
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        print_error("\"%s\" is not in \"%s\"\n", part, text);
    assert_non_null(strstr(text, part));
}

long number_from_environment(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

/* Counts in steps of the golden ratio, and mixes the count's bits. */
int random_below(uint64_t *state, int count) {
    uint64_t x = *state += 0x9E3779B97F4A7C15;
    for (int round = 0; round < 2; round++)
        x = (x ^ x >> 32) * 0xD6E8FEB86659FD93;
    return (int)((x >> 32) % (uint64_t)count);
}
