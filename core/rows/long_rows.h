/* long_rows.h: hashing and comparing packed rows that have long text, for loops to inline.
 *
 * Most keys that are not inline are still brief, and a library call would cost more than their
 * four words do. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/rows/rows.h"

enum { BRIEF_TEXT = 32 };

/* Words that between them hold every byte of a text that is long, but brief. */
ALWAYS_INLINE void brief_words(const text_ref *t, uint64_t words[4]) {
    const size_t inner = t->length > 16 ? 8 : 0, last = t->length - 8;
    words[0] = load_bytes(t->pointer, 8);
    words[1] = load_bytes(t->pointer + inner, 8);
    words[2] = load_bytes(t->pointer + last - inner, 8);
    words[3] = load_bytes(t->pointer + last, 8);
}

ALWAYS_INLINE uint64_t hash_with_text(uint64_t hash, const text_ref *t) {
    if (t->length <= TEXT_INLINE)
        return hash_mix(hash ^ t->words[0], t->words[1]);
    if (t->length > BRIEF_TEXT)
        return hash_mix(hash, XXH3_64bits(t->pointer, t->length));
    uint64_t w[4];
    brief_words(t, w);
    return hash_mix(hash_mix(hash ^ w[0], w[1]) ^ w[2], w[3]) + t->length;
}

ALWAYS_INLINE bool same_text(const text_ref *a, const text_ref *b) {
    if (a->head != b->head || a->length <= TEXT_INLINE || a->length > BRIEF_TEXT)
        return text_equal(a, b);
    uint64_t x[4], y[4];
    brief_words(a, x);
    brief_words(b, y);
    return words_equal(x, y, 4);
}

/* `words` is the layout's. A row of two, with long text, is just that text. */
ALWAYS_INLINE uint64_t long_words_hash(const row_layout *l, const uint64_t *row, int words) {
    uint64_t hash = 0;
    for (int word = 0, text = 0; word < words; word++) {
        if (words == 2 || (text < l->text_count && word == l->text_at[text])) {
            hash = hash_with_text(hash, (const text_ref *)(row + word++));
            text++;
        } else {
            hash = hash_mix(hash, row[word]);
        }
    }
    return hash * HASH_SPREAD;
}

ALWAYS_INLINE bool long_words_equal(const row_layout *l, const uint64_t *a, const uint64_t *b,
                                    int words) {
    for (int word = 0, text = 0; word < words; word++) {
        if (words == 2 || (text < l->text_count && word == l->text_at[text])) {
            if (!same_text((const text_ref *)(a + word), (const text_ref *)(b + word)))
                return false;
            text++;
            word++;
        } else if (a[word] != b[word]) {
            return false;
        }
    }
    return true;
}
