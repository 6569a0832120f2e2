#include "engine/api/by_hand.h"

#include <strings.h>

#include "engine/run/queries.h"
#include "planner/by_hand.h"

bool by_hand_recognise(const char *text, const char *file) {
    const char *extension = file ? strrchr(file, '.') : NULL;
    return (extension && strcasecmp(extension, ".brooklet") == 0) || text_is_brooklet(text);
}

static status build(run *r, const ast_brooklet_script *parsed, listener to) {
    const ast_brooklet *text = &parsed->program;
    arena *a = &r->plan.arena;
    run_query *program = ARENA_NEW(a, run_query);
    const plan_options *options = NULL;
    by_hand *planned = NULL;
    int *queues = ARENA_ARRAY(a, int, text->output_count);
    if (!queues || !program)
        return ERR_MEMORY;
    TRY(run_plan_options(r, program, &options));
    TRY(by_hand_plan(text, options, a, &planned, r->plan.err));
    TRY(by_hand_translate(planned, &r->plan.translation, queues, r->plan.err));
    for (int i = 0; i < text->output_count; i++) {
        /* Every output counts as reading all the inputs. */
        run_query *q = arena_copy(a, program, sizeof *q);
        if (!q || !(q->inputs = arena_copy(a, q->inputs, q->input_count * sizeof *q->inputs)))
            return ERR_MEMORY;
        q->queue = queues[i];
        span at = text->outputs[i].at;
        sink_options printed = {.format = r->plan.settings.format, .separate = i > 0};
        TRY(run_set_shape(r, q, by_hand_result(planned, i)));
        if (!parsed->explained)
            TRY(run_print_to(r, q, to, at, &printed));
        TRY(parsed->explained ? run_add_unseen(r, q) : run_add(r, q, &printed, at));
    }
    return OK;
}

static status build_and_run(run *r, const ast_brooklet_script *parsed, listener to) {
    buffer text = {.mem = &r->plan.db->mem};
    buffer_puts(&text, r->plan.script->text);
    TRY(checkpointer_note_statements(&r->checkpointer, &text));
    TRY(build(r, parsed, to));
    if (parsed->explained)
        return result_give_text(to, &text, run_explain(r, parsed->explain, &text));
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
