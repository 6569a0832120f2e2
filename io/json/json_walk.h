/* json_walk.h: the members of one JSON object, nested ones too, as simdjson finds them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* This many bytes after the end of a line may be read. */
enum { JSON_PADDING = 64 };
enum { JSON_LONGEST_PATH = 1024 };

typedef enum {
    JSON_BARE,    /* A number, true, false or null, or a stray word: the visitor checks it. */
    JSON_STRING,  /* Without its quotes. */
    JSON_ESCAPED, /* A string that has been unescaped, and lasts only for the call. */
    JSON_BROKEN,  /* A string with an escape that means nothing. */
    JSON_ARRAY,
    JSON_OBJECT /* It comes after its members. */
} json_kind;

typedef struct {
    const char *path; /* Such as user.name; NULL within an array, or if it is too long. */
    size_t path_length;
    json_kind kind;
    const char *text;
    size_t length;
} json_member;

typedef enum {
    JSON_OK,
    JSON_STOPPED, /* The visitor returned false. */
    JSON_NO_MEMORY,
    JSON_NOT_OBJECT,
    JSON_NOT_UTF8,
    JSON_TOO_DEEP,
    JSON_MALFORMED
} json_outcome;

typedef bool json_visitor(void *context, const json_member *member);

/* A walker is made in `room`, of json_walker_size() bytes. It also takes about six times its
 * longest line from the C++ heap, as simdjson accepts no allocator. */
size_t json_walker_size(void);
/* It must be destroyed even after JSON_NO_MEMORY. */
json_outcome json_walker_init(void *room);
void json_walker_destroy(void *walker);
json_outcome json_walk(void *walker, const char *line, size_t length, json_visitor *visit,
                       void *context);
/* Whether the string that starts at `text`, just after a quote, has only sound escapes. Its value
 * is written at `to`, and up to JSON_PADDING bytes more. */
bool json_unescape(const void *walker, const char *text, char *to, size_t *length);
/* Whether any text is true, false, or a valid array or object on one line. */
bool json_is_bare_word_or_nested(const char *text, size_t length);

#ifdef __cplusplus
}
#endif
