#include "engine/api/by_hand.h"

#include <strings.h>

#include "engine/run/run.h"
#include "planner/by_hand.h"

bool by_hand_recognise(const char *text, const char *file) {
    const char *extension = file ? strrchr(file, '.') : NULL;
    return (extension && strcasecmp(extension, ".brooklet") == 0) || text_is_brooklet(text);
}

static status note_statements(run *r) {
    buffer text = {.mem = &r->db->mem};
    buffer_puts(&text, r->script->text);
    status outcome = run_note_statements(r, &text);
    buffer_free(&text);
    return outcome;
}

/* Every output counts as reading all the inputs, which `whole` lists. */
static status new_output(run *r, const run_query *whole, const result_shape *shape,
                         run_query **out) {
    TRY(run_new_query(r, out));
    for (int i = 0; i < whole->input_count; i++)
        TRY(APPEND(&r->arena, (*out)->inputs, (*out)->input_count, whole->inputs[i]));
    return run_set_shape(r, *out, shape);
}

static status build(run *r, const ast_brooklet_script *parsed, listener to) {
    const ast_brooklet *text = &parsed->program;
    run_query *whole = NULL;
    const plan_options *options = NULL;
    by_hand *planned = NULL;
    int *queues = ARENA_ARRAY(&r->arena, int, text->output_count);
    if (!queues)
        return ERR_MEMORY;
    TRY(run_new_query(r, &whole));
    TRY(run_plan_options(r, whole, &options));
    TRY(by_hand_plan(text, options, &r->arena, &planned, &r->db->err));
    TRY(by_hand_translate(planned, &r->translation, queues, &r->db->err));
    run_find_queues(r, whole);
    for (int i = 0; i < text->output_count; i++) {
        run_query *q = NULL;
        span at = text->outputs[i].at;
        sink_options printed = {.format = r->settings.format, .separate = i > 0};
        TRY(new_output(r, whole, by_hand_result(planned, i), &q));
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
    buffer text = {.mem = &r->db->mem};
    status outcome = run_explain(r, how, &text);
    if (outcome == OK)
        outcome = result_give_text(to, &text);
    buffer_free(&text);
    return outcome;
}

static status build_and_run(run *r, const ast_brooklet_script *parsed, listener to) {
    TRY(note_statements(r));
    TRY(build(r, parsed, to));
    if (parsed->explained)
        return explain(r, parsed->explain, to);
    TRY(run_start(r));
    return run_to_end(r);
}

status by_hand_execute(cql *db, script *from, listener to) {
    ast_brooklet_script parsed;
    TRY(parse_brooklet(from->text, &from->arena, &parsed, &db->err));
    run *r = NULL;
    run_kind kind = db->settings.state && !parsed.explained ? RUN_CHECKPOINTED : RUN_PLAIN;
    status outcome = run_open(db, from, kind, &r);
    if (outcome == OK)
        outcome = build_and_run(r, &parsed, to);
    run_close(r);
    return outcome;
}
