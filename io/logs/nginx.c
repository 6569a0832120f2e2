/* nginx.c: lines that an nginx log_format describes, and the combined format as one of those.
 *
 * A format is a list of variables, each of which ends where the literal after it is first found.
 * A run is split a variable at a time, so that no search has to wait for the one before it. */
#include "io/logs/log.h"

/* Its two ends differ from server to server, and are parted only if their columns are used. */
static const char combined[] = "$client [$ts] \"$request\" $status $tail";
static const char *const combined_names[] = {"ip",    "user",    "ts",       "method",
                                             "path",  "query",   "protocol", "status",
                                             "bytes", "referer", "agent",    "rest"};
enum { IP, USER, TS, METHOD, PATH, QUERY, PROTOCOL, STATUS, BYTES, REFERER, AGENT, REST };

/* A variable in each of the lines that fit so far: from `gap` bytes past `before`, to `stops`. */
typedef struct {
    size_t count, gap;
    const char **before, **stops, **ends;
} cursors;

static inline const char *start_of(const cursors *c, size_t line) {
    return c->before[line] + c->gap;
}

typedef struct {
    const char *name;
    record_field after;       /* The literal. Only the last variable may have none. */
    int spaces;               /* How many of its own it has, if a space is also what ends it. */
    bool is_list, has_groups; /* It may hold ", ", and " : ". */
    bool is_status;
    int slot;
    /* For `combined`: makes several columns of it. */
    void (*part)(log_splitter *s, cursors c, record_field *rows);
} variable;

typedef struct {
    record_field before;
    variable *variables;
    int count;
} layout;

typedef struct {
    log_splitter log;
    layout layout;
} matcher;

/* ---- Compiling ---- */

static size_t name_length(const char *text) {
    size_t length = 0;
    while (is_letter(text[length]) || is_digit(text[length]) || text[length] == '_')
        length++;
    return length;
}

static bool starts_variable(const char *p) {
    return *p == '$' && name_length(p + 1 + (p[1] == '{'));
}

static status take_literal(const char **p, arena *a, record_field *out) {
    char *text = arena_zalloc(a, strlen(*p) + sizeof(uint64_t));
    if (!text)
        return ERR_MEMORY;
    for (*out = (record_field){text, 0}; **p && !starts_variable(*p); ++*p) {
        bool is_escape = **p == '\\' && (*p)[1] && strchr("t\"'\\", (*p)[1]);
        *p += is_escape;
        text[out->length++] = is_escape && **p == 't' ? '\t' : **p;
    }
    return OK;
}

/* Nothing tells $host from $request_uri in "$host$request_uri", so they are one column. */
static const char *take_name(const char **p, arena *a) {
    const char *name = "";
    while (name && starts_variable(*p)) {
        bool is_braced = (*p)[1] == '{';
        const char *word = *p + 1 + is_braced;
        size_t length = name_length(word);
        *p = word + length + (is_braced && word[length] == '}');
        name = arena_printf(a, "%s%s%.*s", name, *name ? "_" : "", (int)length, word);
    }
    return name;
}

static status compile(const char *format, arena *a, layout *out) {
    *out = (layout){0};
    TRY(take_literal(&format, a, &out->before));
    while (*format) {
        variable v = {take_name(&format, a), .slot = -1};
        TRY(v.name ? take_literal(&format, a, &v.after) : ERR_MEMORY);
        while (!*format && v.after.length && is_padding(v.after.bytes[v.after.length - 1]))
            v.after.length--;
        v.is_status = !strcmp(v.name, "status") && v.after.length <= sizeof(uint64_t);
        if (v.after.length == 1 && *v.after.bytes == ' ') {
            v.spaces = !strcmp(v.name, "request") ? 2 : !strcmp(v.name, "time_local");
            v.has_groups = !strncmp(v.name, "upstream_", strlen("upstream_"));
            v.is_list = v.has_groups || strstr(v.name, "forwarded_for");
        }
        TRY(APPEND(a, out->variables, out->count, v));
    }
    return OK;
}

