/* header.c: each delimiter is tried on the first lines, and the best reading wins.
 *
 * The evidence, strongest first: the names that the query uses; how many lines agree on their
 * number of fields; and that a header has words where the rows below it have numbers or times. */
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "core/number/digits.h"
#include "io/delimited/csv.h"
#include "io/delimited/format.h"
#include "io/schema/inference.h"
#include "io/schema/options.h"

enum { VOTING_LINES = 64, MOST_TITLES = 20, NAME_WORDS = 4, SIBLING_BYTES = 64 << 10 };

/* A record that is not empty. */
typedef struct {
    size_t start, end;
    record_field *fields;
    int count;
    bool comment, before_blank;
} line;

typedef struct {
    const source_options *options;
    record_field *given; /* The names from the options, if any. */
    int given_count;
    char delimiter;
    line *lines;
    int line_count;
    int width, votes; /* The commonest number of fields, and how many lines have it. */
    const line *top;  /* The header, or the first row if there is none; NULL for no lines. */
    int hits;         /* How many of its fields are known names. */
} reading;

/* ---- Facts about lines ---- */

static int count_hits(const reading *r, const line *l) {
    int hits = 0;
    for (int i = 0; i < l->count; i++) {
        bool known = !r->given_count && options_mention(r->options, l->fields[i]) &&
                     !is_named(l->fields[i], r->options->name);
        for (int g = 0; g < r->given_count && !known; g++)
            known = l->fields[i].length && l->fields[i].length == r->given[g].length &&
                    !strncasecmp(l->fields[i].bytes, r->given[g].bytes, r->given[g].length);
        hits += known;
    }
    return hits;
}

static int count_spelt(const line *l, spelling wanted) {
    int count = 0;
    for (int i = 0; i < l->count; i++)
        count += spelling_of(l->fields[i]) == wanted;
    return count;
}

static bool is_all_words(const line *l) {
    return count_spelt(l, SPELT_WORD) == l->count;
}

static const line *line_after(const reading *r, const line *l) {
    return l + 1 < r->lines + r->line_count ? l + 1 : NULL;
}

static bool is_year(record_field f) {
    int64_t year;
    return parse_integer(f.bytes, f.length, &year) && year >= 1900 && year <= 2100;
}

/* It has numbers or times, and is spelt like the next line. Years beside a word are headings. */
static bool looks_like_data(const reading *r, const line *l) {
    const line *next = line_after(r, l);
    bool has_words = count_spelt(l, SPELT_WORD) > 0;
    bool has_values = false;
    for (int i = 0; i < l->count; i++) {
        spelling own = spelling_of(l->fields[i]);
        spelling below = next && i < next->count ? spelling_of(next->fields[i]) : own;
        if (own != SPELT_NULL && below > SPELT_WORD && own != below)
            return false;
        has_values |= own > SPELT_WORD && !(has_words && is_year(l->fields[i]));
    }
    return has_values;
}

static int count_filled(const line *l) {
    int filled = 0;
    for (int i = 0; i < l->count; i++)
        filled += l->fields[i].length > 0;
    return filled;
}

/* ---- One delimiter's reading ---- */

static status add_line(reading *r, csv_splitter *splitter, const char *text, line l, arena *a) {
    TRY(csv_split(splitter, text + l.start, l.end - l.start, a));
    l.count = MIN(splitter->count, splitter->capacity);
    l.fields = arena_copy(a, splitter->fields, (size_t)l.count * sizeof *l.fields);
    return l.fields ? APPEND(a, r->lines, r->line_count, l) : ERR_MEMORY;
}

static status split_lines(reading *r, const char *text, size_t length, arena *a) {
    csv_splitter *splitter;
    TRY(csv_splitter_open(r->delimiter, MAX_COLUMNS + 1, a, &splitter));
    for (size_t at = 0, voters = 0; at < length && voters < VOTING_LINES;) {
        bool comment = text[at] == '#' && text[at + 1] != r->delimiter;
        size_t reach = comment ? line_length(text + at, length - at) : length - at;
        record_extent extent = csv_extent(text + at, reach, r->delimiter);
        line l = {.start = at, .end = at + extent.length, .comment = comment};
        at = l.end;
        if (csv_is_empty(text + l.start, r->delimiter)) {
            if (r->line_count)
                r->lines[r->line_count - 1].before_blank = true;
        } else if (extent.shape == SHAPE_COMPLETE) {
            TRY(add_line(r, splitter, text, l, a));
            voters += !comment;
        }
    }
    return OK;
}

