#include "engine/options.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "core/number/number.h"
#include "core/time/calendar.h"
#include "engine/cql.h"
#include "io/bytes/encoding.h"
#include "io/time/range.h"

enum { MAX_THREADS = 256, MAX_BATCH_ROWS = 1 << 20 };

/* ---- Values: each tells whether `text` spells one, and stores it in the field `to` ---- */

static const char *const emit_modes[] = {"auto", "final", "changes"};

static bool as_text(const char *text, void *to) {
    *(const char **)to = text;
    return *text;
}

static bool as_switch(const char *text, void *to) {
    return parse_boolean(text, strlen(text), to);
}

static bool as_header(const char *text, void *to) {
    bool header = true;
    bool known = !*text || as_switch(text, &header);
    *(bool *)to = !header;
    return known;
}

static bool as_compression(const char *text, void *to) {
    return (*(bool *)to = !strcasecmp(text, "gzip")) || !strcasecmp(text, "none");
}

/* Stores the place of `text` among three words in an enum. */
static bool as_one_of(const char *const words[3], const char *text, int *to) {
    for (*to = 0; *to < 3; ++*to)
        if (!strcasecmp(text, words[*to]))
            return true;
    return false;
}

static bool as_table_mode(const char *text, void *to) {
    return as_one_of((const char *[]){"replace", "append", "current"}, text, to);
}

static bool as_emit_mode(const char *text, void *to) {
    return as_one_of(emit_modes, text, to);
}

static bool as_native_mode(const char *text, void *to) {
    return as_one_of((const char *[]){"off", "auto", "on"}, text, to);
}

/* Tables and charts are the host's to draw. */
static bool as_printed_format(const char *text, void *to) {
    return !strcasecmp(text, "rows") || !strcasecmp(text, "table") || !strcasecmp(text, "chart") ||
           (output_format_is_text(text) && as_text(text, to));
}

static bool as_output_format(const char *text, void *to) {
    return output_format_exists(text) && as_text(text, to);
}

static bool as_input_format(const char *text, void *to) {
    return input_format_exists(text) && as_text(text, to);
}

static bool as_encoding(const char *text, void *to) {
    return encoding_exists(text) && as_text(text, to);
}

static bool as_spellings(const char *text, void *to) {
    *(const char **)to = text;
    return true;
}

static bool as_time_format(const char *text, void *to) {
    return !time_format_fault(text) && as_text(text, to);
}

static bool as_time_bound(const char *text, void *to) {
    return time_bound_is_valid(text) && as_text(text, to);
}

static bool as_zone(const char *text, void *to) {
    return zone_find(text, strlen(text), to);
}

static bool as_delimiter(const char *text, void *to) {
    if (!strcmp(text, "\\t") || !strcasecmp(text, "tab"))
        text = "\t";
    *(char *)to = *text;
    return strlen(text) == 1 && isascii(*text) && !strchr("\"\r\n", *text);
}

/* Numbers are never quoted, so none may hold it. */
static bool as_output_delimiter(const char *text, void *to) {
    const char *c = to;
    return as_delimiter(strcmp(text, "\\T") ? text : "tab", to) && !isalnum(*c) &&
           !strchr("'+-.", *c);
}

static bool as_decimal_mark(const char *text, void *to) {
    *(char *)to = *text;
    return !strcmp(text, ".") || !strcmp(text, ",");
}

/* In microseconds, rounded up. */
static bool as_duration(const char *text, void *to) {
    int64_t nanos = 0;
    bool known = parse_duration(text, strlen(text), &nanos, NULL);
    *(int64_t *)to = nanos / 1000 + (nanos % 1000 > 0);
    return known;
}

static bool as_long_duration(const char *text, void *to) {
    return as_duration(text, to) && *(int64_t *)to > 0;
}

static bool as_lateness(const char *text, void *to) {
    *(int64_t *)to = LATENESS_UNBOUNDED;
    return !strcasecmp(text, "unbounded") || as_duration(text, to);
}

