/* radix.c: a sort that reads each row's keys as a series of 64-bit codes, and compares no rows.
 *
 * A key gives a code for being NULL, then one for a number, or one for each seven bytes of text. A
 * run of rows that tie so far is ordered by the leading bits in which their codes differ, and each
 * run that this leaves is treated likewise. So no bit is read that is not needed to break a tie. */
#include "relops/rank/radix.h"

#define SIGN_BIT (UINT64_C(1) << 63)

enum {
    FEW_ROWS = 24,         /* So few are sorted by insertion. */
    CACHED_ROWS = 1 << 15, /* More are first dealt into buckets, which then stay in cache. */
    DIGIT_BITS = 11,
    TEXT_STEP = 7,
    AHEAD = 24
};

/* Which code of a row is meant. */
typedef struct {
    int key;
    int64_t offset; /* Into text; 0 for a number, and -1 for the code that tells NULLs apart. */
} sort_level;

status sorter_reserve(sorter *s, uint32_t most, arena *a) {
    s->codes = ARENA_ARRAY(a, uint64_t, most);
    s->spare = ARENA_ARRAY(a, uint64_t, MAX(MIN(most, CACHED_ROWS), most / 2 + 1));
    return s->codes && s->spare ? OK : ERR_MEMORY;
}

/* ---- Codes ---- */

ALWAYS_INLINE uint64_t real_code(uint64_t bits) {
    uint64_t negative = (uint64_t)((int64_t)bits >> 63);
    return SIGN_BIT + (((bits & ~SIGN_BIT) ^ negative) - negative);
}

/* Seven bytes, then how many there were, or eight if more follow. Short text is padded with zeros,
 * and text that is read past its start has eight bytes at least. */
ALWAYS_INLINE uint64_t text_code(const text_ref *t, size_t offset) {
    size_t left = MIN(t->length - offset, sizeof(uint64_t));
    size_t back = offset ? sizeof(uint64_t) - left : 0;
    uint64_t bytes;
    memcpy(&bytes, text_data(t) + offset - back, sizeof bytes);
    return (__builtin_bswap64(bytes) << 8 * back & ~UINT64_C(0xFF)) | left;
}

/* `rows` is NULL for the first `count` rows. */
ALWAYS_INLINE void value_codes(const vector *v, const sort_key *key, size_t offset,
                               const uint32_t *rows, uint32_t count, uint64_t *restrict codes) {
    const uint64_t flip = key->descending ? UINT64_MAX : 0;
    const uint64_t *words = v->data;
    const text_ref *texts = v->text;
    switch (storage_of(v->type)) {
    case STORAGE_INTEGER:
        for (uint32_t i = 0; i < count; i++)
            codes[i] = words[rows ? rows[i] : i] ^ SIGN_BIT ^ flip;
        break;
    case STORAGE_REAL:
        for (uint32_t i = 0; i < count; i++)
            codes[i] = real_code(words[rows ? rows[i] : i]) ^ flip;
        break;
    case STORAGE_TEXT:
        for (uint32_t i = 0; i < count; i++) {
            if (rows && i + AHEAD < count)
                __builtin_prefetch(&texts[rows[i + AHEAD]]);
            codes[i] = text_code(&texts[rows ? rows[i] : i], offset) ^ flip;
        }
        break;
    }
}

void sort_prefixes(const vector *v, const sort_key *key, uint32_t count, uint64_t *prefixes) {
    value_codes(v, key, 0, NULL, count, prefixes);
    for (uint32_t i = 0; v->valid && i < count; i++)
        if (!v->valid[i])
            prefixes[i] = key->nulls_first ? 0 : UINT64_MAX;
}

static void load_codes(const sorter *s, sort_level level, const uint32_t *rows, uint32_t count) {
    const sort_key *key = &s->keys[level.key];
    const vector *v = &s->columns[key->column];
    if (level.offset >= 0)
        value_codes(v, key, (size_t)level.offset, rows, count, s->codes);
    for (uint32_t i = 0; level.offset < 0 && i < count; i++)
        s->codes[i] = v->valid[rows[i]] == key->nulls_first;
}

