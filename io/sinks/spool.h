/* spool.h: records kept in order: in memory, or past a megabyte in a nameless file. */
#pragma once

#include <stdio.h>

#include "core/archive.h"
#include "core/failure.h"

/* Start from {.recent = {.mem = account}}. Each record is stored after its size. */
typedef struct {
    buffer recent;
    size_t count;
    FILE *file; /* Once there is one, it has them all. */
} spool;

typedef status spool_visitor(void *context, const char *bytes, size_t size, failure *err);

status spool_add(spool *s, const char *bytes, size_t size, failure *err);
/* Shows each record, oldest first, and keeps them. */
status spool_visit(spool *s, spool_visitor *visit, void *context, failure *err);
void spool_persist(spool *s, archive *a);
/* Leaves the spool empty, and ready for use. */
void spool_clear(spool *s);