static bool as_threads(const char *text, void *to) {
    int64_t count = 0;
    cpu_set_t cores;
    if (!strcasecmp(text, "all"))
        count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    else if (!parse_integer(text, strlen(text), &count))
        return false;
    *(int *)to = (int)MIN(count, MAX_THREADS);
    return count >= 1;
}

static bool as_batch_rows(const char *text, void *to) {
    int64_t rows = 0;
    bool known = parse_integer(text, strlen(text), &rows);
    *(uint32_t *)to = (uint32_t)rows;
    return known && rows >= 1 && rows <= MAX_BATCH_ROWS;
}

static bool as_count(const char *text, void *to) {
    return parse_integer(text, strlen(text), to) && *(int64_t *)to >= 0;
}

static bool as_seed(const char *text, void *to) {
    firing_order *order = to;
    return order->random = parse_integer(text, strlen(text), &order->seed);
}

/* 4096, 512K, 32MB or 1.5 GiB; every unit is a power of 1,024. */
static bool as_size(const char *text, void *to) {
    static const char units[] = "kmgt";
    size_t digits = strspn(text, "0123456789.");
    double bytes = 0;
    if (!parse_real(text, digits, &bytes))
        return false;
    const char *rest = text + digits + (text[digits] == ' ');
    const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    if (unit) {
        bytes *= (double)(INT64_C(1024) << (10 * (unit - units)));
        rest++;
    }
    *(size_t *)to = bytes < (double)(SIZE_MAX / 2) ? (size_t)bytes : SIZE_MAX;
    return bytes >= 1 && (!*rest || !strcasecmp(rest, "b") || !strcasecmp(rest, "ib"));
}

/* ---- The table ---- */

typedef struct {
    cql_option about;
    bool (*parse)(const char *text, void *to); /* NULL if it sets no field. */
    size_t offset;        /* In source_options for an input, sink_options for copy, or settings. */
    const char *expected; /* For errors. NULL: one of the alternatives of `about.value`. */
    unsigned reaches;     /* The input_classes for which a handle's setting counts. */
    int saved; /* Results depend on it: its place in settings_print, which must never change. */
} option;

#define SETTING(field) offsetof(settings, field)
#define SOURCE(field) offsetof(source_options, field)
#define SINK(field) offsetof(sink_options, field)

enum {
    FLAG = CQL_FOR_HANDLE | CQL_FOR_PROGRAM,
    INPUT = FLAG | CQL_FOR_INPUT,
    KEY = CQL_FOR_HANDLE | CQL_FOR_SET,
    FILES = INPUT_STREAM | INPUT_TABLE,
    STREAMS = INPUT_STREAM | INPUT_PUSHED,
};

static const char a_duration[] = "a duration such as 500ms, 5s, 2m, 1h or 1d";
static const char a_time[] = "a timestamp such as 2010-01-21T09:30, or a duration such as 15m";

