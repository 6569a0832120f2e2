/* row_pattern.c: unrolls a pattern into positions, each with its choices in order of preference.
 *
 * While a part is being unrolled, the choice 0 stands for whatever follows that part. A turn of a
 * repeat that takes no row is its last, as in Perl. */
#include "planner/row_pattern.h"

#include <strings.h>

enum { MAX_STEPS = 1 << 23 };

typedef struct {
    int count;
    const uint16_t *at;
} choices;

typedef struct {
    planner *planner;
    row_pattern *out;
    span at;
    match_position *positions;
    int count;
    size_t steps;
} unrolling;

static const choices onward = {1, (const uint16_t[]){0}};

int pattern_find_variable(const row_pattern *r, const char *name) {
    for (int i = 0; name && i < r->variable_count; i++)
        if (!strcasecmp(r->variables[i].name, name))
            return i;
    return ANY_VARIABLE;
}

static bool has_room(unrolling *u, int steps) {
    u->steps += (size_t)steps;
    if (u->count > MAX_PATTERN_SIZE + 1 || u->steps > MAX_STEPS)
        refuse(u->planner, u->at,
               "For a long run, write X+, and test count(X.*) in DEFINE or in the result.",
               "the pattern is too large: with its counts written out, it may have %d variables, "
               "and fewer if most are optional",
               MAX_PATTERN_SIZE);
    return !failed(u->planner);
}

/* `list` with `next` in place of its 0, and then `rest`. Only a choice's first place counts. */
static choices splice(unrolling *u, choices list, choices next, choices rest) {
    int most = list.count + next.count + rest.count;
    uint16_t *at = has_room(u, most) ? NEW_ARRAY(u->planner, uint16_t, most) : NULL;
    bool listed[MAX_PATTERN_SIZE + 1] = {0};
    int count = 0;
    for (int i = 0; at && i <= list.count; i++) {
        choices part = i == list.count ? rest : list.at[i] ? (choices){1, &list.at[i]} : next;
        for (int j = 0; j < part.count; j++) {
            if (!listed[part.at[j]])
                at[count++] = part.at[j];
            listed[part.at[j]] = true;
        }
    }
    return (choices){count, at};
}

/* Puts `next` after the part that starts with `first`, and has the positions from `start` on. */
static choices follow_with(unrolling *u, choices first, int start, choices next) {
    for (int i = start; i < u->count && has_room(u, u->positions[i].count); i++) {
        choices own = {u->positions[i].count, u->positions[i].choices};
        for (int j = 0; j < own.count; j++) {
            if (!own.at[j]) {
                choices made = splice(u, own, next, (choices){0});
                u->positions[i].count = made.count;
                u->positions[i].choices = made.at;
            }
        }
    }
    return splice(u, first, next, (choices){0});
}

static choices unroll(unrolling *u, const ast_pattern *text);

static choices optional(unrolling *u, choices first, bool reluctant) {
    return splice(u, reluctant ? onward : first, onward, reluctant ? first : onward);
}

/* The turns are made from the last to the first. An endless one is also the last that must be. */
static choices unroll_repeat(unrolling *u, const ast_pattern *text) {
    bool endless = text->most == REPEAT_ANY;
    choices next = onward;
    for (int turn = endless ? MAX(text->least, 1) : text->most; turn && has_room(u, 1); turn--) {
        int start = u->count;
        choices first = unroll(u, text->parts[0]);
        if (endless && turn >= text->least)
            next = optional(u, first, text->reluctant);
        choices required = follow_with(u, first, start, next);
        next = turn > text->least ? optional(u, first, text->reluctant) : required;
    }
    return next;
}

static choices unroll(unrolling *u, const ast_pattern *text) {
    if (text->kind == PATTERN_REPEAT)
        return unroll_repeat(u, text);
    if (text->kind == PATTERN_VARIABLE) {
        match_position made = {pattern_find_variable(u->out, text->name), 1, onward.at, INT16_MAX,
                               0};
        uint16_t position = (uint16_t)u->count;
        PUSH(u->planner, u->positions, u->count, made);
        return splice(u, onward, (choices){1, &position}, (choices){0});
    }
    choices next = text->kind == PATTERN_SEQUENCE ? onward : (choices){0};
    for (int i = text->count; i-- && has_room(u, 1);) {
        int start = u->count;
        choices first = unroll(u, text->parts[i]);
        if (text->kind == PATTERN_EITHER)
            next = splice(u, first, onward, next);
        else
            next = i + 1 < text->count ? follow_with(u, first, start, next) : first;
    }
    return next;
}

static void list_variables(unrolling *u, const ast_pattern *text) {
    row_pattern *r = u->out;
    if (text->name && has_room(u, r->variable_count) &&
        pattern_find_variable(r, text->name) == ANY_VARIABLE)
        PUSH(u->planner, r->variables, r->variable_count,
             ((pattern_variable){text->name, -1, NULL}));
    for (int i = 0; i < text->count; i++)
        list_variables(u, text->parts[i]);
}

void pattern_unroll(planner *p, const ast_pattern *text, row_pattern *out) {
    unrolling u = {p, out, .at = text->at};
    list_variables(&u, text);
    PUSH(p, u.positions, u.count, ((match_position){.variable = ANY_VARIABLE}));
    choices first = unroll(&u, text);
    if (failed(p))
        return;
    u.positions->count = first.count;
    u.positions->choices = first.at;
    for (int i = 1; i < u.count; i++) {
        for (int j = 0; j < u.positions[i].count; j++) {
            match_position *chosen = &u.positions[u.positions[i].choices[j]];
            chosen->lowest = MIN(chosen->lowest, i);
            chosen->highest = i;
        }
    }
    out->at = text->at;
    out->pattern.positions = u.positions;
    out->pattern.position_count = u.count;
}
