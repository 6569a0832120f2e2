/* messages.h: consecutive messages of one partition, copied so that their values are lines of text.
 *
 * They are a chunk's `rows`. Such a chunk's lines count offsets, from that of its first message. */
#pragma once

#include "io/kafka/module.h"
#include "io/source/class.h"

typedef struct {
    int64_t offset, timestamp;
    uint32_t start, length; /* Of its value in `text`, with a line end. */
    uint32_t key_start;
    int32_t key_length; /* -1 for none. */
} message;

typedef struct {
    int partition;
    message *items;
    size_t count, capacity;
    buffer text, keys;
    bool has_breaks; /* Some value has a line end inside it. */
} message_run;

/* What a message has beside its value: hidden fields, which follow the schema's `width`. */
typedef enum { PART_KEY, PART_PARTITION, PART_OFFSET, PART_TIMESTAMP, PART_COUNT } message_part;

/* NULL if there is no memory. */
message_run *messages_new(int partition, memory *mem);
void messages_free(void *freed);
/* Whether a message at `offset` may be added to a run that is to have about `bytes`. */
bool messages_has_room(const message_run *run, int64_t offset, size_t bytes);
status messages_add(message_run *run, const kafka_event *e);
/* Makes the text ready to be scanned by that schema. */
status messages_seal(message_run *run, const input_schema *l);
/* Turns the line ends inside a value into spaces. */
void message_flatten(char *value, size_t length);

/* A checksum by which a message is known again: as it came, or as the last of an unsealed run. */
int64_t event_mark(const kafka_event *e);
int64_t messages_mark(const message_run *run);

static inline const message *messages_last(const message_run *run) {
    return &run->items[run->count - 1];
}

/* A source_class's `scan` and `list_records`. */
status messages_scan(scan_builder *b, const chunk *c, arena *scratch, failure *err);
status messages_list_records(const scan_plan *plan, const scanned_chunk *scanned, uint32_t rows,
                             arena *scratch, record_field *text);
/* The schema as the format of the values must see it. It borrows from `l`. */
input_schema schema_of_values(const input_schema *l);
