/* library.h: Sawzall's builtins. Each runs on the machine of an szl_context.
 *
 * A builtin's result may lie where its arguments do not, and it faults where the language says that
 * a value is undefined. The comments give the arguments, and what `data` is. */
#pragma once

#include "functions/library/context.h"

/* A function whose types are fixed. Each letter is a type: b bool, i int, f float, t time, s
 * string, y bytes, w int or uint; a capital is an array of that. A pattern, p, is passed as two
 * arguments (patterns.h). These two may be left out: n, an int that is then 1; and z, the name of a
 * zone. */
typedef struct {
    const char *name, *takes;
    char gives;
    builtin *run; /* Its data is this row. */
    int variant;
} szl_function;

/* Each ends with a row of zeros. */
extern const szl_function szl_text_functions[], szl_time_functions[], szl_pattern_functions[],
    szl_other_functions[];

/* ---- text.c. The data is the type of the text. ---- */

builtin szl_string_length;
builtin szl_string_element; /* string, index */
builtin szl_text_slice;     /* text, from, to */
builtin szl_text_splice;    /* text, from, to, text */
builtin szl_text_replace;   /* text, index, int, whether it may be changed in place */
builtin szl_text_filled;    /* count, int */

static inline bool szl_continues_character(char c) {
    return (c & 0xC0) == 0x80;
}

size_t szl_count_characters(const char *bytes, size_t length);
/* Adds a byte; or a character, which faults if no string can hold it. */
status szl_put_element(machine *m, buffer *out, const szl_type *text, int64_t code);
/* Faults on a NUL. What is not UTF-8 becomes U+FFFD. It may use the scratch buffer. */
status szl_string_of_utf8(machine *m, const text_ref *bytes, word *result);

/* ---- values.c. The data is the type of the first argument, unless it says otherwise. ---- */

builtin szl_array_slice;  /* array, from, to */
builtin szl_array_splice; /* from, to, array, the address of an array; whose type */
builtin szl_keys;         /* map; the type of the result */
builtin szl_add_keys;     /* map, the address of a map to bool; whose type */
builtin szl_lookup;       /* map, key, default */
builtin szl_sort, szl_sort_indices;
builtin szl_fingerprint_of;
builtin szl_mix_fingerprints;
builtin szl_fail_assertion; /* string */
builtin szl_check_frame;    /* A frame that is about to be written; the variable's name. */

/* ---- convert.c ---- */

typedef struct {
    const szl_type *to, *from;
} szl_conversion;

/* What may follow the value. */
enum { TAKES_BASE = 1, TAKES_NAME = 2 };
/* Whether there is such a conversion; if so, `*takes` gains what it can be given. */
bool szl_can_convert(szl_conversion c, unsigned *takes);
builtin szl_convert;       /* value, base or 0, encoding or zone or ""; an szl_conversion */
builtin szl_decode_string; /* bytes, as UTF-8 */
builtin szl_parse_int;     /* string, base or 0 */

/* ---- show.c and format.c ---- */

/* Appends string(x). A zone's name is for a time. */
status szl_show(machine *m, buffer *out, const szl_type *t, const word *x, const text_ref *zone);
void szl_put_quoted(buffer *out, const szl_type *t, const text_ref *text, char quote);
/* As %.15g. */
void szl_put_float(buffer *out, double x);
void szl_put_whole(buffer *out, uint64_t magnitude, bool is_negative, unsigned base);
/* The error for a value that is too deep or too long to be written out, or for an interrupt. */
status szl_check_size(machine *m, const buffer *out, int depth);

typedef struct {
    const szl_type *const *types; /* Of the arguments after the format. */
    int count;
} szl_format_types;

typedef struct {
    char text[200];
} szl_complaint;

/* False, and a complaint, if the format does not suit those arguments. */
bool szl_check_format(const text_ref *format, szl_format_types arguments, szl_complaint *out);
builtin szl_format; /* format, arguments...; their szl_format_types */

/* ---- times.c ---- */

/* `zone` is empty for the default. */
status szl_put_time(machine *m, buffer *out, int64_t time, const text_ref *zone);
status szl_parse_time(machine *m, const text_ref *text, const text_ref *zone, word *result);

/* ---- emit.c ---- */

builtin szl_emit;  /* table, its key, a value as it is kept, any weight */
builtin szl_print; /* string */
