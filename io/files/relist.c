#include "io/files/relist.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/bytes/rotation.h"
#include "io/files/listing.h"

/* A copy or a compressed file may be taken for complete when it has not changed for this long. */
enum { COPYING_MICROS = 1000000 };

typedef struct {
    member_list *all;
    listing list;
    bool was_down;
    bool is_first; /* No file has been seen before. */
} relisting;

static bool has_changed(const member *m, const file_facts *now) {
    return now->size != m->id.facts.size || now->modified != m->id.facts.modified;
}

/* Says that the member is the file at `path`, unless that has been renamed yet again. */
static status settle(relisting *v, member *m, const char *path) {
    file_identity now;
    file_match match = MATCH_NONE;
    if (identity_read(path, &now))
        TRY(identity_compare(&m->id, path, -1, v->all->parent->mem, &match));
    if (!match)
        return OK;
    listed_file *listed = listing_find(&v->list, &now.facts);
    if (listed)
        listed->claimed = true;
    if (strcmp(path, m->path) != 0)
        TRY(member_rename(v->all, m, path));
    if (m->open || (!has_changed(m, &now.facts) && now.facts.inode == m->id.facts.inode))
        return OK;
    m->id = now;
    m->due = true;
    m->has_ended = false;
    m->queued &= m->has_read;
    m->parked.length = m->has_read ? m->parked.length : 0;
    return OK;
}

/* Sets `*found` if the member still has its inode. Most have not changed at all. */
static status find_by_inode(relisting *v, member *m, bool *found) {
    listed_file *listed = listing_find(&v->list, &m->id.facts);
    m->id.is_weak &= !m->has_read; /* Its one line is no header. */
    file_match match = listed ? MATCH_INODE : MATCH_NONE;
    bool is_same = listed && !has_changed(m, &listed->facts) && !strcmp(listed->path, m->path);
    if (listed && !is_same && !m->open && m->id.is_weak)
        match = MATCH_NONE; /* It may have been copied and truncated, and have the same header. */
    else if (listed && !is_same && !m->open)
        TRY(identity_compare(&m->id, listed->path, -1, v->all->parent->mem, &match));
    *found = match || m->open;
    if (listed && *found)
        listed->claimed = true;
    return match && !is_same ? settle(v, m, listed->path) : OK;
}

static bool is_anothers(const relisting *v, const member *m, const char *path) {
    for (int i = 0; i < v->all->count; i++) {
        const member *other = v->all->items[i];
        if (other != m && other->is_found && !strcmp(other->path, path))
            return true;
    }
    return false;
}

/* The pattern need not name the files that a member was rotated to, or those that followed it. An
 * empty member only stands for its path: what has come of it since is new. */
static status find_rotated(relisting *v, member *m) {
    rotations r;
    TRY(rotations_find(m->path, &m->id, &v->list.arena, &r));
    for (int i = 0; i < r.later_count; i++)
        if (!is_anothers(v, m, r.later[i]))
            TRY(listing_add(&v->list, r.later[i]));
    if (!m->id.facts.size && r.own && r.own != m->path)
        TRY(listing_add(&v->list, r.own));
    if ((m->is_found = m->id.facts.size && r.own && !is_anothers(v, m, r.own)))
        return settle(v, m, r.own);
    bool is_replaced = file_look(m->path, -1, &(file_facts){0}) && !member_is_packed(m);
    if (m->due || (v->was_down && is_replaced && m->id.facts.size && !is_anothers(v, m, m->path)))
        report_lost_file(&v->all->parent->report, m->path);
    member_forget(m);
    v->all->next_free = 0;
    return OK;
}

static bool is_young(const listed_file *file) {
    return imaxabs(file_age(&file->facts)) < COPYING_MICROS;
}

/* A rotation may copy or compress a member, and only then truncate or remove it. Or it may have
 * gone on since the member was found. */
static status is_copy_of_member(const relisting *v, const listed_file *file, bool *is_copy) {
    bool is_unfinished = !file->facts.size || (v->all->parent->options.follow && is_young(file));
    for (int i = 0; i < v->all->count && !*is_copy; i++) {
        const member *m = v->all->items[i];
        size_t length = m->is_found ? strlen(m->path) : 0;
        bool is_kin = length && !strncmp(file->path, m->path, length) && file->path[length] &&
                      !isalnum((unsigned char)file->path[length]);
        bool has_moved = length && file->is_rotation &&
                         (file->facts.inode == m->id.facts.inode ||
                          file->facts.modified == m->id.facts.modified);
        file_match match = MATCH_NONE;
        if (is_kin || has_moved)
            TRY(identity_compare(&m->id, file->path, -1, v->all->parent->mem, &match));
        *is_copy = (match && !m->id.is_weak) || (is_kin && is_unfinished && m->has_read);
    }
    return OK;
}

/* Compression ends by giving the file an earlier time, and removing the original. */
static bool is_being_packed(const relisting *v, const listed_file *file) {
    char original[PATH_MAX];
    size_t length;
    if (!name_is_packed(file->path, &length))
        return false;
    snprintf(original, sizeof original, "%.*s", (int)length, file->path);
    return !access(original, F_OK) || (v->all->parent->options.follow &&
                                       file->facts.modified >= file->facts.born && is_young(file));
}

static status add_new(relisting *v, const listed_file *file, failure *err) {
    bool waits = !v->is_first && !file->is_rotation && is_being_packed(v, file);
    if (!v->is_first)
        TRY(is_copy_of_member(v, file, &waits));
    file_identity id;
    member *m;
    if (waits || (!file->facts.size && file->is_rotation))
        return OK;
    if (identity_read(file->path, &id))
        return id.facts.inode == file->facts.inode ? members_add(v->all, file->path, &id, &m) : OK;
    /* A new log may be made before it is given its owner. */
    bool may_pass = errno == ENOENT || (!v->is_first && file_age(&file->facts) < SETTLING_MICROS &&
                                        v->all->parent->options.follow);
    return may_pass ? OK : fail(err, ERR_IO, "cannot read %s: %m", file->path);
}

static int by_name(const void *a, const void *b) {
    const listed_file *x = a, *y = b;
    return x->claimed || y->claimed ? x->claimed - y->claimed : paths_in_order(x->path, y->path);
}

static status compare_with_listing(relisting *v, failure *err) {
    member **members = v->all->items;
    int count = v->all->count;
    for (int i = 0; i < count; i++)
        if (members[i]->path)
            TRY(find_by_inode(v, members[i], &members[i]->is_found));
    for (int i = 0; i < count; i++)
        if (members[i]->path && !members[i]->is_found)
            TRY(find_rotated(v, members[i]));
    listing *l = &v->list;
    if (l->count)
        qsort(l->files, (size_t)l->count, sizeof *l->files, by_name);
    for (int i = 0; i < l->count && !l->files[i].claimed; i++)
        TRY(add_new(v, &l->files[i], err));
    return OK;
}

status members_relist(member_list *all, int notify, bool was_down, failure *err) {
    relisting v = {all, .list.arena.mem = all->parent->mem, .was_down = was_down,
                   .is_first = !all->count};
    status outcome = listing_make(&v.list, all->parent->options.path, notify, err);
    if (outcome == OK)
        outcome = compare_with_listing(&v, err);
    arena_free(&v.list.arena);
    return outcome;
}
