/* clocks.c: whether one key's rows can move another key's clock.
 *
 * A key group is told how far each input has come, and the time of its latest row, but no other
 * tick. So a query cannot split if it prints at other keys' ticks, or if its clock stops at a time
 * that follows from rows which other groups compute. */
#include "planner/split/split.h"

static bool has_boundaries(const node *n) {
    return n->kind == NODE_WINDOW && (n->window.every.step || n->window.kind == WINDOW_SESSION);
}

static bool has_nested_stream(const node *n) {
    return n && !n->fixed &&
           (n->kind == NODE_STREAM || has_nested_stream(n->left) || has_nested_stream(n->right));
}

/* Whether some window in `n` runs on past the inputs' end, by as much as a group's own rows say. */
static bool stops_by_key(const node *n) {
    return n && ((has_boundaries(n) && has_nested_stream(n->left)) || stops_by_key(n->left) ||
                 stops_by_key(n->right));
}

/* Whether the relation has rows only where its key ticks too: its windows all slide together, or it
 * has just one, of sessions. `*first` is the first window that was met. */
static bool ticks_with_its_rows(const planner *p, const node *n, const node **first) {
    if (!n || n->fixed)
        return true;
    if (n->kind == NODE_SCAN || n->kind == NODE_STREAM)
        return false;
    if (n->kind != NODE_WINDOW)
        return ticks_with_its_rows(p, n->left, first) && ticks_with_its_rows(p, n->right, first);
    const node *other = *first;
    *first = n;
    if (n->window.kind == WINDOW_SESSION)
        return !other && n->left->scale.unit <= p->grain;
    return n->window.every.step &&
           (!other || (other->window.every.step &&
                       cadence_key(&other->window.every) == cadence_key(&n->window.every)));
}

/* Whether a fixed table's rows may come out with no stream's row, and so at the first tick. */
static bool keeps_fixed_rows(const node *n) {
    if (!n->right || n->left->fixed == n->right->fixed)
        return false;
    if (n->kind == NODE_JOIN)
        return n->join.kind == MATCH_FULL || (n->left->fixed && n->join.kind != MATCH_INNER);
    return n->kind == NODE_UNION || n->left->fixed;
}

static bool sees_the_stop(const node *n) {
    if (n->kind == NODE_STREAM)
        return n->stream != AS_RSTREAM && n->stream != AS_LOOKUPS;
    return n->kind == NODE_FRAMES ? !n->sorted : n->kind == NODE_ASOF || n->kind == NODE_RECOGNIZE;
}

const char *split_clock_obstacle(const planner *p, const node *n) {
    if (!n || n->fixed)
        return NULL;
    const node *window = NULL;
    if (n->kind == NODE_STREAM && n->stream == AS_RSTREAM &&
        !ticks_with_its_rows(p, n->left, &window))
        return "its rstream gives the rows of every key whenever any key ticks";
    if (keeps_fixed_rows(n))
        return "it gives rows of a fixed table that meet no row of a stream";
    if (sees_the_stop(n) && stops_by_key(n))
        return "its clock stops with the last window of any key over a nested stream";
    const char *below = split_clock_obstacle(p, n->left);
    return below ? below : split_clock_obstacle(p, n->right);
}
