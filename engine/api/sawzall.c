/* sawzall.c: a Sawzall script in a run. Its input is the bound files, in order, or else standard
 * input. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/paths.h"
#include "engine/api/programs.h"
#include "engine/run/inputs.h"
#include "planner/sawzall/translate.h"

typedef struct {
    szl_script script;
    szl_plan plan;
    source **sources;
    int source_count;
} sawzall_job;

static status conclude(program_job *job, status outcome) {
    const sawzall_job *j = job->tree;
    failure *err = &job->db->err;
    if (j->plan.status != OK) {
        outcome = j->plan.status;
        *err = j->plan.failure;
    }
    for (int i = 0; outcome != OK && i < j->script.included_count; i++)
        if (err->source == j->script.included[i].text)
            failure_name_file(err, j->script.included[i].path);
    return outcome;
}

static status parse(program_job *job) {
    sawzall_job *j = job->tree = ARENA_NEW(&job->script->arena, sawzall_job);
    if (!j)
        return ERR_MEMORY;
    job->conclude = conclude;
    return szl_parse(job->script->text, job->file, &job->script->arena, &j->script, &job->db->err);
}

/* ---- Inputs ---- */

static status add_input(program_job *job, const char *path) {
    sawzall_job *j = job->tree;
    source *opened = NULL;
    if (!path || path_is_topic(path))
        return with_hint(&job->db->err,
                         fail(&job->db->err, ERR_USAGE,
                              "Sawzall reads lines, which %s does not have",
                              path ? "a topic" : "an Arrow stream"),
                         "Let a query print them, with --format raw, and pipe that in.");
    TRY(run_add_lines(job->run, job->reader, path, &opened));
    return APPEND(&job->run->plan.arena, j->sources, j->source_count, opened);
}

static bool stdin_has_lines(const cql *db) {
    struct stat info;
    return db->settings.use_stdin && !fstat(STDIN_FILENO, &info) &&
           (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode) || S_ISREG(info.st_mode));
}

/* An explanation is of a script that has input, whether or not this run gives it any. */
static status find_inputs(program_job *job) {
    const sawzall_job *j = job->tree;
    const catalog *c = &job->db->catalog;
    for (size_t i = 0; i < c->count; i++)
        if (!c->objects[i]->created)
            TRY(add_input(job, c->objects[i]->path));
    return !j->source_count && (job->explained || stdin_has_lines(job->db)) ? add_input(job, "-")
                                                                            : OK;
}

/* ---- Building ---- */

/* Saved state belongs to the included files too, and to the number of inputs. */
static status note_facts(program_job *job) {
    const sawzall_job *j = job->tree;
    buffer text = {.mem = &job->db->mem};
    for (int i = 0; i < j->script.included_count; i++)
        buffer_printf(&text, "%s\n", j->script.included[i].text);
    checkpointer *c = &job->run->checkpointer;
    status outcome =
        text.failed ? ERR_MEMORY : checkpointer_note(c, "included files", text.data, text.length);
    buffer_free(&text);
    const char *count = arena_printf(&job->run->plan.arena, "%d", j->source_count);
    TRY(outcome);
    return count ? checkpointer_note(c, "inputs", count, strlen(count)) : ERR_MEMORY;
}

static status compile(program_job *job) {
    sawzall_job *j = job->tree;
    run_plan *p = &job->run->plan;
    const settings *s = &p->settings;
    szl_options options = {job->options->machine, s->zone, s->ignore_undefs,
                           .is_portable = !s->simd};
    if (job->explained)
        options.machine.native = NATIVE_OFF;
    j->plan = (szl_plan){.options = job->options,
                         s->batch_rows,
                         .combines = s->fusion && s->fission && s->threads > 1};
    TRY(szl_compile(j->script.block, &options, &p->arena, &j->plan.program, p->err));
    return job->explained ? OK : szl_set_statics(&j->plan, &p->arena, p->err);
}

static status build(program_job *job) {
    sawzall_job *j = job->tree;
    run_plan *p = &job->run->plan;
    TRY(compile(job));
    TRY(j->plan.status == OK ? find_inputs(job) : OK);
    TRY(note_facts(job));
    bool is_live = false;
    for (int i = 0; i < j->source_count; i++)
        is_live |= source_describe(j->sources[i])->live;
    result_shape made = outlets_shape(is_live);
    const result_shape *shape = arena_copy(&p->arena, &made, sizeof made);
    int queue = 0;
    TRY(shape ? szl_translate(&j->plan, j->sources, j->source_count, &p->translation, &queue)
              : ERR_MEMORY);
    return program_add_result(job, shape, queue, (span){0});
}

const language sawzall_language = {".szl", parse, build};
