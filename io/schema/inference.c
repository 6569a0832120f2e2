#include "io/schema/inference.h"

#include <math.h>

#include "core/number/digits.h"
#include "io/schema/amount.h"
#include "io/schema/options.h"

typedef struct evidence {
    int64_t spelt[SPELT_TIME_OF_DAY + 1];
    int64_t points, commas; /* Numbers that prove their decimal mark. */
    bool large, fraction;
    bool fine, distant; /* Some time needs nanoseconds, or is beyond their range. */
    bool doubtful_point, doubtful_comma, doubtful_date;
    char doubtful_year[9]; /* The first date, if it could have its year first. */
    bool year_is_known;
    bool used; /* The query may convert it. */
    double first_number;
    uint64_t unit;
    double latest; /* The last value, if it may be a time. */
    bool steps_back;
} evidence;

spelling spelling_of(record_field f) {
    parsed_time time;
    f = field_trim(f);
    if (!f.length || is_null_spelling(f.bytes, f.length))
        return SPELT_NULL;
    amount a = amount_of(f);
    if (number_decimal_mark(a.digits.bytes, a.digits.length) != MARK_NOT_A_NUMBER)
        return a.unit ? SPELT_AMOUNT : SPELT_NUMBER;
    if (parse_timestamp(f.bytes, f.length, ORDER_UNKNOWN, &time) ||
        parse_yearless(f.bytes, f.length, &time))
        return SPELT_TIMESTAMP;
    return parse_time_of_day(f.bytes, f.length, &time) ? SPELT_TIME_OF_DAY : SPELT_WORD;
}

/* A format that does not fit a value still says which of day and month comes first. */
static date_order order_of_format(const char *format) {
    const char *day = format ? strstr(format, "%d") : NULL;
    const char *month = format ? strstr(format, "%m") : NULL;
    const char *year = format ? strcasestr(format, "%y") : NULL;
    if (!day || !month || (year && year < day && year < month))
        return ORDER_UNKNOWN;
    return day < month ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
}

status inference_open(inference *v, input_schema *l, const source_options *o, arena *a) {
    *v = (inference){
        .schema = l, .options = o, .time_field = schema_time_field(l, o), .only_field = -1};
    l->order = order_of_format(o->time_format);
    v->evidence = arena_zalloc(a, (size_t)l->field_count * sizeof *v->evidence);
    for (int i = 0; v->evidence && i < l->field_count; i++)
        v->evidence[i].used = options_mention(o, field_of_text(l->fields[i].name));
    return v->evidence ? OK : ERR_MEMORY;
}

/* The style that the options or the format leave no doubt about; else NUMBER_PLAIN. */
static number_style given_style(const inference *v) {
    if (v->options->decimal)
        return v->options->decimal == ',' ? NUMBER_COMMA : NUMBER_POINT;
    return v->schema->delimiter != ',' ? NUMBER_PLAIN : NUMBER_POINT;
}

static void note_number(const inference *v, evidence *e, record_field f) {
    amount a = amount_of(f);
    decimal_mark mark = number_decimal_mark(a.digits.bytes, a.digits.length);
    e->unit = e->unit ? e->unit : a.unit;
    bool has_comma = memchr(f.bytes, ',', f.length) != NULL;
    e->points += mark == MARK_POINT;
    e->commas += mark == MARK_COMMA;
    e->doubtful_comma |= mark == MARK_AMBIGUOUS && has_comma;
    e->doubtful_point |= mark == MARK_AMBIGUOUS && !has_comma;
    if (v->rows >= FIRST_ROWS)
        return;
    number n = amount_value(&a, mark == MARK_COMMA ? NUMBER_COMMA : NUMBER_POINT);
    e->large |= n.kind == NUMBER_LARGE_INTEGER;
    e->fraction |= n.kind == NUMBER_REAL;
    if (!e->spelt[SPELT_NUMBER])
        e->first_number = n.real;
}

/* 01/01/2010 reads the same both ways, but the dates after it will not. */
static bool starts_with_day_or_month(record_field f) {
    uint32_t digits = 0;
    while (digits < f.length && is_digit(f.bytes[digits]))
        digits++;
    return digits && digits <= 2 && digits + 1 < f.length && f.bytes[digits] != ' ' &&
           is_digit(f.bytes[digits + 1]);
}

