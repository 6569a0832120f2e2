#include "engine/api/programs.h"

#include <strings.h>

#include "planner/by_hand.h"

status program_add_result(program_job *job, const result_shape *shape, int queue, span at) {
    run *r = job->run;
    arena *a = &r->plan.arena;
    run_query *q = arena_copy(a, job->reader, sizeof *q);
    if (!q || !(q->inputs = arena_copy(a, q->inputs, q->input_count * sizeof *q->inputs)))
        return ERR_MEMORY;
    q->queue = queue;
    sink_options printed = {.format = shape->verbatim         ? "raw"
                                      : job->to.takes_batches ? NULL
                                                              : r->plan.settings.format,
                            .separate = r->plan.query_count > 0};
    TRY(run_set_shape(r, q, shape));
    if (job->explained)
        return run_add_unseen(r, q);
    TRY(run_print_to(r, q, job->to, at, &printed));
    return run_add(r, q, &printed, at);
}

static status parse_by_hand(program_job *job) {
    arena *a = &job->script->arena;
    ast_brooklet_script *parsed = ARENA_NEW(a, ast_brooklet_script);
    TRY(parsed ? parse_brooklet(job->script->text, a, parsed, &job->db->err) : ERR_MEMORY);
    job->tree = &parsed->program;
    job->explained |= parsed->explained;
    job->explain = parsed->explained ? parsed->explain : job->explain;
    return OK;
}

static status build_by_hand(program_job *job) {
    run_plan *p = &job->run->plan;
    const ast_brooklet *text = job->tree;
    by_hand *planned = NULL;
    int *queues = ARENA_ARRAY(&p->arena, int, text->output_count);
    TRY(queues ? by_hand_plan(text, job->options, &p->arena, &planned, p->err) : ERR_MEMORY);
    TRY(by_hand_translate(planned, &p->translation, queues, p->err));
    for (int i = 0; i < text->output_count; i++)
        TRY(program_add_result(job, by_hand_result(planned, i), queues[i], text->outputs[i].at));
    return OK;
}

static const language brooklet = {".brooklet", parse_by_hand, build_by_hand};
static const language *const languages[] = {
    &brooklet,
    &streamit_language,
    &sawzall_language,
};

const language *program_language(const char *text, const char *file) {
    const char *extension = file ? strrchr(file, '.') : NULL;
    for (size_t i = 0; extension && i < COUNT_OF(languages); i++)
        if (!strcasecmp(extension, languages[i]->extension))
            return languages[i];
    return text_is_brooklet(text) ? &brooklet : NULL;
}

static status build_and_run(program_job *job, const language *l) {
    run *r = job->run;
    buffer text = {.mem = &r->plan.db->mem};
    buffer_puts(&text, r->plan.script->text);
    TRY(checkpointer_note_statements(&r->checkpointer, &text));
    job->reader = ARENA_NEW(&r->plan.arena, run_query);
    TRY(job->reader ? run_plan_options(r, job->reader, &job->options) : ERR_MEMORY);
    TRY(l->build(job));
    if (job->explained)
        return result_give_text(job->to, &text, run_explain(r, job->explain, &text));
    TRY(run_start(r));
    return run_to_end(r);
}

static status carry_out(program_job *job, const language *l) {
    TRY(l->parse(job));
    job->script->is_program = true;
    run_kind kind = job->db->settings.state && !job->explained ? RUN_CHECKPOINTED : RUN_PLAIN;
    TRY(run_open(job->db, job->script, kind, &job->run));
    return build_and_run(job, l);
}

status program_execute(cql *db, script *from, const char *file, const language *l, listener to) {
    program_job job = {db, from, file, to, db->settings.explain, .explain = EXPLAIN_BROOKLET};
    status outcome = carry_out(&job, l);
    if (job.conclude)
        outcome = job.conclude(&job, outcome);
    run_close(job.run);
    return outcome;
}
