/* kernel_text.c: quotes off, and text into columns, a word at a time. */
#include "io/in/kernels.h"
#include "io/in/words.h"

field_list fields_unwrap(field_list f, uint32_t *room) {
    for (size_t i = 0; i < f.count; i++) {
        uint32_t before = f.marks[i * f.stride];
        uint32_t end = f.marks[i * f.stride + 1];
        uint32_t quoted = f.text[before + 1] == '"';
        end -= end != before + 1 && f.text[end - 1] == '\r';
        room[2 * i] = before + quoted;
        room[2 * i + 1] = end - quoted;
    }
    return (field_list){f.text, room, 2, f.count};
}

/* Returns the length of the copy. It may write a word more. */
ALWAYS_INLINE uint32_t undo_doubling(field_text from, char *to) {
    uint32_t dropped = 0;
    for (uint32_t at = 0; at < from.length;) {
        uint64_t word = word_at(from.bytes + at);
        memcpy(to + at - dropped, &word, sizeof word);
        uint64_t quotes = bytes_equal(word, '"');
        if (!quotes) {
            at += sizeof word;
            continue;
        }
        at += (uint32_t)__builtin_ctzll(quotes) / 8;
        dropped += at < from.length;
        at += 2;
    }
    return from.length - dropped;
}

field_list fields_unescape(field_list f, uint32_t *room, char *text) {
    f = fields_unwrap(f, room);
    uint32_t used = 0;
    for (uint32_t i = 0; i < f.count; i++) {
        uint32_t length = undo_doubling(field_at(&f, i), text + used);
        room[2 * i] = used - 1;
        room[2 * i + 1] = used += length;
    }
    memset(text + used, 0, ARENA_PADDING);
    f.text = text;
    return f;
}

/* Empty fields are missed, and those with padding to trim, since their quotes decide. */
uint32_t read_texts(field_list f, text_ref *out, bool *borrows, uint32_t *misses) {
    /* From `ones + TEXT_INLINE - n` on, the first n bytes are set. */
    static const char ones[2 * TEXT_INLINE] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    uint32_t missed = 0;
    uint32_t longest = 0;
    for (uint32_t i = 0; i < f.count; i++) {
        field_text field = field_at(&f, i);
        const uint8_t *bytes = (const uint8_t *)field.bytes;
        if (UNLIKELY(!field.length || bytes[0] <= ' ' || bytes[field.length - 1] <= ' '))
            misses[missed++] = i;
        const char *kept = ones + TEXT_INLINE - MIN(field.length, TEXT_INLINE);
        uint64_t rest = word_at(field.bytes + 4) & word_at(kept + 4);
        uint64_t borrowed = 0 - (uint64_t)(field.length > TEXT_INLINE);
        out[i].words[0] = field.length | (word_at(field.bytes) & word_at(kept)) << 32;
        out[i].words[1] = rest ^ ((rest ^ (uintptr_t)field.bytes) & borrowed);
        longest = MAX(longest, field.length);
    }
    *borrows |= longest > TEXT_INLINE;
    return missed;
}
