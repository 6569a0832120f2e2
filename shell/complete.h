/* complete.h: the words that could stand at the cursor. */
#pragma once

#include "shell/session.h"

typedef struct {
    char **words; /* Sorted, and each once. */
    int count;
    size_t typed;  /* How many bytes before the cursor they replace. */
    size_t shared; /* How long a start they all have. */
} completions;

/* `before` is the statement up to the cursor, and `whole` all of it. */
completions complete(session *s, const char *before, const char *whole);
void completions_free(completions *c);