static void note_timestamp(inference *v, evidence *e, record_field f) {
    parsed_time time;
    if ((v->schema->order && e->year_is_known) ||
        !parse_timestamp(f.bytes, f.length, ORDER_UNKNOWN, &time))
        return;
    e->year_is_known |= !time.year_may_lead || order_of_format(v->options->time_format);
    if (!*e->doubtful_year)
        memcpy(e->doubtful_year, f.bytes, MIN(f.length, sizeof e->doubtful_year - 1));
    if (v->schema->order)
        return;
    v->schema->order = time.proves;
    e->doubtful_date |= starts_with_day_or_month(f);
}

static void note_resolution(evidence *e, record_field f) {
    int64_t year;
    e->fine = e->fine || has_fine_fraction(f.bytes, f.length);
    e->distant |= f.length > 4 && f.bytes[4] == '-' && parse_integer(f.bytes, 4, &year) &&
                  (year < 1824 || year > 2115);
}

static value_type type_of_times(const evidence *e) {
    return e->fine && !e->distant ? TYPE_TIME_NS : TYPE_TIME;
}

/* 20100121 is a number in any field but the time's, even if the time format fits it. */
static bool fits_time_format(const inference *v, int field, record_field f, spelling kind) {
    parsed_time time;
    const char *format = v->options->time_format ? v->options->time_format : v->schema->time_format;
    return format && kind != SPELT_NULL && (kind != SPELT_NUMBER || field == v->time_field) &&
           parse_timestamp_as(format, f.bytes, f.length, &time);
}

static void note_order(evidence *e, record_field f, spelling kind) {
    parsed_time time;
    double x;
    if (kind == SPELT_TIMESTAMP && parse_timestamp(f.bytes, f.length, ORDER_UNKNOWN, &time))
        x = (double)time.micros;
    else if (kind != SPELT_NUMBER || !parse_real(f.bytes, f.length, &x))
        return;
    e->steps_back |= e->spelt[kind] && x < e->latest;
    e->latest = x;
}

static void note_field(inference *v, int field, record_field f) {
    evidence *e = &v->evidence[field];
    if (is_given_null(v->options->nulls, f))
        return;
    f = field_trim(f);
    int64_t small;
    if (e->spelt[SPELT_NUMBER] && field != v->time_field && f.length < 16 &&
        parse_integer(f.bytes, f.length, &small)) {
        e->spelt[SPELT_NUMBER] += v->rows < FIRST_ROWS; /* It proves nothing else. */
        return;
    }
    spelling kind = spelling_of(f);
    kind = kind == SPELT_AMOUNT ? SPELT_NUMBER : kind;
    if (fits_time_format(v, field, f, kind))
        kind = kind == SPELT_TIME_OF_DAY ? kind : SPELT_TIMESTAMP;
    else if (kind == SPELT_NUMBER)
        note_number(v, e, f);
    else if (kind == SPELT_TIMESTAMP)
        note_timestamp(v, e, f);
    if (kind >= SPELT_TIMESTAMP && v->rows < FIRST_ROWS)
        note_resolution(e, f);
    if (v->rows < FIRST_ROWS && (field == v->time_field || v->time_field < 0))
        note_order(e, f, kind);
    e->spelt[kind] += v->rows < FIRST_ROWS;
}

/* A few bad values do not make a field text: they are rejected by name, whereas numbers or dates
 * that are compared as text give a wrong answer in silence. */
static value_type type_of(const evidence *e) {
    int64_t values = e->spelt[SPELT_WORD] + e->spelt[SPELT_NUMBER] + e->spelt[SPELT_TIMESTAMP] +
                     e->spelt[SPELT_TIME_OF_DAY];
    if (!values)
        return TYPE_NULL;
    if (2 * e->spelt[SPELT_TIMESTAMP] > values)
        return type_of_times(e);
    if (10 * e->spelt[SPELT_NUMBER] < 9 * values)
        return TYPE_TEXT;
    return e->large ? TYPE_INT : TYPE_REAL;
}

static number_style proved_style(int64_t points, int64_t commas) {
    if (points == commas)
        return points ? NUMBER_POINT : NUMBER_PLAIN;
    return points > commas ? NUMBER_POINT : NUMBER_COMMA;
}

/* The style of the whole file, for fields whose own values do not tell. */
static number_style common_style(const inference *v) {
    int64_t points = 0;
    int64_t commas = 0;
    for (int i = 0; i < v->schema->field_count; i++) {
        if (!type_is_text(type_of(&v->evidence[i]))) {
            points += v->evidence[i].points;
            commas += v->evidence[i].commas;
        }
    }
    return proved_style(points, commas);
}