/* clang-format off */
static const option options[] = {
    {{"format", "table|csv|tsv|jsonl|excel|raw|chart", FLAG,
      "the default is table on a terminal, else csv", .heading = "Output"},
     as_printed_format, .offset = SETTING(format)},
    {{"emit", "auto|final|changes", FLAG, .help = "what to print of a result that changes"},
     as_emit_mode, .offset = SETTING(emit)},

    {{"follow", NULL, INPUT, "read files from the start, then as tail -F does", .heading = "Input"},
     as_switch, SOURCE(follow), .reaches = INPUT_STREAM},
    {{"from-end", NULL, INPUT, .help = "with --follow or --state, start at the end of files"},
     as_switch, SOURCE(from_end), .reaches = INPUT_STREAM},
    {{"columns", "A,B,C", INPUT, .help = "names for input that has no header"},
     as_text, SOURCE(columns), .reaches = INPUT_STREAM, .saved = 4},
    {{"input-format", "csv|tsv|jsonl|sqlite|parquet|arrow|combined|syslog|logfmt|cri|lines", INPUT,
      .help = "the default follows from the content"},
     as_input_format, SOURCE(input_format), .reaches = FILES, .saved = 6},
    {{"delimiter", "C|tab", INPUT, .help = "the character between fields"},
     as_delimiter, SOURCE(delimiter), "\"tab\", or one ASCII character that is not a quote",
     FILES, .saved = 7},
    {{"decimal", "C", INPUT, .help = "the decimal mark, if the numbers leave it in doubt"},
     as_decimal_mark, SOURCE(decimal), "\".\" or \",\"", FILES, .saved = 8},
    {{"null", "TEXT", INPUT, .help = "one more way to write NULL; it may be given several times"},
     as_spellings, SOURCE(nulls), .reaches = FILES, .saved = 30},
    {{"encoding", "NAME", INPUT, .help = "how text is written, if not as Unicode or Windows-1252"},
     as_encoding, SOURCE(encoding), "a name that iconv -l lists", FILES, .saved = 31},
    {{"pattern", "REGEX", INPUT, .help = "read log lines; PCRE2's named groups are the columns"},
     as_text, SOURCE(pattern), .reaches = INPUT_STREAM, .saved = 5},
    {{"log-format", "FORMAT", INPUT, .help = "read log lines; nginx's $variables are the columns"},
     as_text, SOURCE(log_format), .reaches = INPUT_STREAM, .saved = 10},
    {{"multiline", NULL, INPUT, .help = "add a log line that does not fit to the record before"},
     as_switch, SOURCE(multiline), .reaches = INPUT_STREAM, .saved = 11},
    {{"skip-unmatched", NULL, INPUT, .help = "pass over such lines, without a message"},
     as_switch, SOURCE(skip_unmatched), .reaches = INPUT_STREAM, .saved = 12},
    {{"table", "NAME", CQL_FOR_INPUT, .help = "the table of a SQLite database that has several"},
     as_text, .offset = SOURCE(table)},
    {{"kafka-config", "FILE", INPUT, .help = "NAME=VALUE lines for librdkafka: the place for secrets"},
     as_text, SOURCE(kafka.file), "a path", .reaches = FILES},
    {{"kafka", "NAME=VALUE", FLAG, .help = "an option of librdkafka; it may be given several times"},
     as_spellings, SOURCE(kafka.lines), .reaches = FILES},

    {{"time", "COL[:UNIT]|row|arrival", INPUT,
      "where a row's time comes from; UNIT is s, ms, us or ns. The default is the first there is "
      "of the columns _time, ts, timestamp, datetime, event_time, time, date, @timestamp and "
      "__REALTIME_TIMESTAMP", .heading = "Time"},
     as_text, SOURCE(time), .reaches = STREAMS, .saved = 1},
    {{"time-format", "FMT", INPUT, .help = "how times are written, in strptime's codes, %f and %L"},
     as_time_format, SOURCE(time_format), .reaches = FILES | STREAMS, .saved = 9},
    {{"timezone", "ZONE|local", INPUT, .help = "the zone of times that have none, of calendars and of output; the default is UTC"},
     as_zone, SOURCE(zone), "an IANA name such as Europe/Berlin, or local",
     .reaches = FILES | STREAMS},
    {{"lateness", "D|unbounded", INPUT, .help = "hold rows for D (500ms, 5s, 2m, 1h) to sort them"},
     as_lateness, SOURCE(lateness), a_duration, STREAMS, .saved = 2},
    {{"heartbeat", "D", INPUT, .help = "move the clock on when an input is silent for D"},
     as_duration, SOURCE(heartbeat), a_duration, .reaches = STREAMS},
    {{"max-gap", "D", INPUT, .help = "reject a row that moves the clock by more than D"},
     as_duration, SOURCE(max_gap), a_duration, STREAMS, .saved = 3},
    {{"since", "T", INPUT, .help = "keep rows from T on: a timestamp, or a duration before now"},
     as_time_bound, SOURCE(since), a_time, STREAMS, .saved = 20},
    {{"until", "T", INPUT, .help = "keep rows from before T"},
     as_time_bound, SOURCE(until), a_time, STREAMS, .saved = 21},

    {{"strict", NULL, INPUT, "stop at the first bad or late row",
      .heading = "Bad rows, limits and restarts"},
     as_switch, SOURCE(strict), .reaches = FILES | STREAMS},
    {{"rejects", "FILE", FLAG, .help = "keep rejected lines in FILE"},
     as_text, SETTING(rejects), .expected = "a path"},
    {{"memory", "SIZE", FLAG, .help = "the most to use, such as 512M; the default is 3/4 of RAM"},
     as_size, SETTING(memory_limit), .expected = "a size such as 512M or 4G"},
    {{"forget", "D", FLAG, .help = "drop the state of a key that has had no row for D"},
     as_long_duration, SETTING(forget), "a duration above 0, such as 30s, 2m or 1d", .saved = 27},
    {{"state", "FILE", FLAG, .help = "checkpoint to FILE, and resume from it"},
     as_text, SETTING(state), .expected = "a path"},
    {{"keep-open", NULL, FLAG, .help = "with --state, leave windows open where the files end"},
     as_switch, .offset = SETTING(keep_open)},
    {{"allow-edits", NULL, FLAG, .help = "with --state, let changed statements go on from it"},
     as_switch, .offset = SETTING(allow_edits)},

    {{"items", "N", FLAG, "stop a StreamIt program after N rows, lines or values",
      .heading = "StreamIt and Sawzall"},
     as_count, SETTING(items), .expected = "a whole number"},
    {{"field", "COL", FLAG, .help = "the column that a StreamIt program of numbers reads"},
     as_text, SETTING(field), "the name of a column", .saved = 32},
    {{"ignore-undefs", NULL, FLAG, .help = "skip a Sawzall statement that uses an undefined value"},
     as_switch, SETTING(ignore_undefs), .saved = 33},

    {{"threads", "N|all", FLAG, "the default is one for each core", .heading = "Execution"},
     as_threads, SETTING(threads), .expected = "a whole number of at least 1"},
    {{"stats", NULL, FLAG, .help = "print counters on stderr"}, as_switch, .offset = SETTING(stats)},
    {{"explain", NULL, FLAG, .help = "print the Brooklet program instead of running it"},
     as_switch, .offset = SETTING(explain)},
    {{"set", "KEY=VALUE", FLAG, .help = "for tests and tuning; no key changes a query's result"},
     .expected = "KEY=VALUE, such as fusion=off"},
    {.about = {"file", "FILE", CQL_FOR_PROGRAM, "run the statements of FILE; - is stdin", .letter = 'f'}},
    {.about = {"help", NULL, CQL_FOR_PROGRAM, "print the options", .letter = 'h'}},
    {.about = {"version", NULL, CQL_FOR_PROGRAM, .help = "print the version"}},

    {{"fusion", NULL, KEY, "run connected operators as one", .heading = "Keys of --set"},
     as_switch, .offset = SETTING(fusion)},
    {{"fission", NULL, KEY, .help = "spread operators over threads"},
     as_switch, .offset = SETTING(fission)},
    {{"reorder", NULL, KEY, .help = "move filters and projections toward the source"},
     as_switch, .offset = SETTING(reorder)},
    {{"share", NULL, KEY, .help = "run equal operators once"}, as_switch, .offset = SETTING(share)},
    {{"incremental", NULL, KEY, .help = "use the cheaper forms of operators"},
     as_switch, .offset = SETTING(incremental)},
    {{"simd", NULL, KEY, .help = "use vector instructions"}, as_switch, .offset = SETTING(simd)},
    {{"types", NULL, KEY, .help = "infer the types in defs, so that values are not boxed"},
     as_switch, .offset = SETTING(types)},
    {{"native", "auto|on|off", KEY, .help = "compile functions with cc; auto does once they are hot"},
     as_native_mode, .offset = SETTING(native)},
    {{"batch", "ROWS", KEY, .help = "the most rows in a batch"},
     as_batch_rows, SETTING(batch_rows), .expected = "a number of rows from 1 to 1048576"},
    {{"schedule", "SEED", KEY, .help = "fire queues in a random order"},
     as_seed, SETTING(schedule), .expected = "a whole number"},
    {{"checkpoint", "D", KEY, .help = "the shortest time between checkpoints"},
     as_duration, SETTING(checkpoint_interval), .expected = "a duration such as 500ms or 10s"},

    {{"stdin", NULL, CQL_FOR_HANDLE, .help = "let a name in FROM stand for standard input"},
     as_switch, .offset = SETTING(use_stdin)},
    {{"stdout", NULL, CQL_FOR_HANDLE, .help = "stop once the reader of standard output has gone"},
     as_switch, .offset = SETTING(watch_stdout)},
    {{"write-behind", NULL, CQL_FOR_HANDLE, .help = "let CQL_BYTES come on another thread"},
     as_switch, .offset = SETTING(write_behind)},
    {{"batches", NULL, CQL_FOR_HANDLE, .help = "give rows a batch at a time, for Arrow"},
     as_switch, .offset = SETTING(batches)},
    {{"folder", "PATH", CQL_FOR_HANDLE, .help = "where the relative paths of inputs start"},
     as_text, SETTING(folder), .expected = "a path"},
    {{"last-script", NULL, CQL_FOR_HANDLE, .help = "leave a large state for the exit to free"},
     as_switch, .offset = SETTING(last_script)},

    {{"format", "csv|tsv|jsonl|excel|raw|sqlite|parquet|arrow|prometheus", CQL_FOR_COPY, .help = "the default follows from the extension"},
     as_output_format, .offset = SINK(format)},
    {{"table", "NAME", CQL_FOR_COPY, .help = "the SQLite table to write; the default is result"},
     as_text, SINK(table), .expected = "a name"},
    {{"delimiter", "C|tab", CQL_FOR_COPY, .help = "the character between fields"},
     as_output_delimiter, SINK(delimiter),
     .expected = "tab, or one character that is no quote and is not used in numbers"},
    {{"header", "true|false", CQL_FOR_COPY, .help = "whether the names of the columns come first"},
     as_header, .offset = SINK(no_header)},
    {{"compression", "gzip|none", CQL_FOR_COPY, .help = "a name that ends in .gz always means gzip"},
     as_compression, .offset = SINK(gzip)},
    {{"mode", "replace|append|current", CQL_FOR_COPY, .help = "what becomes of a SQLite table; the default is replace"},
     as_table_mode, .offset = SINK(mode)},
    {{"each", "true|false", CQL_FOR_COPY, .help = "run a program for each row, with the columns as CQL_name"},
     as_switch, .offset = SINK(each)},
    {{"key", "COL", CQL_FOR_COPY, .help = "the column that is the key of each Kafka message"},
     as_text, SINK(key), .expected = "the name of a column"},
    {{"kafka-config", "FILE", CQL_FOR_COPY, .help = "NAME=VALUE lines for librdkafka: the place for secrets"},
     as_text, SINK(kafka.file), .expected = "a path"},
};
/* clang-format on */