static status list_columns(const layout *l, arena *a, record_columns *out) {
    *out = (record_columns){0};
    for (int i = 0; i < l->count; i++) {
        const variable *v = &l->variables[i], *first = l->variables;
        while (strcasecmp(first->name, v->name) != 0)
            first++;
        if (first == v)
            TRY(APPEND(a, out->names, out->count, v->name));
    }
    return OK;
}

static status find_columns(const char *format, const char *sample, size_t length, arena *a,
                           record_columns *out, failure *err) {
    (void)sample, (void)length;
    *out = LOG_COLUMNS(combined_names);
    if (!format)
        return OK;
    layout l;
    TRY(compile(format, a, &l));
    if (l.count)
        return list_columns(&l, a, out);
    return with_hint(err, fail(err, ERR_USAGE, "the log format has no variable"),
                     "Write it as nginx does, in single quotes: '$remote_addr [$time_local] "
                     "\"$request\" $status'.");
}

/* ---- The parts of `combined` ---- */

static bool wants_any(const log_splitter *s, int first, int last) {
    while (first <= last && s->slots[first] < 0)
        first++;
    return first <= last;
}

static record_field unquoted(log_splitter *s, const char *start, const char *end) {
    return log_unescape(s, log_value(start, end), "\"\\", "\"\\");
}

static void put_unquoted(log_splitter *s, record_field *row, int column, const char *start,
                         const char *end) {
    if (s->slots[column] >= 0)
        row[s->slots[column]] = unquoted(s, start, end);
}

ALWAYS_INLINE void part_request(log_splitter *s, const char *start, const char *end,
                                record_field *row) {
    const char *target = start;
    record_field method = take_word_at(&target, end);
    const char *target_end = find_byte(target, end, ' '), *protocol = target_end + 1;
    if (protocol >= end || find_byte(protocol, end, ' ') < end) {
        put_unquoted(s, row, PATH, start, end);
        return;
    }
    const char *mark = find_byte(target, target_end, '?');
    log_put(s, row, METHOD, method);
    put_unquoted(s, row, PATH, target, mark);
    if (mark < target_end)
        put_unquoted(s, row, QUERY, mark + 1, target_end);
    log_put(s, row, PROTOCOL, log_value(protocol, end));
}

ALWAYS_INLINE void part_after_bytes(log_splitter *s, const char *p, const char *end,
                                    record_field *row) {
    for (int column = REFERER; column <= AGENT && p < end && *p == '"'; column++) {
        const char *close = find_unescaped(p + 1, end, '"');
        while (close + 1 < end && close[1] != ' ') /* Some servers escape nothing. */
            close = find_unescaped(close + 1, end, '"');
        put_unquoted(s, row, column, p + 1, close);
        p = MIN(close + 2, end);
    }
    record_field rest = field_trim((record_field){p, (uint32_t)(end - p)});
    if (rest.length)
        log_put(s, row, REST, log_value(rest.bytes, rest.bytes + rest.length));
}

/* "ADDRESS IDENT USER", where proxies may have made the address a list. */
static void part_clients(log_splitter *s, cursors c, record_field *rows) {
    for (size_t i = 0; i < c.count; i++, rows += s->width) {
        const char *start = start_of(&c, i), *end = c.stops[i], *p = find_byte(start, end, ' ');
        while (p > start && p < end && p[-1] == ',')
            p = find_byte(p + 1, end, ' ');
        log_put(s, rows, IP, log_value(start, p));
        if (s->slots[USER] >= 0 && p < end && (p = find_byte(p + 1, end, ' ')) < end)
            log_put(s, rows, USER, log_value(p + 1, end));
    }
}

static void part_requests(log_splitter *s, cursors c, record_field *rows) {
    for (size_t i = 0; i < c.count; i++)
        part_request(s, start_of(&c, i), c.stops[i], rows + i * (size_t)s->width);
}

