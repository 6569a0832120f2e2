/* generate.c: expands the grammar into a query's CQL and SQL at once, and lists its windows. */
#include <string.h>

#include "tests/property/grammar.h"
#include "tests/property/trial.h"

/* Queries that are larger than this are drawn again: their joins take the oracle too long. */
enum { WINDOWS_WANTED = 4, MOST_RULES = 64 };

/* Where text goes. */
typedef struct {
    buffer *cql, *sql; /* NULL for one that does not get it. */
    int select;
    char scope[3];
} place;

typedef struct {
    trial *trial;
    int active[MOST_RULES]; /* How many uses of each rule are being expanded. */
    int names;
    int common_slide; /* 0 until it is drawn. */
} generator;

static void expand(generator *g, place at, const char *text);

static int below(generator *g, int count) {
    return random_below(&g->trial->random, count);
}

static void put(place at, char c) {
    if (at.cql)
        buffer_append(at.cql, &c, 1);
    if (at.sql)
        buffer_append(at.sql, &c, 1);
}

static void print_window(const trial *t, const window *w, buffer *out) {
    const char *partition = w->keyed ? "partition by k " : "";
    const char *unit = t->timestamps ? " microseconds" : "";
    if (w->rule == BY_RANGE && w->size == 1)
        buffer_puts(out, " [now]");
    else if (w->rule == BY_RANGE)
        buffer_printf(out, " [range %d %s]", w->size, t->timestamps ? "us" : "seconds");
    else if (w->rule == BY_SLIDE)
        buffer_printf(out, " [range %d%s slide %d%s]", w->size, unit, w->slide, unit);
    else if (w->rule == BY_ROWS && w->slide == 1)
        buffer_printf(out, " [%srows %d]", partition, w->size);
    else if (w->rule == BY_ROWS)
        buffer_printf(out, " [%srows %d slide %d]", partition, w->size, w->slide);
    else if (w->rule == BY_SESSION)
        buffer_printf(out, " [%ssession %d%s]", partition, w->size, unit);
}

/* The CQL has the stream's name already. */
static void add_window(generator *g, place at, int stream, window w) {
    trial *t = g->trial;
    w.select = at.select;
    w.stream = stream;
    print_window(t, &w, at.cql);
    /* The limit keeps SQLite from merging this into an outer join, or moving `holds` out. */
    buffer_printf(at.sql, "(select * from t%d where holds(%d, seq) limit -1 offset 0)", stream,
                  t->window_count);
    assert_true(t->window_count < MOST_WINDOWS);
    t->windows[t->window_count++] = w;
}

static void add_input(generator *g, place at, int which, window w) {
    buffer_puts(at.cql, INPUT_NAMES[which]);
    add_window(g, at, which, w);
}

/* A nested stream's rows have no order within an instant, so it gets no window that counts. */
static window any_window(generator *g, bool may_count) {
    static const window_rule rules[] = {BY_NOTHING, BY_RANGE, BY_RANGE, BY_SLIDE, BY_SLIDE,
                                        BY_SESSION, BY_ROWS,  BY_ROWS,  BY_ROWS};
    window w = {.rule = rules[below(g, (int)COUNT_OF(rules) - (may_count ? 0 : 3))]};
    w.keyed = (w.rule == BY_ROWS || w.rule == BY_SESSION) && below(g, 2);
    w.keyed |= w.rule == BY_SESSION && g->trial->many_keys; /* Or the oracle would be slow. */
    w.size = 1 + below(g, w.keyed ? 3 : 8);
    w.slide = w.rule == BY_ROWS && below(g, 3) ? 1 : 1 + below(g, 5);
    if (w.rule == BY_SLIDE && !below(g, 3))
        w.slide = w.size;
    return w;
}

static void act_window(generator *g, place at) {
    window w = any_window(g, true);
    add_input(g, at, below(g, 2), w);
}

static void act_boundaries(generator *g, place at) {
    window w = {.rule = BY_SLIDE, .slide = 1 + below(g, 5)};
    w.size = w.slide * (1 + below(g, 3));
    add_input(g, at, below(g, 2), w);
}

