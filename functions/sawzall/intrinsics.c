/* intrinsics.c: calls of the built-in functions. */
#include <math.h>

#include "functions/sawzall/checker.h"

enum { ANY_NUMBER = 1 << 30, MOST_FIXED_ARGUMENTS = 6 };

static typed refuse_argument(checker *c, const intrinsic_call *call, const char *wanted, typed x) {
    return szl_refuse(c, call->at, "%s() needs %s, and is given %s", call->name, wanted,
                      szl_type_text(x.type).text);
}

static bool has_count(checker *c, const intrinsic_call *call, int least, int most) {
    int expected = call->count < least ? least : most;
    if (call->count < least || call->count > most)
        szl_refuse(c, call->at, "%s() takes %s%d argument%s, not %d", call->name,
                   least == most         ? ""
                   : call->count < least ? "at least "
                                         : "at most ",
                   expected, expected == 1 ? "" : "s", call->count);
    return szl_is_well(c);
}

static typed first_argument(checker *c, const intrinsic_call *call) {
    return szl_check_value(c, call->args[0], NULL);
}

/* ---- Of any type ---- */

static typed check_def(checker *c, const intrinsic_call *call) {
    int faults = c->faults;
    ir_node *is_defined = szl_succeeds(c, szl_check(c, call->args[0], NULL).node);
    c->faults = faults;
    return (typed){is_defined, SZL(BOOL)};
}

static typed check_len(checker *c, const intrinsic_call *call) {
    typed x = szl_look_at(c, call->args[0], call->args[0]->count ? NULL : &szl_ints);
    return szl_length(c, x, call->at);
}

static typed check_convert(checker *c, const intrinsic_call *call) {
    return szl_check_conversion(c, szl_resolve(c, call->args[0]), call->args + 1, call->count - 1,
                                call->at);
}

static typed check_fingerprint(checker *c, const intrinsic_call *call) {
    typed x = first_argument(c, call);
    return SZL_RUN(c, szl_fingerprint_of, x.type, SZL(FINGERPRINT), call->at, x.node);
}

static typed check_assert(checker *c, const intrinsic_call *call) {
    ir_module *m = c->m;
    ir_node *holds = szl_check_as(c, call->args[0], SZL(BOOL));
    ir_node *text =
        call->count > 1 ? szl_check_as(c, call->args[1], SZL(STRING)) : ir_zero(m, &ir_text);
    ir_node *fails = SZL_RUN(c, szl_fail_assertion, NULL, SZL(VOID), call->at, text).node;
    return (typed){ir_if(m, ir_not(m, holds), fails, NULL), SZL(VOID)};
}

/* ---- Arrays and maps ---- */

static typed check_new(checker *c, const intrinsic_call *call) {
    const szl_type *t = szl_resolve(c, call->args[0]);
    bool is_map = t->kind == SZL_MAP;
    if (t->is_open || (!is_map && t->kind != SZL_ARRAY && !szl_is_text(t)))
        return szl_refuse(c, call->at, "new() cannot make %s", szl_type_text(t).text);
    if (!has_count(c, call, is_map ? 1 : 3, is_map ? 2 : 3))
        return szl_nothing(c);
    ir_node *count = call->count > 1 ? szl_check_as(c, call->args[1], SZL(INT)) : ir_block(c->m);
    if (is_map)
        return (typed){ir_then(c->m, count, ir_zero(c->m, t->ir)), t};
    ir_node *fill = szl_check_as(c, call->args[2], t->element ? t->element : SZL(INT));
    c->faults++;
    return t->element ? (typed){ir_filled(c->m, t->ir, count, fill, call->at), t}
                      : SZL_RUN(c, szl_text_filled, t, t, call->at, count, fill);
}

/* keys, haskey and lookup, which differ in their numbers of arguments. */
static typed check_map_function(checker *c, const intrinsic_call *call) {
    typed map = first_argument(c, call);
    const szl_type *t = map.type;
    if (t->kind != SZL_MAP)
        return refuse_argument(c, call, "a map", map);
    if (call->count == 1) {
        const szl_type *keys = szl_array_type(c, t->key);
        return SZL_RUN(c, szl_keys, keys, keys, call->at, map.node);
    }
    ir_node *key = szl_check_as(c, call->args[1], t->key);
    if (call->count == 2)
        return (typed){ir_has_key(c->m, map.node, key), SZL(BOOL)};
    ir_node *otherwise = szl_check_as(c, call->args[2], t->element);
    return SZL_RUN(c, szl_lookup, t, t->element, call->at, map.node, key, otherwise);
}

