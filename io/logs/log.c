#include "io/logs/log.h"

enum { BLOCK = 64, SHORTEST_REACH = 4 };

status log_open(size_t size, log_splitter model, record_columns columns, const char *const *names,
                int count, arena *a, void **splitter) {
    log_splitter *s = *splitter = arena_zalloc(a, size);
    if (!s || !(model.slots = ARENA_ARRAY(a, int, columns.count)))
        return ERR_MEMORY;
    *s = model;
    s->width = count;
    s->reach = LOG_RUN;
    for (int c = 0; c < columns.count; c++)
        for (s->slots[c] = count - 1;
             s->slots[c] >= 0 && strcasecmp(names[s->slots[c]], columns.names[c]) != 0;)
            s->slots[c]--;
    return OK;
}

status log_split(void *splitter, const char *line, size_t length, arena *text, record_field *fields,
                 const char **why) {
    log_splitter *s = splitter;
    memset(fields, 0, (size_t)s->width * sizeof *fields);
    s->keep = text;
    s->is_quick = false;
    s->simd = SIMD_NONE;
    bool fits = s->split(s, &(record_field){line, (uint32_t)length}, 1, fields);
    *why = s->misfit;
    return fits || s->outcome != OK ? s->outcome : ERR_DATA;
}

record_field log_unescape(log_splitter *s, record_field f, const char *codes,
                          const char *meanings) {
    const char *end = f.length ? f.bytes + f.length : NULL;
    if (!end || find_byte(f.bytes, end, '\\') == end)
        return f;
    char *copy = arena_alloc(s->keep, f.length), *out = copy;
    s->outcome = copy ? s->outcome : ERR_MEMORY;
    for (const char *p = f.bytes; copy && p < end; p++) {
        const char *code = *p == '\\' && p + 1 < end && p[1] ? strchr(codes, p[1]) : NULL;
        *out++ = code ? meanings[code - codes] : *p;
        p += code != NULL;
    }
    return (record_field){copy, (uint32_t)(out - copy)};
}

/* ---- Runs ---- */

/* Each notes the offsets of the line ends, until there are `most` (and perhaps BLOCK more), and
 * returns how many there are. It stops before a line that has a colour code, or sooner. */
static uint32_t find_ends_portable(line_run *run, uint32_t most, uint32_t *ends) {
    uint32_t count = 0;
    for (const char *p = run->next; count < most && p < run->end;) {
        size_t length = line_length(p, (size_t)(run->end - p));
        if (memchr(p, ESCAPE, length))
            break;
        p += length;
        ends[count++] = (uint32_t)(p - 1 - run->next);
    }
    run->is_utf8 = false;
    return count;
}

#if HAS_X86_CODE
AVX2 static inline uint64_t bits_of(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 static uint32_t find_ends_avx2(line_run *run, uint32_t most, uint32_t *ends) {
    const char *text = run->next;
    uint32_t count = 0, length = (uint32_t)(run->end - text);
    __m256i seen = _mm256_setzero_si256();
    __m256i feed = _mm256_set1_epi8('\n'), escape = _mm256_set1_epi8(ESCAPE);
    for (uint32_t at = 0; at < length && count < most; at += BLOCK) {
        __m256i low = _mm256_loadu_si256((const __m256i *)(text + at));
        __m256i high = _mm256_loadu_si256((const __m256i *)(text + at) + 1);
        if (_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, escape) | _mm256_cmpeq_epi8(high, escape)))
            break;
        seen |= low | high;
        uint64_t bits = bits_of(_mm256_cmpeq_epi8(low, feed), _mm256_cmpeq_epi8(high, feed));
        ends[count] = at + (uint32_t)_tzcnt_u64(bits);
        count += bits != 0;
        while (UNLIKELY(bits = _blsr_u64(bits)))
            ends[count++] = at + (uint32_t)_tzcnt_u64(bits);
    }
    while (count && ends[count - 1] >= length)
        count--;
    run->is_utf8 &= !_mm256_movemask_epi8(seen);
    return count;
}
#endif

static uint32_t find_ends(line_run *run, uint32_t most, uint32_t *ends) {
#if HAS_X86_CODE
    if (run->simd >= SIMD_AVX2)
        return find_ends_avx2(run, most, ends);
#endif
    return find_ends_portable(run, most, ends);
}

/* Stops before a line that may be blank. */
static uint32_t list_lines(const char *text, const uint32_t *ends, uint32_t count,
                           record_field *lines) {
    for (uint32_t i = 0, start = 0; i < count; start = ends[i++] + 1) {
        record_field line = {text + start, ends[i] - start};
        if (UNLIKELY((unsigned char)*line.bytes <= ' ') && !field_trim(line).length)
            return i;
        lines[i] = (record_field){line.bytes, line.length - (line.bytes[line.length - 1] == '\r')};
    }
    return count;
}

status log_split_plain(void *splitter, line_run *run) {
    log_splitter *s = splitter;
    uint32_t ends[LOG_RUN + BLOCK];
    record_field lines[LOG_RUN];
    s->keep = run->keep;
    s->is_quick = true;
    s->simd = run->simd;
    for (bool goes_on = true; goes_on && run->count < run->most;) {
        uint32_t most = MIN(s->reach, run->most - run->count);
        uint32_t found = find_ends(run, most, ends);
        uint32_t listed = list_lines(run->next, ends, MIN(found, most), lines);
        record_field *rows = run->fields + (size_t)run->count * (size_t)s->width;
        uint32_t fit = s->split(s, lines, listed, rows);
        memset(rows + (size_t)fit * (size_t)s->width, 0,
               (listed - fit) * (size_t)s->width * sizeof *rows);
        run->next += fit ? ends[fit - 1] + 1 : 0;
        run->count += fit;
        goes_on = fit == most;
        s->reach = goes_on ? MIN(2 * s->reach, LOG_RUN) : SHORTEST_REACH;
    }
    return s->outcome;
}
