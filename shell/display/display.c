#include "shell/display/display.h"

#include <time.h>
#include <unistd.h>

static const double FRAME_SECONDS = 0.1, RATE_SECONDS = 1, PROGRESS_DELAY = 1;

double display_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static const cql_shape *shape_of(const view *v) {
    return cql_result_shape(v->result);
}

/* ---- The footer ---- */

static void update_rate(view *v, int64_t rows, double now) {
    double elapsed = now - v->rate.since;
    if (elapsed < RATE_SECONDS)
        return;
    v->rate.per_second = (double)(rows - v->rate.rows) / elapsed;
    v->rate.since = now;
    v->rate.rows = rows;
}

static void draw_status(const display *d, const view *v, int width, text *out) {
    const cql_counters *read = cql_count(d->db, shape_of(v)->query);
    text line = {0};
    if (shape_of(v)->query)
        text_print(&line, "query %d: ", shape_of(v)->query);
    text_add_count(&line, read->rows);
    text_put(&line, read->rows == 1 ? " row  " : " rows  ");
    text_add_count(&line, (long long)(v->rate.per_second + 0.5));
    text_print(&line, " rows/s  %s%s", read->clock, *read->clock ? "  " : "");
    text_add_count(&line, read->late);
    text_put(&line, " late  ");
    text_add_count(&line, read->rejected);
    text_put(&line, " rejected");
    if (d->keys >= 0 && !shape_of(v)->query)
        text_put(&line, "  (q quits)");
    screen_style(&d->screen, out, STYLE_DIM);
    text_add_clipped(out, line.bytes, line.size, width);
    screen_style(&d->screen, out, STYLE_RESET);
    text_put(out, "\n");
    text_free(&line);
}

/* The last line is the cursor's, and a line that reached the last column might wrap. */
static extent room_for_one_of(const display *d, int pictures) {
    extent window = terminal_size(d->screen.fd);
    return (extent){window.width - 1, (window.height - 1) / pictures - 1};
}

static void draw_pictures(display *d, int count, text *out) {
    extent room = room_for_one_of(d, count);
    for (view *v = d->views; v && room.height >= 0; v = v->next) {
        if (!v->in_footer)
            continue;
        if (room.height > 0 && room.width > 0)
            v->class->draw(v, room, out);
        draw_status(d, v, room.width, out);
    }
}

static void draw_progress(const cql_counters *read, double elapsed, text *out) {
    enum { BAR = 30 };
    double done = read->bytes < read->total_bytes ? (double)read->bytes / read->total_bytes : 1;
    text line = {0};
    text_print(&line, "%3d%% ", (int)(done * 100));
    text_repeat(&line, "█", (int)(done * BAR));
    text_repeat(&line, "░", BAR - (int)(done * BAR));
    text_put(&line, "  ");
    text_add_count(&line, read->rows);
    text_put(&line, " rows");
    if (done > 0)
        text_print(&line, "  %.0f s left", elapsed * (1 - done) / done);
    text_add_line(out, line.bytes, terminal_size(STDERR_FILENO).width - 1);
    text_free(&line);
}

static bool shows_progress(const display *d, double now) {
    return d->started > 0 && now - d->started > PROGRESS_DELAY &&
           cql_count(d->db, 0)->total_bytes > 0 && terminal_can_redraw(STDERR_FILENO);
}

bool display_read_keys(display *d) {
    for (key pressed; d->keys >= 0 && (pressed = keys_next(d->keys));) {
        if (pressed == KEY_QUIT)
            return true;
        for (view *v = d->views; v; v = v->next)
            if (v->in_footer && !shape_of(v)->query)
                v->class->scroll(v, pressed);
        d->next_frame = 0;
    }
    return false;
}

bool display_refresh(display *d) {
    double now = display_clock();
    int pictures = 0;
    bool moving = false; /* Some rate has yet to fall to zero. */
    for (view *v = d->views; v; v = v->next) {
        const cql_counters *read = v->in_footer ? cql_count(d->db, shape_of(v)->query) : NULL;
        pictures += v->in_footer;
        if (read) {
            update_rate(v, read->rows, now);
            moving |= v->rate.per_second > 0 || v->rate.rows != read->rows;
        } else if (v->class->flush && shape_of(v)->live) {
            v->class->flush(v);
        }
    }
    screen_flush(&d->screen);

    int fd = pictures ? d->screen.fd : STDERR_FILENO;
    bool wanted = (pictures || shows_progress(d, now)) && terminal_is_ours(fd);
    bool early = wanted && now < d->next_frame;
    if (wanted && !early) {
        text footer = {0};
        if (pictures)
            draw_pictures(d, pictures, &footer);
        else
            draw_progress(cql_count(d->db, 0), now - d->started, &footer);
        double pause = 10 * (display_clock() - now);
        d->next_frame = now + (pause > FRAME_SECONDS ? pause : FRAME_SECONDS);
        screen_set_footer(&d->screen, fd, &footer);
        text_free(&footer);
    }
    screen_show_prompt(&d->screen);
    return early || moving;
}

