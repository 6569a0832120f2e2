/* faults.c: the words for a value of the wrong kind. */
#include "functions/def/code.h"

static void advise_on_operands(operation op, datum_kind x, datum_kind y, failure *err) {
    if (op == DO_NOT || op == DO_AND || op == DO_OR)
        failure_hint(err, "Write a comparison, such as x != 0.");
    else if (x == KIND_RECORD || y == KIND_RECORD)
        failure_hint(err, "Pick one of the record's fields, as in r.price.");
    else if (op == DO_ADD && (x == KIND_LIST || y == KIND_LIST))
        failure_hint(err, "To append one item, write xs + [x].");
    else if (x == KIND_LIST || y == KIND_LIST)
        failure_hint(err, "Loop over the list, with for x in xs { }.");
    else if (op != DO_INDEX && op != DO_LENGTH && x != KIND_TUPLE && y != KIND_TUPLE)
        failure_hint(err, ".toF64() makes a number of text, a boolean or a timestamp.");
}

status code_fail_operands(const code *c, datum_kind x, datum_kind y, status s, failure *err) {
    const char *spelling = operations[c->op].spelling;
    span at = c->source->kind == DEF_METHOD ? c->source->name_at : c->source->at;
    if (c->count == 1)
        fail_at(err, s, at, "\"%s\" cannot take %s", spelling, datum_kind_name(x));
    else
        fail_at(err, s, at, "\"%s\" cannot take %s and %s", spelling, datum_kind_name(x),
                datum_kind_name(y));
    advise_on_operands(c->op, x, y, err);
    return s;
}

status code_fail_kind(const code *c, const char *wanted, datum_kind found, status s, failure *err) {
    fail_at(err, s, c->source->at, "this is %s, where %s is needed", datum_kind_name(found),
            wanted);
    if (found == KIND_NULL)
        failure_hint(err, "Give it a value to start from, with ??.");
    return s;
}

status code_fail_pattern(const code *c, datum_kind found, int count, status s, failure *err) {
    span at = c->source->at;
    if (found == KIND_TUPLE)
        return fail_at(err, s, at, "%d names cannot take apart a tuple of %d", c->width, count);
    return fail_at(err, s, at, "%d names need a tuple, and this gives %s", c->width,
                   datum_kind_name(found));
}

status code_fail_overflow(span at, failure *err) {
    return with_hint(err, fail_at(err, ERR_DATA, at, OVERFLOW_MESSAGE), OVERFLOW_HINT);
}

status code_fail_result(const ast_def *def, const datum *x, value_type type, failure *err) {
    if (x->kind == KIND_REAL && type == TYPE_INT)
        return code_fail_overflow(def->name_at, err);
    return fail_at(err, ERR_DATA, def->name_at, "\"%s\" gave %s, and must give %s", def->name,
                   datum_kind_name(x->kind), datum_kind_name((datum_kind)type));
}
