/* functions.c: the built-in functions, as the manual and the shell describe them. */
#include <stdio.h>

#include "engine/cql.h"
#include "parser/parser.h"
#include "planner/calls.h"
#include "planner/formulas.h"
#include "relops/scalar/function.h"

static const char *parameter_type(char letter) {
    switch (letter) {
    case 't': return "text";
    case 'i': return "integer";
    case 'T': return "timestamp";
    case '+': return "...";
    default: return strchr("rnN", letter) ? "number" : "any";
    }
}

static void describe_types(const scalar_function *f, char *out, size_t size) {
    int used = 0;
    for (const char *p = f->parameters; *p && (size_t)used < size; p++)
        if (*p != '|')
            used += snprintf(out + used, size - (size_t)used, "%s%s", used ? ", " : "",
                             parameter_type(*p));
    if (f->result != TYPE_NULL && (size_t)used < size)
        snprintf(out + used, size - (size_t)used, "%s→ %s", used ? " " : "", type_name(f->result));
}

/* A row with no help keeps what `out` has from the row above. */
static void describe(cql_function *out, const char *name, const char *help, const char *example) {
    out->name = name;
    if (help) {
        out->main_name = name;
        out->help = help;
        out->example = example;
    }
}

int cql_function_at(int index, cql_function *out) {
    *out = (cql_function){0};
    for (const function_group *group = function_groups; group->title; group++) {
        for (const scalar_function *f = group->functions; f->name; f++) {
            describe(out, f->name, f->help, f->example);
            if (!index--) {
                out->group = group->title;
                describe_types(function_meant(f), out->types, sizeof out->types);
                return 1;
            }
        }
    }
    out->group = "Aggregates";
    for (int i = 0; aggregate_at(i); i++) {
        const aggregate_function *f = aggregate_at(i);
        describe(out, f->name, f->help, f->example);
        if (!index--)
            return 1;
    }
    for (const formula *f = formulas; f->name; f++) {
        if (f > formulas && !strcmp(f->name, f[-1].name))
            continue;
        describe(out, f->name, f->help, f->example);
        out->group = f->group ? f->group : out->group;
        if (!index--)
            return 1;
    }
    const over_entry *f = over_entry_at(index);
    out->group = "Frames";
    if (f)
        describe(out, f->name, f->help, f->example);
    return f != NULL;
}

const char *cql_keyword(int index) {
    for (int i = 0; keyword_at(i); i++)
        if (!index--)
            return keyword_at(i);
    cql_function f;
    for (int i = 0; index >= 0 && cql_function_at(i, &f); i++)
        if (*f.name >= 'a' && *f.name <= 'z' && !index--)
            return f.name;
    return NULL;
}
