/* firing.c: many firings of one actor.
 *
 * An error in a filter does not end the run at once. The filter is spent and keeps its failure, its
 * earlier firings count, and Clock reports it when they have had all their effect. So no error is
 * seen that lies beyond the items that were asked for, however far ahead the filter ran. */
#include "functions/machine/objects.h"
#include "planner/streamit/running.h"

enum { VISIT_SCALARS = 1024, WINDOW_WORK = 1 << 18 };

int64_t si_possible_firings(const si_state *v) {
    const si_actor *a = v->actor;
    bool is_first = si_is_first_firing(v), is_dynamic = si_is_dynamic(a);
    int64_t most = is_first && !is_dynamic ? 1 : a->is_paced ? MAX(v->budget, 0) : INT64_MAX;
    for (int i = 0; i < a->input_count; i++) {
        int64_t spare = si_spare_items(v, i), pops = a->inputs[i]->pops;
        if (spare < 0)
            return 0;
        if (pops > 0 && !is_dynamic)
            most = MIN(most, (pops == 1 ? spare : spare / pops) + 1);
    }
    return v->is_spent ? 0 : is_first ? MIN(most, 1) : most;
}

/* ---- Filters ---- */

/* Sets the registers for `firings` firings that write at most `room` items at `out`. */
static void prepare(si_state *v, si_rates rates, int64_t firings, word *out, int64_t room) {
    const si_actor *a = v->actor;
    word *registers = v->machine.fields;
    size_t width = a->output_count ? si_item_words(a->outputs[0]) : 0;
    registers[REGISTER_PEEK].i = rates.peek;
    registers[REGISTER_POP].i = rates.pop;
    registers[REGISTER_PUSH].i = rates.push;
    registers[REGISTER_FIRINGS].i = firings;
    registers[REGISTER_OUT].p = v->room = out;
    registers[REGISTER_OUT_END].p = out ? out + (size_t)room * width : NULL;
    if (out && a->outputs[0]->type->ir->refers) {
        memset(out, 0, (size_t)room * width * sizeof(word));
        v->room_items = room;
    }
}

/* Gives how many firings were completed. */
static status run_filter(si_state *v, ir_function *code, failure *err, int64_t *fired) {
    machine *m = &v->machine;
    int64_t before = m->fields[REGISTER_COUNT].i;
    m->err = err;
    status outcome =
        machine_has_yielded(m) ? machine_resume(m) : machine_call(m, ir_routine(code), NULL, NULL);
    *fired = m->fields[REGISTER_COUNT].i - before;
    v->room_items = 0;
    return outcome;
}

/* A filter that has by itself printed all the lines that were asked for is spent too. */
static status note_ending(si_state *v, status outcome, failure *err) {
    bool has_said_enough = outcome == ERR_STOPPED && v->voice.lines_left <= 0;
    if (outcome != ERR_DATA && !has_said_enough)
        return outcome;
    v->is_spent = true;
    TRY(has_said_enough ? OK : si_keep_failure(v, err));
    *err = (failure){0};
    return OK;
}

static status fire_filter(si_sweep *w, si_state *v, int64_t firings) {
    const si_actor *a = v->actor;
    word *registers = v->machine.fields;
    bool is_first = si_is_first_firing(v), is_dynamic = a->stream->is_dynamic;
    si_rates rates = is_first ? a->first_rates : a->rates;
    si_tape *in = a->input_count ? v->inputs : NULL, *out = NULL;
    int64_t room = is_dynamic ? MAX(firings, 16) : firings * rates.push, fired;
    TRY(a->output_count ? si_make_room(w, v, 0, room, &out) : OK);
    prepare(v, rates, firings, out ? si_tape_item(out, out->tail) : NULL, room);
    registers[REGISTER_IN].p = in ? si_tape_item(in, in->head) : NULL;
    registers[REGISTER_VISIBLE].i = in ? si_tape_count(in) : 0;
    v->voice.console = &w->console;
    status outcome =
        run_filter(v, is_first ? a->stream->prework : a->stream->work, w->step->err, &fired);
    TRY(LIKELY(outcome == OK) ? OK : note_ending(v, outcome, w->step->err));
    int64_t pushed = fired * rates.push;
    if (in)
        in->head =
            is_dynamic ? in->tail - registers[REGISTER_VISIBLE].i : in->head + fired * rates.pop;
    if (out && is_dynamic)
        pushed = ((word *)registers[REGISTER_OUT].p - v->room) / (int64_t)out->width;
    v->budget -= is_dynamic ? MAX(fired, pushed) : fired;
    return out ? si_deliver(w, v, 0, pushed) : OK;
}

/* ---- Copied filters ---- */

int64_t si_window_firings(const si_actor *a) {
    int64_t work = a->rates.peek * a->inputs[0]->size;
    return MAX(WINDOW_WORK / (a->stream->loop_depth > 1 ? 16 : 1) / work, 1);
}

/* A window has all the items that its firings see, so windows overlap. */
static status cut_window(si_sweep *w, si_state *v, int64_t firings) {
    const si_actor *a = v->actor;
    si_tape *in = v->inputs;
    batch *window = si_items_new(w->step->batch_mem, a->inputs[0]->type, si_tape_item(in, in->head),
                                 (firings - 1) * a->rates.pop + a->rates.peek);
    in->head += firings * a->rates.pop;
    v->machine.fields[REGISTER_COUNT].i += firings;
    return step_emit(w->step, a->outputs[0]->exit, window);
}

