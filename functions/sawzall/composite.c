/* composite.c: values in braces, which take their types from their places; and conversions, which
 * are such a place. */
#include "functions/sawzall/checker.h"

int szl_vagueness(const szl_node *x) {
    if (x->kind == SYNTAX_PAIR)
        return MAX(szl_vagueness(x->kids[0]), szl_vagueness(x->kids[1]));
    if (x->kind == SYNTAX_BINARY && x->form == FORM_PLUS) {
        int right = szl_vagueness(x->kids[1]), left = right ? szl_vagueness(x->kids[0]) : 0;
        return MIN(left, right);
    }
    if (x->kind != SYNTAX_COMPOSITE && x->kind != SYNTAX_NO_PAIRS)
        return 0;
    for (int i = 0; i < x->count; i++)
        if (szl_vagueness(x->kids[i]) < 2)
            return 1;
    return 2;
}

/* ---- Building ---- */

/* The elements of a composite; or its keys and values in turn. */
typedef struct {
    szl_node **syntax;
    ir_node **nodes;
    const szl_type **types;
    int count;
    bool are_pairs;
    span at;
} elements;

static bool list_elements(checker *c, const szl_node *x, elements *e) {
    bool are_pairs = x->kind == SYNTAX_NO_PAIRS || (x->count && x->kids[0]->kind == SYNTAX_PAIR);
    size_t count = (size_t)x->count << are_pairs;
    *e = (elements){szl_allocate(c, count, sizeof *e->syntax),
                    szl_allocate(c, count, sizeof *e->nodes),
                    szl_allocate(c, count, sizeof *e->types),
                    (int)count,
                    are_pairs,
                    x->at};
    for (int i = 0; i < e->count && szl_is_well(c); i++) {
        szl_node *kid = x->kids[i >> are_pairs];
        if (are_pairs && kid->kind != SYNTAX_PAIR)
            szl_refuse(c, kid->at, "either every element has a key, or none has");
        else
            e->syntax[i] = are_pairs ? kid->kids[i % 2] : kid;
    }
    return szl_is_well(c);
}

static ir_node *build_map(checker *c, const elements *e, const szl_type *t) {
    ir_module *m = c->m;
    ir_node *block = ir_block(m), *map = szl_local(c, t->ir);
    ir_add(m, block, ir_assign(m, map, ir_zero(m, t->ir)));
    for (int i = 0; i < e->count; i += 2)
        ir_add(m, block, ir_assign(m, ir_lookup(m, map, e->nodes[i], e->at), e->nodes[i + 1]));
    ir_add(m, block, ir_borrow(m, map));
    return block;
}

static typed build(checker *c, const elements *e, const szl_type *t) {
    if (!szl_is_well(c))
        return szl_nothing(c);
    return (typed){!e->count              ? ir_zero(c->m, t->ir)
                   : t->kind == SZL_MAP   ? build_map(c, e, t)
                   : t->kind == SZL_TUPLE ? ir_record(c->m, t->ir, e->nodes)
                                          : ir_array(c->m, t->ir, e->nodes, e->count, e->at),
                   t};
}

/* ---- With no type to go by ---- */

/* Whether a composite would rather have its neighbour's type than make a tuple with it. */
static bool is_like(const szl_node *x, const szl_type *neighbour) {
    if (neighbour->kind == SZL_TUPLE)
        return neighbour->name && neighbour->count == x->count;
    return neighbour->element && szl_vagueness(x) == 2;
}

/* Checks every `step`th element from `first`, those that say most first, and gives the type that
 * they all have, or NULL. */
static const szl_type *check_alike(checker *c, const elements *e, int first, int step) {
    const szl_type *common = NULL;
    bool are_alike = true;
    for (int vagueness = 0; vagueness <= 2; vagueness++) {
        for (int i = first; i < e->count && szl_is_well(c); i += step) {
            if (szl_vagueness(e->syntax[i]) != vagueness)
                continue;
            bool advises = common && are_alike && (step > 1 || is_like(e->syntax[i], common));
            typed x = szl_check_value(c, e->syntax[i], advises ? common : NULL);
            e->nodes[i] = x.node;
            e->types[i] = x.type;
            common = common ? common : x.type;
            are_alike &= szl_types_equal(common, x.type);
        }
    }
    return are_alike ? common : NULL;
}