static typed check_sort(checker *c, const intrinsic_call *call) {
    bool gives_indices = !strcmp(call->name, "sortx");
    bool is_empty = szl_vagueness(call->args[0]) == 2;
    bool is_told = !gives_indices && call->wanted && call->wanted->kind == SZL_ARRAY;
    typed x = szl_check_value(c, call->args[0],
                              !is_empty ? NULL
                              : is_told ? call->wanted
                                        : &szl_ints);
    if (x.type->kind != SZL_ARRAY || !szl_is_scalar(x.type->element))
        return refuse_argument(c, call, "an array of scalars", x);
    typed comparer = call->count > 1 ? szl_check_value(c, call->args[1], NULL) : x;
    if (call->count > 1 && comparer.type->kind != SZL_FUNCTION)
        return refuse_argument(c, call, "a function after the array", comparer);
    return gives_indices ? SZL_RUN(c, szl_sort_indices, x.type, &szl_ints, call->at, x.node)
                         : SZL_RUN(c, szl_sort, x.type, x.type, call->at, x.node);
}

/* ---- Numbers ---- */

static typed check_extreme(checker *c, const intrinsic_call *call) {
    ir_module *m = c->m;
    typed best = first_argument(c, call);
    if (!szl_is_scalar(best.type) || best.type->kind == SZL_BOOL)
        return refuse_argument(c, call, "values that have an order", best);
    ir_operator beats = strcmp(call->name, "min") ? IR_GREATER : IR_LESS;
    ir_node *block = ir_block(m), *so_far = szl_hold(c, block, best.node);
    for (int i = 1; i < call->count; i++) {
        ir_node *next = szl_hold(c, block, szl_check_as(c, call->args[i], best.type));
        so_far = szl_hold(c, block, ir_choose(m, ir_binary(m, beats, next, so_far), next, so_far));
    }
    return (typed){ir_then(m, block, so_far), best.type};
}

static typed check_abs(checker *c, const intrinsic_call *call) {
    ir_module *m = c->m;
    typed x = first_argument(c, call);
    if (!szl_is_number(x.type))
        return refuse_argument(c, call, "a number", x);
    if (x.type->kind == SZL_FLOAT)
        return (typed){ir_unary(m, IR_ABS, x.node), x.type};
    ir_node *block = ir_block(m), *held = szl_hold(c, block, x.node);
    ir_node *is_negative = ir_binary(m, IR_LESS, held, ir_int(m, 0));
    return (typed){ir_then(m, block, ir_choose(m, is_negative, ir_unary(m, IR_NEGATE, held), held)),
                   x.type};
}

typedef struct {
    const char *name;
    double (*unary)(double);
    double (*binary)(double, double);
} math_function;

/* clang-format off */
static const math_function math_functions[] = {
    {"ln", log, 0}, {"log10", log10, 0}, {"exp", exp, 0}, {"sqrt", sqrt, 0}, {"fabs", fabs, 0},
    {"ceil", ceil, 0}, {"floor", floor, 0}, {"round", round, 0}, {"trunc", trunc, 0},
    {"sin", sin, 0}, {"cos", cos, 0}, {"tan", tan, 0}, {"asin", asin, 0}, {"acos", acos, 0},
    {"atan", atan, 0}, {"sinh", sinh, 0}, {"cosh", cosh, 0}, {"tanh", tanh, 0},
    {"asinh", asinh, 0}, {"acosh", acosh, 0}, {"atanh", atanh, 0},
    {"pow", 0, pow}, {"atan2", 0, atan2}};
/* clang-format on */

static typed check_math(checker *c, const intrinsic_call *call, const math_function *f) {
    if (!has_count(c, call, f->unary ? 1 : 2, f->unary ? 1 : 2))
        return szl_nothing(c);
    ir_node *x = szl_check_as(c, call->args[0], SZL(FLOAT));
    return (typed){f->unary == sqrt ? ir_unary(c->m, IR_SQRT, x)
                   : f->unary
                       ? ir_math1(c->m, f->unary, x)
                       : ir_math2(c->m, f->binary, x, szl_check_as(c, call->args[1], SZL(FLOAT))),
                   SZL(FLOAT)};
}

/* ---- Those whose types are fixed ---- */

