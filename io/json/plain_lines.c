/* plain_lines.c: one pass over each line, which checks every byte against JSON's grammar.
 *
 * A label is the text that leads up to a member's value, such as `, "price": `. It is checked, and
 * its column is found, only when it is first met in its object. After that one comparison shows
 * that it follows the same label as last time; if it does not, it is found by hashing.
 * An index of the quotes, as delimited text has, pays only when keys come in random order. */
#include "io/json/plain_lines.h"

#include <strings.h>

#include "io/bytes/utf8_check.h"
#include "io/json/json_walk.h"
#include "io/text/words.h"

enum { DEEPEST = 100, SPARE_LABELS = 1024 };

typedef struct label {
    const char *text; /* Where it was first met. */
    size_t length;
    const struct label *parent; /* The member whose value is its object. */
    struct label *next, *first; /* What last came after it, and what first came inside it. */
    int slot;                   /* -1 if it is no column. */
    bool other_case;            /* It gives way to a key that has the column's very name. */
    record_field path;          /* NULL unless some column's name goes on from it. */
} label;

/* A column's name, or its start as far as a point. */
typedef struct name_start {
    int slot;
    size_t length;
    struct name_start *next;
} name_start;

struct plain_splitter {
    const char *const *names;
    int count;
    void *walker;
    arena *arena;
    name_start *starts[256]; /* By hash_path. */
    char *room;              /* To unescape in. */
    size_t room_size;
    label root, unknown; /* The line's object; and an element, or a label with no room. */
    label **labels;      /* At most half full. */
    size_t label_count;
    int shift; /* Takes a hash to a place among them. */
    enum { UTF8_UNCHECKED, UTF8_THROUGHOUT, UTF8_IN_PART } encoding;

    /* The line in hand. */
    line_run *run;
    record_field *fields;
    const char **exact_in; /* For each slot, the last line that had its very name. */
    status outcome;
};

/* Here and below, a function that passes over text returns its end, or NULL to give up the line. */
typedef struct {
    /* Up to a quote, a backslash or a control character. */
    const char *(*skip_ordinary)(const char *p);
    bool (*is_at)(const label *l, const char *p);
    const char *(*read_nested)(plain_splitter *s, const char *p, label *parent, int depth);
} instructions;

/* ---- Tokens ---- */

ALWAYS_INLINE const char *skip_spaces(const char *p) {
    while (UNLIKELY((uint8_t)*p <= ' ') && (*p == ' ' || *p == '\t' || *p == '\r'))
        p++;
    return p;
}

/* From just after the opening quote to the closing one. */
ALWAYS_INLINE const char *skip_string(const instructions *use, const char *p, bool *escaped) {
    for (; UNLIKELY(*(p = use->skip_ordinary(p)) != '"'); p += 2) {
        if (*p != '\\' || (uint8_t)p[1] < ' ')
            return NULL;
        *escaped = true;
    }
    return p;
}

ALWAYS_INLINE const char *skip_digits(const char *p) {
    if (UNLIKELY((uint8_t)(*p - '0') > 9))
        return NULL;
    for (;; p += 8) {
        uint64_t digits = word_at(p) ^ EACH_BYTE('0');
        uint64_t others = ((digits + EACH_BYTE(0x76)) | digits) & EACH_BYTE(0x80);
        if (LIKELY(others))
            return p + (unsigned)__builtin_ctzll(others) / 8;
    }
}

ALWAYS_INLINE const char *skip_number(const char *p) {
    p += *p == '-';
    bool leading_zero = !((word_at(p) ^ EACH_BYTE('0')) & 0xF0FF);
    if (leading_zero || !(p = skip_digits(p)) || (*p == '.' && !(p = skip_digits(p + 1))))
        return NULL;
    return UNLIKELY((*p | 0x20) == 'e') ? skip_digits(p + 1 + (p[1] == '-' || p[1] == '+')) : p;
}

/* Replaces the inside of a string with its value, in `a`. False if it has a bad escape. */
static bool unescape(plain_splitter *s, record_field *string, arena *a) {
    size_t length = (size_t)string->length + JSON_PADDING;
    if (length > s->room_size)
        s->room = arena_alloc(s->arena, s->room_size = 2 * length);
    if (s->room && !json_unescape(s->walker, string->bytes, s->room, &length))
        return false;
    *string =
        (record_field){s->room ? json_keep_string(s->room, length, a) : NULL, (uint32_t)length};
    s->outcome = string->bytes ? OK : ERR_MEMORY;
    return string->bytes;
}

