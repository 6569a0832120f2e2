/* listing.h: the files that a pattern or a folder names just now. */
#pragma once

#include "io/bytes/identity.h"

typedef struct {
    const char *path;
    file_facts facts;
    bool claimed;     /* A member has it. */
    bool is_rotation; /* It is known to have come after a member. */
} listed_file;

/* Start from {.arena.mem = account}, and free the arena. */
typedef struct {
    arena arena;
    listed_file *files; /* By inode. No file is there twice. */
    int count;
    file_facts output; /* Standard output, which is never listed. */
} listing;

/* Unless `notify` is -1, that inotify descriptor is to tell of changes in the folders. */
status listing_make(listing *l, const char *pattern, int notify, failure *err);
/* Adds a rotation, which the pattern may not name; this moves the others. */
status listing_add(listing *l, const char *path);
/* NULL if no file has that inode and time of birth, or all that do are claimed. */
listed_file *listing_find(const listing *l, const file_facts *facts);
