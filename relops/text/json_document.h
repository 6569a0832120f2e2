/* json_document.h: one JSON text at a time, parsed and searched by simdjson. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* This many bytes after the end of a text may be read. */
enum { DOCUMENT_PADDING = 64 };

/* A step of a path: to the member `key` of an object, or to the element `index` of an array. */
typedef struct {
    const char *key; /* NULL for none. */
    size_t length;
    int64_t index; /* From the end if it is negative. */
    bool has_index;
    bool every; /* To each member or element. */
} json_step;

typedef enum { DOCUMENT_OK, DOCUMENT_NO_MEMORY, DOCUMENT_BAD_NUMBER, DOCUMENT_BAD } json_verdict;

typedef struct {
    enum { ITEM_NULL, ITEM_TEXT, ITEM_INTEGER, ITEM_REAL } kind;
    const char *text; /* It lasts until the next call. */
    size_t length;
    int64_t integer;
    double real;
} json_item;

/* It takes about ten times its longest text from the C++ heap, as simdjson has no allocator. */
typedef struct json_document json_document;

/* NULL if there is no memory. */
json_document *json_document_new(void);
void json_document_free(json_document *d);

/* Checks all of the text, whose value becomes the current one. */
json_verdict json_document_parse(json_document *d, const char *text, size_t length);
/* Moves to the value at a path, or to an array of them if a step has `every`; false if none. */
bool json_document_find(json_document *d, const json_step *steps, int count);
/* The elements of the current value; -1 if it is no array. */
int64_t json_document_length(const json_document *d);
/* The current value. With `plain`, a string loses its quotes and escapes. */
json_item json_document_value(json_document *d, bool plain);
/* Gives the next element of the current value, an array that has one more, as plain. */
json_item json_document_next(json_document *d);

#ifdef __cplusplus
}
#endif