/* Lines of one field above all longer ones may be titles, so they have no vote. */
static void vote_on_width(reading *r) {
    int first = 0;
    while (first < r->line_count && (r->lines[first].comment || r->lines[first].count == 1))
        first++;
    r->width = 1;
    for (int i = first; i < r->line_count; i++) {
        int count = r->lines[i].count;
        int votes = 0;
        for (int j = i; j < r->line_count; j++)
            votes += !r->lines[j].comment && r->lines[j].count == count;
        if (!r->lines[i].comment && (votes > r->votes || (votes == r->votes && count > r->width))) {
            r->width = count;
            r->votes = votes;
        }
    }
    bool lone = r->votes == 1 && first >= 2 && !r->lines[0].comment;
    if (lone && !count_hits(r, &r->lines[first]))
        r->width = 1;
}

/* Whether `l` is a title, though it has as many fields as `below`: spreadsheets pad titles. */
static bool is_title_of(const reading *r, const line *l, const line *below) {
    const line *row = line_after(r, below);
    int hits = count_hits(r, l);
    if (count_filled(l) == 1 && l->fields[0].length && count_filled(below) > 1)
        return hits <= count_hits(r, below) && !looks_like_data(r, below);
    if (hits || !is_all_words(below) || !row || !looks_like_data(r, row))
        return false;
    bool set_apart = below[-1].before_blank && !below->before_blank;
    return count_hits(r, below) || set_apart || !l->fields[l->count - 1].length;
}

/* The first line with the usual number of fields that is not a title. Two rows of data end the
 * search, so that a header that is repeated further down is not taken for the first. */
static const line *first_full_line(const reading *r) {
    const line *top = NULL;
    for (int i = 0, rows = 0; i < r->line_count && rows < 2; i++) {
        const line *l = &r->lines[i];
        if (l->comment || l->count != r->width)
            continue;
        if (!top || (l - top <= MOST_TITLES && is_title_of(r, top, l)))
            top = l;
        rows += looks_like_data(r, l);
    }
    return top;
}

/* "# a,b" names the columns a and b. */
static void uncomment(line *l) {
    if (l->comment && l->fields[0].length > 1)
        l->fields[0] = field_trim((record_field){l->fields[0].bytes + 1, l->fields[0].length - 1});
    l->comment = false;
}

/* A line above the first full one is the header if it has the names and that one has not: its
 * rows are ragged, or it is written as a comment. */
static void choose_top(reading *r) {
    r->top = first_full_line(r);
    if (!r->top && r->line_count)
        r->top = &r->lines[r->line_count - 1];
    if (!r->top)
        return;
    r->hits = count_hits(r, r->top);
    bool is_data = looks_like_data(r, r->top);
    for (ptrdiff_t i = r->top - r->lines - 1; i >= 0 && (is_data || !r->hits); i--) {
        line *l = &r->lines[i];
        bool fits = !l->comment || l->count == r->width;
        uncomment(l);
        int hits = count_hits(r, l);
        bool heads_data = is_data && !r->given_count && l->count > 1 && is_all_words(l);
        if (fits && (hits > r->hits || heads_data)) {
            r->top = l;
            r->hits = hits;
            return;
        }
    }
}

static bool is_better(const reading *a, const reading *b) {
    int64_t scores[2][5];
    for (int i = 0; i < 2; i++) {
        const reading *r = i ? b : a;
        int64_t score[] = {r->hits, r->width == r->given_count, r->width > 1,
                           r->width > 1 ? r->votes : 0, r->width};
        memcpy(scores[i], score, sizeof score);
    }
    for (size_t i = 0; i < COUNT_OF(scores[0]); i++)
        if (scores[0][i] != scores[1][i])
            return scores[0][i] > scores[1][i];
    return a->width > 1; /* Commas are tried first, and are the likeliest to be inside values. */
}

