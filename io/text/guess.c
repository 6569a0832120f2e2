/* guess.c: text is a table unless it shows that it is a log.
 *
 * It is read as a table first, and a sure one costs no more. Otherwise each format of logs is tried
 * on the first lines, and last of all `lines`, which fits anything and so needs other evidence. */
#include "io/text/guess.h"

#include "core/number/digits.h"
#include "io/bytes/utf8.h"
#include "io/bytes/utf8_check.h"
#include "io/schema/inference.h"
#include "io/schema/options.h"

enum { VOTING_LINES = 64 };

/* ---- Signs ---- */

bool is_level(record_field word) {
    static const char *const levels[] = {"trace", "debug", "info",   "notice", "warn",    "warning",
                                         "error", "fatal", "severe", "crit",   "critical"};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (spells(word.bytes, word.length, levels[i]))
            return true;
    return false;
}

/* One in capitals, or after a timestamp one that starts with a capital. */
static bool has_level(record_field line, bool is_timed) {
    for (uint32_t at = 0, end; at < line.length; at = end + 1) {
        for (end = at; end < line.length && (is_letter(line.bytes[end]) || line.bytes[end] == '_');)
            end++;
        if (is_level((record_field){line.bytes + at, end - at}) &&
            line.bytes[at + !is_timed] <= 'Z')
            return true;
    }
    return false;
}

/* As its last ending, or before those of rotation and compression. */
static bool has_ending(const char *path, const char *ending) {
    const char *name = path ? strrchr(path, '/') : NULL;
    const char *found = path ? strcasestr(name ? name : path, ending) : NULL;
    return found && !is_letter(found[strlen(ending)]);
}

static bool is_said_to_be_table(const source_options *o) {
    return o->columns || o->delimiter || o->decimal || has_ending(o->path, ".csv") ||
           has_ending(o->path, ".tsv");
}

/* ---- Prefixes ---- */

/* web-1 */
static bool is_numbered(record_field name) {
    uint32_t at = name.length;
    while (at && is_digit(name.bytes[at - 1]))
        at--;
    return at && at < name.length && name.bytes[at - 1] == '-';
}

/* A table may have bars too, but the name of its first column is not that of a container, and does
 * not come back as a value. */
static status find_prefixes(const sample *s, bool is_guess, arena *a, bool *found) {
    record_field first = {0}, first_rest = {0};
    int lines = 0, prefixed = 0;
    bool is_container = false;
    for (size_t at = 0; at < s->length && lines < VOTING_LINES; lines++) {
        record_field line = first_line(s->text + at, s->length - at);
        bool has_colour = *line.bytes == ESCAPE;
        at += line_length(s->text + at, s->length - at);
        TRY(without_colours(&line, a));
        record_field name = take_prefix(&line);
        if (name.bytes && !prefixed++) {
            first = name;
            first_rest = line;
            is_container = has_colour || is_numbered(name) || (line.length && *line.bytes == '{');
        } else if (name.bytes && is_guess && name.length == first.length) {
            is_container |= !memcmp(name.bytes, first.bytes, name.length) &&
                            (line.length != first_rest.length ||
                             memcmp(line.bytes, first_rest.bytes, line.length) != 0);
        }
    }
    *found = is_container && 3 * prefixed > lines;
    return OK;
}

/* ---- Trying formats ---- */

typedef struct {
    sample plain; /* Undressed. */
    bool prefixed, is_dressed;
    arena scratch;
    failure *err;
} trial;

static status open_trial(trial *t, const sample *s, bool may_have_prefixes, bool is_guess) {
    record_field text = {s->text, (uint32_t)s->length};
    if (may_have_prefixes)
        TRY(find_prefixes(s, is_guess, &t->scratch, &t->prefixed));
    TRY(undress_lines(&text, t->prefixed, &t->scratch));
    t->plain = (sample){s->options, s->label, text.bytes, text.length};
    t->is_dressed = text.bytes != s->text;
    return OK;
}

static status fill_schema(const trial *t, int format, input_schema *l, preamble *above) {
    schema_reset(l, format, t->plain.options);
    if ((l->prefixed = t->prefixed))
        TRY(schema_add_field(l, field_of_text(SOURCE_COLUMN), false));
    const char *text = t->plain.text;
    size_t length = t->plain.length;
    l->is_windows_1252 = length && !utf8_is_valid(text, length) && utf8_is_mostly_bad(text, length);
    *above = (preamble){0};
    const text_format *f = text_format_of(l);
    TRY(f->find_fields ? f->find_fields(l, &t->plain, above, t->err)
                       : lines_find_fields(l, &t->plain, t->err));
    if (f->is_typical)
        above->length = remarks_length(text, length);
    above->length *= !t->is_dressed;
    return OK;
}

status find_fields_as(int format, input_schema *l, const sample *s, preamble *above, failure *err) {
    trial t = {*s, .scratch.mem = l->arena.mem, .err = err};
    bool undresses = input_formats[format].text->lines && format != FORMAT_PATTERN;
    status outcome = undresses ? open_trial(&t, s, true, false) : OK;
    if (outcome == OK)
        outcome = fill_schema(&t, format, l, above);
    arena_free(&t.scratch);
    return outcome;
}

/* How the first lines, blank ones and comments at the top aside, take to a format. */
typedef struct {
    int lines, fits;
    bool first_fits;
    record_field first, first_time;
    bool is_asked_for; /* The query names one of its columns. */
    bool has_declared; /* It has all the declared columns. */
} tally;

