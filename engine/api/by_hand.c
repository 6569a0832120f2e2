#include "engine/api/by_hand.h"

#include <strings.h>

#include "engine/run/queries.h"
#include "planner/by_hand.h"

bool by_hand_recognise(const char *text, const char *file) {
    const char *extension = file ? strrchr(file, '.') : NULL;
    return (extension && strcasecmp(extension, ".brooklet") == 0) || text_is_brooklet(text);
}

/* Every output counts as reading all the inputs, which `program` lists. */
static status new_output(run *r, const run_query *program, const result_shape *shape,
                         run_query **out) {
    if (!(*out = ARENA_NEW(&r->plan.arena, run_query)))
        return ERR_MEMORY;
    for (int i = 0; i < program->input_count; i++)
        TRY(APPEND(&r->plan.arena, (*out)->inputs, (*out)->input_count, program->inputs[i]));
    return run_set_shape(r, *out, shape);
}

static status build(run *r, const ast_brooklet_script *parsed, listener to) {
    const ast_brooklet *text = &parsed->program;
    run_query *program = ARENA_NEW(&r->plan.arena, run_query);
    const plan_options *options = NULL;
    by_hand *planned = NULL;
    int *queues = ARENA_ARRAY(&r->plan.arena, int, text->output_count);
    if (!queues || !program)
        return ERR_MEMORY;
    TRY(run_plan_options(r, program, &options));
    TRY(by_hand_plan(text, options, &r->plan.arena, &planned, r->plan.err));
    TRY(by_hand_translate(planned, &r->plan.translation, queues, r->plan.err));
    run_find_queues(r, program);
    for (int i = 0; i < text->output_count; i++) {
        run_query *q = NULL;
        span at = text->outputs[i].at;
        sink_options printed = {.format = r->plan.settings.format, .separate = i > 0};
        TRY(new_output(r, program, by_hand_result(planned, i), &q));
        if (parsed->explained) {
            TRY(run_add_unseen(r, q, queues[i]));
            continue;
        }
        TRY(run_print_to(r, q, to, at, &printed));
        TRY(run_add(r, q, queues[i], &printed, at));
    }
    return OK;
}

static status explain(run *r, ast_explain how, listener to) {
    buffer text = {.mem = &r->plan.db->mem};
    status outcome = run_explain(r, how, &text);
    if (outcome == OK)
        outcome = result_give_text(to, &text);
    buffer_free(&text);
    return outcome;
}

static status build_and_run(run *r, const ast_brooklet_script *parsed, listener to) {
    buffer text = {.mem = &r->plan.db->mem};
    buffer_puts(&text, r->plan.script->text);
    TRY(checkpointer_note_statements(&r->checkpointer, &text));
    TRY(build(r, parsed, to));
    if (parsed->explained)
        return explain(r, parsed->explain, to);
    TRY(run_start(r));
    return run_to_end(r);
}

status by_hand_execute(cql *db, script *from, listener to) {
    ast_brooklet_script parsed;
    TRY(parse_brooklet(from->text, &from->arena, &parsed, &db->err));
    from->is_program = true;
    run *r = NULL;
    run_kind kind = db->settings.state && !parsed.explained ? RUN_CHECKPOINTED : RUN_PLAIN;
    status outcome = run_open(db, from, kind, &r);
    if (outcome == OK)
        outcome = build_and_run(r, &parsed, to);
    run_close(r);
    return outcome;
}
