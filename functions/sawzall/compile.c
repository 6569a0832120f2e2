/* compile.c: the checker's two passes, and what all its parts use. */
#include <stdarg.h>
#include <stdlib.h>

#include "functions/sawzall/checker.h"

typed szl_nothing(checker *c) {
    return (typed){ir_block(c->m), SZL(VOID)};
}

bool szl_went_well(checker *c, status outcome) {
    if (szl_is_well(c))
        c->m->status = outcome;
    return szl_is_well(c);
}

typed szl_refuse(checker *c, span at, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (szl_is_well(c))
        c->m->status = vfail_at(c->m->err, ERR_QUERY, at, format, args);
    va_end(args);
    return szl_nothing(c);
}

void *szl_allocate(checker *c, size_t count, size_t size) {
    void *room = szl_is_well(c) ? arena_zalloc(c->m->arena, count * size) : NULL;
    return szl_went_well(c, room ? OK : ERR_MEMORY) ? room : NULL;
}

void *szl_keep(checker *c, const void *bytes, size_t size) {
    void *room = szl_allocate(c, 1, size);
    return room ? memcpy(room, bytes, size) : NULL;
}

typed szl_run(checker *c, builtin *run, const void *data, const szl_type *result,
              ir_node *const *args, int count, span at) {
    c->faults++;
    return (typed){ir_builtin(c->m, run, data, result->ir, args, count, at), result};
}

ir_node *szl_local(checker *c, const ir_type *type) {
    return ir_local(c->m, c->function->code, type);
}

ir_node *szl_hold(checker *c, ir_node *block, ir_node *x) {
    return ir_hold(c->m, c->function->code, block, x);
}

const text_ref *szl_constant_text(typed x) {
    return szl_is_text(x.type) ? text_at(ir_constant_words(x.node)) : NULL;
}

/* ---- The passes ---- */

static void check_script(checker *c, szl_node *script, szl_node *input) {
    ir_module *m = c->m;
    function_scope top = {.syntax = script,
                          .code = ir_function_new(m, "script", &ir_void, script->at),
                          .result = SZL(VOID),
                          .is_script = true};
    ir_function *statics = ir_function_new(m, "statics", &ir_void, script->at);
    c->program->world.fields = c->fields = ir_record_type(m);
    c->statics = ir_block(m);
    outer_place outside = szl_open_function(c, &top);
    szl_declare_set(c, (szl_part){"input", SZL(BYTES), input}, ir_parameter(m, top.code, &ir_text),
                    top.body);
    ir_add(m, top.body, szl_check_statement(c, script));
    szl_close_function(c, outside);
    ir_define(m, statics, ir_then(m, c->statics, ir_block(m)));
    c->program->run_line = ir_routine(top.code);
    c->program->set_statics = ir_routine(statics);
}

static status run_pass(checker c, szl_node *script, szl_node *input, arena *a, failure *err) {
    if (!(c.m = ir_module_new(&c.options->machine, true, a, err)))
        return ERR_MEMORY;
    c.program->world.unit = &c.m->unit;
    check_script(&c, script, input);
    return c.is_survey ? c.m->status : ir_finish(c.m);
}

static const time_zone *usual_zone(void) {
    const char *given = getenv("TZ"), *name = given && *given ? "local" : "PST8PDT";
    const time_zone *zone = NULL;
    return zone_find(name, strlen(name), &zone) ? zone : NULL;
}

status szl_compile(szl_node *script, const szl_options *options, arena *a, szl_program *out,
                   failure *err) {
    *out = (szl_program){.world = {.zone = options->zone ? options->zone : usual_zone(),
                                   .is_sealed = options->is_sealed,
                                   .is_portable = options->is_portable}};
    szl_node input = {.kind = SYNTAX_PART};
    szl_program dropped = *out;
    arena scratch = {.mem = a->mem};
    status surveyed = run_pass((checker){.options = options, &dropped, .is_survey = true}, script,
                               &input, &scratch, err);
    arena_free(&scratch);
    TRY(surveyed);
    return run_pass((checker){.options = options, .program = out}, script, &input, a, err);
}
