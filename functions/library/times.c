/* times.c: times as text, and the local calendar. The calendar serves the years 1 to 9999. */
#include <inttypes.h>
#include <locale.h>
#include <time.h>

#include "core/number/digits.h"
#include "core/time/calendar.h"
#include "functions/library/library.h"

#define MICROS_PER_DAY (SECONDS_PER_DAY * MICROS_PER_SECOND)
#define EARLIEST (INT64_C(-62135596800) * MICROS_PER_SECOND)
#define LATEST (INT64_C(253402300800) * MICROS_PER_SECOND)

typedef enum { SECOND, MINUTE, HOUR, DAY, WEEK, MONTH, YEAR, DAY_OF_YEAR } time_unit;

/* ---- Zones ---- */

static bool find_zone(const char *name, size_t length, szl_zone *out) {
    static const struct {
        const char *name;
        int hours;
    } fixed[] = {{"UTC", 0},  {"GMT", 0},  {"UT", 0},   {"Z", 0},    {"EST", -5}, {"EDT", -4},
                 {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}};
    *out = (szl_zone){.clock = zone_clock_for(NULL, MICROS_PER_SECOND)};
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (length == strlen(fixed[i].name) && !strncasecmp(name, fixed[i].name, length)) {
            out->abbreviation = fixed[i].name;
            out->offset = fixed[i].hours * 3600;
            return true;
        }
    }
    return zone_find(name, length, &out->clock.zone);
}

static status zone_named(machine *m, const text_ref *name, szl_zone **out) {
    szl_context *c = szl_context_of(m);
    *out = name->length ? &c->named_zone : &c->usual_zone;
    if (!name->length && !c->world->zone)
        return machine_fail(m, "the time zone that TZ names, or else PST8PDT, is not installed");
    if (text_equal(name, &(*out)->name))
        return OK;
    szl_zone found;
    if (!find_zone(text_data(name), name->length, &found))
        return machine_fault(m, "there is no time zone \"%.*s\"", (int)name->length,
                             text_data(name));
    found.name = *name;
    TRY(text_own(&found.name, c->scratch.mem));
    text_disown(&c->named_zone.name);
    c->named_zone = found;
    return OK;
}

static int64_t from_local(szl_zone *z, int64_t local) {
    return zone_from_local(&z->clock, local) - z->offset * MICROS_PER_SECOND;
}

/* A time as a zone's clocks show it. */
typedef struct {
    szl_zone *zone;
    int64_t time, local, days, of_day;
    civil_date date;
} reading;

static status fault_range(machine *m) {
    return machine_fault(m, "the time is outside the years 1 to 9999");
}

static status read_clocks(machine *m, int64_t time, const text_ref *zone, reading *r) {
    *r = (reading){.time = time};
    TRY(zone_named(m, zone, &r->zone));
    if (time < EARLIEST || time >= LATEST)
        return fault_range(m);
    r->local = zone_to_local(&r->zone->clock, time) + r->zone->offset * MICROS_PER_SECOND;
    r->days = floor_div(r->local, MICROS_PER_DAY);
    r->of_day = r->local - r->days * MICROS_PER_DAY;
    r->date = civil_from_days(r->days);
    return OK;
}

static int part_of(const reading *r, time_unit unit) {
    int seconds = (int)(r->of_day / MICROS_PER_SECOND);
    switch (unit) {
    case SECOND: return seconds % 60;
    case MINUTE: return seconds / 60 % 60;
    case HOUR: return seconds / 3600;
    case DAY: return r->date.day;
    case WEEK: return (int)(r->days + 3 - 7 * floor_div(r->days + 3, 7)) + 1;
    case MONTH: return r->date.month;
    case YEAR: return r->date.year;
    default: return (int)(r->days - days_from_civil((civil_date){r->date.year, 1, 1})) + 1;
    }
}

/* ---- To text ---- */

/* strftime would take the process's zone for %s. `format` ends up with a space after it, so that
 * an empty result is told from one that has no room. */
static const char *with_seconds(machine *m, const text_ref *format, int64_t seconds) {
    buffer *out = szl_scratch(m);
    for (const char *p = text_data(format), *end = p + format->length; p < end; p++) {
        bool is_code = *p == '%' && p + 1 < end;
        if (is_code && p[1] == 's')
            buffer_printf(out, "%" PRId64, seconds);
        else
            buffer_append(out, p, 1 + is_code);
        p += is_code;
    }
    buffer_puts(out, " ");
    return out->failed ? NULL : arena_strndup(&m->heap, out->data, out->length);
}