/* Under a header of one name, the commas of 1.234,50 € or $1,234.50 set off no fields. */
static bool is_column_of_amounts(const reading *r, const char *text) {
    int split = 0;
    for (const line *l = r->top ? line_after(r, r->top) : NULL; l; l = line_after(r, l)) {
        record_field whole = {text + l->start, (uint32_t)(l->end - l->start) - 1};
        if (l->count > 1 && spelling_of(whole) != SPELT_AMOUNT)
            return false;
        split += l->count > 1;
    }
    return split && r->top->count == 1;
}

static status read_best(const reading *blank, const char *text, size_t length, arena *a,
                        reading *best) {
    char given[] = {options_delimiter(blank->options), '\0'};
    const char *delimiters = *given ? given : ",|;\t";
    for (const char *d = delimiters; *d; d++) {
        if (d > delimiters && !(length && memchr(text, *d, length)))
            continue;
        reading r = *blank;
        r.delimiter = *d;
        TRY(split_lines(&r, text, length, a));
        vote_on_width(&r);
        choose_top(&r);
        if (d == delimiters || is_better(&r, best))
            *best = r;
    }
    if (*given || best->delimiter != ',' || !is_column_of_amounts(best, text))
        return OK;
    *best = *blank;
    best->delimiter = ';';
    TRY(split_lines(best, text, length, a));
    best->width = 1;
    choose_top(best);
    return OK;
}

/* ---- From the best reading to a header ---- */

typedef struct {
    char delimiter;
    record_field *names;
    int count;
    int width; /* More than `count` if every row ends in a delimiter that the header lacks. */
    preamble above;
} header;

static bool is_always_empty(const reading *r, int field) {
    for (const line *l = line_after(r, r->top); l; l = line_after(r, l))
        if (field < l->count && l->fields[field].length)
            return false;
    return true;
}

/* Delimiters at the ends of lines make no columns. */
static void take_top(const reading *r, header *h) {
    h->names = r->top->fields;
    h->width = h->count = r->top->count;
    h->above.length = r->top->end;
    if (r->width == h->count + 1 && h->count > 1 && is_always_empty(r, h->count))
        h->width++;
    while (h->count > 1 && !h->names[h->count - 1].length && line_after(r, r->top) &&
           is_always_empty(r, h->count - 1))
        h->count--;
}

static bool has_typed_column(const source_options *o) {
    for (int i = 0; i < o->declared_count; i++)
        if (!type_is_text(o->declared[i].type))
            return true;
    return false;
}

/* With given names a header is optional, so a line must prove that it is one. */
static void take_given(const reading *r, header *h) {
    bool proved = r->top && (r->hits >= r->given_count ||
                             (!r->options->columns && is_all_words(r->top) &&
                              r->hits >= (has_typed_column(r->options) ? 1 : 2)));
    if (proved) {
        take_top(r, h);
        return;
    }
    h->names = r->given;
    h->width = h->count = r->given_count;
    for (int i = 0; i < r->line_count && r->lines[i].start == h->above.length; i++) {
        if (!r->lines[i].comment || r->lines[i].count == h->count)
            break;
        h->above.length = r->lines[i].end;
    }
}

/* Reads the top of ./NAME.csv, which a `tail -f` on standard input has most likely left out. */
static status read_sibling(const reading *blank, arena *a, reading *sibling) {
    char *path = arena_printf(a, "%s.csv", blank->options->name);
    char *text = arena_zalloc(a, SIBLING_BYTES);
    if (!path || !text)
        return ERR_MEMORY;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return OK;
    ssize_t got = pread(fd, text, SIBLING_BYTES, 0);
    close(fd);
    size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3;
    size_t length = got > 0 ? complete_lines(text + mark, (size_t)got - mark) : 0;
    return read_best(blank, text + mark, length, a, sibling);
}

static status refuse_headerless(const sample *s, failure *err) {
    fail(err, ERR_DATA, "%s has no header: its first line is a row of data", s->label);
    return with_hint(err, ERR_DATA,
                     "Name the columns with --columns a,b,c. To follow a file from its header "
                     "on, use --follow or tail -n +1 -f. For a log, give --input-format lines.");
}

