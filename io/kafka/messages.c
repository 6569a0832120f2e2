#include "io/kafka/messages.h"

#include <zlib.h>

#include "io/text/format.h"

/* Compaction leaves gaps of any size, and a report keeps a byte for each line of a chunk. */
enum { WIDEST_SPAN = 1 << 20 };

message_run *messages_new(int partition, memory *mem) {
    message_run *run = mem_alloc(mem, sizeof *run);
    if (run)
        *run = (message_run){partition, .text.mem = mem, .keys.mem = mem};
    return run;
}

void messages_free(void *freed) {
    message_run *run = freed;
    buffer_free(&run->text);
    buffer_free(&run->keys);
    mem_free(run->items);
    mem_free(run);
}

bool messages_has_room(const message_run *run, int64_t offset, size_t bytes) {
    return run->text.length + run->keys.length < bytes && run->count < 2 * CHUNK_ROWS &&
           (!run->count || offset - run->items->offset < WIDEST_SPAN);
}

static record_field without_line_ends(const kafka_event *e) {
    record_field text = {e->value ? e->value : "", e->value ? (uint32_t)e->length : 0};
    while (text.length &&
           (text.bytes[text.length - 1] == '\n' || text.bytes[text.length - 1] == '\r'))
        text.length--;
    return text;
}

status messages_add(message_run *run, const kafka_event *e) {
    record_field text = without_line_ends(e);
    TRY(RESERVE(run->text.mem, run->items, run->capacity, run->count + 1));
    char *room = buffer_reserve(&run->text, text.length + 1);
    if (!room)
        return ERR_MEMORY;
    run->items[run->count++] = (message){e->offset,
                                         e->timestamp,
                                         (uint32_t)run->text.length,
                                         text.length + 1,
                                         (uint32_t)run->keys.length,
                                         e->key ? (int32_t)e->key_length : -1};
    *(char *)mempcpy(room, text.bytes, text.length) = '\n';
    run->text.length += text.length + 1;
    run->has_breaks |= memchr(text.bytes, '\n', text.length) != NULL;
    if (e->key)
        buffer_append(&run->keys, e->key, e->key_length);
    return buffer_status(&run->keys);
}

void message_flatten(char *value, size_t length) {
    for (char *c = value; c < value + length; c++)
        if (*c == '\n' || *c == '\r')
            *c = ' ';
}

static status pad(buffer *text) {
    char *end = buffer_reserve(text, ARENA_PADDING);
    if (end)
        memset(end, 0, ARENA_PADDING);
    return end ? OK : ERR_MEMORY;
}

/* Delimited text may have line ends within quotes, and keeps them. */
status messages_seal(message_run *run, const input_schema *l) {
    for (size_t i = 0; run->has_breaks && text_format_of(l)->lines && i < run->count; i++)
        message_flatten(run->text.data + run->items[i].start, run->items[i].length - 1);
    TRY(pad(&run->text));
    return pad(&run->keys);
}

int64_t event_mark(const kafka_event *e) {
    record_field text = without_line_ends(e);
    uint64_t sum = crc32(0, (const unsigned char *)text.bytes, text.length);
    return (int64_t)((uint64_t)e->timestamp << 32 | sum);
}

int64_t messages_mark(const message_run *run) {
    const message *m = messages_last(run);
    return event_mark(&(kafka_event){
        .timestamp = m->timestamp, .value = run->text.data + m->start, .length = m->length});
}