enum { OPTION_COUNT = COUNT_OF(options), LIST_ROOM = 256 };
_Static_assert((int)OPTION_COUNT <= MAX_OPTIONS, "settings has room for every option");

const cql_option *cql_option_at(int index) {
    return index >= 0 && index < OPTION_COUNT ? &options[index].about : NULL;
}

static const option *find_option(int place, nearest_name *search) {
    for (const option *o = options; o < options + OPTION_COUNT; o++) {
        if (!(o->about.places & place))
            continue;
        if (!strcmp(o->about.name, search->word))
            return o;
        nearest_name_offer(search, o->about.name);
    }
    return NULL;
}

static bool apply(const option *o, const char *text, void *fields) {
    return o->parse(text, (char *)fields + o->offset);
}

/* ---- Mistakes ---- */

/* Writes "a|b|c" as "a, b or c", or with another `last` joint, in LIST_ROOM bytes. */
static const char *in_words(const char *list, const char *last, char *room) {
    char *end = room;
    for (; *list && end + strlen(last) + 1 < room + LIST_ROOM; list++)
        end =
            *list != '|' ? mempcpy(end, list, 1) : stpcpy(end, strchr(list + 1, '|') ? ", " : last);
    *end = '\0';
    return room;
}

/* The options of one kind of `with`, as a statement spells them. */
static const char *list_names(int place, char *room) {
    char list[LIST_ROOM] = "";
    size_t length = 0;
    for (const option *o = options; o < options + OPTION_COUNT && length < sizeof list; o++)
        if (o->about.places & place)
            length += (size_t)snprintf(list + length, sizeof list - length, "|%s", o->about.name);
    for (char *dash = list; (dash = strchr(dash, '-'));)
        *dash = '_';
    return in_words(list + 1, " and ", room);
}