static bool doubts_point(const inference *v, const evidence *e) {
    return e->used && e->doubtful_point && v->schema->delimiter == ';';
}

bool inference_in_doubt(const inference *v) {
    bool numbers = false;
    for (int i = 0; i < v->schema->field_count; i++) {
        const evidence *e = &v->evidence[i];
        bool may_be_time = v->time_field < 0 || v->time_field == i ||
                           v->evidence[v->time_field].spelt[SPELT_TIME_OF_DAY];
        if (e->doubtful_date && !v->schema->order && (e->used || may_be_time))
            return true;
        numbers |= (e->used && e->doubtful_comma) || doubts_point(v, e);
    }
    return numbers && !given_style(v) && !common_style(v);
}

const char *inference_assumed_point(const inference *v) {
    for (int i = 0; i < v->schema->field_count; i++)
        if (doubts_point(v, &v->evidence[i]) && !v->schema->fields[i].style)
            return v->schema->fields[i].name;
    return NULL;
}

bool inference_needs_rows(const inference *v) {
    return !v->rows || v->rows % FIRST_ROWS || inference_in_doubt(v);
}

void inference_note_row(inference *v, const record_field *fields, size_t bytes) {
    if (v->only_field >= 0 && (spelling_of(fields[v->only_field]) == SPELT_NULL ||
                               is_given_null(v->options->nulls, fields[v->only_field])))
        return;
    for (int i = 0; i < v->schema->field_count; i++)
        if (v->only_field < 0 || v->only_field == i)
            note_field(v, i, fields[i]);
    v->rows++;
    v->bytes += (int64_t)bytes;
}

int64_t nanos_by_size(double first) {
    double size = fabs(first);
    return size >= 1e17 ? 1 : size >= 1e14 ? 1000 : size >= 1e11 ? 1000000 : 1000000000;
}

static void conclude_time(input_field *f, const evidence *e) {
    int64_t times = e->spelt[SPELT_TIMESTAMP] + e->spelt[SPELT_TIME_OF_DAY];
    f->steps_back = e->steps_back;
    f->time_of_day = e->spelt[SPELT_TIME_OF_DAY] > e->spelt[SPELT_TIMESTAMP];
    if (e->spelt[SPELT_NUMBER] > times) {
        f->time_type = e->fraction ? TYPE_REAL : TYPE_INT;
        f->nanos_per_number = nanos_by_size(e->first_number);
        /* From 1982 to 2064. */
        f->like_day_numbers = e->first_number >= 30000 && e->first_number < 60000 &&
                              (e->fraction || strcasestr(f->name, "date"));
        /* From 2001 to 2033. */
        double nanos = e->first_number * (double)f->nanos_per_number;
        f->like_instants = nanos >= 1e18 && nanos < 2e18;
    } else if (times) {
        f->time_type = type_of_times(e);
        if (!e->year_is_known)
            memcpy(f->doubtful_date, e->doubtful_year, sizeof f->doubtful_date);
    }
}

void inference_conclude(const inference *v) {
    input_schema *l = v->schema;
    number_style common = common_style(v);
    l->row_bytes = v->rows ? v->bytes / v->rows : 8 * l->field_count + 1;
    for (int i = 0; i < l->field_count; i++) {
        const evidence *e = &v->evidence[i];
        input_field *f = &l->fields[i];
        number_style own = proved_style(e->points, e->commas);
        f->style = given_style(v) ? given_style(v) : own ? own : common;
        /* Where commas split, 1,5 may be a slip, but 1,50 € is not. */
        if (e->unit && e->commas && !e->points && !v->options->decimal)
            f->style = NUMBER_COMMA;
        f->unit = e->unit;
        if (f->type == TYPE_NULL || (f->type == TYPE_TIME && type_of(e) == TYPE_TIME_NS))
            f->type = type_of(e);
        int64_t others =
            e->spelt[SPELT_WORD] + e->spelt[SPELT_TIMESTAMP] + e->spelt[SPELT_TIME_OF_DAY];
        if (type_is_text(f->type) && e->spelt[SPELT_NUMBER] >= others) {
            f->numbers = (int)e->spelt[SPELT_NUMBER];
            f->others = (int)others;
        }
        conclude_time(f, e);
    }
    int64_t unit = options_time(v->options).nanos_per_number;
    if (v->time_field >= 0 && v->only_field < 0 && unit)
        l->fields[v->time_field].nanos_per_number = unit;
}
