/* lines.c: any text, as its lines, with the timestamp of each if they have one.
 *
 * A timestamp is found by its shape alone, and conversion judges its value. The first lines choose
 * among the shapes, and the choice is the format's argument: '^' for the start of a line or '*' for
 * any of its first words, and then a time format, or nothing for any of the standard ones. */
#include "io/logs/log.h"

static const char *const columns[] = {"ts", "line"};
enum { TS, LINE };
enum { FIRST_WORDS = 6, VOTING_LINES = 100 };

/* parse_timestamp reads these, with any zone after them. %Y stands for a day or a month too. */
static const char *const standard[] = {
    "%Y-%m-%dT%T",       "%Y-%m-%d %T",    "%Y/%m/%d %T",     "%d/%m/%Y %T",  "%d/%m/%Y, %T",
    "%d-%m-%Y %T",       "%Y.%m.%d %T",    "%d.%m.%Y %T",     "%d/%b/%Y:%T",  "%d/%b/%Y %T",
    "%d-%b-%Y %T",       "%d %b %Y %T",    "%a, %d %b %Y %T", "%b %d, %Y %T", "%b %d %Y %T",
    "%a %b %d %T %Z %Y", "%a %b %d %T %Y", "%Y-%m-%d %R"};

/* Of two that fit as many lines, the first wins. */
static const struct shape {
    const char *format;
    uint32_t shortest;
    bool is_guess; /* The same text could mean another time. */
} shapes[] = {{"", 14, false},          {"%Y%m%d-%H:%M:%S:%L", 14, false},
              {"%Y%m%d %T", 17, false}, {"%Y-%m-%d-%H.%M.%S", 19, false},
              {"%s", 10, true},         {"%y%m%d %H%M%S", 13, true},
              {"%y%m%d %T", 14, true},  {"%b %d %T", 14, false},
              {"%m%d %T", 13, false},   {"%m-%d %T", 14, true},
              {"%m/%d %T", 14, true},   {"%d/%m %T", 14, true},
              {"%m.%d %T", 14, true},   {"%d.%m %T", 14, true},
              {"%T", 8, false}};

typedef struct {
    log_splitter log;
    struct shape shape; /* Its format is NULL if lines have no timestamps. */
    int words;
    /* The last timestamp, and what ended it. Text that differs only in digits ends as it did. */
    char last[SEARCH_STEP];
    uint32_t last_length, last_span;
} finder;

/* ---- Finding a timestamp ---- */

static bool is_like_last(const finder *f, const char *p) {
    const uint64_t low = EACH_BYTE(0x7F);
    for (uint32_t at = 0; at < f->last_span; at += 8) {
        uint64_t word = word_at(p + at), offset = word ^ EACH_BYTE('0');
        uint64_t digits = ~(((offset & low) + EACH_BYTE(0x76)) | offset) & ~low;
        word &= ~((digits >> 7) * 0x0F);
        if ((word ^ word_at(f->last + at)) & low_bytes(MIN(f->last_span - at, 8)))
            return false;
    }
    return f->last_span;
}

static void remember(finder *f, const char *p, size_t length, size_t left) {
    size_t span = length + (p[length] == ' ' ? 1 : 2);
    if (span > MIN(left, sizeof f->last) || p[length] == ':' || p[length - 1] == ' ')
        return;
    for (size_t i = 0; i < span; i++)
        f->last[i] = is_digit(p[i]) ? '0' : p[i];
    f->last_length = (uint32_t)length;
    f->last_span = (uint32_t)span;
}

static size_t match_shape(finder *f, const char *p, size_t left) {
    const char *format = f->shape.format;
    size_t length = *format ? timestamp_length(format, p, left) : 0;
    bool may_be_standard = !*format && places_of(p, ':');
    for (size_t i = 0; may_be_standard && !length && i < COUNT_OF(standard); i++)
        length = timestamp_length(standard[i], p, left);
    if (length < f->shape.shortest || (length < left && is_digit(p[length])))
        return 0;
    if (f->log.is_quick)
        remember(f, p, length, left);
    return length;
}

/* After a bracket, or the letter with which glog starts. */
static record_field time_at(finder *f, const char *p, const char *end) {
    p += *p == '[' || (*p >= 'E' && *p <= 'W' && is_digit(p[1]));
    size_t left = (size_t)(end - p);
    if (!left || is_padding(*p))
        return (record_field){0};
    bool is_known = f->log.is_quick && f->last_span <= left && is_like_last(f, p);
    size_t length = is_known ? f->last_length : match_shape(f, p, left);
    if (length && !*f->shape.format)
        length += zone_length(p + length, left - length);
    return (record_field){length ? p : NULL, (uint32_t)length};
}

static record_field find_time(finder *f, record_field line) {
    const char *p = line.bytes, *end = p + line.length;
    record_field time = time_at(f, p, end);
    for (int word = 1; !time.bytes && word < f->words && !is_padding(*line.bytes); word++) {
        for (p = find_either(p, end, ' ', '\t'); p < end && is_padding(*p);)
            p++;
        if (p < end)
            time = time_at(f, p, end);
    }
    return time;
}

static uint32_t split(log_splitter *s, const record_field *lines, uint32_t count,
                      record_field *rows) {
    finder *f = (finder *)s;
    for (uint32_t i = 0; i < count; i++, rows += s->width) {
        log_put(s, rows, LINE, lines[i]);
        if (!f->shape.format)
            continue;
        record_field time = find_time(f, lines[i]);
        if (!time.bytes)
            return i;
        log_put(s, rows, TS, time);
    }
    return count;
}

