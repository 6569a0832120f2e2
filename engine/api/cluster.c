/* cluster.c: the calls of a handle that has one part of a divided query. */
#include "engine/api/standing.h"
#include "engine/cluster/part.h"
#include "engine/cluster/worker.h"

const cql_split *cql_split_at(const cql *db, int index) {
    const run *r = standing_part(db);
    return r && index >= 0 && index < r->plan.split.input_count ? &r->plan.listed_inputs[index]
                                                                : NULL;
}

const char *cql_why_unsplit(const cql *db) {
    const run *r = standing_part(db);
    return r ? r->plan.split.obstacle : NULL;
}

static status find_worker(cql *db, worker **out) {
    run *r = standing_part(db);
    *out = r ? r->plan.worker : NULL;
    return *out ? OK : fail(&db->err, ERR_USAGE, "no worker is standing; see cql_divide");
}

/* A wrong argument is found before anything changes, so it does not end the query. */
static cql_status conclude(cql *db, status outcome) {
    if (outcome != OK && outcome != ERR_USAGE)
        standing_retire_part(db);
    return handle_run_result(db, outcome, NULL);
}

cql_status cql_open_group(cql *db, int group, const void *bytes, size_t size) {
    worker *w;
    status found = find_worker(db, &w);
    return conclude(db, found == OK ? worker_open_group(w, group, bytes, size) : found);
}

cql_status cql_save_group(cql *db, int group, const void **bytes, size_t *size) {
    worker *w;
    buffer_free(&db->saved);
    status outcome = find_worker(db, &w);
    if (outcome == OK)
        outcome = part_deliver(standing_part(db), &(int64_t){0});
    if (outcome == OK)
        outcome = worker_save_group(w, group, &db->saved);
    *bytes = outcome == OK ? db->saved.data : NULL;
    *size = outcome == OK ? db->saved.length : 0;
    return conclude(db, outcome);
}

cql_status cql_receive(cql *db, int sender, const void *bytes, size_t size) {
    worker *w;
    status found = find_worker(db, &w);
    return conclude(db, found == OK ? worker_receive(w, sender, bytes, size) : found);
}

cql_status cql_deliver(cql *db, int64_t *reached) {
    run *r = standing_part(db);
    int64_t unwanted;
    reached = reached ? reached : &unwanted;
    *reached = INT64_MAX;
    return conclude(db, r ? part_deliver(r, reached) : OK);
}