static typed infer(checker *c, const elements *e) {
    if (e->are_pairs) {
        const szl_type *key = check_alike(c, e, 0, 2), *element = check_alike(c, e, 1, 2);
        if (!key || !element)
            return szl_refuse(c, e->at,
                              e->count ? "a map's keys, and its values, must have one type"
                                       : "nothing says what type this empty map has");
        return build(c, e, szl_map_type(c, key, element));
    }
    const szl_type *common = check_alike(c, e, 0, 1);
    if (common)
        return build(c, e, szl_array_type(c, common));
    szl_part *parts = szl_allocate(c, (size_t)e->count, sizeof *parts);
    for (int i = 0; parts && i < e->count; i++)
        parts[i].type = e->types[i];
    return build(c, e, szl_tuple_type(c, parts, e->count, e->at));
}

/* ---- Conversions ---- */

static typed refuse_conversion(checker *c, szl_conversion k, span at) {
    const szl_type *other = k.to->kind == SZL_BYTES ? k.from : k.to;
    bool has_bytes = k.to->kind == SZL_BYTES || k.from->kind == SZL_BYTES;
    const char *why = !has_bytes                 ? ""
                      : szl_is_whole(other)      ? ": ints as bytes are not supported"
                      : other->kind == SZL_TUPLE ? ": protocol buffers are not supported"
                                                 : "";
    return szl_refuse(c, at, "%s cannot be converted to %s%s", szl_type_text(k.from).text,
                      szl_type_text(k.to).text, why);
}

/* The commonest have instructions or builtins of their own. */
static typed build_conversion(checker *c, typed x, const szl_type *to, conversion_extras extras,
                              span at) {
    ir_module *m = c->m;
    szl_kind from = x.type->kind;
    ir_node *base = extras.base ? extras.base : ir_int(m, 0);
    if (szl_types_equal(x.type, to))
        return (typed){x.node, to};
    if (from <= SZL_FLOAT && to->kind <= SZL_FLOAT && (from != SZL_FLOAT || to->kind == SZL_INT))
        return (typed){ir_convert(m, to->ir, x.node), to};
    if (from == SZL_STRING && to->kind == SZL_INT)
        return SZL_RUN(c, szl_parse_int, NULL, to, at, x.node, base);
    if (from == SZL_BYTES && to->kind == SZL_STRING && !extras.name)
        return SZL_RUN(c, szl_decode_string, NULL, to, at, x.node);
    return SZL_RUN(c, szl_convert,
                   szl_keep(c, &(szl_conversion){to, x.type}, sizeof(szl_conversion)), to, at,
                   x.node, base, extras.name ? extras.name : ir_zero(m, &ir_text));
}

static typed convert(checker *c, szl_node *syntax, const szl_type *to, conversion_extras extras,
                     bool is_element);

/* Composites that are joined, as in {1} + {2}, are converted one by one. */
static typed convert_joined(checker *c, szl_node *x, const szl_type *to, conversion_extras extras) {
    typed left = convert(c, x->kids[0], to, extras, true);
    return szl_operate(c, FORM_PLUS, left, convert(c, x->kids[1], to, extras, true), x->at);
}