static const char *expected_of(const option *o, char *room) {
    const char *value = o->about.value ? o->about.value : "on|off";
    return o->expected ? o->expected : in_words(value, " or ", room);
}

static status refuse_for_input(const option *o, const char *text, status code, span at,
                               failure *err) {
    char room[LIST_ROOM];
    const char *name = o->about.name;
    if (!*text && (o->parse == as_text || o->parse == as_time_format))
        return fail_at(err, code, at, "%s needs a value", name);
    if (o->parse == as_time_format)
        return fail_at(err, code, at, "%s does not support \"%.2s\"", name,
                       time_format_fault(text));
    return with_hint(err, fail_at(err, code, at, "\"%s\" is not a value for %s", text, name),
                     "Give %s.", expected_of(o, room));
}

static status refuse_setting(const option *o, const char *text, failure *err) {
    char room[LIST_ROOM];
    int places = o->about.value ? o->about.places : 0;
    if (places & CQL_FOR_INPUT)
        return refuse_for_input(o, text, ERR_USAGE, (span){0}, err);
    return fail(err, ERR_USAGE, "%s%s must be %s, not \"%s\"", places & CQL_FOR_PROGRAM ? "--" : "",
                o->about.name, expected_of(o, room), text);
}

/* ---- Options in statements ---- */

