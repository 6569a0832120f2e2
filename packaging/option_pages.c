/* option_pages.c: writes the lists of options and functions into the pages that show them.
 *
 *     option_pages STYLE <OLD >NEW
 *
 * copies a page, and replaces what stands between a line with "generated options", or with
 * "generated functions: GROUP", and the next with "end of generated". `make pages` runs it, and a
 * test checks that nothing would change. */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "engine/cql.h"

static void put_escaped(const char *text, char special) {
    for (; *text; text++)
        printf("%s%c", *text == special ? "\\" : "", *text);
}

/* As it is typed in the first of its places. */
static void put_usage(const cql_option *o, char special) {
    bool is_flag = o->places & CQL_FOR_PROGRAM, is_key = o->places & CQL_FOR_SET;
    const char *value = o->value ? o->value : is_flag ? "" : "on|off";
    if (o->letter) {
        put_escaped((char[]){'-', o->letter, '\0'}, special);
        printf(", ");
    }
    put_escaped(is_flag ? "--" : is_key ? "--set " : "", special);
    put_escaped(o->name, special);
    printf("%s", is_key ? "=" : !is_flag ? " = " : *value ? " " : "");
    put_escaped(value, special);
}

static void put_markdown(void) {
    printf("| Option | In the `with` of | Meaning |\n|---|---|---|\n");
    const cql_option *o;
    for (int i = 0; (o = cql_option_at(i)); i++) {
        if (o->places == CQL_FOR_HANDLE)
            continue;
        printf("| `");
        put_usage(o, '|');
        const char *with = o->places & CQL_FOR_INPUT  ? "an input"
                           : o->places & CQL_FOR_COPY ? "`copy`"
                                                      : "";
        printf("` | %s | %s |\n", with, o->help);
    }
}

static void put_manual(void) {
    const cql_option *o;
    for (int i = 0; (o = cql_option_at(i)); i++) {
        if (!(o->places & (CQL_FOR_PROGRAM | CQL_FOR_SET)))
            continue;
        if (o->heading)
            printf(".SS \"%s\"\n", o->heading);
        printf(".TP\n.B \"");
        put_usage(o, '-');
        printf("\"\n");
        put_escaped(o->help, '-');
        printf("\n");
    }
}

/* The alternatives of a value that stand for themselves. */
static void put_choices(const char *value) {
    for (size_t size; (size = strcspn(value, "|")); value += size + (value[size] == '|'))
        if (islower((unsigned char)*value))
            printf(" %.*s", (int)size, value);
}

static void put_bash(void) {
    const cql_option *o;
    for (int i = 0; (o = cql_option_at(i)); i++) {
        if ((o->places & CQL_FOR_PROGRAM) && o->value && strchr(o->value, '|')) {
            printf("    --%s) choices=(", o->name);
            put_choices(o->value);
            printf(" ) ;;\n");
        }
    }
    printf("    --set) choices=(");
    for (int i = 0; (o = cql_option_at(i)); i++)
        if (o->places & CQL_FOR_SET)
            printf(" %s=%s", o->name, o->value ? "" : "off");
    printf(" ) ;;\n    *) [[ $word == -* ]] && choices=(");
    for (int i = 0; (o = cql_option_at(i)); i++)
        if (o->places & CQL_FOR_PROGRAM)
            printf(" --%s", o->name);
    printf(" ) ;;\n");
}

static void put_code(const char *text, size_t size) {
    char cell[256];
    snprintf(cell, sizeof cell, "`%.*s`", (int)size, text);
    put_escaped(cell, '|');
}

/* Its other names follow it, and the first of those is at `next`. */
static void put_function(const cql_function *f, int next, bool has_types) {
    const char *gives = strstr(f->help, "): "), *result = strstr(f->example, " => ");
    char usage[200];
    if (isalpha((unsigned char)*f->name))
        snprintf(usage, sizeof usage, "%s%.*s)", f->name, (int)(gives - f->help), f->help);
    else
        snprintf(usage, sizeof usage, "%c %s %c", f->help[1], f->name, gives[-1]);
    printf("| ");
    put_code(usage, strlen(usage));
    for (cql_function other; cql_function_at(next++, &other) && other.name != other.main_name;)
        printf(", `%s`", other.name);
    printf(" | %s%s%s | ", f->types, has_types ? " | " : "", gives + 3);
    put_code(f->example, (size_t)(result - f->example));
    printf(" is ");
    put_code(result + 4, strlen(result + 4));
    printf(" |\n");
}

static void put_functions(const char *marker) {
    bool started = false, has_types = false;
    cql_function f;
    for (int i = 0; cql_function_at(i, &f); i++) {
        if (!strstr(marker, f.group) || f.name != f.main_name)
            continue;
        has_types |= *f.types;
        if (!started)
            printf("| Function | %sGives | Example |\n|---|---|---|%s\n",
                   has_types ? "Types | " : "", has_types ? "---|" : "");
        started = true;
        put_function(&f, i + 1, has_types);
    }
}

int main(int argc, char **argv) {
    const char *style = argc == 2 ? argv[1] : "";
    void (*put_options)(void) = !strcmp(style, "md")     ? put_markdown
                                : !strcmp(style, "1")    ? put_manual
                                : !strcmp(style, "bash") ? put_bash
                                                         : NULL;
    if (!put_options) {
        fputs("usage: option_pages md|1|bash <OLD >NEW\n", stderr);
        return 2;
    }
    int lists = 0;
    bool within = false;
    for (char line[4096]; fgets(line, sizeof line, stdin);) {
        within &= !strstr(line, "end of generated");
        if (!within)
            fputs(line, stdout);
        if (strstr(line, "generated options"))
            put_options();
        else if (strstr(line, "generated functions"))
            put_functions(line);
        else
            continue;
        within = true;
        lists++;
    }
    return !lists || within || ferror(stdin) || fflush(stdout);
}
