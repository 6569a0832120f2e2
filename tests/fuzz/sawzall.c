/* A Sawzall script, through the parser and the checker, and then run until its fuel first ends. */
#include "functions/sawzall/compile.h"
#include "tests/fuzz/program.h"

static status call(const szl_program *p, routine *r, arena *statics, memory *mem, failure *err) {
    static const char line[ARENA_PADDING + 32] = "12 words of é, \xFF and 3.5";
    text_ref input = text_borrow(line, strlen(line));
    szl_context c;
    status outcome = szl_context_open(&c, &p->world, mem, err);
    c.machine.sets_statics = statics;
    if (outcome == OK)
        outcome = machine_call(&c.machine, r, (const word *)&input, NULL);
    if (outcome == OK && statics)
        outcome = machine_freeze(&c.machine, statics);
    szl_context_close(&c);
    return outcome;
}

static status run(const char *text, size_t variant, arena *a, failure *err) {
    atomic_bool abandoned = true;
    bool ignores_undefs = variant % 2;
    szl_options options = {
        {NATIVE_OFF, .abandoned = &abandoned}, NULL, ignores_undefs, .is_sealed = true};
    szl_script script = {.refuses_includes = true};
    szl_program program;
    TRY(szl_parse(text, NULL, a, &script, err));
    TRY(szl_compile(script.block, &options, a, &program, err));
    TRY(call(&program, program.set_statics, a, a->mem, err));
    return call(&program, program.run_line, NULL, a->mem, err);
}

int fuzz_sawzall(const uint8_t *data, size_t size) {
    return fuzz_program(data, size, run);
}