static status work_through(si_state *v, const batch *window, step *s, batch **out) {
    const si_actor *a = v->actor;
    const si_type *type = a->outputs[0]->type;
    int64_t firings = (window->rows - a->rates.peek) / a->rates.pop + 1, fired;
    failure err = {0};
    if (!(*out = si_items_new(s->batch_mem, type, NULL, firings * a->rates.push)))
        return ERR_MEMORY;
    prepare(v, a->rates, firings, si_items_of(*out), (*out)->rows);
    v->machine.fields[REGISTER_IN].p = si_items_of(window);
    status outcome = run_filter(v, a->stream->work, &err, &fired);
    if (outcome != OK && outcome != ERR_DATA) {
        *s->err = err;
        return outcome;
    }
    (*out)->rows = (uint32_t)(fired * a->rates.push);
    TRY(values_keep(type->ir, si_items_of(*out), (*out)->rows, &(*out)->arena));
    return outcome == OK ? OK : si_attach_failure(*out, &err);
}

static status fire_copy(step *s, batch *window, int port) {
    (void)port;
    si_state v = {0};
    batch *out = NULL;
    status outcome = si_state_open(&v, s->params, s->scratch, s->mem);
    if (outcome == OK)
        outcome = work_through(&v, window, s, &out);
    si_state_close(&v);
    return step_emit_filled(s, out, outcome);
}

const operator_class si_copy_class = {.name = "Filter", .fire = fire_copy};

/* ---- Splitters and joiners ---- */

/* Copies `count` runs of `run` words; each side moves on by its own stride. */
static void copy_runs(word *to, size_t to_stride, const word *from, size_t from_stride, size_t run,
                      int64_t count) {
    if (run == 1) {
        for (size_t i = 0; i < (size_t)count; i++)
            to[i * to_stride] = from[i * from_stride];
    } else {
        for (size_t i = 0; i < (size_t)count; i++)
            memcpy(to + i * to_stride, from + i * from_stride, run * sizeof(word));
    }
}

static status split(si_sweep *w, si_state *v, int64_t firings) {
    const si_actor *a = v->actor;
    si_tape *in = v->inputs, *out;
    size_t stride = (size_t)a->inputs[0]->pops * in->width, offset = 0;
    for (int i = 0; i < a->output_count; i++) {
        int64_t weight = a->outputs[i]->pushes;
        size_t run = (size_t)weight * in->width;
        TRY(si_make_room(w, v, i, firings * weight, &out));
        word *to = si_tape_item(out, out->tail), *from = si_tape_item(in, in->head) + offset;
        if (run == stride)
            copy_runs(to, 0, from, 0, run * (size_t)firings, 1);
        else
            copy_runs(to, run, from, stride, run, firings);
        offset += a->kind == ACTOR_DEALER ? run : 0;
        TRY(si_deliver(w, v, i, firings * weight));
    }
    in->head += firings * a->inputs[0]->pops;
    return OK;
}

static status join(si_sweep *w, si_state *v, int64_t firings) {
    const si_actor *a = v->actor;
    int64_t round = a->outputs[0]->pushes;
    si_tape *out;
    TRY(si_make_room(w, v, 0, firings * round, &out));
    word *to = si_tape_item(out, out->tail);
    for (int i = 0; i < a->input_count; i++) {
        si_tape *in = &v->inputs[i];
        size_t run = (size_t)a->inputs[i]->pops * in->width;
        copy_runs(to, (size_t)round * out->width, si_tape_item(in, in->head), run, run, firings);
        in->head += firings * a->inputs[i]->pops;
        to += run;
    }
    return si_deliver(w, v, 0, firings * round);
}

/* ---- Any actor ---- */

static int64_t firings_in_a_visit(const si_actor *a) {
    int64_t scalars = 1;
    for (int i = 0; i < a->output_count; i++) {
        int64_t pushes = MIN(MAX(a->outputs[i]->pushes, 1), VISIT_SCALARS);
        scalars = MAX(scalars, pushes * a->outputs[i]->size);
    }
    return a->is_copied ? si_window_firings(a) : MAX(VISIT_SCALARS / scalars, 1);
}

static status fire(si_sweep *w, si_state *v, int64_t firings) {
    const si_actor *a = v->actor;
    if (a->kind == ACTOR_FILTER)
        return (a->is_copied ? cut_window : fire_filter)(w, v, firings);
    v->budget -= firings;
    switch (a->kind) {
    case ACTOR_JOINER: return join(w, v, firings);
    case ACTOR_READER: return si_read_file(w, v, firings);
    case ACTOR_WRITER: return si_write_file(w, v, firings);
    default: return split(w, v, firings);
    }
}

/* Items that came in have filled the heap without the machine's noticing. */
status si_fire(si_sweep *w, si_state *v, int64_t most) {
    TRY(fire(w, v, most == 1 ? 1 : MIN(most, firings_in_a_visit(v->actor))));
    return machine_is_untidy(&v->machine) ? machine_tidy(&v->machine) : OK;
}
