#include "io/files/listing.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "core/paths.h"

static bool is_same_file(const file_facts *a, const file_facts *b) {
    return a->inode == b->inode && a->device == b->device;
}

static int by_inode(const void *first, const void *second) {
    const listed_file *a = first, *b = second;
    if (a->facts.inode != b->facts.inode)
        return a->facts.inode < b->facts.inode ? -1 : 1;
    if (a->facts.device != b->facts.device)
        return a->facts.device < b->facts.device ? -1 : 1;
    int known = 2 * (b->claimed - a->claimed) + b->is_rotation - a->is_rotation;
    return known ? known : strcmp(a->path, b->path);
}

static void put_in_order(listing *l) {
    int kept = 0;
    if (l->count)
        qsort(l->files, (size_t)l->count, sizeof *l->files, by_inode);
    for (int i = 0; i < l->count; i++)
        if (!kept || !is_same_file(&l->files[i].facts, &l->files[kept - 1].facts))
            l->files[kept++] = l->files[i];
    l->count = kept;
}

static status append(listing *l, const char *path, bool is_rotation) {
    listed_file file = {.is_rotation = is_rotation};
    if (!file_look(path, -1, &file.facts) || is_same_file(&file.facts, &l->output))
        return OK;
    file.path = arena_printf(&l->arena, "%s", path);
    return file.path ? APPEND(&l->arena, l->files, l->count, file) : ERR_MEMORY;
}

status listing_add(listing *l, const char *path) {
    TRY(append(l, path, true));
    put_in_order(l);
    return OK;
}

typedef struct {
    FTS *tree;
    const char *rest; /* Of the pattern, after its root. */
    size_t root_length;
    bool has_root; /* Else the paths start with a dot that the user did not write. */
    int notify;
} walk;

static status visit(listing *l, const walk *w, FTSENT *entry, failure *err) {
    const char *below = entry->fts_path + MIN(w->root_length, entry->fts_pathlen);
    below += strspn(below, "/");
    bool is_folder = entry->fts_info == FTS_D || entry->fts_info == FTS_DNR;
    if (entry->fts_level && !pattern_matches(w->rest, below, is_folder)) {
        fts_set(w->tree, entry, FTS_SKIP);
        return OK;
    }
    if ((entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS) && entry->fts_errno != ENOENT)
        return fail(err, ERR_IO, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
    if (entry->fts_info == FTS_D && w->notify >= 0)
        (void)inotify_add_watch(w->notify, entry->fts_path, IN_CREATE | IN_MOVED_TO | IN_MODIFY);
    return entry->fts_info == FTS_F ? append(l, w->has_root ? entry->fts_path : below, false) : OK;
}

status listing_make(listing *l, const char *pattern, int notify, failure *err) {
    size_t length = pattern_root_length(pattern);
    char *root = length ? arena_strndup(&l->arena, pattern, length) : arena_printf(&l->arena, ".");
    if (!root)
        return ERR_MEMORY;
    file_look(NULL, STDOUT_FILENO, &l->output);
    walk w = {fts_open((char *[]){root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL), pattern + length,
              strlen(root), length > 0, notify};
    status outcome = w.tree ? OK : ERR_MEMORY;
    for (FTSENT *entry; outcome == OK && (entry = fts_read(w.tree));)
        outcome = visit(l, &w, entry, err);
    if (w.tree)
        fts_close(w.tree);
    put_in_order(l);
    return outcome;
}

listed_file *listing_find(const listing *l, const file_facts *facts) {
    int low = 0;
    for (int high = l->count; low < high;) {
        int middle = low + (high - low) / 2;
        if (l->files[middle].facts.inode < facts->inode)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < l->count && l->files[low].facts.inode == facts->inode; low++)
        if (!l->files[low].claimed && l->files[low].facts.born == facts->born)
            return &l->files[low];
    return NULL;
}