static sort_level first_level(const sorter *s, int key) {
    return (sort_level){key, key < s->key_count && s->columns[s->keys[key].column].valid ? -1 : 0};
}

/* The next code of `row`, and so of all that tie with it through `level`. */
static sort_level level_after(const sorter *s, sort_level level, uint32_t row) {
    const vector *v = &s->columns[s->keys[level.key].column];
    if (level.offset < 0 && v->valid[row])
        return (sort_level){level.key, 0};
    if (level.offset >= 0 && type_is_text(v->type) &&
        v->text[row].length > level.offset + TEXT_STEP)
        return (sort_level){level.key, level.offset + TEXT_STEP};
    return first_level(s, level.key + 1);
}

/* ---- Ordering a run by one code ---- */

/* Rows that tie so far. */
typedef struct {
    uint32_t *rows;
    sort_mark *marks;
    uint32_t count;
} sort_run;

static void sort_by_insertion(uint64_t *codes, sort_run run) {
    for (uint32_t i = 1; i < run.count; i++) {
        uint64_t code = codes[i];
        uint32_t row = run.rows[i];
        uint32_t at = i;
        for (; at && codes[at - 1] > code; at--) {
            codes[at] = codes[at - 1];
            run.rows[at] = run.rows[at - 1];
        }
        codes[at] = code;
        run.rows[at] = row;
    }
    for (uint32_t i = 1; i < run.count; i++)
        run.marks[i] = codes[i] == codes[i - 1] ? SORT_UNSORTED : SORT_GREATER;
}

/* Turns the size of each bucket into its start. */
static void sum_sizes(uint32_t *buckets, size_t count) {
    for (uint32_t i = 0, start = 0; i < count; i++) {
        uint32_t size = buckets[i];
        buckets[i] = start;
        start += size;
    }
}

/* Orders the run by (code - least) >> shift, which has at most DIGIT_BITS bits. */
static __attribute__((noinline)) void deal(const sorter *s, sort_run run, uint64_t least,
                                           int shift) {
    uint32_t starts[1 << DIGIT_BITS] = {0};
    const uint64_t *codes = s->codes;
    uint32_t *dealt = (uint32_t *)s->spare;
    for (uint32_t i = 0; i < run.count; i++)
        starts[(codes[i] - least) >> shift]++;
    sum_sizes(starts, COUNT_OF(starts));
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts[i] && starts[i] < run.count)
            run.marks[starts[i]] = SORT_GREATER;
    for (uint32_t i = 0; i < run.count; i++)
        dealt[starts[(codes[i] - least) >> shift]++] = run.rows[i];
    memcpy(run.rows, dealt, run.count * sizeof *dealt);
}

/* The same for up to two digits of `width` bits each, the less significant first. */
static __attribute__((noinline)) void sort_by_digits(const sorter *s, sort_run run, uint64_t least,
                                                     int shift, int width, int digits) {
    uint32_t starts[2][1 << DIGIT_BITS];
    const size_t mask = ((size_t)1 << width) - 1;
    uint64_t *items = s->codes;
    uint64_t *spare = s->spare;
    memset(starts[0], 0, (mask + 1) * sizeof **starts);
    memset(starts[1], 0, (mask + 1) * sizeof **starts);
    for (uint32_t i = 0; i < run.count; i++) {
        uint64_t leading = (items[i] - least) >> shift;
        items[i] = leading << 32 | run.rows[i];
        starts[0][leading & mask]++;
        if (digits > 1)
            starts[1][leading >> width]++;
    }
    for (int digit = 0; digit < digits; digit++) {
        sum_sizes(starts[digit], mask + 1);
        for (uint32_t i = 0; i < run.count; i++)
            spare[starts[digit][items[i] >> (32 + digit * width) & mask]++] = items[i];
        uint64_t *sorted = spare;
        spare = items;
        items = sorted;
    }
    run.rows[0] = (uint32_t)items[0];
    for (uint32_t i = 1; i < run.count; i++) {
        run.rows[i] = (uint32_t)items[i];
        run.marks[i] = items[i] >> 32 == items[i - 1] >> 32 ? SORT_UNSORTED : SORT_GREATER;
    }
}