/* ---- Labels ---- */

static uint8_t hash_path(const char *path, size_t length) {
    unsigned hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash * 37 + ((uint8_t)path[i] | 0x20); /* Whatever its case. */
    return (uint8_t)hash;
}

static status list_starts(plain_splitter *s, int slot) {
    const char *name = s->names[slot];
    for (const char *end = name;; end++) {
        end = strchrnul(end, '.');
        name_start **list = &s->starts[hash_path(name, (size_t)(end - name))];
        name_start start = {slot, (size_t)(end - name), *list};
        if (!(*list = arena_copy(s->arena, &start, sizeof start)))
            return ERR_MEMORY;
        if (!*end)
            return OK;
    }
}

/* Finds the label's column and those inside it. False if they are in doubt. */
static bool resolve(plain_splitter *s, label *l, record_field key, char *path) {
    size_t size = l->parent == &s->root ? 0 : l->parent->path.length + 1;
    if ((memchr(key.bytes, '\\', key.length) && !unescape(s, &key, s->arena)) ||
        size + key.length >= JSON_LONGEST_PATH)
        return false;
    memcpy(path, l->parent->path.bytes, l->parent->path.length);
    path[l->parent->path.length] = '.';
    memcpy(path + size, key.bytes, key.length);
    size += key.length;
    int exact = -1, similar = 0;
    for (const name_start *n = s->starts[hash_path(path, size)]; n; n = n->next) {
        const char *name = s->names[n->slot];
        if (n->length != size || strncasecmp(name, path, size) != 0)
            continue;
        if (name[size] == '.')
            l->path = (record_field){path, (uint32_t)size};
        if (size && !name[size]) {
            exact = memcmp(name, path, size) == 0 ? n->slot : exact;
            l->slot = n->slot;
            similar++;
        }
    }
    l->other_case = exact < 0;
    l->slot = exact < 0 ? l->slot : exact;
    return exact >= 0 || similar < 2;
}

/* Keys may be data, so only so many are kept that have no bearing on a column. */
__attribute__((noinline)) static label *learn(plain_splitter *s, const label *parent,
                                              record_field text, record_field key, label **place) {
    char path[JSON_LONGEST_PATH];
    label l = {text.bytes, text.length, parent, .slot = -1};
    if (parent->path.bytes && !resolve(s, &l, key, path))
        return NULL;
    if (l.slot < 0 && !l.path.bytes && s->label_count >= SPARE_LABELS)
        return &s->unknown;
    if (2 * ++s->label_count > UINT64_MAX >> s->shift)
        return NULL;
    bool kept = !l.path.bytes || (l.path.bytes = arena_copy(s->arena, path, l.path.length));
    *place = kept ? arena_copy(s->arena, &l, sizeof l) : NULL;
    s->outcome = *place ? OK : ERR_MEMORY;
    return *place;
}

/* Moves `*at` from a label, whose brace or comma is at `p`, to its value. That is found from the
 * text, so that the processor need not wait for the lookup. */
ALWAYS_INLINE label *find_label(const instructions *use, plain_splitter *s, const label *parent,
                                const char **at, const char *p) {
    const uint64_t spread = UINT64_C(0x9E3779B97F4A7C15);
    bool escaped;
    const char *key = LIKELY(p[1] == '"') ? p + 1 : skip_spaces(p + 1), *end, *colon, *start = *at;
    if (*key++ != '"' || !(end = skip_string(use, key, &escaped)) ||
        *(colon = LIKELY(end[1] == ':') ? end + 1 : skip_spaces(end + 1)) != ':')
        return NULL;
    *at = skip_spaces(colon + 1);
    uint64_t hash = (uintptr_t)parent;
    for (; end - p >= 8; p += 8)
        hash = (hash + word_at(p)) * spread;
    size_t i = (hash + (word_at(p) & low_bytes((unsigned)(end - p)))) * spread >> s->shift;
    for (label *l; (l = s->labels[i]); i = (i + 1) & UINT64_MAX >> s->shift)
        if (LIKELY(l->parent == parent && use->is_at(l, start)))
            return l;
    return learn(s, parent, (record_field){start, (uint32_t)(*at - start)},
                 (record_field){key, (uint32_t)(end - key)}, &s->labels[i]);
}

