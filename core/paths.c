#include "core/paths.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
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
    if (!*base && base > path + 1) { /* A folder, written with a slash. */
        const char *folder = arena_strndup(a, path, (size_t)(base - path) - 1);
        return folder ? path_stem(folder, a) : NULL;
    }
    size_t length = strlen(base);
    static const char *const packings[] = {".gz", ".zst", ".zstd", ".xz", ".bz2", ".zip"};
    const char *last = strrchr(base, '.');
    for (size_t i = 0; last && last > base && i < COUNT_OF(packings); i++)
        length = strcasecmp(last, packings[i]) ? length : (size_t)(last - base);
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
    return look_up(path, &info) && S_ISFIFO(info.st_mode);
}

/* ---- Patterns ---- */

bool path_names_many(const char *path) {
    struct stat info;
    return path && !path_is_topic(path) &&
           (look_up(path, &info) ? S_ISDIR(info.st_mode) : strpbrk(path, "*?[") != NULL);
}

size_t pattern_root_length(const char *pattern) {
    char folder[PATH_MAX];
    struct stat info;
    size_t root = 0;
    for (size_t end = 0; pattern[end] && end < sizeof folder - 1;) {
        end += strcspn(pattern + end, "/");
        end += strspn(pattern + end, "/");
        snprintf(folder, sizeof folder, "%.*s", (int)end, pattern);
        if (stat(folder, &info) || !S_ISDIR(info.st_mode))
            break;
        root = end;
    }
    return root;
}

/* Copies the first part of a path into `part`, and gives what follows. */
static const char *take_part(const char *path, char part[static NAME_MAX + 1]) {
    size_t length = strcspn(path, "/");
    snprintf(part, NAME_MAX + 1, "%.*s", (int)length, path);
    return path + length + strspn(path + length, "/");
}

static bool parts_match(const char *pattern, const char *path, bool is_folder) {
    char wanted[NAME_MAX + 1], name[NAME_MAX + 1];
    if (!*path || !*pattern)
        return !*path && is_folder == (*pattern != 0);
    const char *rest = take_part(pattern, wanted), *below = take_part(path, name);
    if (!strcmp(wanted, "**"))
        return parts_match(*rest ? rest : "*", path, is_folder) ||
               (*name != '.' && parts_match(pattern, below, is_folder));
    bool means_folder = !*rest && rest[-1] == '/';
    return !fnmatch(wanted, name, FNM_PERIOD) &&
           parts_match(means_folder ? "**" : rest, below, is_folder);
}

bool pattern_matches(const char *rest, const char *path, bool is_folder) {
    return parts_match(*rest ? rest : "**", path, is_folder);
}

bool path_is_read_by(const char *path, const char *input) {
    if (path_is_topic(input))
        return strcmp(input, path) == 0;
    if (!path_names_many(input))
        return paths_collide(input, path);
    char given[PATH_MAX], root[PATH_MAX], folder[PATH_MAX];
    size_t length = pattern_root_length(input);
    snprintf(given, sizeof given, "%.*s%s", (int)length, input, length ? "" : ".");
    if (!realpath(given, root))
        return false;
    snprintf(given, sizeof given, "%.*s.", (int)(path_base(path) - path), path);
    size_t shared = strlen(root);
    if (!realpath(given, folder) || strncmp(root, folder, shared) != 0 ||
        (shared > 1 && folder[shared] && folder[shared] != '/') ||
        snprintf(given, sizeof given, "%s/%s", folder + shared, path_base(path)) >= PATH_MAX)
        return false;
    return pattern_matches(input + length, given + strspn(given, "/"), false);
}