static status count_fits(trial *t, const input_schema *l, tally *out) {
    const text_format *format = text_format_of(l);
    const source_options *o = t->plain.options;
    const char **names = ARENA_ARRAY(&t->scratch, const char *, l->field_count);
    *out = (tally){.has_declared = true};
    for (int i = 0; names && i < l->field_count; i++)
        out->is_asked_for |= options_mention(o, field_of_text(names[i] = l->fields[i].name));
    for (int i = 0; i < o->declared_count; i++)
        out->has_declared &= schema_field(l, o->declared[i].name) >= 0;
    splitter s;
    TRY(names ? splitter_open(&s, l, names, l->field_count, &t->scratch) : ERR_MEMORY);
    const char *text = t->plain.text;
    for (size_t at = remarks_length(text, t->plain.length), left;
         (left = t->plain.length - at) && out->lines < VOTING_LINES;
         at += line_length(text + at, left)) {
        record_field line = first_line(text + at, left);
        const char *why = NULL;
        status split = field_trim(line).length
                           ? format->lines->split(s.state, line.bytes, line.length, &t->scratch,
                                                  s.fields, &why)
                           : ERR_DATA;
        TRY(split == ERR_DATA ? OK : split);
        if (split != OK && !why)
            continue;
        bool fits =
            split == OK && (format->is_typical ? format->is_typical(s.fields, l->field_count)
                                               : l->field_count > 1);
        out->fits += fits;
        if (!out->lines++) {
            out->first_fits = fits;
            out->first = line;
            out->first_time = s.fields[0];
        }
    }
    return OK;
}

static status try_format(trial *t, int format, tally *out) {
    input_schema l = {.arena.mem = t->scratch.mem};
    trial bare = {t->plain, .err = t->err};
    status outcome = fill_schema(&bare, format, &l, &(preamble){0});
    if (outcome == OK)
        outcome = count_fits(t, &l, out);
    arena_free(&l.arena);
    return outcome;
}

/* ---- Weighing ---- */

/* Whether the timestamp of the first line could be a field of a table. */
static bool is_time_a_field(const tally *timed) {
    const char *after = timed->first_time.bytes + timed->first_time.length;
    bool is_in_prose = *after == ']' || (*after == ' ' && !strchr(",;|\t", after[1]));
    return !is_in_prose && spelling_of(timed->first_time) != SPELT_WORD;
}

static bool is_lines(const trial *t, const table_signs *table, const tally *timed) {
    const source_options *o = t->plain.options;
    bool is_wanted = t->is_dressed || o->multiline || o->skip_unmatched ||
                     options_mention(o, field_of_text("line"));
    bool is_hinted = has_ending(o->path, ".log") || has_level(timed->first, timed->first_fits);
    if (o->declared_count || !timed->lines)
        return t->prefixed;
    if (table->is_headless)
        return is_wanted || is_hinted || !table->is_regular ||
               (timed->first_fits && !is_time_a_field(timed));
    if (timed->first_fits && timed->fits >= MIN(timed->lines, 2))
        return true;
    if (table->is_asked_for)
        return false;
    bool is_timed = 2 * timed->fits > timed->lines;
    if (is_wanted || ((is_hinted || is_timed) && !table->has_firm_names))
        return true;
    return !table->has_names && !table->is_regular && timed->lines > 1;
}

/* Leaves `*format` alone if the text is a table. */
static status choose_format(trial *t, const table_signs *table, int *format, bool *is_weak) {
    for (int f = 0; t->is_dressed && f < input_format_count; f++) {
        const text_format *candidate = input_formats[f].text;
        bool is_mine = false;
        if (candidate && candidate->recognise)
            TRY(candidate->recognise(&t->plain, &is_mine, t->err));
        if (is_mine)
            return *format = f, OK;
    }
    tally timed, own;
    TRY(try_format(t, format_named("lines"), &timed));
    for (int f = 0; f < input_format_count; f++) {
        if (!input_formats[f].text || !input_formats[f].text->is_typical)
            continue;
        TRY(try_format(t, f, &own));
        bool has_header = table->is_asked_for || (table->has_firm_names && !own.is_asked_for);
        bool is_usual = own.first_fits && (own.fits > 1 || !has_header)
                            ? 2 * own.fits > timed.fits && 10 * own.fits >= own.lines
                            : 2 * own.fits > own.lines && !has_header;
        if (is_usual && own.has_declared)
            return *format = f, OK;
    }
    if (is_lines(t, table, &timed))
        *format = format_named("lines");
    *is_weak = !timed.fits && !timed.is_asked_for && !t->prefixed &&
               !has_ending(t->plain.options->path, ".log");
    return OK;
}

static status guess_log(trial *t, input_schema *l, const sample *s, preamble *above,
                        status as_table) {
    table_signs table = above->table;
    TRY(open_trial(t, s, !table.is_asked_for && !above->borrowed, true));
    if (t->prefixed)
        table = (table_signs){0};
    else if (table.is_sure || above->borrowed)
        return as_table;
    int format = FORMAT_DEFAULT;
    bool is_weak = false;
    TRY(choose_format(t, &table, &format, &is_weak));
    if (format == FORMAT_DEFAULT)
        return as_table;
    TRY(fill_schema(t, format, l, above));
    above->may_be_table = is_weak;
    return OK;
}

status guess_fields(input_schema *l, const sample *s, preamble *above, failure *err) {
    status outcome = find_fields_as(FORMAT_DEFAULT, l, s, above, err);
    if ((outcome != OK && !above->table.is_headless) || !s->length ||
        is_said_to_be_table(s->options))
        return outcome;
    trial t = {.scratch.mem = l->arena.mem, .err = err};
    outcome = guess_log(&t, l, s, above, outcome);
    arena_free(&t.scratch);
    return outcome;
}
