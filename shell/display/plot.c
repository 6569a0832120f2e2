#include "shell/display/plot.h"

#include <math.h>
#include <stdlib.h>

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
        for (; i < s->count - 1 && scale(p[i].x, p[0].x, last.x, SLICES) == slice; i++) {
            low = p[i].y < p[low].y ? i : low;
            high = p[i].y > p[high].y ? i : high;
        }
        point earlier = p[low < high ? low : high], later = p[low < high ? high : low];
        p[kept++] = earlier;
        if (low != high)
            p[kept++] = later;
    }
    p[kept++] = last;
    s->count = kept;
}

void series_add(series *s, point p) {
    if (!s->points)
        s->points = allocate(MOST_POINTS, sizeof *s->points);
    if (s->count == MOST_POINTS)
        thin(s);
    s->unsorted |= s->count && p.x < s->points[s->count - 1].x;
    s->points[s->count++] = p;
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

static void trace(canvas *c, const plot *p, int line) {
    series *s = &p->lines[line];
    sort_points(s);
    int across = c->size.width * DOTS_ACROSS, down = c->size.height * DOTS_DOWN;
    for (int i = 0, from_x = 0, from_y = 0; i < s->count; i++) {
        int x = scale(s->points[i].x, p->left, p->right, across);
        int y = down - 1 - scale(s->points[i].y, c->bottom, c->top, down);
        int dx = from_x - x, dy = from_y - y;
        int steps = !i ? 0 : abs(dx) > abs(dy) ? abs(dx) : abs(dy);
        set_dot(c, x, y, line);
        for (int step = 1; step < steps; step++)
            set_dot(c, x + (int)lround(1.0 * dx * step / steps),
                    y + (int)lround(1.0 * dy * step / steps), line);
        from_x = x;
        from_y = y;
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

void plot_draw_key(int index, const screen *s, text *out) {
    if (s->colour)
        text_print(out, "%s━" STYLE_RESET, COLOURS[index]);
    else
        text_add(out, &MARKS[index], 1);
}