static void part_tails(log_splitter *s, cursors c, record_field *rows) {
    size_t width = (size_t)s->width;
    int slot = s->slots[BYTES];
    bool wants_more = wants_any(s, REFERER, REST);
    for (size_t i = 0; i < c.count; i++, rows += width) {
        const char *p = start_of(&c, i);
        record_field bytes = take_word_at(&p, c.stops[i]);
        if (slot >= 0)
            rows[slot] = bytes;
        if (wants_more)
            part_after_bytes(s, p, c.stops[i], rows);
    }
}

/* ---- Splitting ---- */

/* As in "10.0.0.1, 10.0.0.2" and "502 : 200". */
static bool is_inside_list(const char *start, const char *space) {
    return (space > start && space[-1] == ',') || !memcmp(space, " : ", 3) ||
           (space - start >= 2 && !memcmp(space - 2, " : ", 3));
}

/* Where the variable that starts at `start` stops; NULL if the line does not fit. */
static const char *find_stop(const variable *v, const char *start, const char *end) {
    record_field after = v->after;
    const char *p = start;
    for (int i = 0; i < v->spaces && (is_letter(*start) || is_digit(*start)); i++)
        (void)take_word_at(&p, end);
    for (;; p++) {
        p = *after.bytes == '"' ? find_unescaped(p, end, '"') : find_byte(p, end, *after.bytes);
        if (end - p < after.length)
            return NULL;
        if (!memcmp(p, after.bytes, after.length) && !(v->is_list && is_inside_list(start, p)))
            return p;
    }
}

#if HAS_X86_CODE
/* Where a telling byte of the literal is first seen, the rest of it nearly always is too. Goes on
 * from line `i`, which is not the first of the text, and returns the first line where that is not
 * so. */
AVX2 static size_t find_stops_avx2(const variable *v, const cursors *c, size_t i) {
    size_t length = v->after.length, gap = c->gap, count = c->count;
    char veto = v->is_list ? ',' : *v->after.bytes == '"' ? '\\' : '\n';
    size_t sign_at = length > 1 && *v->after.bytes == ' ';
    __m256i sign = _mm256_set1_epi8(v->after.bytes[sign_at]);
    uint64_t mask = low_bytes((unsigned)length) << 8, literal = word_at(v->after.bytes) << 8;
    const char **before = c->before, **stops = c->stops;
    for (; i < count; i++) {
        const char *p = before[i] + gap + sign_at, *end = c->ends[i];
        uint32_t places;
        while (UNLIKELY(!(places = (uint32_t)_mm256_movemask_epi8(
                              _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)p), sign)))))
            if ((p += sizeof sign) >= end)
                return i;
        p = p + _tzcnt_u32(places) - sign_at;
        if (UNLIKELY(p + length > end))
            return i;
        uint64_t word = word_at(p - 1);
        if (UNLIKELY((word & mask) != literal || (char)word == veto))
            return i;
        stops[i] = p;
    }
    return i;
}
#endif

/* Each of these three returns how many lines still fit. */
static size_t find_stops(const variable *v, simd_level simd, const cursors *c) {
    for (size_t i = 0; i < c->count; i++) {
        if (!(c->stops[i] = find_stop(v, start_of(c, i), c->ends[i])))
            return i;
#if HAS_X86_CODE
        if (simd >= SIMD_AVX2 && v->after.length < sizeof(uint64_t) && !v->spaces && !v->has_groups)
            i = find_stops_avx2(v, c, i + 1) - 1;
#endif
    }
    (void)simd;
    return c->count;
}

/* The last literal ends the line. */
static size_t find_last_stops(record_field after, const cursors *c) {
    for (size_t i = 0; i < c->count; i++) {
        const char *start = start_of(c, i), *end = c->ends[i];
        while (end > start && UNLIKELY((unsigned char)end[-1] <= ' ') && is_padding(end[-1]))
            end--;
        if (after.length && (end - start < after.length ||
                             memcmp(end - after.length, after.bytes, after.length) != 0))
            return i;
        c->stops[i] = end - after.length;
    }
    return c->count;
}

