/* streamit.c: StreamIt, as one of the languages of programs.h. */
#include "core/paths.h"
#include "engine/api/programs.h"
#include "planner/streamit/plan.h"

static status parse(program_job *job) {
    arena *a = &job->script->arena;
    job->tree = ARENA_NEW(a, si_list);
    return job->tree ? streamit_parse(job->script->text, a, job->tree, &job->db->err) : ERR_MEMORY;
}

/* The one input that is bound, or else standard input; NULL if several are. */
static const char *input_name(const catalog *c) {
    const char *name = "stdin";
    for (size_t i = 0, bound = 0; i < c->count; i++)
        if (!c->objects[i]->created)
            name = bound++ ? NULL : c->objects[i]->name;
    return name;
}

static status build(program_job *job) {
    run_plan *p = &job->run->plan;
    const settings *s = &p->settings;
    machine_options machine = job->options->machine;
    machine.native = job->explained ? NATIVE_OFF : machine.native;
    ir_module *module = ir_module_new(&machine, true, &p->arena, p->err);
    const char *stem = job->file ? path_stem(job->file, &p->arena) : "";
    si_program checked;
    TRY(module && stem ? streamit_check(*(si_list *)job->tree, stem, module, &checked)
                       : ERR_MEMORY);
    streamit_settings chosen = {job->options,   input_name(&job->db->catalog), s->field, s->items,
                                job->explained, s->fission && s->threads > 1};
    streamit_plan planned;
    TRY(streamit_translate(&checked, &chosen, &p->translation, &planned, p->err));
    p->pacing = planned.pacing;
    return program_add_result(job, planned.shape, planned.queue, checked.top->at);
}

const language streamit_language = {".str", parse, build};