static void act_common_slide(generator *g, place at) {
    g->common_slide = g->common_slide ? g->common_slide : 1 + below(g, 5);
    window w = {.rule = BY_SLIDE, .slide = g->common_slide};
    w.size = w.slide * (1 + !below(g, 4));
    add_input(g, at, below(g, 2), w);
}

static void act_sessions(generator *g, place at) {
    window w = {.rule = BY_SESSION, .size = 1 + below(g, 5), .keyed = true};
    add_input(g, at, below(g, 2), w);
}

static void act_now(generator *g, place at) {
    add_input(g, at, below(g, 2), (window){.rule = BY_RANGE, .size = 1});
}

static void act_unwindowed(generator *g, place at) {
    add_input(g, at, below(g, 2), (window){.rule = BY_NOTHING});
}

static void act_changing(generator *g, place at) {
    add_input(g, at, CHANGING_TABLE, (window){.rule = BY_TABLE});
}

static void act_fixed(generator *g, place at) {
    add_input(g, at, FIXED_TABLE, (window){.rule = BY_TABLE});
}

static void act_steps(generator *g, place at) {
    (void)at;
    g->trial->sees_steps = true;
}

static void act_duration(generator *g, place at) {
    int length = 1 + below(g, 4);
    buffer_printf(at.cql, g->trial->timestamps ? "interval '%d' microseconds" : "%d", length);
    buffer_printf(at.sql, "%d", length);
}

/* Expands `text` as a select with its own clock, and gives its number. */
static int add_select(generator *g, buffer *cql_text, stream_operator wrapped, const char *text) {
    static const char *const openings[] = {"", "istream(", "dstream(", "rstream("};
    trial *t = g->trial;
    int select = t->select_count++;
    assert_true(select < MOST_SELECTS);
    t->selects[select] = (clocked_select){text_new(), wrapped};
    buffer_puts(cql_text, openings[wrapped]);
    expand(g, (place){cql_text, &t->selects[select].sql, select, ""}, text);
    buffer_puts(cql_text, wrapped == AS_RELATION ? "" : ")");
    return select;
}

static int add_stream(generator *g, buffer *cql_text) {
    g->trial->sees_steps = true;
    return INPUTS + add_select(g, cql_text, AS_ISTREAM + below(g, 3), "#relation");
}

static void act_nested(generator *g, place at) {
    buffer_puts(at.cql, "(");
    int stream = add_stream(g, at.cql);
    buffer_puts(at.cql, ")");
    add_window(g, at, stream, any_window(g, false));
}

/* Declares `body` under a new name, which stands in its place, and frees it. */
static void declare(generator *g, place at, const char *kind, buffer *body) {
    buffer_printf(&g->trial->script, "create %s v%d as %s;\n", kind, ++g->names, body->data);
    buffer_printf(at.cql, "v%d", g->names);
    buffer_free(body);
}

static void act_derived(generator *g, place at) {
    buffer body = text_new();
    int stream = add_stream(g, &body);
    declare(g, at, "stream", &body);
    add_window(g, at, stream, any_window(g, false));
}

static void act_view(generator *g, place at) {
    buffer body = text_new();
    expand(g, (place){&body, at.sql, at.select, ""}, "{|(}#relation{|)}");
    declare(g, at, "view", &body);
}

static const struct {
    const char *name;
    void (*act)(generator *g, place at);
} ACTIONS[] = {
    {"window", act_window},
    {"now", act_now},
    {"unwindowed", act_unwindowed},
    {"changing", act_changing},
    {"fixed", act_fixed},
    {"steps", act_steps},
    {"nested", act_nested},
    {"derived", act_derived},
    {"view", act_view},
    {"boundaries", act_boundaries},
    {"sessions", act_sessions},
    {"duration", act_duration},
    {"common_slide", act_common_slide},
};

