/* secrets.h: the parts of a script that must be neither shown nor saved: the values of "kafka.NAME"
 * options, and a password in a kafka:// address.
 *
 * They are found without parsing, since a script with a syntax error has them too. Every such value
 * counts, so that a misspelt name gives nothing away. Outside a list of options, "kafka.topic" is
 * only a column. */
#pragma once

#include "core/arena.h"
#include "core/buffer.h"

/* Start from {text, length}. */
typedef struct {
    const char *text;
    size_t length;
    size_t start, end; /* Of the secret that was found last. */
    bool in_list;
} secret_search;

bool secret_next(secret_search *s);
/* Whether the byte at `offset` of a whole script is part of a secret. */
bool secret_is_at(const char *script, size_t offset);
/* `copy` has `length` bytes of the script, from `offset` on. Those of secrets become stars. */
void secrets_cover(const char *script, size_t offset, char *copy, size_t length);
/* Appends the text with '***' for each secret, so that it is the same whatever they are. */
void secrets_append_without(buffer *out, const char *text, size_t length);
/* The same as a string in `a`; NULL if there is no memory. */
const char *secrets_left_out(const char *text, size_t length, arena *a);