/* A few words, or a question. Alone on its line, it must not be a path or a message either. */
static bool could_be_name(record_field f, bool is_alone) {
    int spaces = 0;
    for (uint32_t i = 0; i < f.length; i++) {
        char c = f.bytes[i];
        if (c == '=' || c == ESCAPE || (c == ':' && i && is_digit(f.bytes[i - 1])) ||
            (is_alone && (c == ':' || (!i && (c == '/' || c == '[' || c == '.')))))
            return false;
        spaces += c == ' ';
    }
    char last = f.length ? f.bytes[f.length - 1] : '?';
    return last == '?' || (spaces < NAME_WORDS && !(is_alone && strchr(".!\"", last)));
}

static bool could_be_names(const reading *r, const line *l) {
    for (int i = 0; i < l->count; i++)
        if (!could_be_name(l->fields[i], r->width == 1))
            return false;
    return true;
}

static table_signs weigh(const reading *r, bool is_data) {
    int lines = 0, below = 0, terse = 0;
    for (const line *l = r->lines; l < r->lines + r->line_count; l++) {
        lines += !l->comment;
        below += !l->comment && l > r->top;
        terse += !l->comment && l > r->top && r->width == 1 && could_be_names(r, l);
    }
    const line *row = line_after(r, r->top);
    bool is_names = !is_data && could_be_names(r, r->top);
    bool heads_data = !is_data && row && looks_like_data(r, row);
    table_signs t = {r->width, .is_regular = r->width == 1 ? is_data : 2 * r->votes > lines};
    t.has_names = r->width == 1 ? is_names || heads_data || (below > 1 && terse == below)
                                : (is_names || heads_data) && lines - below <= MOST_TITLES &&
                                      (lines == below + 1 || 2 * r->votes > below);
    t.has_firm_names =
        t.has_names && (r->width > 1 || heads_data ||
                        (is_names && !memchr(r->top->fields->bytes, ' ', r->top->fields->length)));
    t.is_asked_for = r->hits && (could_be_names(r, r->top) || (t.is_regular && !is_data));
    t.is_sure = (is_names || (t.is_asked_for && !is_data)) &&
                (r->width == 1 ? r->hits || heads_data : 4 * r->votes >= 3 * lines);
    return t;
}

/* The names are the input's own, or those that the options give, or those of ./NAME.csv. An input
 * with no lines and no given names has no fields. */
static status find_header(const sample *s, arena *a, header *out, failure *err) {
    reading blank = {.options = s->options};
    reading r = {0};
    reading sibling = {0};
    TRY(options_names(s->options, a, &blank.given, &blank.given_count));
    TRY(read_best(&blank, s->text, s->length, a, &r));
    *out = (header){.delimiter = r.delimiter};
    bool is_data = r.top && looks_like_data(&r, r.top);
    if (r.top)
        out->above.table = weigh(&r, is_data);
    if (r.given_count) {
        take_given(&r, out);
        return OK;
    }
    if (!r.top)
        return OK;
    if (!s->options->path && (is_data || !r.hits))
        TRY(read_sibling(&blank, a, &sibling));
    if (sibling.top && sibling.width == r.width && !looks_like_data(&sibling, sibling.top) &&
        (sibling.hits > r.hits || (is_data && !r.hits))) {
        take_top(&sibling, out);
        out->above = (preamble){.borrowed = true};
        return OK;
    }
    /* A known name in a row is a string in double quotes, or else a column among numbered ones. */
    out->above.table.is_headless = is_data && (!r.hits || count_spelt(r.top, SPELT_TIMESTAMP));
    if (out->above.table.is_headless)
        return refuse_headerless(s, err);
    take_top(&r, out);
    return OK;
}

status delimited_find_fields(input_schema *l, const sample *s, preamble *above, failure *err) {
    arena scratch = {.mem = l->arena.mem};
    header h = {0};
    status outcome = find_header(s, &scratch, &h, err);
    *above = h.above;
    l->delimiter = h.delimiter;
    l->width = h.width;
    for (int i = 0; outcome == OK && i < h.count; i++)
        outcome = schema_add_field(l, h.names[i], true);
    if (outcome == OK &&
        !(l->header_key = csv_header_key(h.names, h.count, h.delimiter, &l->arena)))
        outcome = ERR_MEMORY;
    arena_free(&scratch);
    return outcome;
}
