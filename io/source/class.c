#include "io/source/class.h"

const payload_kind chunk_payload = {"chunk"};

status source_new_chunk(source *s, size_t length, batch **item, chunk **out) {
    if (!(*item = batch_new(s->mem, 0)) ||
        !(*out = batch_set_payload(*item, &chunk_payload, ARENA_NEW(&(*item)->arena, chunk))))
        return ERR_MEMORY;
    **out = (chunk){.length = length,
                    .position = s->position,
                    .lines_before = s->lines_before,
                    .promise = TIME_START};
    s->position += (int64_t)length;
    s->lines_before = 0;
    return OK;
}

status source_queue(source *s, batch *item, status made) {
    batch **room = made == OK ? ring_push(&s->queued, 1, s->mem) : NULL;
    if (room)
        *room = item;
    else
        batch_release(item);
    return room || made != OK ? made : ERR_MEMORY;
}

void source_conclude(source *s, const inference *v) {
    inference_conclude(v);
    const char *assumed = inference_assumed_point(v);
    if (assumed)
        report_say(&s->report, REPORT_NOTICE,
                   "%s: the point in column \"%s\" is read as a decimal point; if it sets off "
                   "thousands, give --decimal ,",
                   s->report.label, assumed);
}

status source_name_columns(source *s, failure *err) {
    TRY(schema_name_columns(&s->schema, &s->options, s->report.label, err));
    s->info.columns = s->schema.columns;
    s->info.column_count = s->schema.column_count;
    s->info.changing = s->schema.op_column >= 0;
    s->started = true;
    return OK;
}