static status put_formatted(machine *m, buffer *out, const char *format, const reading *r) {
    char name[ZONE_NAME_MAX];
    const szl_zone *z = r->zone;
    struct tm fields = {part_of(r, SECOND),
                        part_of(r, MINUTE),
                        part_of(r, HOUR),
                        r->date.day,
                        r->date.month - 1,
                        r->date.year - 1900,
                        part_of(r, WEEK) % 7,
                        part_of(r, DAY_OF_YEAR) - 1,
                        .tm_gmtoff = (r->local - r->time) / MICROS_PER_SECOND,
                        .tm_zone = z->abbreviation ? z->abbreviation : name};
    if (!z->abbreviation)
        fields.tm_isdst =
            zone_abbreviation(z->clock.zone, floor_div(r->time, MICROS_PER_SECOND), name);
    size_t room = 1024 + 16 * strlen(format);
    char *text = buffer_reserve(out, room);
    locale_t plain = text ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!plain)
        return ERR_MEMORY;
    size_t length = strftime_l(text, room, format, &fields, plain);
    freelocale(plain);
    out->length += length ? length - 1 : 0;
    return length ? OK : machine_fault(m, "the format of the time asks for too wide a field");
}

status szl_put_time(machine *m, buffer *out, int64_t time, const text_ref *zone) {
    reading r;
    TRY(read_clocks(m, time, zone, &r));
    return put_formatted(m, out, "%a %b %e %H:%M:%S %Z %Y ", &r);
}

static status format_time(machine *m, const void *data, const word *args, word *result) {
    (void)data;
    reading r;
    TRY(read_clocks(m, args[2].i, text_at(args + 3), &r));
    const char *format = with_seconds(m, text_at(args), floor_div(r.time, MICROS_PER_SECOND));
    TRY(format ? put_formatted(m, szl_scratch(m), format, &r) : ERR_MEMORY);
    word bytes[2];
    TRY(szl_scratch_text(m, bytes));
    return szl_string_of_utf8(m, text_at(bytes), result);
}

/* ---- From text ---- */

typedef struct {
    const char *next, *end;
} time_text;

static time_text take_word(time_text *t) {
    while (t->next < t->end && (*t->next == ' ' || *t->next == '\t'))
        t->next++;
    time_text word = {t->next, t->next};
    while (word.end < t->end && *word.end != ' ' && *word.end != '\t')
        word.end++;
    t->next = word.end;
    return word;
}

static int place_among(time_text word, const char *const *names, int count) {
    size_t length = (size_t)(word.end - word.next);
    for (int i = 0; length >= 3 && i < count; i++)
        if (abbreviates(word.next, length, names[i]))
            return i;
    return -1;
}

static bool take_mark(time_text *t, char mark) {
    bool found = t->next < t->end && *t->next == mark;
    t->next += found;
    return found;
}

static bool take_number(time_text *t, int most, int *out) {
    const char *start = t->next;
    for (*out = 0; t->next < t->end && is_digit(*t->next) && *out <= most; t->next++)
        *out = 10 * *out + *t->next - '0';
    return t->next > start && *out <= most;
}

static bool is_number(time_text word, int most, int *out) {
    return take_number(&word, most, out) && word.next == word.end;
}