static status open_splitter(const char *choice, const char *const *names, int count, arena *a,
                            void **splitter) {
    TRY(log_open(sizeof(finder), (log_splitter){split, .misfit = "the line has no timestamp"},
                 LOG_COLUMNS(columns), names, count, a, splitter));
    if (!choice)
        return OK;
    finder *f = *splitter;
    f->words = *choice == '*' ? FIRST_WORDS : 1;
    f->shape = (struct shape){choice + (*choice != '\0'), .shortest = 1};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        f->shape = strcmp(shapes[i].format, f->shape.format) ? f->shape : shapes[i];
    return OK;
}

/* ---- Choosing the shape ---- */

typedef struct {
    struct shape shape;
    int words;
    int fits, lines, unindented; /* Blank lines aside. */
    bool first_fits;
    record_field last; /* Of the timestamps. */
} tally;

/* A count of seconds is a time from 2001 to 2033. */
static bool is_time(const char *format, record_field f) {
    parsed_time time;
    return f.bytes && (strcmp(format, "%s") != 0 || (*f.bytes == '1' && !is_digit(f.bytes[10]))) &&
           (*format ? parse_timestamp_as(format, f.bytes, f.length, &time)
                    : parse_timestamp(f.bytes, f.length, ORDER_UNKNOWN, &time));
}

static tally count_fits(const sample *s, struct shape shape, int words) {
    finder f = {.log.is_quick = true, .shape = shape, .words = words};
    tally t = {shape, .words = words};
    for (size_t at = 0; at < s->length && t.lines < VOTING_LINES;
         at += line_length(s->text + at, s->length - at)) {
        record_field line = first_line(s->text + at, s->length - at);
        if (!field_trim(line).length)
            continue;
        record_field time = find_time(&f, line);
        bool fits = is_time(shape.format, time);
        t.last = fits ? time : t.last;
        t.first_fits |= fits && !t.lines;
        t.fits += fits;
        t.lines++;
        t.unindented += !is_padding(*line.bytes);
    }
    return t;
}

/* A given format of a date alone only says whether the day or the month comes first. */
static tally best_shape(const sample *s, int words) {
    const char *given = s->options->time_format;
    tally best = count_fits(s, shapes[0], words);
    if (given) {
        tally t = count_fits(s, (struct shape){given, .shortest = 1}, words);
        return t.fits + (strpbrk(given, "HIklTRrXcs") != NULL) > best.fits ? t : best;
    }
    for (size_t i = 1; i < COUNT_OF(shapes) && best.fits < best.lines; i++) {
        tally t = count_fits(s, shapes[i], words);
        best = t.fits > best.fits ? t : best;
    }
    return best;
}

/* Stack traces may outnumber the lines that start with a time; a time further in must be usual. */
static tally choose_shape(const sample *s) {
    tally t = best_shape(s, 1);
    if (t.first_fits || 8 * t.fits > t.unindented)
        return t;
    t = best_shape(s, FIRST_WORDS);
    return 2 * t.fits > t.unindented ? t : (tally){0};
}

/* Names that calendar.h does not read, most because they have several meanings. */
static const char *unknown_zone(const char *after_time) {
    static const char *const zones[] = {" BST ", " IST ", " MSK ", " AST ", " HKT ", " SAST "};
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        if (!strncmp(after_time, zones[i], strlen(zones[i])))
            return zones[i];
    return NULL;
}

static status word_remark(input_schema *l, const tally *t) {
    const char *format = *t->shape.format ? t->shape.format : "a timestamp";
    const char *zone = unknown_zone(t->last.bytes + t->last.length);
    if (t->words > 1 || t->shape.is_guess)
        l->time_remark = arena_printf(&l->arena,
                                      "ts is what reads as %s %s of each line; if that is wrong, "
                                      "give --time-format or --pattern",
                                      format, t->words > 1 ? "in the first words" : "at the start");
    else if (zone)
        l->time_remark =
            arena_printf(&l->arena, "the zone%sis not known, so times are read as UTC", zone);
    else if (t->fits < t->lines && !l->multiline && !l->skip_unmatched)
        l->time_remark = "some lines have no timestamp; --multiline adds each to the line before, "
                         "and --skip-unmatched passes over them";
    else
        return OK;
    return l->time_remark ? OK : ERR_MEMORY;
}

static status find_fields(input_schema *l, const sample *s, preamble *above, failure *err) {
    (void)above, (void)err;
    tally t = choose_shape(s);
    if (t.fits) {
        if (!(l->pattern =
                  arena_printf(&l->arena, "%c%s", t.words > 1 ? '*' : '^', t.shape.format)))
            return ERR_MEMORY;
        if (!l->time_format && *t.shape.format)
            l->time_format = t.shape.format;
        TRY(word_remark(l, &t));
        TRY(schema_add_field(l, field_of_text(columns[TS]), false));
    }
    return schema_add_field(l, field_of_text(columns[LINE]), false);
}

static const line_format any_lines = {
    .open = open_splitter, .split = log_split, .split_plain = log_split_plain, .takes_any = true};
const text_format lines_text = {
    .lines = &any_lines, .find_fields = find_fields, .scan = lines_scan};
