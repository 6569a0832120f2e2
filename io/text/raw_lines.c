#include "io/text/raw_lines.h"

#include "io/source/class.h"
#include "io/text/scanner.h"

typedef struct {
    source *const *sources;
    int count;
} source_list;

typedef struct {
    const chunk *chunk;
    const source *source;
    int input;
} lines_part;

static const payload_kind part_payload = {"lines"};

static status fire(step *s, batch *item, int port) {
    const source_list *all = s->params;
    int64_t *ended = s->state;
    lines_part part = {batch_payload(item, &chunk_payload), all->sources[port], port};
    batch *out = batch_new(s->batch_mem, 0);
    if (!out)
        return ERR_MEMORY;
    if (part.chunk->ends_input && ++*ended == all->count)
        out->progress = progress_ended(TIME_START);
    bool is_set =
        batch_set_payload(out, &part_payload, arena_copy(&out->arena, &part, sizeof part));
    return step_emit_filled(s, out, is_set ? batch_borrow(out, item) : ERR_MEMORY);
}

static void persist(step *s, void *ended, archive *a) {
    (void)s;
    archive_i64(a, ended);
}

static const operator_class lines_class = {
    .name = "Lines", .state = {sizeof(int64_t), .persist = persist}, .fire = fire};

status raw_lines_add(source *const *sources, const int *queues, int count, program *p, int *queue) {
    stage lines = {&lines_class,
                   arena_copy(p->arena, &(source_list){sources, count}, sizeof(source_list)),
                   .state_key = "$ended inputs"};
    TRY(lines.params ? program_queue(p, "lines", (schema){0}, queue) : ERR_MEMORY);
    return program_add(p, &lines,
                       &(operator_decl){.inputs = {count, (int *)queues}, .outputs = {1, queue}});
}

status raw_lines_read(const batch *item, arena *a, raw_lines *out, failure *err) {
    const lines_part *part = batch_payload(item, &part_payload);
    const chunk *c = part->chunk;
    *out = (raw_lines){c->text, c->length, part->input, c->position, part->source->report.label};
    if (c->too_long)
        return fail(err, ERR_DATA, "%s has a line that is longer than the limit of 16 MiB",
                    out->label);
    if (!c->file)
        return OK;
    char *text = arena_alloc(a, c->length + ARENA_PADDING);
    out->text = text;
    return text ? text_read_chunk(c, text, err) : ERR_MEMORY;
}

void raw_lines_count(source *s, int64_t lines) {
    s->report.to->rows += lines;
}