static const char kafka_prefix[] = "kafka.";

static bool is_for_kafka(const ast_option *given) {
    return !strncmp(given->key, kafka_prefix, strlen(kafka_prefix));
}

/* librdkafka checks it, when the topic is opened. */
static status pass_to_kafka(const ast_option *given, kafka_options *to, failure *err) {
    if (to->setting_count == MAX_KAFKA_SETTINGS)
        return with_hint(err,
                         fail_at(err, ERR_QUERY, given->at,
                                 "this passes the limit of %d Kafka options", MAX_KAFKA_SETTINGS),
                         "Put them in a file, and name it with kafka_config.");
    to->settings[to->setting_count++] =
        (kafka_setting){given->key + strlen(kafka_prefix), given->value};
    return OK;
}

status option_for_input(const ast_option *given, source_options *to, failure *err) {
    if (is_for_kafka(given))
        return pass_to_kafka(given, &to->kafka, err);
    char room[LIST_ROOM];
    nearest_name search = {.word = given->key};
    const option *o = find_option(CQL_FOR_INPUT, &search);
    if (!o) {
        fail_at(err, ERR_QUERY, given->at, "an input has no option \"%s\"", given->key);
        failure_hint(err, "The options are %s.", list_names(CQL_FOR_INPUT, room));
        return with_nearest(err, ERR_QUERY, &search);
    }
    return apply(o, given->value, to)
               ? OK
               : refuse_for_input(o, given->value, ERR_QUERY, given->at, err);
}

status option_for_copy(const ast_option *given, sink_options *to, failure *err) {
    if (is_for_kafka(given))
        return pass_to_kafka(given, &to->kafka, err);
    char room[LIST_ROOM];
    nearest_name search = {.word = given->key};
    const option *o = find_option(CQL_FOR_COPY, &search);
    if (o && apply(o, given->value, to))
        return OK;
    if (o)
        return with_hint(
            err, fail_at(err, ERR_QUERY, given->at, "%s cannot be '%s'", given->key, given->value),
            "Use %s.", expected_of(o, room));
    fail_at(err, ERR_QUERY, given->at, "copy has no option \"%s\"", given->key);
    return search.best
               ? with_nearest(err, ERR_QUERY, &search)
               : with_hint(err, ERR_QUERY, "Its options are %s.", list_names(CQL_FOR_COPY, room));
}

