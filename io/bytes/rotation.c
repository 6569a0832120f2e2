#include "io/bytes/rotation.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/paths.h"

/* A search is repeated if the folder changes under it, but some folders always do. */
enum { TRIES = 5 };

/* A file in the same folder that has the inode, or whose name starts alike. */
typedef struct {
    const char *path;
    const char *name; /* Without the ending of a compressed file. */
    bool is_packed;
    file_facts facts;
} sibling;

typedef struct {
    const char *path, *name;
    const char *log; /* The name without any number that rotation gave it. */
    const file_identity *id;
    arena *arena;
    sibling *siblings;
    int count;
} rotation_search;

/* ---- Names ---- */

/* As app.log.2 and app.log-20100121 are of app.log. */
static bool is_numbered(const char *name, const char *base) {
    size_t length = strlen(base);
    return !strncmp(name, base, length) && name[length] && strchr(".-_", name[length]) &&
           isdigit((unsigned char)name[length + 1]) &&
           !name[length + strspn(name + length, "0123456789.-_:T")];
}

/* Whether two names differ only in their numbers, as app-1.log and app-12.log do. */
static bool same_series(const char *a, const char *b) {
    while (*a && *b) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0123456789");
            b += strspn(b, "0123456789");
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return *a == *b;
}

/* Copies "app.log" of "app.log.2.gz" into `log`, and gives its number; "" if it has none. */
static const char *split_number(const char *path, char log[static PATH_MAX]) {
    size_t length;
    name_is_packed(path, &length);
    snprintf(log, PATH_MAX, "%.*s", (int)length, path);
    char *ending = strchr(path_base(log), '.');
    for (char *at = ending ? ending + 2 : NULL; ending && ending[1] && *at; at++) {
        if (isalpha((unsigned char)at[-1]) && is_numbered(at, "")) {
            *at = '\0';
            return at + 1;
        }
    }
    return "";
}

/* Counts fall with time, and dates rise. */
int paths_in_order(const char *a, const char *b) {
    char a_log[PATH_MAX], b_log[PATH_MAX];
    const char *x = split_number(a, a_log), *y = split_number(b, b_log);
    int order = strverscmp(a_log, b_log);
    if (order || !*x != !*y)
        return order ? order : !*x - !*y;
    bool x_counts = strlen(x) <= 3 && (*x != '0' || !x[1]),
         y_counts = strlen(y) <= 3 && (*y != '0' || !y[1]);
    order = x_counts != y_counts ? x_counts - y_counts
            : x_counts           ? strverscmp(y, x)
                                 : strverscmp(x, y);
    return order ? order : strcmp(a, b);
}

/* Compression comes last, and may not keep a file's time. */
static int by_age(const void *first, const void *second) {
    const sibling *a = first, *b = second;
    if (a->is_packed != b->is_packed)
        return b->is_packed - a->is_packed;
    if (a->facts.modified != b->facts.modified)
        return a->facts.modified < b->facts.modified ? -1 : 1;
    return paths_in_order(a->path, b->path);
}

/* ---- Searching ---- */

static status add_sibling(rotation_search *k, DIR *folder, const struct dirent *entry) {
    size_t stem = strcspn(k->name, "."), length;
    bool is_kin =
        !strncmp(entry->d_name, k->name, stem) && !isalnum((unsigned char)entry->d_name[stem]);
    if ((!is_kin && (int64_t)entry->d_ino != k->id->facts.inode) || !strcmp(entry->d_name, k->name))
        return OK;
    sibling found = {.is_packed = name_is_packed(entry->d_name, &length)};
    found.name = arena_strndup(k->arena, entry->d_name, length);
    found.path = arena_printf(k->arena, "%.*s%s", (int)(k->name - k->path), k->path, entry->d_name);
    if (!found.name || !found.path)
        return ERR_MEMORY;
    bool is_being_packed = found.is_packed && strcmp(found.name, k->name) != 0 &&
                           !faccessat(dirfd(folder), found.name, F_OK, 0);
    if (is_being_packed || !file_look(found.path, -1, &found.facts))
        return OK;
    return APPEND(k->arena, k->siblings, k->count, found);
}

static status list_siblings(rotation_search *k) {
    const char *path = arena_printf(k->arena, "%.*s.", (int)(k->name - k->path), k->path);
    DIR *folder = path ? opendir(path) : NULL;
    status outcome = path ? OK : ERR_MEMORY;
    for (const struct dirent *entry; folder && outcome == OK && (entry = readdir(folder));)
        outcome = add_sibling(k, folder, entry);
    if (folder)
        closedir(folder);
    if (k->count)
        qsort(k->siblings, (size_t)k->count, sizeof *k->siblings, by_age);
    return outcome;
}

/* Whether it was rotated out of the path after the file was last seen. */
static bool is_newer(const rotation_search *k, const sibling *s) {
    const file_facts *then = &k->id->facts;
    return then->modified && is_numbered(s->name, k->log) && s->facts.modified > then->modified &&
           s->facts.born >= then->born;
}

/* `best` is how well the file at the path fits. */
static status find_own(const rotation_search *k, file_match best, const sibling **own) {
    for (const sibling *s = k->siblings; s < k->siblings + k->count; s++) {
        file_match match;
        TRY(identity_compare(k->id, s->path, -1, k->arena->mem, &match));
        bool fits = match > best;
        bool is_as_it_was = match == MATCH_WHOLE && s->facts.modified == k->id->facts.modified;
        if (k->id->is_weak && match && match != MATCH_INODE)
            fits = !*own && (is_newer(k, s) || (best != MATCH_INODE && is_as_it_was) ||
                             (!best && !strcmp(s->name, k->name)));
        if (fits) {
            best = match;
            *own = s;
        }
    }
    return OK;
}