/* A status has three digits, or is a dash, so it takes no search. */
static size_t find_status_stops(record_field after, cursors c) {
    uint64_t mask = low_bytes(after.length), literal = word_at(after.bytes);
    for (size_t i = 0; i < c.count; i++) {
        const char *start = start_of(&c, i), *stop = start + 3;
        if (UNLIKELY(has_non_digit((word_at(start) ^ EACH_BYTE('0')) & low_bytes(3)))) {
            if (*start != '-')
                return i;
            stop = start + 1;
        }
        if (UNLIKELY(stop + after.length > c.ends[i] || (word_at(stop) & mask) != literal))
            return i;
        c.stops[i] = stop;
    }
    return c.count;
}

static void put_values(log_splitter *s, const variable *v, cursors c, record_field *rows) {
    size_t width = (size_t)s->width;
    record_field *to = rows + v->slot;
    for (size_t i = 0; i < c.count; i++)
        to[i * width] = log_value(start_of(&c, i), c.stops[i]);
    for (size_t i = 0; *v->after.bytes == '"' && i < c.count; i++)
        to[i * width] = unquoted(s, start_of(&c, i), c.stops[i]);
}

static uint32_t split(log_splitter *s, const record_field *lines, uint32_t count,
                      record_field *rows) {
    const layout *l = &((matcher *)s)->layout;
    const char *marks[2][LOG_RUN], *ends[LOG_RUN];
    cursors c = {count, l->before.length, marks[0], marks[1], ends};
    for (size_t i = 0; i < count; i++) {
        c.before[i] = lines[i].bytes;
        ends[i] = lines[i].bytes + lines[i].length;
    }
    for (size_t i = 0; c.gap && i < c.count; i++)
        if (lines[i].length < c.gap || memcmp(lines[i].bytes, l->before.bytes, c.gap) != 0)
            c.count = i;
    for (const variable *v = l->variables, *last = v + l->count - 1; v <= last && c.count; v++) {
        if (v < last)
            c.count = v->is_status ? find_status_stops(v->after, c) : find_stops(v, s->simd, &c);
        else if (v->part)
            c.stops = ends;
        else
            c.count = find_last_stops(v->after, &c);
        if (v->part)
            v->part(s, c, rows);
        else if (v->slot >= 0)
            put_values(s, v, c, rows);
        c = (cursors){c.count, v->after.length, c.stops, c.before, ends};
    }
    return (uint32_t)c.count;
}

static status open_splitter(const char *format, const char *const *names, int count, arena *a,
                            void **splitter) {
    layout l;
    record_columns columns = LOG_COLUMNS(combined_names);
    TRY(compile(format ? format : combined, a, &l));
    if (format)
        TRY(list_columns(&l, a, &columns));
    log_splitter model = {split, .misfit = format ? MISFIT("in the log format")
                                                  : MISFIT("a line of a web server's log")};
    TRY(log_open(sizeof(matcher), model, columns, names, count, a, splitter));
    matcher *m = *splitter;
    m->layout = l;
    for (variable *v = l.variables; v < l.variables + l.count; v++) {
        for (int c = 0; c < columns.count; c++)
            v->slot = strcmp(columns.names[c], v->name) ? v->slot : m->log.slots[c];
        if (!format && !strcmp(v->name, "client") && wants_any(&m->log, IP, USER))
            v->part = part_clients;
        if (!format && !strcmp(v->name, "request") && wants_any(&m->log, METHOD, PROTOCOL))
            v->part = part_requests;
        if (!format && !strcmp(v->name, "tail") && wants_any(&m->log, BYTES, REST))
            v->part = part_tails;
    }
    return OK;
}

/* With a host's name in front, the address and more would pass for the user. */
static bool is_typical(const record_field *row, int width) {
    (void)width;
    return spelling_of(row[TS]) == SPELT_TIMESTAMP && row[IP].length &&
           !(row[USER].length && memchr(row[USER].bytes, ' ', row[USER].length));
}

static const line_format nginx_lines = {find_columns, open_splitter, log_split,
                                        .split_plain = log_split_plain};
const text_format combined_text = {
    .lines = &nginx_lines, .is_typical = is_typical, .scan = lines_scan};
