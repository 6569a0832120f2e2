#include "core/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The folder of the file that this code is in. The loader has no name for the program's. */
static bool find_own_folder(char *path) {
    Dl_info info;
    struct link_map *map = NULL;
    if (!dladdr1((void *)find_own_folder, &info, (void **)&map, RTLD_DL_LINKMAP) ||
        !realpath(*map->l_name ? map->l_name : "/proc/self/exe", path))
        return false;
    *strrchr(path, '/') = '\0';
    return true;
}

static bool is_in(const char *folder, const char *below, const char *name, char *path) {
    return snprintf(path, PATH_MAX, "%s/%scql-%s.so", folder, below, name) < PATH_MAX &&
           !access(path, F_OK);
}

static bool find_module(const char *name, char *path) {
    char own[PATH_MAX];
    const char *chosen = secure_getenv("CQL_MODULES");
    if (chosen && *chosen && is_in(chosen, "", name, path))
        return true;
    return find_own_folder(own) && (is_in(own, "", name, path) || is_in(own, "cql/", name, path) ||
                                    is_in(own, "../lib/cql/", name, path));
}

status module_load(const char *name, int version, const char *purpose, const void **table,
                   failure *err) {
    char path[PATH_MAX];
    bool found = find_module(name, path);
    void *library = found ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    *table = library ? dlsym(library, "cql_module") : NULL;
    if (*table && *(const int *)*table == version)
        return OK;
    if (!found)
        fail(err, ERR_IO, "cannot %s: the %s module is not installed", purpose, name);
    else if (*table)
        fail(err, ERR_IO, "cannot %s: %.200s is for another version of cql", purpose, path);
    else
        fail(err, ERR_IO, "cannot %s: %s", purpose, dlerror());
    return with_hint(err, ERR_IO,
                     "In cql's sources, run `make %s`, and `make install` if cql is installed. "
                     "CQL_MODULES may name the folder that has cql-%s.so.",
                     name, name);
}
