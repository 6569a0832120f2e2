/* strings.c: the built-in functions that take formats and patterns. Those that are constants are
 * checked, or compiled, here. */
#include "functions/library/patterns.h"
#include "functions/sawzall/checker.h"

/* ---- Formats ---- */

typed szl_check_format_call(checker *c, const intrinsic_call *call) {
    ir_node **args = szl_allocate(c, (size_t)call->count, sizeof *args);
    const szl_type **types = szl_allocate(c, (size_t)call->count, sizeof *types);
    if (!args || !types)
        return szl_nothing(c);
    args[0] = szl_check_as(c, call->args[0], SZL(STRING));
    for (int i = 1; i < call->count; i++) {
        typed x = szl_check_value(c, call->args[i], NULL);
        args[i] = x.node;
        types[i] = x.type;
    }
    szl_format_types given = {types + 1, call->count - 1};
    const text_ref *format = szl_constant_text((typed){args[0], SZL(STRING)});
    szl_complaint complaint;
    if (format && !szl_check_format(format, given, &complaint))
        return szl_refuse(c, call->args[0]->at, "%s", complaint.text);
    return szl_run(c, szl_format, szl_keep(c, &given, sizeof given), SZL(STRING), args, call->count,
                   call->at);
}

typed szl_check_debug(checker *c, const intrinsic_call *call) {
    const szl_node *command = call->args[0];
    if (command->form != FORM_STRING || strcmp(command->text, "print") != 0 || call->count < 2)
        return szl_refuse(c, call->at, "only DEBUG(\"print\", format, ...) is supported");
    typed text = szl_check_format_call(
        c, &(intrinsic_call){.args = call->args + 1, call->count - 1, .at = call->at});
    return SZL_RUN(c, szl_print, NULL, SZL(INT), call->at, text.node);
}

/* ---- Patterns ---- */

static const char *pattern_for(const szl_type *t, int64_t base) {
    if (t->kind == SZL_FLOAT && !base)
        return "[-+]?(?:[0-9]+(?:\\.[0-9]*)?|\\.[0-9]+)(?:[eE][-+]?[0-9]+)?";
    switch (t->kind == SZL_INT ? base : -1) {
    case 0: return "[-+]?(?:0[xX][0-9a-fA-F]+|[0-9]+)";
    case 8: return "[-+]?[0-7]+";
    case 10: return "[-+]?[0-9]+";
    case 16: return "[-+]?(?:0[xX])?[0-9a-fA-F]+";
    default: return NULL;
    }
}

typed szl_check_regex(checker *c, const intrinsic_call *call) {
    const szl_type *t = szl_resolve(c, call->args[0]);
    const word *base =
        call->count > 1 ? ir_constant_words(szl_check_as(c, call->args[1], SZL(INT))) : &(word){0};
    const char *pattern = base ? pattern_for(t, base->i) : NULL;
    if (!pattern)
        return szl_refuse(c, call->at,
                          "regex() takes float, or int and perhaps the base 8, 10 or 16");
    return (typed){ir_bytes(c->m, pattern, strlen(pattern)), SZL(STRING)};
}

void szl_check_pattern(checker *c, szl_node *x, ir_node **out) {
    const szl_pattern *compiled = NULL;
    out[1] = szl_check_as(c, x, SZL(STRING));
    const text_ref *text = szl_constant_text((typed){out[1], SZL(STRING)});
    if (text && !c->is_survey && szl_is_well(c))
        szl_went_well(c, szl_pattern_compile(text, c->m->arena, x->at, &compiled, c->m->err));
    out[0] = ir_address_constant(c->m, compiled);
}

/* ---- Saws ---- */

/* A word before a parenthesis has been read as a call. Sets `*x` to what is marked. */
static szl_saw_step step_of(const checker *c, szl_node **x) {
    static const char *const marks[] = {"", "skip", "submatch", "rest"};
    szl_node *y = *x;
    bool is_call = y->kind == SYNTAX_CALL && y->kids[0]->kind == SYNTAX_NAME &&
                   y->kids[1]->count == 1 && !szl_find(c, y->kids[0]->text);
    const char *mark = is_call ? y->kids[0]->text : y->kind == SYNTAX_MARKED ? y->text : "";
    for (szl_saw_step step = SAW_SKIP; step <= SAW_REST; step++) {
        if (!strcmp(mark, marks[step])) {
            *x = is_call ? y->kids[1]->kids[0] : y->kids[0];
            return step;
        }
    }
    return SAW_KEEP;
}

/* Adds to `stores` the assignment of what the next two parts of the result say. */
static void check_rest(checker *c, szl_node *x, ir_type *result, ir_node *held, ir_node *stores) {
    ir_module *m = c->m;
    ir_node *was_reached = ir_part(m, held, ir_add_part(m, result, &ir_i64));
    ir_node *left = ir_part(m, held, ir_add_part(m, result, &ir_text)), *store = ir_block(m);
    target t = szl_check_target(c, x, store);
    ir_add(m, store, szl_write(c, &t, szl_expect(c, (typed){left, t.type}, SZL(STRING), x->at)));
    ir_add(m, stores, ir_if(m, was_reached, store, NULL));
    c->effects++;
}

typed szl_check_saw(checker *c, const intrinsic_call *call) {
    ir_module *m = c->m;
    bool is_counted = !strcmp(call->name, "sawn"), is_endless = !strcmp(call->name, "sawzall");
    szl_saw_step *steps = szl_allocate(c, (size_t)call->count, sizeof *steps);
    ir_node **args = szl_allocate(c, 2 * (size_t)call->count, sizeof *args);
    szl_saw_plan *plan = szl_keep(c, &(szl_saw_plan){.steps = steps}, sizeof *plan);
    if (!plan)
        return szl_nothing(c);
    args[0] = is_counted ? szl_check_as(c, call->args[0], SZL(INT))
                         : ir_int(m, is_endless ? INT64_MAX : 1);
    args[1] = szl_check_as(c, call->args[is_counted], SZL(STRING));
    ir_type *result = ir_record_type(m);
    ir_add_part(m, result, szl_strings.ir);
    ir_node *held = szl_local(c, result), *stores = ir_block(m);
    for (int i = 1 + is_counted; i < call->count; i++) {
        szl_node *x = call->args[i];
        if ((steps[plan->count++] = step_of(c, &x)) == SAW_REST)
            check_rest(c, x, result, held, stores);
        else
            szl_check_pattern(c, x, args + 2 + 2 * plan->pattern_count++);
    }
    if (is_endless && plan->count == 1 && steps[0] == SAW_KEEP)
        return szl_run(c, szl_saw_all, plan, &szl_strings, args + 1, 3, call->at);
    c->faults++;
    ir_node *saws =
        ir_builtin(m, szl_saw, plan, result, args, 2 + 2 * plan->pattern_count, call->at);
    ir_add(m, stores, ir_borrow(m, ir_part(m, held, 0)));
    return (typed){ir_then(m, ir_assign(m, held, saws), stores), &szl_strings};
}
