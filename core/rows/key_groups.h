/* key_groups.h: keys hashed into a fixed number of groups, and saved state that splits by them.
 *
 * A keyed operator saves all that belongs to a key as records in lists, and outside the lists only
 * what is the same for every key. So its state can be dealt out by key group, and the shares can be
 * put together again, with no knowledge of the operator. */
#pragma once

#include "core/rows/rows.h"

enum { KEY_GROUPS = 128 };

/* The group of each of `count` packed rows, whose first `fields` fields are the key. */
void key_groups_of(const row_layout *l, int fields, const uint64_t *rows, size_t count,
                   uint8_t *groups);

/* ---- For `persist` ---- */

/* How a list's length is written: as by archive_i64, or by archive_count. */
typedef enum { COUNT_SIGNED, COUNT_UNSIGNED } count_form;

/* Saves `count`, or loads one; returns it. Lists within a record are plain bytes. */
size_t key_list_begin(archive *a, size_t count, count_form form);
/* Starts a record. When saving, the first fields of `key` are the operator's key. */
void key_list_record(archive *a, const row_layout *l, const uint64_t *key);
/* Within a record of a list whose order matters: what puts it in order, such as a row's ordinal or
 * time. It is not in the bytes. A share is loaded with negative numbers in the same order. */
void key_list_order(archive *a, int64_t *order);
void key_list_end(archive *a);

/* ---- For whoever splits an operator ---- */

typedef struct key_mark key_mark;

/* Where the lists and records are in some saved bytes. Start from {.bytes.mem, .key_fields}, and
 * give the archive both `bytes` and this. */
typedef struct key_marks {
    buffer bytes;
    int key_fields;
    key_mark *marks;
    size_t count, capacity;
    size_t next; /* When loading, the mark after the current record's. */
    int depth;
} key_marks;

/* The share that has the records of the groups whose `owner` is `copy`. */
status key_marks_share(const key_marks *all, const uint8_t *owner, int copy, key_marks *share);
/* Saves the shares as one, just as an operator that had all their keys would have. */
void key_marks_unite(key_marks *shares, int count, archive *a);
void key_marks_free(key_marks *m);
