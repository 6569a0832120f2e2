#include "io/files/members.h"

/* What one file gives notice of, a thousand others may. */
enum { LISTED_NOTICES = 3 };

static void relay(void *context, report_level level, const char *text) {
    member_list *all = context;
    if (level == REPORT_WARNING || all->notices++ < LISTED_NOTICES)
        report_say(&all->parent->report, level, "%s", text);
}

void members_init(member_list *all, source *parent) {
    *all = (member_list){parent, .reporter = {.say = relay, .context = all}};
}

void member_forget(member *m) {
    mem_free(m->path);
    buffer_free(&m->parked);
    *m = (member){.lane = m->lane, .last_chunk = m->last_chunk, .parked.mem = m->parked.mem};
}

void members_free(member_list *all) {
    for (size_t i = 0; i < all->retired_count; i++)
        source_close(all->retired[i].source);
    mem_free(all->retired);
    for (int i = 0; i < all->count; i++) {
        source_close(all->items[i]->open);
        member_forget(all->items[i]);
    }
}

static bool is_passed(const member_list *all, int64_t position) {
    for (const scan_plan *plan = all->parent->plans; plan; plan = plan->next)
        if (plan->progress->running && plan->progress->position < position)
            return false;
    return true;
}

static status add_lane(member_list *all, member **out) {
    arena *a = &all->parent->arena;
    if (!(*out = ARENA_NEW(a, member)))
        return ERR_MEMORY;
    **out = (member){.lane = all->count, .parked.mem = a->mem};
    return APPEND(a, all->items, all->count, *out);
}

status member_rename(member_list *all, member *m, const char *path) {
    char *copy = mem_strdup(all->parent->mem, path);
    if (!copy)
        return ERR_MEMORY;
    mem_free(m->path);
    m->path = copy;
    return OK;
}

status members_add(member_list *all, const char *path, const file_identity *id, member **out) {
    while (all->next_free < all->count && (all->items[all->next_free]->path ||
                                           !is_passed(all, all->items[all->next_free]->last_chunk)))
        all->next_free++;
    if (all->next_free < all->count)
        *out = all->items[all->next_free];
    else
        TRY(add_lane(all, out));
    (*out)->id = *id;
    (*out)->due = id->facts.size > 0;
    (*out)->reached = TIME_START;
    return member_rename(all, *out, path);
}

/* ---- Opening and closing ---- */

enum { THREADED_MEMBERS = 4 };

static status open_source(member_list *all, member *m, bool follow, failure *err) {
    source_options options = all->parent->options;
    options.path = m->path;
    options.is_member = true;
    options.follow = follow;
    options.parallel &= all->open_count < THREADED_MEMBERS;
    TRY(source_open(&options, &all->reporter, all->parent->mem, &m->open, err));
    m->open->whole = all->parent;
    all->open_count++;
    return OK;
}

status member_describe(member_list *all, member *m, bool from_end, failure *err) {
    TRY(open_source(all, m, false, err));
    /* A compressed file does not grow, so its end need not be found. */
    m->open->options.from_end = from_end && !member_is_packed(m);
    m->has_ended = from_end;
    m->due = !from_end || m->open->options.from_end;
    TRY(source_start(m->open, err));
    file_match match;
    TRY(identity_compare(&m->id, m->path, -1, all->parent->mem, &match));
    if (!match)
        return fail(err, ERR_IO, "%s changed while it was being read", m->path);
    m->has_read = m->open->position > 0;
    m->has_lane = false;
    return member_save(m, err);
}

status member_open(member_list *all, member *m, bool follow, failure *err) {
    TRY(open_source(all, m, follow, err));
    archive a = archive_for_loading(m->parked.data, m->parked.length);
    a.version = SOURCE_STATE_VERSION;
    return source_persist(m->open, &a, err);
}

status member_save(member *m, failure *err) {
    buffer bytes = {.mem = m->parked.mem};
    archive a = archive_for_saving(&bytes);
    m->open->ended = false; /* It may grow. */
    status outcome = source_persist(m->open, &a, err);
    buffer_free(&m->parked);
    m->parked = bytes;
    return outcome;
}

status member_close(member_list *all, member *m) {
    if (!m->open)
        return OK;
    TRY(RESERVE(all->parent->mem, all->retired, all->retired_capacity, all->retired_count + 1));
    all->retired[all->retired_count++] = (retired_source){m->open, m->last_chunk};
    all->open_count--;
    m->open = NULL;
    members_sweep(all);
    return OK;
}

void members_sweep(member_list *all) {
    size_t kept = 0;
    for (size_t i = 0; i < all->retired_count; i++) {
        if (is_passed(all, all->retired[i].last_chunk))
            source_close(all->retired[i].source);
        else
            all->retired[kept++] = all->retired[i];
    }
    all->retired_count = kept;
}

/* ---- Saving and loading ---- */

static void persist_member(member *m, archive *a) {
    buffer path = {.mem = m->parked.mem};
    buffer_puts(&path, m->path ? m->path : "");
    archive_buffer(a, &path);
    if (a->loading && path.length && !(m->path = mem_strdup(path.mem, path.data)))
        archive_check(a, ERR_MEMORY);
    archive_check(a, buffer_status(&path));
    buffer_free(&path);
    identity_persist(&m->id, a);
    archive_buffer(a, &m->parked);
    archive_i64(a, &m->rank);
    archive_i64(a, &m->reached);
    bool *flags[] = {&m->is_quiet, &m->has_read, &m->has_lane, &m->due, &m->has_ended};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        archive_bool(a, flags[i]);
}

status members_persist(member_list *all, archive *a, failure *err) {
    size_t count = (size_t)all->count;
    archive_count(a, &count);
    for (size_t i = 0; i < count && a->status == OK; i++) {
        member *m = a->loading ? NULL : all->items[i];
        TRY(!m ? add_lane(all, &m) : m->open ? member_save(m, err) : OK);
        persist_member(m, a);
    }
    return OK;
}