/* The file at the path may have been copied, and be about to be truncated. */
static bool is_copy_of(const sibling *s, const char *path) {
    file_identity copy, original;
    return identity_read(s->path, &copy) && identity_read(path, &original) &&
           copy.head_length == RAW_HEAD && copy.checksum == original.checksum;
}

static status search_once(const char *path, const file_identity *id, arena *a, rotations *out) {
    file_match current;
    TRY(identity_compare(id, path, -1, a->mem, &current));
    *out = (rotations){.own = current ? path : NULL};
    if (current == MATCH_INODE && !id->is_weak)
        return OK;
    char log[PATH_MAX];
    split_number(path, log);
    rotation_search k = {path, path_base(path), path_base(log), id, .arena = a};
    const sibling *own = NULL;
    TRY(list_siblings(&k));
    TRY(find_own(&k, current, &own));
    if (!own && current)
        return OK;
    out->own = own ? own->path : NULL;
    for (const sibling *s = own ? own + 1 : k.siblings; s < k.siblings + k.count; s++) {
        bool follows = own && s->facts.modified >= id->facts.modified &&
                       (same_series(s->name, own->name) || is_numbered(s->name, k.log));
        if ((follows || is_newer(&k, s)) && !is_copy_of(s, path))
            TRY(APPEND(a, out->later, out->later_count, s->path));
    }
    return OK;
}

static int64_t folder_changed(const char *path) {
    char folder[PATH_MAX];
    struct stat info;
    snprintf(folder, sizeof folder, "%.*s.", (int)(path_base(path) - path), path);
    return stat(folder, &info) ? 0
                               : info.st_mtim.tv_sec * INT64_C(1000000000) + info.st_mtim.tv_nsec;
}

status rotations_find(const char *path, const file_identity *id, arena *a, rotations *out) {
    for (int64_t tries = 0, before = -1; tries < TRIES && before != folder_changed(path); tries++) {
        before = folder_changed(path);
        TRY(search_once(path, id, a, out));
    }
    return OK;
}

/* ---- Resuming ---- */

static status add_successor(raw_input *o, const char *path, failure *err) {
    if (o->successor_count == RAW_SUCCESSORS - 1)
        return fail(err, ERR_IO, "%s was rotated %d times or more since the last checkpoint",
                    o->label, RAW_SUCCESSORS - 1);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail(err, ERR_IO, "cannot open %s: %m", path);
    o->successors[o->successor_count++] = fd;
    return OK;
}

static status turn_to_rotations(raw_input *o, const file_identity *id, arena *a, bool *found,
                                failure *err) {
    rotations r;
    TRY(rotations_find(o->path, id, a, &r));
    *found = r.own;
    if (r.own && r.own != o->path)
        TRY(add_successor(o, r.own, err));
    for (int i = 0; i < r.later_count; i++)
        TRY(add_successor(o, r.later[i], err));
    if (!o->successor_count)
        return OK;
    o->truncated = false;
    raw_advance(o); /* The path may have been rotated even since it was opened. */
    return access(o->path, F_OK) ? OK : add_successor(o, o->path, err);
}

static status find_again(raw_input *o, const file_identity *id, memory *mem, bool *found,
                         failure *err) {
    if (o->path && !o->alone) {
        arena scratch = {.mem = mem};
        status outcome = turn_to_rotations(o, id, &scratch, found, err);
        arena_free(&scratch);
        return outcome;
    }
    file_match match;
    TRY(identity_compare(id, NULL, o->fd, mem, &match));
    if (!match && o->alone && name_is_packed(o->path, &(size_t){0}))
        TRY(identity_compare(id, o->path, -1, mem, &match));
    *found = match;
    return match || !o->alone ? OK
                              : fail(err, ERR_IO, "%s changed while it was being read", o->label);
}

static file_identity identity_of(const raw_input *o) {
    file_facts facts = {0};
    file_look(NULL, o->fd, &facts);
    facts.size = o->offset;
    return identity_of_head(facts, o->start, o->head, o->head_length);
}

static void rewind_to(raw_input *o, const file_identity *id) {
    o->start = o->offset = id->start;
    o->head_length = (size_t)MAX(pread(o->fd, o->head, RAW_HEAD, o->start), 0);
}

status raw_turn_to_copy(raw_input *o, memory *mem, bool *found, failure *err) {
    file_identity id = identity_of(o);
    id.facts.modified = 0;
    *found = false;
    if (!o->truncated || !o->path || o->successor_count || id.is_weak)
        return OK;
    TRY(find_again(o, &id, mem, found, err));
    if ((*found &= !o->truncated))
        rewind_to(o, &id);
    return OK;
}

status raw_persist(raw_input *o, archive *a, memory *mem, bool *found, failure *err) {
    file_identity id = a->loading ? (file_identity){0} : identity_of(o);
    identity_persist(&id, a);
    *found = true;
    if (!a->loading || a->status != OK)
        return OK;
    TRY(find_again(o, &id, mem, found, err));
    if (*found)
        rewind_to(o, &id);
    *found |= !id.facts.size; /* If nothing had been read, there is no place to go on from. */
    return OK;
}
