/* source.c: the class of sources that are many files: those of a pattern, or of a folder.
 *
 * It knows no format. Its chunks are its members', which are scanned as theirs are, on any thread,
 * and merged by time in each Sequence (lane.h). */
#include <errno.h>
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "io/files/columns.h"
#include "io/files/merge.h"
#include "io/files/relist.h"

/* Followed files are listed again when the kernel tells of a change, and at least this often. But
 * listings take at most a tenth of the time. */
enum { LISTING_MICROS = 500000, LISTING_SPACING = 10 };
/* A rotation is several renamings, and is best seen when all are done. */
enum { RENAMING_MICROS = 20000 };

typedef struct {
    member_list all;
    member_merge merge;
    int notify;
    int delays;                               /* How often the next listing has been put off. */
    bool is_queued;                           /* The merge knows of the last listing. */
    int64_t earliest_listing, latest_listing; /* When the next may be, and when it must. */
} many_files;

static status relist(source *s, bool was_down, failure *err) {
    many_files *f = s->state;
    int64_t began = source_clock();
    TRY(members_relist(&f->all, f->notify, was_down, err));
    f->earliest_listing = began + LISTING_SPACING * (source_clock() - began);
    f->latest_listing = MAX(began + LISTING_MICROS, f->earliest_listing);
    f->is_queued = false;
    if (f->all.count || s->options.follow || was_down)
        return OK;
    return fail(err, ERR_IO,
                access(s->options.path, F_OK) ? "no file matches %s" : "there is no file in %s",
                s->options.path);
}

static status open_files(source *s, failure *err) {
    many_files *f = s->state;
    members_init(&f->all, s);
    f->merge.all = &f->all;
    f->notify = s->options.follow ? inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1;
    s->info.live = s->options.follow;
    TRY(relist(s, false, err));
    for (int i = 0; i < f->all.count; i++)
        s->size += f->all.items[i]->id.facts.size;
    return OK;
}

static void close_files(source *s) {
    many_files *f = s->state;
    members_free(&f->all);
    mem_free(f->merge.queue);
    if (f->notify >= 0)
        close(f->notify);
}

static source_wakeup wakeup(const source *s) {
    const many_files *f = s->state;
    int64_t now = source_clock();
    if (!s->options.follow)
        return (source_wakeup){.fd = -1};
    return now < f->earliest_listing ? (source_wakeup){-1, f->earliest_listing - now}
                                     : (source_wakeup){f->notify, MAX(f->latest_listing - now, 1)};
}

/* Gives the kinds of change that the kernel has told of. */
static uint32_t take_events(int notify) {
    _Alignas(struct inotify_event) char bytes[4096];
    uint32_t kinds = 0;
    for (ssize_t got; notify >= 0 && (got = read(notify, bytes, sizeof bytes)) > 0;) {
        const struct inotify_event *event;
        for (char *at = bytes; at < bytes + got; at += sizeof *event + event->len)
            kinds |= (event = (const void *)at)->mask;
    }
    return kinds;
}

static status relist_if_due(source *s, failure *err) {
    many_files *f = s->state;
    int64_t now = source_clock();
    bool is_due = now >= f->latest_listing;
    if (!s->options.follow || now < f->earliest_listing || (!merge_is_empty(&f->merge) && !is_due))
        return OK;
    uint32_t events = take_events(f->notify);
    if (events & IN_MOVED_TO && f->delays++ < LISTING_MICROS / RENAMING_MICROS) {
        f->earliest_listing = f->latest_listing = now + RENAMING_MICROS;
        return OK;
    }
    f->delays = 0;
    return is_due || events ? relist(s, false, err) : OK;
}

/* ---- Columns ---- */

static bool can_be_planned(const source *s) {
    bool needs_no_rows = s->options.heartbeat >= 0;
    for (int f = 0; f < s->schema.width; f++)
        if (needs_no_rows || s->schema.fields[f].type != TYPE_NULL)
            return true;
    return !s->options.follow;
}

static status await_change(source *s, failure *err) {
    source_wakeup more = wakeup(s);
    struct pollfd fds[] = {{.fd = s->options.interrupt_fd, .events = POLLIN},
                           {.fd = more.fd, .events = POLLIN}};
    if (poll(fds, COUNT_OF(fds), (int)(more.interval / 1000 + 1)) < 0 && errno != EINTR)
        return fail(err, ERR_IO, "cannot wait for %s: %m", s->report.label);
    if (!s->silence.noticed && source_clock() > s->silence.heard + NOTICE_MICROS) {
        s->silence.noticed = true;
        report_say(&s->report, REPORT_NOTICE, "waiting for the first row of %s", s->report.label);
    }
    return fds[0].revents ? ERR_STOPPED : relist_if_due(s, err);
}

static status describe(source *s, failure *err) {
    member_list *all = &((many_files *)s->state)->all;
    TRY(columns_find(all, err));
    while (!can_be_planned(s)) {
        all->has_waited = true;
        TRY(await_change(s, err));
        TRY(columns_find(all, err));
    }
    return OK;
}

static status search(source *s, field_search *k, failure *err) {
    return columns_search(&((many_files *)s->state)->all, k, err);
}

/* ---- Chunks ---- */

static bool at_end(const source *s) {
    const many_files *f = s->state;
    return s->stopped || (!s->options.follow && f->is_queued && merge_at_end(&f->merge) &&
                          (!merge_is_empty(&f->merge) || !f->merge.may_hold));
}

static status cut(source *s, batch **item, failure *err) {
    many_files *f = s->state;
    member_merge *g = &f->merge;
    bool ends = at_end(s) && (s->stopped || merge_is_empty(g));
    if (!ends) {
        TRY(relist_if_due(s, err));
        TRY(f->is_queued ? OK : merge_refill(g, err));
        f->is_queued = true;
        TRY(merge_cut(g, item, err));
    }
    if (!ends && (*item || !merge_is_empty(g) || (s->options.follow && !g->may_hold)))
        return OK;
    chunk *c; /* It tells the Sequences to wait for no lane. */
    TRY(source_new_chunk(s, 0, item, &c));
    c->ends_file = true;
    c->ends_input = ends;
    g->may_hold = false;
    return OK;
}

static status persist(source *s, archive *a, failure *err) {
    many_files *f = s->state;
    if (!a->loading)
        return members_persist(&f->all, a, err);
    members_free(&f->all);
    members_init(&f->all, s);
    TRY(members_persist(&f->all, a, err));
    f->merge.may_hold = true;
    return a->status == OK ? relist(s, true, err) : OK;
}

const source_class files_source = {.size = sizeof(many_files),
                                   .open = open_files,
                                   .close = close_files,
                                   .describe = describe,
                                   .search = search,
                                   .cut = cut,
                                   .at_end = at_end,
                                   .wakeup = wakeup,
                                   .persist = persist};