/* An element of a composite need not use all that follows it. */
static typed convert(checker *c, szl_node *syntax, const szl_type *to, conversion_extras extras,
                     bool is_element) {
    if (to->kind == SZL_ARRAY && syntax->kind == SYNTAX_BINARY && szl_vagueness(syntax))
        return convert_joined(c, syntax, to, extras);
    bool is_composite = syntax->kind == SYNTAX_COMPOSITE || syntax->kind == SYNTAX_NO_PAIRS;
    typed x = is_composite ? szl_check_composite(c, syntax, to, &extras)
                           : szl_check_value(c, syntax,
                                             szl_is_text(to) && !szl_vagueness(syntax) ? NULL : to);
    unsigned takes =
        is_element || (is_composite && !szl_is_scalar(to)) ? TAKES_BASE | TAKES_NAME : 0;
    szl_conversion k = {to, x.type};
    if (!szl_is_well(c) || !szl_can_convert(k, &takes))
        return refuse_conversion(c, k, syntax->at);
    if (extras.name && !(takes & TAKES_NAME) &&
        (to->kind == SZL_BYTES || x.type->kind == SZL_BYTES) &&
        (to->kind == SZL_ARRAY || x.type->kind == SZL_ARRAY))
        return szl_refuse(c, syntax->at, "ints as bytes are not supported");
    if ((extras.base && !(takes & TAKES_BASE)) || (extras.name && !(takes & TAKES_NAME)))
        return szl_refuse(c, syntax->at, "a conversion from %s to %s takes no %s",
                          szl_type_text(k.from).text, szl_type_text(to).text,
                          extras.base && !(takes & TAKES_BASE) ? "base" : "encoding or zone");
    return build_conversion(c, x, to, extras, syntax->at);
}

typed szl_check_converted(checker *c, szl_node *x, const szl_type *to) {
    return convert(c, x, to, (conversion_extras){0}, false);
}

typed szl_check_conversion(checker *c, const szl_type *to, szl_node *const *args, int count,
                           span at) {
    conversion_extras extras = {0};
    if (!count)
        return szl_refuse(c, at, "a conversion needs a value");
    for (int i = 1; i < count; i++) {
        typed x = szl_check_value(c, args[i], NULL);
        ir_node **extra = x.type->kind == SZL_INT ? &extras.base : &extras.name;
        if (*extra || (x.type->kind != SZL_INT && x.type->kind != SZL_STRING))
            return szl_refuse(c, args[i]->at,
                              "only a base, an encoding or a zone may follow the value");
        *extra = x.node;
    }
    return convert(c, args[0], to, extras, false);
}

/* ---- With a type ---- */

static bool fits(const elements *e, const szl_type *t, bool converts) {
    if (t->kind == SZL_MAP)
        return e->are_pairs || !e->count || (converts && e->count % 2 == 0);
    return !e->are_pairs &&
           (t->kind == SZL_ARRAY || (t->kind == SZL_TUPLE && t->count == e->count));
}

static typed infer_text(checker *c, const elements *e, const szl_type *wanted, span at) {
    if (!e->count)
        return (typed){ir_zero(c->m, &ir_text), wanted};
    typed x = infer(c, e);
    if (!szl_types_equal(x.type, &szl_ints))
        return x;
    return build_conversion(c, x, wanted, (conversion_extras){.name = ir_bytes(c->m, "unicode", 7)},
                            at);
}

typed szl_check_composite(checker *c, szl_node *x, const szl_type *wanted,
                          const conversion_extras *converts) {
    elements e;
    if (!list_elements(c, x, &e))
        return szl_nothing(c);
    if (wanted && wanted->is_open)
        return szl_refuse(c, x->at, "the declaration of this type has not ended");
    if (wanted && szl_is_text(wanted) && !e.are_pairs && converts && converts->name)
        return e.count ? infer(c, &e) : build(c, &e, &szl_ints);
    if (wanted && szl_is_text(wanted) && !e.are_pairs)
        return infer_text(c, &e, wanted, x->at);
    if (wanted && wanted->kind == SZL_TUPLE && !e.are_pairs && !converts &&
        wanted->count != e.count)
        return szl_refuse(c, x->at, "%s has %d fields, not %d", szl_type_text(wanted).text,
                          wanted->count, e.count);
    if (!wanted || !fits(&e, wanted, converts))
        return infer(c, &e);
    for (int i = 0; i < e.count; i++) {
        const szl_type *t = wanted->kind == SZL_TUPLE   ? wanted->parts[i].type
                            : wanted->key && i % 2 == 0 ? wanted->key
                                                        : wanted->element;
        e.nodes[i] = converts ? convert(c, e.syntax[i], t, *converts, true).node
                              : szl_check_as(c, e.syntax[i], t);
    }
    return build(c, &e, wanted);
}