static int bit_length(uint64_t x) {
    return x ? 64 - __builtin_clzll(x) : 0;
}

/* Orders the run by some leading bits of its codes. Returns whether those were all of them. */
static bool sort_by_code(const sorter *s, sort_run run) {
    const uint64_t *codes = s->codes;
    uint32_t in_order = 1;
    for (; in_order < run.count && codes[in_order - 1] <= codes[in_order];)
        in_order++;
    if (in_order == run.count && codes[0] == codes[run.count - 1])
        return true;
    if (in_order == run.count || run.count <= FEW_ROWS) {
        sort_by_insertion(s->codes, run);
        return true;
    }
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (uint32_t i = 0; i < run.count; i++) {
        least = MIN(least, codes[i]);
        greatest = MAX(greatest, codes[i]);
    }
    int bits = bit_length(greatest - least);
    if (run.count > CACHED_ROWS) {
        deal(s, run, least, MAX(bits - DIGIT_BITS, 0));
        return bits <= DIGIT_BITS;
    }
    /* With more buckets than rows, the buckets would be most of the work. */
    int width = MIN(bit_length(run.count), DIGIT_BITS);
    int shift = MAX(bits - 2 * width, 0);
    sort_by_digits(s, run, least, shift, width, bits > width ? 2 : 1);
    return !shift;
}

/* ---- Breaking ties ---- */

/* A short run's codes are too few for their cache misses to overlap, so the next rows' are fetched
 * too. Returns how far that has got. */
static uint32_t fetch_ahead(const sorter *s, int key, sort_run run, uint32_t from, uint32_t to) {
    const vector *v = &s->columns[s->keys[key].column];
    const size_t width = type_width(v->type);
    for (; from < MIN(to, run.count); from++)
        __builtin_prefetch((const char *)v->data + run.rows[from] * width);
    return from;
}

/* The first run of two rows or more in `within` that starts at `*from` or later, or an empty one.
 */
ALWAYS_INLINE sort_run next_run(sort_run within, uint32_t *from) {
    uint32_t first = *from;
    while (first + 1 < within.count && within.marks[first + 1] != SORT_UNSORTED)
        first++;
    if (first + 1 >= within.count)
        return (sort_run){0};
    for (*from = first + 2; *from < within.count && within.marks[*from] == SORT_UNSORTED;)
        ++*from;
    return (sort_run){within.rows + first, within.marks + first, *from - first};
}

/* A run of more than half the rows is left to the loop, which bounds the recursion. */
static void break_ties(const sorter *s, sort_run run, sort_level level) {
    while (run.count > s->unsorted) {
        load_codes(s, level, run.rows, run.count);
        const bool used_up = sort_by_code(s, run);
        sort_run most = {0};
        sort_level most_level = level;
        uint32_t at = 0;
        uint32_t fetched = 0;
        for (sort_run ties; (ties = next_run(run, &at)).count;) {
            sort_level next = used_up ? level_after(s, level, *ties.rows) : level;
            if (next.key == s->key_count) {
                memset(ties.marks + 1, SORT_TIED, ties.count - 1);
            } else if (ties.count > run.count / 2) {
                most = ties;
                most_level = next;
            } else if (ties.count > s->unsorted) {
                if (next.key != level.key)
                    fetched = fetch_ahead(s, next.key, run, MAX(fetched, at), at + AHEAD);
                break_ties(s, ties, next);
            }
        }
        run = most;
        level = most_level;
    }
}

void sorter_sort(const sorter *s, uint32_t *rows, sort_mark *marks, uint32_t count) {
    const sort_run all = {rows, marks, count};
    uint32_t at = 0;
    uint32_t fetched = 0;
    for (sort_run run; (run = next_run(all, &at)).count;) {
        if (!s->key_count) {
            memset(run.marks + 1, SORT_TIED, run.count - 1);
        } else if (run.count > s->unsorted) {
            fetched = fetch_ahead(s, 0, all, MAX(fetched, at), at + AHEAD);
            break_ties(s, run, first_level(s, 0));
        }
    }
}