void display_leave_footer(display *d) {
    screen_keep_footer(&d->screen);
    for (view *v = d->views; v; v = v->next)
        v->in_footer &= !shape_of(v)->query;
}

/* ---- Views ---- */

static bool can_redraw(const display *d, const cql_shape *shape) {
    return shape->live && !d->rows_are_typed && d->screen.terminal &&
           terminal_can_redraw(d->screen.fd);
}

static view **find_view(display *d, const cql_result *result) {
    view **link = &d->views;
    while (*link && (*link)->result != result)
        link = &(*link)->next;
    return link;
}

static view *open_view(display *d, const cql_result *result) {
    const cql_shape *shape = cql_result_shape(result);
    bool adds_up = shape->kind == CQL_CHANGES && !d->lists_changes && can_redraw(d, shape);
    view *v = d->format == FORMAT_CHART ? chart_open(result, &d->screen)
              : adds_up                 ? relation_open(result, &d->screen)
                                        : table_open(result, &d->screen);
    v->rate.since = display_clock();
    if (!shape->query && can_redraw(d, shape)) {
        v->in_footer = v->class->draw;
        terminal_hush(d->screen.fd, v->in_footer);
        d->keys = v->in_footer ? keys_open(d->screen.fd) : -1;
    }
    return v;
}

static void stop_listening(display *d, const view *v) {
    if (shape_of(v)->query || !can_redraw(d, shape_of(v)))
        return;
    if (d->keys >= 0)
        close(d->keys);
    d->keys = -1;
    terminal_restore();
}

static void close_view(view **link) {
    view *v = *link;
    *link = v->next;
    view_close(v);
}

/* A standing query's picture is in the scrollback already, unless it has changed since. */
static void finish_view(display *d, view *v) {
    if (v->in_footer)
        screen_erase_footer(&d->screen);
    if (v->in_footer && d->interrupted)
        view_print(v, room_for_one_of(d, 1));
    else if (v->in_footer || !v->class->draw || !shape_of(v)->query || !can_redraw(d, shape_of(v)))
        v->class->finish(v);
    if (v->in_footer) {
        text status = {0};
        draw_status(d, v, terminal_size(d->screen.fd).width - 1, &status);
        screen_write(&d->screen, &status);
        text_free(&status);
    }
}

/* The library parts the results of one script itself, if it formats them. */
static void begin_result(display *d, const cql_result *result) {
    const cql_shape *shape = cql_result_shape(result);
    bool drawn = d->format != FORMAT_BYTES && shape->kind < CQL_PLAN;
    bool parted = d->results++ > 0 && d->format == FORMAT_BYTES;
    if (d->has_printed && !parted)
        screen_write_raw(&d->screen, "\n", 1);
    d->has_printed = true;
    if (drawn)
        *find_view(d, result) = open_view(d, result);
}

static void add_row(display *d, view **link, const cql_result *result) {
    if (!*link) /* The format has changed since the query was given. */
        *link = open_view(d, result);
    view *v = *link;
    v->class->add(v);
    if (v->class->draw && !v->in_footer)
        v->in_footer = can_redraw(d, shape_of(v));
}

int display_event(void *context, cql_event event, const cql_result *result) {
    display *d = context;
    view **link = find_view(d, result);
    size_t size;
    switch (event) {
    case CQL_BEGIN: begin_result(d, result); break;
    case CQL_ROW: add_row(d, link, result); break;
    case CQL_BYTES: {
        if (*link) { /* `copy` to stdout has a format of its own. */
            stop_listening(d, *link);
            close_view(link);
        }
        const char *bytes = cql_bytes(result, &size);
        screen_write_raw(&d->screen, bytes, size);
        break;
    }
    case CQL_IDLE:
        if (*link && (*link)->class->flush)
            (*link)->class->flush(*link);
        screen_flush(&d->screen);
        screen_show_prompt(&d->screen);
        break;
    case CQL_PARCEL:
    case CQL_BATCH: break; /* The program never asks for them. */
    case CQL_END:
        if (*link) {
            stop_listening(d, *link);
            if (!d->abandoned)
                finish_view(d, *link);
            close_view(link);
        }
        screen_flush(&d->screen);
        break;
    }
    return d->screen.error;
}

void display_begin(display *d) {
    d->started = display_clock();
    d->results = 0;
    d->abandoned = false;
}

void display_end(display *d) {
    d->started = 0;
    screen_flush(&d->screen);
    if (d->screen.footer_fd == STDERR_FILENO)
        screen_erase_footer(&d->screen);
}

void display_open(display *d, cql *db) {
    *d = (display){.db = db, .keys = -1};
    screen_direct(&d->screen, STDOUT_FILENO);
}

void display_close(display *d) {
    while (d->views)
        close_view(&d->views);
    screen_close(&d->screen);
}