/* ---- Values ---- */

/* What follows a value is checked by the array or the object around it. */
ALWAYS_INLINE const char *read_value(const instructions *use, plain_splitter *s, const char *p,
                                     label *l, int depth) {
    bool escaped = false;
    const char *start, *end;
    if (*p == '"' || ((uint8_t)*p <= ' ' && *(p = skip_spaces(p)) == '"')) {
        if (!(end = skip_string(use, start = p + 1, &escaped)))
            return NULL;
        p = end + 1;
    } else if (*(start = p) <= '9') {
        p = end = skip_number(p);
    } else if (*p == '{' || *p == '[') {
        p = end = depth < DEEPEST ? use->read_nested(s, p, l, depth + 1) : NULL;
    } else if (!memcmp(p, "null", 4) || !memcmp(p, "NaN", 3)) {
        p += 3 + (*p == 'n');
        start = end = NULL;
    } else {
        bool is_false = !memcmp(p, "false", 5), is_true = !memcmp(p, "true", 4);
        p = end = (is_false | is_true) ? p + 4 + is_false : NULL;
    }
    if (!p || l->slot < 0 || (UNLIKELY(l->other_case) && s->exact_in[l->slot] == s->run->next))
        return p;
    if (!l->other_case)
        s->exact_in[l->slot] = s->run->next;
    s->fields[l->slot] = (record_field){start, (uint32_t)((uintptr_t)end - (uintptr_t)start)};
    return LIKELY(!escaped) || unescape(s, &s->fields[l->slot], s->run->keep) ? p : NULL;
}

ALWAYS_INLINE const char *read_array(const instructions *use, plain_splitter *s, const char *p,
                                     int depth) {
    if (*skip_spaces(p + 1) == ']')
        return skip_spaces(p + 1) + 1;
    do {
        if (!(p = read_value(use, s, p + 1, &s->unknown, depth)))
            return NULL;
    } while (*(p = skip_spaces(p)) == ',');
    return *p == ']' ? p + 1 : NULL;
}

/* The unknown label stands for those of many objects, so nothing is expected after it. */
ALWAYS_INLINE const char *read_object(const instructions *use, plain_splitter *s, const char *p,
                                      label *parent, int depth) {
    for (label **expected = &parent->first, *l;; expected = &l->next) {
        if (LIKELY((l = *expected) && use->is_at(l, p))) {
            p += l->length;
        } else {
            bool is_first = expected == &parent->first;
            const char *next = skip_spaces(p + is_first);
            if (*next == '}')
                return next + 1;
            if ((!is_first && *next != ',') ||
                !(l = find_label(use, s, parent, &p, is_first ? p : next)))
                return NULL;
            if (l != &s->unknown && expected != &s->unknown.next)
                *expected = l;
        }
        if (!(p = read_value(use, s, p, l, depth)))
            return NULL;
    }
}

ALWAYS_INLINE const char *read_nested(const instructions *use, plain_splitter *s, const char *p,
                                      label *parent, int depth) {
    return *p == '{' ? read_object(use, s, p, parent, depth) : read_array(use, s, p, depth);
}

/* A line's end is found apart from its values, so the processor can start on the next line early.
 */
ALWAYS_INLINE void read_lines(const instructions *use, plain_splitter *s, line_run *run) {
    for (; run->count < run->most && run->next < run->end; run->count++, s->fields += s->count) {
        const char *p = skip_spaces(run->next), *end = rawmemchr(run->next, '\n');
        if (*p != '{' || !(p = read_object(use, s, p, &s->root, 1)) ||
            *(p = skip_spaces(p)) != '\n' ||
            (s->encoding == UTF8_IN_PART && !utf8_is_valid(run->next, (size_t)(p - run->next))))
            return;
        run->next = end + 1;
    }
}

/* ---- Portable: eight bytes to a word ---- */

