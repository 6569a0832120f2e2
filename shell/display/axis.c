#include "shell/display/axis.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MONTH = 2629746, YEAR = 12 * MONTH };
enum { LABEL_ROOM = 40, LABEL_GAP = 3 };

/* The least of 1, 2 or 5 times a power of ten that is at least `least`. */
static double round_number(double least) {
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double round_duration(double least) {
    static const int STEPS[] = {1,           2,           5,          10,         15,
                                30,          MINUTE,      2 * MINUTE, 5 * MINUTE, 10 * MINUTE,
                                15 * MINUTE, 30 * MINUTE, HOUR,       2 * HOUR,   3 * HOUR,
                                6 * HOUR,    12 * HOUR,   DAY,        2 * DAY,    7 * DAY,
                                14 * DAY,    MONTH,       3 * MONTH,  6 * MONTH};
    for (int i = 0; least > 0.5 && i < COUNT(STEPS); i++)
        if (STEPS[i] >= least)
            return STEPS[i];
    return least <= 0.5 ? round_number(fmax(least, 1e-3))
                        : YEAR * round_number(fmax(least / YEAR, 1));
}

/* Multiple `n` of `step`, in seconds. Months start where the calendar has them. */
static double tick_time(double n, double step) {
    if (step < MONTH)
        return n * step;
    return (double)timegm(
        &(struct tm){.tm_year = 70, .tm_mon = (int)(n * step / MONTH), .tm_mday = 1});
}

static void print_time(double seconds, const char *format, char *label) {
    struct tm fields;
    time_t whole = (time_t)floor(seconds + 5e-4);
    label[gmtime_r(&whole, &fields) ? strftime(label, LABEL_ROOM - 4, format, &fields) : 0] = '\0';
}

/* Midnight shows its date. */
static void label_time(double seconds, double step, char *label) {
    print_time(seconds,
               step >= YEAR         ? "%Y"
               : step >= MONTH      ? "%Y-%m"
               : step < MINUTE      ? "%T"
               : fmod(seconds, DAY) ? "%R"
                                    : "%m-%d",
               label);
    if (step < 1)
        snprintf(label + strlen(label), 5, ".%03u",
                 (unsigned)lround((seconds - floor(seconds)) * 1000) % 1000);
}

/* Adds ticks that are `step` apart to the two lines. Returns false if their labels would crowd. */
static bool place_ticks(const plot *p, double per_second, double step, int width, text *rule,
                        text *labels) {
    double unit = per_second ? per_second : 1, first = floor(p->left / unit / step) - 1;
    int ruled = PLOT_MARGIN;
    for (int i = 0; i < width; i++) {
        double at = per_second ? tick_time(first + i, step) : (first + i) * step;
        bool alone = p->left == p->right;
        if (alone)
            at = p->left / unit;
        else if (at * unit < p->left || at * unit > p->right)
            continue;
        char label[LABEL_ROOM];
        if (per_second)
            label_time(at, step, label);
        else
            snprintf(label, sizeof label, "%.15g", at + 0.0);
        int column = plot_column(p, at * unit, width), length = (int)strlen(label);
        int start = LEAST(MOST(column - length / 2, PLOT_MARGIN), width - length);
        if (ruled > PLOT_MARGIN && start < (int)labels->size + LABEL_GAP)
            return false;
        text_repeat(rule, "─", column - ruled);
        text_put(rule, "┬");
        ruled = column + 1;
        text_repeat(labels, " ", start - (int)labels->size);
        text_put(labels, label);
        if (alone)
            break;
    }
    text_repeat(rule, "─", width - ruled);
    return true;
}

void axis_draw(const plot *p, double per_second, int width, text *out) {
    char date[LABEL_ROOM] = "";
    if (per_second)
        print_time(p->left / per_second, "%F", date);
    double span = (p->right / 2 - p->left / 2) / (per_second ? per_second : 1);
    double least = span > 0 ? span / width * 20 : 1;
    text rule = {0}, labels = {0};
    for (bool placed = false; !placed;) {
        double step = per_second ? round_duration(least) : round_number(least);
        text_truncate(&rule, 0);
        text_truncate(&labels, 0);
        text_put(&labels, step < MONTH ? date : "");
        placed = !isfinite(step) || place_ticks(p, per_second, step, width, &rule, &labels);
        least = step * 1.01;
    }
    text_print(out, "%*s└%s\n", PLOT_MARGIN - 1, "", text_string(&rule));
    text_add_line(out, text_string(&labels), width);
    text_free(&rule);
    text_free(&labels);
}
