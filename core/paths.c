#include "core/paths.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_stem(const char *path, arena *a) {
    if (path_is_stdin(path))
        return "stdin";
    const char *base = path_base(path);
    size_t length = strlen(base);
    if (length > 3 && strcasecmp(base + length - 3, ".gz") == 0)
        length -= 3;
    const char *dot = memrchr(base, '.', length);
    return arena_strndup(a, base, dot && dot > base ? (size_t)(dot - base) : length);
}

static bool look_up(const char *path, struct stat *info) {
    return (path_is_stdin(path) ? fstat(STDIN_FILENO, info) : stat(path, info)) == 0;
}

static bool look_up_folder(const char *path, struct stat *info) {
    char folder[PATH_MAX];
    int length = snprintf(folder, sizeof folder, "%.*s.", (int)(path_base(path) - path), path);
    return length < (int)sizeof folder && stat(folder, info) == 0;
}

static bool same_node(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool paths_collide(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    if (look_up(a, &first))
        return S_ISREG(first.st_mode) && look_up(b, &second) && same_node(&first, &second);
    return strcmp(path_base(a), path_base(b)) == 0 && look_up_folder(a, &first) &&
           look_up_folder(b, &second) && same_node(&first, &second);
}

bool path_is_fifo(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISFIFO(info.st_mode);
}
