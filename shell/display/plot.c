#include "shell/display/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SLICES = 512, MOST_POINTS = 8 * SLICES, DOTS_ACROSS = 2, DOTS_DOWN = 4 };

static const char *const COLOURS[PLOT_LINES] = {"\033[36m", "\033[33m", "\033[35m", "\033[32m",
                                                "\033[31m", "\033[94m", "\033[39m", "\033[90m"};
static const char MARKS[PLOT_LINES + 1] = "*+ox#@%=";

static int compare_points(const void *left, const void *right) {
    const point *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

static void sort_points(series *s) {
    if (s->unsorted)
        qsort(s->points, s->count, sizeof *s->points, compare_points);
    s->unsorted = false;
}

/* Where `value` lies from `low` to `high`, as a step from 0 to `steps` - 1. Halves cannot
 * overflow when they are subtracted. */
static int scale(double value, double low, double high, int steps) {
    double span = high / 2 - low / 2;
    return (int)lround((span > 0 ? (value / 2 - low / 2) / span : 0.5) * (steps - 1));
}

/* The first and the last point are kept too, so that a line keeps its ends. */
static void thin(series *s) {
    sort_points(s);
    point *p = s->points, last = p[s->count - 1];
    int kept = 1;
    for (int i = 1; i < s->count - 1;) {
        int slice = scale(p[i].x, p[0].x, last.x, SLICES), low = i, high = i;
        bool starts = p[i].starts;
        for (; i < s->count - 1 && scale(p[i].x, p[0].x, last.x, SLICES) == slice; i++) {
            low = p[i].y < p[low].y ? i : low;
            high = p[i].y > p[high].y ? i : high;
        }
        point earlier = p[low < high ? low : high], later = p[low < high ? high : low];
        p[kept++] = (point){earlier.x, earlier.y, starts};
        if (low != high)
            p[kept++] = (point){later.x, later.y, false};
    }
    p[kept++] = last;
    s->count = kept;
    s->thinned = true;
}

void series_add(series *s, point p) {
    if (!s->points)
        s->points = allocate(MOST_POINTS, sizeof *s->points);
    if (s->count == MOST_POINTS)
        thin(s);
    s->unsorted |= s->count && p.x < s->points[s->count - 1].x;
    p.starts = s->count && s->broken && p.x != s->points[s->count - 1].x;
    s->points[s->count++] = p;
}

void series_remove(series *s, point p) {
    point *at = s->points, *end = at + s->count;
    while (end > at && (end[-1].x != p.x || end[-1].y != p.y))
        end--;
    if (end > at)
        memmove(end - 1, end, (size_t)(at + s->count-- - end) * sizeof *at);
}

static int compare_numbers(const void *left, const void *right) {
    return compare_points(&(point){.x = *(const double *)left},
                          &(point){.x = *(const double *)right});
}

/* How far apart two points may be and yet be joined: a little more than a regular series' period,
 * or ten times what is usual. Thinning parts points by up to two slices. */
static double longest_join(const plot *p, const series *s) {
    double least = s->thinned ? (p->right - p->left) / SLICES * 2 : 0, gaps[MOST_POINTS];
    if (p->holds || p->step > 0)
        return p->holds ? INFINITY : fmax(1.5 * p->step, least + p->step);
    size_t count = 0;
    for (int i = 1; i < s->count; i++)
        if (s->points[i].x > s->points[i - 1].x)
            gaps[count++] = s->points[i].x - s->points[i - 1].x;
    qsort(gaps, count, sizeof *gaps, compare_numbers);
    if (count < 4)
        return INFINITY;
    return fmax(gaps[count * 3 / 4] < 1.2 * gaps[0] ? 1.5 * gaps[0] : 10 * gaps[count / 2], least);
}

typedef struct {
    unsigned char dots; /* As Braille patterns number them. */
    unsigned char line; /* The last that passed through. */
} character;

typedef struct {
    extent size;
    character *characters;
    double bottom, top;
} canvas;

static void set_dot(canvas *c, int x, int y, int line) {
    static const unsigned char BIT[DOTS_DOWN][DOTS_ACROSS] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    character *at = &c->characters[y / DOTS_DOWN * c->size.width + x / DOTS_ACROSS];
    at->dots |= BIT[y % DOTS_DOWN][x % DOTS_ACROSS];
    at->line = line;
}

static void join(canvas *c, const plot *p, point from, point to, int line, int dots) {
    int across = c->size.width * DOTS_ACROSS, down = c->size.height * DOTS_DOWN;
    int x = scale(to.x, p->left, p->right, across), y = scale(to.y, c->bottom, c->top, down);
    int dx = scale(from.x, p->left, p->right, across) - x;
    int dy = scale(from.y, c->bottom, c->top, down) - y;
    for (int step = 0, steps = MOST(MOST(abs(dx), abs(dy)), 1); step < steps; step++)
        for (int dot = 0; dot < dots; dot++)
            set_dot(c, (x + (int)lround(1.0 * dx * step / steps)) ^ (dot & 1),
                    (down - 1 - y - (int)lround(1.0 * dy * step / steps)) ^ (dot >> 1), line);
}

static bool is_joined(const series *s, int i, double longest) {
    return i && i < s->count && !s->points[i].starts &&
           s->points[i].x - s->points[i - 1].x <= longest;
}

/* A point that is joined to no other takes four dots, or it would hardly be seen. */
static void trace(canvas *c, const plot *p, int line) {
    series *s = &p->lines[line];
    sort_points(s);
    double longest = longest_join(p, s);
    for (int i = 0; i < s->count; i++) {
        point at = s->points[i];
        bool joined = is_joined(s, i, longest), lasts = i == s->count - 1 && p->holds && !s->broken;
        bool alone = !joined && !lasts && !is_joined(s, i + 1, longest);
        join(c, p, s->points[i - joined], at, line, alone ? 4 : 1);
        if (lasts)
            join(c, p, at, (point){.x = p->right, at.y}, line, 1);
    }
}

static void find_range(canvas *c, const plot *p) {
    c->bottom = INFINITY;
    c->top = -INFINITY;
    for (const series *s = p->lines; s < p->lines + p->count; s++)
        for (int i = 0; i < s->count; i++) {
            c->bottom = fmin(c->bottom, s->points[i].y);
            c->top = fmax(c->top, s->points[i].y);
        }
}

/* The top, the bottom and the middle are labelled, with as many digits as there is room for. */
static void draw_axis(const canvas *c, int row, text *out) {
    int last = c->size.height - 1, room = PLOT_MARGIN - 2;
    bool middle = row == c->size.height / 2, ends = row == 0 || row == last;
    text label = {0};
    if (c->top > c->bottom ? ends || middle : c->top == c->bottom && middle) {
        double share = ends ? row == 0 : 1 - (row + 0.5) / c->size.height;
        double value = c->top * share + c->bottom * (1 - share);
        double grain = pow(10, floor(log10(c->top / 2 - c->bottom / 2)) - 1);
        value = ends || !isnormal(grain) ? value : round(value / grain) * grain + 0.0;
        for (int digits = fabs(value) < 1e5 ? 6 : room; !label.size || (int)label.size > room;) {
            text_truncate(&label, 0);
            text_print(&label, "%.*g", digits--, value);
        }
    }
    text_print(out, "%*s %s", room, text_string(&label), label.size ? "┤" : "│");
    text_free(&label);
}

static void draw_row(const canvas *c, int row, bool marks, const screen *s, text *out) {
    const character *at = &c->characters[row * c->size.width], *end = at + c->size.width;
    while (end > at && !end[-1].dots)
        end--;
    for (int line = -1; at < end; at++) {
        if (at->dots && at->line != line)
            screen_style(s, out, COLOURS[line = at->line]);
        if (!at->dots)
            text_put(out, " ");
        else if (marks)
            text_add(out, &MARKS[at->line], 1);
        else /* U+2800 plus the dots. */
            text_print(out, "\xE2%c%c", 0xA0 | at->dots >> 6, 0x80 | (at->dots & 0x3F));
    }
    screen_style(s, out, STYLE_RESET);
    text_put(out, "\n");
}

void plot_draw(const plot *p, extent room, const screen *s, text *out) {
    canvas c = {.size = {room.width - PLOT_MARGIN, room.height}};
    c.characters = allocate((size_t)c.size.width * c.size.height, sizeof *c.characters);
    find_range(&c, p);
    for (int line = 0; line < p->count; line++)
        trace(&c, p, line);
    for (int row = 0; row < c.size.height; row++) {
        draw_axis(&c, row, out);
        draw_row(&c, row, p->count > 1 && !s->colour, s, out);
    }
    free(c.characters);
}

int plot_column(const plot *p, double x, int width) {
    return PLOT_MARGIN +
           scale(x, p->left, p->right, (width - PLOT_MARGIN) * DOTS_ACROSS) / DOTS_ACROSS;
}

void plot_draw_key(int index, const screen *s, text *out) {
    if (s->colour)
        text_print(out, "%s━" STYLE_RESET, COLOURS[index]);
    else
        text_add(out, &MARKS[index], 1);
}