static void expand_rule(generator *g, place at, int index) {
    const grammar_rule *rule = &GRAMMAR[index];
    int count = 0;
    while (rule->alternatives[count])
        count++;
    if (rule->simple && (g->active[index] >= rule->depth || !below(g, 3)))
        count = rule->simple;
    g->active[index]++;
    expand(g, at, rule->alternatives[below(g, count)]);
    g->active[index]--;
}

static bool is_named(const char *name, const char *text, size_t length) {
    return strlen(name) == length && strncmp(name, text, length) == 0;
}

/* Expands the `name` or `name:scope` at `text`, and gives what follows it. */
static const char *expand_name(generator *g, place at, const char *text) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz_";
    size_t length = strspn(text, letters);
    const char *rest = text + length;
    if (*rest == ':') {
        size_t aliases = strspn(++rest, letters);
        memcpy(at.scope, rest, aliases);
        at.scope[aliases] = '\0';
        rest += aliases;
    }
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        if (is_named(ACTIONS[i].name, text, length)) {
            ACTIONS[i].act(g, at);
            return rest;
        }
    }
    int index = 0;
    while (GRAMMAR[index].name && !is_named(GRAMMAR[index].name, text, length))
        index++;
    assert_true(GRAMMAR[index].name && index < MOST_RULES);
    expand_rule(g, at, index);
    return rest;
}

static void expand(generator *g, place at, const char *text) {
    const place both = at;
    while (*text) {
        char c = *text++;
        if (c == '#') {
            text = expand_name(g, at, text);
        } else if (c == '@') {
            put(at, at.scope[below(g, (int)strlen(at.scope))]);
        } else if (c == '$') {
            put(at, at.scope[*text++ - '1']);
        } else if (c == '{') {
            at.sql = NULL;
        } else if (c == '|' && !at.sql) {
            at.sql = both.sql;
            at.cql = NULL;
        } else if (c == '}') {
            at = both;
        } else {
            put(at, c);
        }
    }
}

bool trial_reads(const trial *t, int which) {
    for (int i = 0; i < t->window_count; i++)
        if (t->windows[i].stream == which)
            return true;
    return false;
}

bool trial_has_clock(const trial *t, int select) {
    for (int i = 0; i < t->window_count; i++)
        if (t->windows[i].select == select && t->windows[i].stream != FIXED_TABLE)
            return true;
    return false;
}

static bool is_fit(const trial *t) {
    /* With no rows, there is no telling that times are numbers. */
    bool has_rows = t->inputs[STREAM_1].count && t->inputs[STREAM_2].count;
    if (!has_rows && strstr(t->script.data, "l._time"))
        return false;
    for (int i = 0; i < t->select_count; i++)
        if (t->selects[i].wrapped != AS_RELATION && !trial_has_clock(t, i))
            return false;
    /* A query that does not look at time takes its rows as they come, which the oracle does not. */
    bool by_arrival = strstr(t->script.data, "first(") || strstr(t->script.data, "last(");
    if (t->disordered && by_arrival && !strchr(t->script.data, '['))
        return false;
    return t->window_count <= WINDOWS_WANTED;
}

void trial_free_query(trial *t) {
    buffer_free(&t->script);
    for (int i = 0; i < t->select_count; i++)
        buffer_free(&t->selects[i].sql);
    t->select_count = t->window_count = 0;
    t->sees_steps = false;
}

void trial_make_query(trial *t) {
    static const stream_operator operators[] = {AS_RELATION, AS_RELATION, AS_RELATION, AS_ISTREAM,
                                                AS_DSTREAM,  AS_RSTREAM,  AS_RSTREAM};
    do {
        generator g = {.trial = t};
        buffer query = text_new();
        trial_free_query(t);
        t->script = text_new();
        stream_operator wrapped = operators[below(&g, COUNT_OF(operators))];
        const char *start = below(&g, 2) ? "#query" : "#relation";
        if (t->many_keys || !below(&g, 5))
            start = wrapped == AS_RSTREAM && !below(&g, 3) ? "#lookup" : "#keyed";
        add_select(&g, &query, wrapped, start);
        buffer_printf(&t->script, "%s;\n", query.data);
        buffer_free(&query);
    } while (!is_fit(t));
}