static const szl_type *type_of_letter(char letter) {
    static const char letters[] = "biwnftszyISY";
    static const szl_type *const types[] = {SZL(BOOL),  SZL(INT),  SZL(INT),     SZL(INT),
                                            SZL(FLOAT), SZL(TIME), SZL(STRING),  SZL(STRING),
                                            SZL(BYTES), &szl_ints, &szl_strings, &szl_bytes_array};
    return types[strchr(letters, letter) - letters];
}

static typed check_fixed(checker *c, const intrinsic_call *call, const szl_function *f) {
    ir_node *args[MOST_FIXED_ARGUMENTS], **next = args;
    if (!has_count(c, call, (int)strcspn(f->takes, "nz"), (int)strlen(f->takes)))
        return szl_nothing(c);
    const char *letter = f->takes;
    for (int i = 0; i < call->count; i++, letter++) {
        if (*letter == 'p') {
            szl_check_pattern(c, call->args[i], next);
            next += 2;
            continue;
        }
        typed x = szl_check(c, call->args[i], type_of_letter(*letter));
        if (*letter == 'n' && x.type->kind == SZL_STRING && i + 1 == call->count) {
            *next++ = ir_int(c->m, 1);
            letter++;
        }
        *next++ = *letter == 'w' && szl_is_whole(x.type)
                      ? x.node
                      : szl_expect(c, x, type_of_letter(*letter), call->args[i]->at);
    }
    for (; *letter; letter++)
        *next++ = *letter == 'n' ? ir_int(c->m, 1) : ir_zero(c->m, &ir_text);
    return szl_run(c, f->run, f, type_of_letter(f->gives), args, (int)(next - args), call->at);
}

/* ---- Finding them ---- */

static const struct intrinsic {
    const char *name;
    int least, most;
    typed (*check)(checker *c, const intrinsic_call *call);
} intrinsics[] = {{"def", 1, 1, check_def},
                  {"len", 1, 1, check_len},
                  {"convert", 2, ANY_NUMBER, check_convert},
                  {"fingerprintof", 1, 1, check_fingerprint},
                  {"assert", 1, 2, check_assert},
                  {"new", 1, 3, check_new},
                  {"keys", 1, 1, check_map_function},
                  {"haskey", 2, 2, check_map_function},
                  {"lookup", 3, 3, check_map_function},
                  {"sort", 1, 2, check_sort},
                  {"sortx", 1, 2, check_sort},
                  {"min", 2, ANY_NUMBER, check_extreme},
                  {"max", 2, ANY_NUMBER, check_extreme},
                  {"abs", 1, 1, check_abs},
                  {"format", 1, ANY_NUMBER, szl_check_format_call},
                  {"DEBUG", 1, ANY_NUMBER, szl_check_debug},
                  {"regex", 1, 2, szl_check_regex},
                  {"saw", 2, ANY_NUMBER, szl_check_saw},
                  {"sawn", 3, ANY_NUMBER, szl_check_saw},
                  {"sawzall", 2, ANY_NUMBER, szl_check_saw}};

static const szl_function *const fixed_functions[] = {szl_text_functions, szl_time_functions,
                                                      szl_pattern_functions, szl_other_functions};

/* At most one is set. */
typedef struct {
    const struct intrinsic *special;
    const math_function *math;
    const szl_function *fixed;
} found_function;

static bool is_sought(const char *name, const char *sought, nearest_name *search) {
    if (search)
        nearest_name_offer(search, name);
    return !strcmp(name, sought);
}

/* `search` may be NULL. */
static found_function find(const char *name, nearest_name *search) {
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (is_sought(intrinsics[i].name, name, search))
            return (found_function){.special = &intrinsics[i]};
    for (size_t i = 0; i < COUNT_OF(math_functions); i++)
        if (is_sought(math_functions[i].name, name, search))
            return (found_function){.math = &math_functions[i]};
    for (size_t i = 0; i < COUNT_OF(fixed_functions); i++)
        for (const szl_function *f = fixed_functions[i]; f->name; f++)
            if (is_sought(f->name, name, search))
                return (found_function){.fixed = f};
    return (found_function){0};
}

bool szl_is_intrinsic(const char *name) {
    found_function f = find(name, NULL);
    return f.special || f.math || f.fixed;
}

void szl_offer_intrinsics(nearest_name *search) {
    find("", search);
}

typed szl_check_intrinsic(checker *c, const intrinsic_call *call) {
    found_function f = find(call->name, NULL);
    if (f.special && has_count(c, call, f.special->least, f.special->most))
        return f.special->check(c, call);
    return f.math    ? check_math(c, call, f.math)
           : f.fixed ? check_fixed(c, call, f.fixed)
                     : szl_nothing(c);
}
