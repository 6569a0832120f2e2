/* A StreamIt program, through the parser, the checker and the planner, and then for a few ticks.
 * It can open no input and no file, and each machine stops when its fuel first ends. */
#include "brooklet/executor.h"
#include "planner/streamit/plan.h"
#include "tests/fuzz/program.h"

enum { TICKS = 7 };

static status refuse_output(void *err, const char *path, span at) {
    return fail_at(err, ERR_QUERY, at, "%s is not to be written", path);
}

static void drop_notice(void *context, const char *text) {
    (void)context, (void)text;
}

static status give_ticks(const program *p, pacing *clock, memory *mem, failure *err) {
    executor *x = NULL;
    status outcome = executor_open(p, &(executor_options){.threads = 1}, mem, err, &x);
    for (int i = 0; i < TICKS && outcome == OK && clock->is_busy; i++) {
        batch *tick = batch_new(mem, 0);
        outcome = tick ? executor_push(x, clock->queue, tick) : ERR_MEMORY;
        outcome = outcome == OK ? executor_drain(x) : outcome;
    }
    executor_close(x);
    return outcome;
}

static status run(const char *text, size_t variant, arena *a, failure *err) {
    atomic_bool abandoned = true;
    plan_options options = {.check_output = refuse_output, drop_notice, .context = err};
    si_list tree;
    si_program checked;
    TRY(streamit_parse(text, a, &tree, err));
    ir_module *m = ir_module_new(&(machine_options){.abandoned = &abandoned}, true, a, err);
    TRY(m ? streamit_check(tree, "", m, &checked) : ERR_MEMORY);
    program p = {.arena = a};
    streamit_plan planned;
    streamit_settings settings = {&options, .items = 100, .may_copy = variant & 1};
    settings.is_explained = strstr(text, "FileReader") || (variant & 6) == 6;
    TRY(streamit_translate(&checked, &settings, &(translation){.program = &p}, &planned, err));
    TRY(program_finish(&p, &(rewrite_options){.fusion = variant & 2, .threads = 1}));
    return settings.is_explained ? OK : give_ticks(&p, planned.pacing, a->mem, err);
}

int fuzz_streamit(const uint8_t *data, size_t size) {
    return fuzz_program(data, size, run);
}
