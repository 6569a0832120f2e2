/* grammar.h: the rules from which random queries are made. In the text of a rule,
 *
 *     #name       is one alternative of that rule, or an action of generate.c
 *     #name:lr    is the same, with the aliases l and r in scope
 *     @           is one of the aliases in scope
 *     $1, $2      are the first and the second of them
 *     {one|two}   is `one` in the CQL and `two` in the SQL
 *
 * Expressions keep to one type each, since SQLite's types belong to values and ours to columns.
 * Whatever limits or numbers rows orders by all their columns, so that ties cannot be told apart.
 */
#pragma once

typedef struct {
    const char *name;
    /* Inside `depth` uses of itself, a rule takes only its first `simple` alternatives. */
    int depth, simple;
    const char *const *alternatives; /* NULL follows the last. */
} grammar_rule;

/* A rule with no name follows the last. */
extern const grammar_rule GRAMMAR[];