/* ---- A handle's settings ---- */

/* Works out every field afresh from what was typed, so that an option that is unset leaves no
 * trace. */
static void derive_fields(settings *s) {
    long pages = sysconf(_SC_PHYS_PAGES);
    settings fresh = {.mem = s->mem, .threads = 1, .checkpoint_interval = MICROS_PER_SECOND};
    fresh.fusion = fresh.fission = fresh.reorder = fresh.share = fresh.incremental = fresh.simd =
        true;
    fresh.types = true;
    fresh.items = -1;
    fresh.memory_limit =
        pages > 0 ? (size_t)pages / 4 * 3 * (size_t)sysconf(_SC_PAGESIZE) : SIZE_MAX;
    for (int i = 0; i < OPTION_COUNT; i++)
        if ((fresh.typed[i] = s->typed[i]) && !options[i].reaches)
            apply(&options[i], s->typed[i], &fresh);
    fresh.charts = *s->typed && !strcasecmp(*s->typed, "chart"); /* The first option is format. */
    fresh.zone = settings_for_input(&fresh, INPUT_STREAM).zone;
    *s = fresh;
    s->mem->limit = s->memory_limit;
}

void settings_init(settings *s, memory *root) {
    *s = (settings){.mem = root};
    derive_fields(s);
}

void settings_free(settings *s) {
    for (int i = 0; i < OPTION_COUNT; i++)
        mem_free(s->typed[i]);
}

static status set_pair(settings *s, const option *o, const char *text, failure *err) {
    char key[32] = "";
    size_t length = strcspn(text, "=");
    if (!text[length] || length >= sizeof key || !strncmp(text, "set=", 4))
        return refuse_setting(o, text, err);
    return settings_set(s, memcpy(key, text, length), text + length + 1, err);
}

status settings_set(settings *s, const char *name, const char *text, failure *err) {
    nearest_name search = {.word = name};
    const option *o = find_option(CQL_FOR_HANDLE, &search);
    if (!o)
        return with_nearest(err, fail(err, ERR_USAGE, "there is no option \"%s\"", name), &search);
    if (!o->parse)
        return set_pair(s, o, text ? text : "", err);
    text = text || o->about.value ? text : "on";
    union {
        settings handle;
        source_options input;
    } trial;
    if (text && !apply(o, text, &trial))
        return refuse_setting(o, text, err);
    /* A low limit must not keep itself from being raised. */
    s->mem->limit = SIZE_MAX;
    const char *earlier = o->parse == as_spellings ? s->typed[o - options] : NULL;
    buffer joined = {.mem = s->mem};
    if (text)
        buffer_printf(&joined, "%s%s%s", earlier ? earlier : "", earlier ? "\n" : "", text);
    char *copy = joined.data;
    if (copy || !text) {
        mem_free(s->typed[o - options]);
        s->typed[o - options] = copy;
    }
    derive_fields(s);
    return copy || !text ? OK : ERR_MEMORY;
}

source_options settings_for_input(const settings *s, input_class class) {
    source_options input = source_defaults();
    for (int i = 0; i < OPTION_COUNT; i++)
        if (s->typed[i] && (options[i].reaches & class))
            apply(&options[i], s->typed[i], &input);
    input.kept_open = s->keep_open;
    input.portable = !s->simd;
    input.share = s->share;
    input.parallel = s->threads > 1;
    input.batch_rows = s->batch_rows;
    return input;
}

void settings_print(const settings *s, buffer *out) {
    buffer_printf(out, "emit=%s\n", emit_modes[s->emit]);
    for (int place = 1; place <= OPTION_COUNT; place++)
        for (int i = 0; i < OPTION_COUNT; i++)
            if (options[i].saved == place && s->typed[i])
                buffer_printf(out, "%s=%s\n", options[i].about.name, s->typed[i]);
    if (s->zone) /* What "local" stands for may change. */
        buffer_printf(out, "timezone=%s\n", zone_name(s->zone, (char[ZONE_NAME_MAX]){0}));
}
