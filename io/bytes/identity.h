/* identity.h: knowing a file again, whatever has become of its name.
 *
 * A file is known by a checksum of its first bytes, and among equals by its inode. So it is found
 * under a new name, as the copy that a copy-and-truncate rotation leaves, and compressed. */
#pragma once

#include "io/bytes/raw_input.h"

/* Times are in nanoseconds. `born` tells a file from the last to have its inode; 0 if unknown. */
typedef struct {
    int64_t device, inode, born, modified, size;
} file_facts;

/* Of the path, or else the descriptor. False unless it is a regular file. */
bool file_look(const char *path, int fd, file_facts *out);

typedef struct {
    file_facts facts; /* Its size is the least that the file can have. The device is not saved. */
    int64_t start, head_length, checksum;
    bool is_weak; /* The head is empty or one line, which the next file may have as its header. */
} file_identity;

file_identity identity_of_head(file_facts facts, int64_t start, const char *head, size_t length);
/* False if the file cannot be read. */
bool identity_read(const char *path, file_identity *out);
/* Version 0 has less. */
void identity_persist(file_identity *id, archive *a);

/* MATCH_WHOLE is for a weak identity alone: the file has that head, and nothing more. */
typedef enum { MATCH_NONE, MATCH_CONTENT, MATCH_WHOLE, MATCH_INODE } file_match;

/* How well the path, or else the descriptor, fits. */
status identity_compare(const file_identity *id, const char *path, int fd, memory *mem,
                        file_match *out);

/* Whether the name ends as a compressed file's does; `*length` is that of the rest. */
bool name_is_packed(const char *name, size_t *length);