static bool read_time_of_day(time_text t, int64_t *micros) {
    int hour, minute, second = 0;
    if (!take_number(&t, 23, &hour) || !take_mark(&t, ':') || !take_number(&t, 59, &minute) ||
        (take_mark(&t, ':') && !take_number(&t, 60, &second)))
        return false;
    *micros = (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND;
    if (take_mark(&t, '.'))
        for (int worth = MICROS_PER_SECOND / 10; t.next < t.end && is_digit(*t.next); worth /= 10)
            *micros += (int64_t)worth * (*t.next++ - '0');
    return t.next == t.end;
}

/* Leaves `*zone` empty if there is none. */
static bool read_local_time(time_text t, int64_t *local, time_text *zone) {
    time_text word = take_word(&t);
    if (place_among(word, day_names, 7) >= 0)
        word = take_word(&t);
    civil_date date = {.month = place_among(word, month_names, 12) + 1};
    if (!date.month || !is_number(take_word(&t), 31, &date.day) ||
        !read_time_of_day(take_word(&t), local))
        return false;
    word = take_word(&t);
    *zone = take_word(&t);
    if (!is_number(word, 9999, &date.year)) {
        if (!is_number(*zone, 9999, &date.year))
            return false;
        *zone = word;
    }
    *local += days_from_civil(date) * MICROS_PER_DAY;
    return civil_date_exists(date) && take_word(&t).next == t.end;
}

/* Whether the zone itself is called `name` at that local time, as Europe/Oslo is called CEST. */
static bool goes_by(szl_zone *z, int64_t local, const text_ref *name, int64_t *time) {
    char own[ZONE_NAME_MAX];
    for (int64_t later = 0; z->clock.zone && later <= 3600; later += 3600) {
        *time = from_local(z, local) + later * MICROS_PER_SECOND;
        zone_abbreviation(z->clock.zone, floor_div(*time, MICROS_PER_SECOND), own);
        text_ref found = text_borrow(own, strlen(own));
        if (text_equal(&found, name) && zone_to_local(&z->clock, *time) == local)
            return true;
    }
    return false;
}

status szl_parse_time(machine *m, const text_ref *text, const text_ref *zone, word *result) {
    int64_t local = 0;
    time_text written;
    szl_zone *z;
    if (!read_local_time((time_text){text_data(text), text_data(text) + text->length}, &local,
                         &written))
        return machine_fault(m, "\"%.*s\" is not a time such as \"Tue Jun 8 09:05:00 PDT 2004\"",
                             (int)MIN(text->length, 60), text_data(text));
    text_ref name = text_borrow(written.next, (size_t)(written.end - written.next));
    TRY(zone_named(m, zone, &z));
    if (name.length && goes_by(z, local, &name, &result->i))
        return OK;
    TRY(name.length ? zone_named(m, &name, &z) : OK);
    result->i = from_local(z, local);
    return OK;
}

/* ---- The calendar ---- */

static status take_part(machine *m, const void *data, const word *args, word *result) {
    reading r;
    TRY(read_clocks(m, args->i, text_at(args + 1), &r));
    result->i = part_of(&r, ((const szl_function *)data)->variant);
    return OK;
}

static status truncate_to(machine *m, const void *data, const word *args, word *result) {
    static const int64_t seconds[] = {1, 60, 3600};
    time_unit unit = ((const szl_function *)data)->variant;
    reading r;
    TRY(read_clocks(m, args->i, text_at(args + 1), &r));
    civil_date first = {r.date.year, unit == YEAR ? 1 : r.date.month, unit == DAY ? r.date.day : 1};
    result->i = unit < DAY ? r.time - r.of_day % (seconds[unit] * MICROS_PER_SECOND)
                           : from_local(r.zone, days_from_civil(first) * MICROS_PER_DAY);
    return OK;
}

/* A day past the end of its month runs on into the next. */
static status add_units(machine *m, const void *data, const word *args, word *result) {
    enum { MOST = 4000000 };
    time_unit unit = ((const szl_function *)data)->variant;
    reading r;
    TRY(read_clocks(m, args->i, text_at(args + 2), &r));
    int count = (int)MAX(MIN(args[1].i, MOST), -MOST);
    r.date.day += unit == DAY ? count : unit == WEEK ? 7 * count : 0;
    r.date.month += unit == MONTH ? count : unit == YEAR ? 12 * count : 0;
    int64_t days = days_from_civil(r.date);
    if (days < EARLIEST / MICROS_PER_DAY || days >= LATEST / MICROS_PER_DAY)
        return fault_range(m);
    result->i = count ? from_local(r.zone, days * MICROS_PER_DAY + r.of_day) : r.time;
    return OK;
}

const szl_function szl_time_functions[] = {{"formattime", "stz", 's', format_time, 0},
                                           {"secondof", "tz", 'i', take_part, SECOND},
                                           {"minuteof", "tz", 'i', take_part, MINUTE},
                                           {"hourof", "tz", 'i', take_part, HOUR},
                                           {"dayofmonth", "tz", 'i', take_part, DAY},
                                           {"dayofweek", "tz", 'i', take_part, WEEK},
                                           {"dayofyear", "tz", 'i', take_part, DAY_OF_YEAR},
                                           {"monthof", "tz", 'i', take_part, MONTH},
                                           {"yearof", "tz", 'i', take_part, YEAR},
                                           {"trunctosecond", "tz", 't', truncate_to, SECOND},
                                           {"trunctominute", "tz", 't', truncate_to, MINUTE},
                                           {"trunctohour", "tz", 't', truncate_to, HOUR},
                                           {"trunctoday", "tz", 't', truncate_to, DAY},
                                           {"trunctomonth", "tz", 't', truncate_to, MONTH},
                                           {"trunctoyear", "tz", 't', truncate_to, YEAR},
                                           {"addday", "tnz", 't', add_units, DAY},
                                           {"addweek", "tnz", 't', add_units, WEEK},
                                           {"addmonth", "tnz", 't', add_units, MONTH},
                                           {"addyear", "tnz", 't', add_units, YEAR},
                                           {0}};