/* With one bit flipped, a quote is the first byte after the control characters. */
static inline const char *skip_ordinary_portable(const char *p) {
    for (;; p += 8) {
        uint64_t word = word_at(p);
        uint64_t low = ((word ^ EACH_BYTE(2)) - EACH_BYTE(' ' + 1)) & ~word & EACH_BYTE(0x80);
        uint64_t stops = low | bytes_equal(word, '\\');
        if (stops)
            return p + (unsigned)__builtin_ctzll(stops) / 8;
    }
}

static inline bool is_at_portable(const label *l, const char *p) {
    size_t at = 0;
    for (; at + 8 < l->length; at += 8)
        if (word_at(p + at) != word_at(l->text + at))
            return false;
    return !((word_at(p + at) ^ word_at(l->text + at)) << 8 * (at + 8 - l->length));
}

static const char *nested_portable(plain_splitter *s, const char *p, label *parent, int depth);
static const instructions portable = {skip_ordinary_portable, is_at_portable, nested_portable};

static const char *nested_portable(plain_splitter *s, const char *p, label *parent, int depth) {
    return read_nested(&portable, s, p, parent, depth);
}

/* ---- AVX2 ---- */

#if HAS_X86_CODE
AVX2 static inline const char *skip_ordinary_avx2(const char *p) {
#define EACH(x)                                                                                    \
    { EACH_BYTE(x), EACH_BYTE(x), EACH_BYTE(x), EACH_BYTE(x) }
    /* Volatile, or GCC builds each anew for every string. */
    static const volatile __m256i flip = EACH(2), lift = EACH(0x7F - ' '), backslash = EACH('\\');
    for (;; p += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)p);
        __m256i others = _mm256_andnot_si256(_mm256_cmpeq_epi8(bytes, backslash),
                                             _mm256_adds_epu8(bytes ^ flip, lift));
        uint32_t stops = (uint32_t)_mm256_movemask_epi8(others) + 1;
        if (LIKELY(stops))
            return p + _tzcnt_u32(stops);
    }
}

AVX2 static inline bool is_at_avx2(const label *l, const char *p) {
    __m256i equal = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)p),
                                      _mm256_loadu_si256((const __m256i *)l->text));
    uint32_t matched = _tzcnt_u32(~(uint32_t)_mm256_movemask_epi8(equal));
    return LIKELY(matched >= l->length) || (matched == 32 && is_at_portable(l, p));
}

static const char *nested_avx2(plain_splitter *s, const char *p, label *parent, int depth);
static const instructions avx2 = {skip_ordinary_avx2, is_at_avx2, nested_avx2};

AVX2 static const char *nested_avx2(plain_splitter *s, const char *p, label *parent, int depth) {
    return read_nested(&avx2, s, p, parent, depth);
}

AVX2 static void lines_avx2(plain_splitter *s, line_run *run) {
    read_lines(&avx2, s, run);
}
#endif

status split_plain_lines(plain_splitter *s, line_run *run) {
    if (s->encoding == UTF8_UNCHECKED)
        s->encoding = utf8_is_valid(run->next, (size_t)(run->end - run->next)) ? UTF8_THROUGHOUT
                                                                               : UTF8_IN_PART;
    s->run = run;
    s->fields = run->fields + (size_t)run->count * (size_t)s->count;
#if HAS_X86_CODE
    if (run->simd >= SIMD_AVX2)
        lines_avx2(s, run);
    else
#endif
        read_lines(&portable, s, run);
    return s->outcome;
}

plain_splitter *plain_splitter_new(const char *const *names, int count, void *walker, arena *a) {
    plain_splitter *s = ARENA_NEW(a, plain_splitter);
    if (!s)
        return NULL;
    *s = (plain_splitter){names,
                          count,
                          walker,
                          a,
                          .root.path.bytes = "",
                          .unknown.slot = -1,
                          .shift = __builtin_clzll(2 * SPARE_LABELS + 8 * (uint64_t)count)};
    s->labels = arena_zalloc(a, sizeof(label *) << (64 - s->shift));
    s->exact_in = arena_zalloc(a, (size_t)count * sizeof *s->exact_in);
    for (int slot = 0; slot < count; slot++)
        if (list_starts(s, slot) != OK)
            return NULL;
    return s->labels && s->exact_in ? s : NULL;
}
