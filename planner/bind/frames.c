/* frames.c: the form that each call with `over` takes.
 *
 *   - A frame along a stream looks back, or has its rows wait if it looks ahead.
 *   - Any other frame is worked out on whole partitions, sorted.
 *   - Any relation can have a rank, in any order.
 *   - An aggregate of a whole partition is a join with a `group by`. */
#include <math.h>
#include <strings.h>

#include "planner/bind/binder.h"
#include "relops/aggregate/makers.h"

/* In the order in which they are applied: the first two need the rows as they came. */
typedef enum { FORM_BACK, FORM_AHEAD, FORM_SORTED, FORM_OTHER } over_form;

static call_list only_call(planner *p, call_node call) {
    call_list calls = {0};
    PUSH(p, calls.items, calls.count, call);
    return calls;
}

/* ---- Orders ---- */

bool starts_with_time(const node *input, ordering order) {
    return order.count && !order.keys[0].descending && set_has(input->clock, order.keys[0].column);
}

/* Where the time is written in two columns, `order by date, time` is its order. */
ordering without_date(const planner *p, const node *input, ordering order) {
    if (order.count < 2 || order.keys[0].descending ||
        strcasecmp(p->names[order.keys[0].column], "date") != 0)
        return order;
    ordering rest = {order.keys + 1, order.count - 1};
    bool time_follows =
        starts_with_time(input, rest) && !strcasecmp(p->names[rest.keys[0].column], "time");
    return time_follows ? rest : order;
}

/* The keys after the time, or any keys of a fixed table: they order the rows of one instant. */
static ordering within_instant(const planner *p, const node *input, ordering order) {
    order = without_date(p, input, order);
    bool by_time = starts_with_time(input, order);
    return by_time ? (ordering){order.keys + 1, order.count - 1} : order;
}

static bool orders_equal(ordering a, ordering b) {
    for (int i = 0; i < MIN(a.count, b.count); i++)
        if (a.keys[i].column != b.keys[i].column || a.keys[i].descending != b.keys[i].descending ||
            a.keys[i].nulls_first != b.keys[i].nulls_first)
            return false;
    return a.count == b.count;
}

static bool is_lone_timestamp(const node *n, int id) {
    if (!n || n->kind != NODE_SCAN)
        return n && (is_lone_timestamp(n->left, id) || is_lone_timestamp(n->right, id));
    const source_info *info = n->input->info;
    int own = list_find(n->outputs, id);
    for (int c = 0; c < info->column_count; c++)
        if (type_is_timestamp(info->columns[c].type) != (c == own))
            return false;
    return own >= 0 && n->input->found.timing == TIMING_NONE;
}

void offer_as_time(planner *p, const node *input, int id) {
    if (!p->unsettled && is_lone_timestamp(input, id))
        seek_times(p, input, false);
}

/* A finished file that is read for no other reason in time order need not be in that order. */
static bool is_in_time_order(const planner *p) {
    return p->timed || inputs_are_live(p) || p->options->emit == EMIT_CHANGES;
}

/* A resumed run does not look at the first rows again, and must have the same plan. */
bool is_better_sorted(const planner *p, const node *n) {
    enum { LARGEST_SORTED = 1 << 30 };
    if (!n || n->fixed || is_in_time_order(p) || p->options->may_resume)
        return false;
    return n->kind == NODE_SCAN
               ? n->input->found.is_unsorted && n->input->info->size < LARGEST_SORTED
               : is_better_sorted(p, n->left) || is_better_sorted(p, n->right);
}

bool would_keep_all(const planner *p, const node *input) {
    return input->monotonic && !input->fixed && inputs_are_live(p) &&
           p->options->emit != EMIT_FINAL;
}

/* ---- Frames ---- */

/* How far before the row a bound is, as over_call has it. `key` is that of a sorted range. */
static int64_t bind_bound(planner *p, const over_use *use, const ast_bound *bound, time_scale scale,
                          value_type key) {
    const int sign = bound->kind < BOUND_CURRENT_ROW ? 1 : -1;
    const ast_amount amount = bound->amount;
    if (bound->kind == BOUND_UNBOUNDED_PRECEDING || bound->kind == BOUND_UNBOUNDED_FOLLOWING)
        return sign * OVER_UNBOUNDED;
    if (bound->kind == BOUND_CURRENT_ROW || use->call.unit != IN_RANGE || !amount.number)
        return sign * amount.integer;
    if (scale.type != TYPE_NULL || type_is_timestamp(key))
        return sign * bind_duration(p, amount, scale.type ? scale : timestamp_scale(key));
    if (use->order.count != 1 || amount.unit || (key != TYPE_INT && key != TYPE_REAL))
        refuse(p, amount.at, "Or count rows, with ROWS.",
               "this RANGE needs ORDER BY with one key, which is a %s",
               amount.unit ? "timestamp" : "number or a timestamp");
    if (key == TYPE_REAL)
        return (value){.f64 = sign * amount.number}.i64;
    return amount.is_integer
               ? sign * amount.integer
               : (int64_t)(bound == &use->window.start ? floor : ceil)(sign * amount.number);
}

/* `scale` is the stream's, or all zeros for sorted rows. */
static void bind_frame(planner *p, over_use *use, time_scale scale) {
    call_node *call = &use->call;
    const ast_over *w = &use->window;
    if (call->function != OVER_AGGREGATE)
        return;
    value_type key = use->order.count == 1 ? p->columns[use->order.keys[0].column].type : TYPE_NULL;
    call->unit = w->frame == FRAME_ROWS ? IN_ROWS : w->frame == FRAME_GROUPS ? IN_GROUPS : IN_RANGE;
    call->from = w->frame ? bind_bound(p, use, &w->start, scale, key) : OVER_UNBOUNDED;
    call->to = w->frame ? bind_bound(p, use, &w->end, scale, key) : 0;
    bool in_reals = call->unit == IN_RANGE && !scale.type && key == TYPE_REAL;
    if (w->start.kind == w->end.kind &&
        (in_reals ? (value){.i64 = call->from}.f64 < (value){.i64 = call->to}.f64
                  : call->from < call->to))
        refuse(p, w->at, NULL, "the frame ends before it starts");
    if (call->distinct && call->builtin == aggregate_find("count")) {
        static const aggregate_function counter = {"count_distinct", 1, 1, .counts = true,
                                                   .make = distinct_make};
        call->builtin = &counter;
        call->distinct = false;
    }
    if (call->distinct)
        refuse(p, use->text->at, "Use a window in FROM, such as [rows 10].",
               "over a frame, only count takes DISTINCT");
}

/* ---- Choosing the form ---- */

static bool spans_partition(const over_use *use) {
    const ast_over *w = &use->window;
    if (w->frame == FRAME_NONE)
        return !use->order.count;
    return w->start.kind == BOUND_UNBOUNDED_PRECEDING && w->end.kind == BOUND_UNBOUNDED_FOLLOWING;
}

/* A `group by` sees the rows in the order of their arrival. */
static bool is_total(const planner *p, const node *input, const over_use *use) {
    const call_node *call = &use->call;
    if (call->function != OVER_AGGREGATE || !spans_partition(use) ||
        (call->builtin && call->builtin->make == nth_make))
        return false;
    return !use->order.count || (call->builtin && !call->builtin->needs_order) ||
           (inputs_are_live(p) && starts_with_time(input, use->order));
}

static bool is_framed(const planner *p, const node *input, const over_use *use) {
    over_function function = use->call.function;
    return function == OVER_LAG || function == OVER_LEAD ||
           (function == OVER_AGGREGATE && !is_total(p, input, use));
}

static bool waits_for_end(const over_use *use) {
    return use->call.function == OVER_AGGREGATE &&
           use->window.end.kind == BOUND_UNBOUNDED_FOLLOWING;
}

/* Only the stream's clock gives a unit to times that are numbers. */
static bool needs_clock(const planner *p, const over_use *use) {
    return use->order.count && !type_is_timestamp(p->columns[use->order.keys[0].column].type) &&
           (use->window.start.amount.unit || use->window.end.amount.unit);
}

static over_form form_by_itself(planner *p, const node *input, const over_use *use) {
    if (!is_framed(p, input, use))
        return FORM_OTHER;
    if (use->order.count && !use->order.keys[0].descending && input->monotonic)
        offer_as_time(p, input, use->order.keys[0].column);
    const bool is_aggregate = use->call.function == OVER_AGGREGATE;
    const bool has_peers = is_aggregate && use->window.frame != FRAME_ROWS;
    const bool by_time = starts_with_time(input, without_date(p, input, use->order));
    const bool ahead =
        is_aggregate ? use->window.end.kind > BOUND_CURRENT_ROW : use->call.function == OVER_LEAD;
    if (input->fixed && needs_clock(p, use))
        need_stream(p, input, use->window.at);
    if (!set_is_empty(input->free))
        return FORM_SORTED;
    if (input->fixed)
        return has_peers || ahead ? FORM_SORTED : FORM_BACK;
    bool follows_stream = has_peers ? by_time && !within_instant(p, input, use->order).count
                                    : by_time || !use->order.count;
    if (!input->monotonic || !follows_stream || (has_peers && use->window.frame == FRAME_GROUPS))
        return FORM_SORTED;
    over_use bound = *use;
    bind_frame(p, &bound, input->scale);
    int64_t forget = forget_after(p, input, use->partition);
    bool outlasts_key = forget && has_peers && bound.call.from >= forget &&
                        (bound.call.from < OVER_UNBOUNDED || bound.call.to);
    return ahead || outlasts_key ? FORM_AHEAD : FORM_BACK;
}

static bool ranks_as_it_comes(const planner *p, const node *input, const over_use *use) {
    over_function function = use->call.function;
    bool by_time =
        use->order.count == 1 && starts_with_time(input, use->order) && is_in_time_order(p);
    return input->monotonic && function != OVER_AGGREGATE &&
           (use->order.count ? by_time : function == OVER_ROW_NUMBER);
}

/* If a finished file is to be sorted anyway, no call needs it to be in time order. */
static void choose_forms(select_state *s, const node *input, over_form *forms) {
    planner *p = s->place.planner;
    bool waits = is_better_sorted(p, input), reorders = false;
    for (int i = 0; i < s->over_count; i++) {
        forms[i] = form_by_itself(p, input, &s->overs[i]);
        waits |= forms[i] == FORM_SORTED || (forms[i] == FORM_AHEAD && waits_for_end(&s->overs[i]));
        reorders |= forms[i] == FORM_SORTED || forms[i] == FORM_AHEAD;
    }
    for (int i = 0; i < s->over_count; i++) {
        const over_use *use = &s->overs[i];
        if (forms[i] < FORM_SORTED && waits && !is_in_time_order(p) && use->order.count &&
            !needs_clock(p, use))
            forms[i] = FORM_SORTED;
        if (forms[i] == FORM_OTHER && reorders && ranks_as_it_comes(p, input, use))
            forms[i] = FORM_BACK;
        if (forms[i] < FORM_SORTED && use->order.count && !input->fixed) {
            learn(p, &p->timed);
            seek_times(p, input, false);
        }
    }
}

static void refuse_unbounded(planner *p, const node *input, const over_use *use, over_form form) {
    if (!would_keep_all(p, input))
        return;
    if (form == FORM_SORTED && use->order.count && use->window.frame != FRAME_GROUPS)
        refuse(p, use->window.at,
               "Order it by the time column or _time; --time names the column. Or give the stream "
               "a window, or wait for its end with --emit final.",
               "on live input, %s with OVER must be ordered by the stream's time%s",
               use->text->name, starts_with_time(input, use->order) ? " alone" : "");
    else if (form == FORM_SORTED || use->share ||
             (form == FORM_AHEAD && waits_for_end(use) && !forget_after(p, input, use->partition)))
        refuse(p, use->text->at, "Give the stream a window, or wait for its end with --emit final.",
               "this %s would keep every row of a live input", use->text->name);
}

/* ---- The nodes ---- */

static const node *look_back(planner *p, const node *input, index_list partition, ordering rest,
                             call_node call) {
    call_list calls = {0};
    if (input->kind == NODE_OVER && lists_equal(input->keys, partition) && !input->order.count &&
        !rest.count) {
        for (int i = 0; i < input->calls.count; i++)
            PUSH(p, calls.items, calls.count, input->calls.items[i]);
        input = input->left;
    }
    PUSH(p, calls.items, calls.count, call);
    return node_new(p, (node){NODE_OVER, input, .keys = partition, .order = rest, .calls = calls});
}

static const node *apply_back(planner *p, const node *input, over_use use) {
    bind_frame(p, &use, input->scale);
    return look_back(p, input, use.partition, within_instant(p, input, use.order), use.call);
}

const node *number_rows(planner *p, const node *input, index_list partition, int *id) {
    *id = new_column(p, "row", TYPE_INT, (lineage_list){0});
    return look_back(p, input, partition, (ordering){0},
                     (call_node){*id, .filter = -1, .function = OVER_ROW_NUMBER});
}

/* The node for use `first`, and for the later ones of its form, partition and order. It marks
 * them as done. */
static node gather_frames(select_state *s, const node *input, over_form *forms, int first) {
    planner *p = s->place.planner;
    const over_use *model = &s->overs[first];
    const over_form form = forms[first];
    node shape = {NODE_FRAMES, input, .keys = model->partition, .sorted = form == FORM_SORTED};
    shape.order = shape.sorted ? model->order : within_instant(p, input, model->order);
    for (int i = first; i < s->over_count; i++) {
        over_use use = s->overs[i];
        if (forms[i] != form || !lists_equal(use.partition, shape.keys) ||
            !orders_equal(shape.sorted ? use.order : within_instant(p, input, use.order),
                          shape.order))
            continue;
        bind_frame(p, &use, shape.sorted ? (time_scale){0} : input->scale);
        PUSH(p, shape.calls.items, shape.calls.count, use.call);
        forms[i] = FORM_BACK;
    }
    return shape;
}

/* Waiting changes the order of the rows. So each partitioning has them as they came, and its
 * results are paired with the others' by the rows' numbers. */
static const node *apply_ahead(select_state *s, const node *input, over_form *forms) {
    planner *p = s->place.planner;
    node first = {0};
    const node *all = input, *numbered = NULL;
    index_list number = {2, NEW_ARRAY(p, int, 2)};
    for (int i = 0; i < s->over_count && !failed(p); i++) {
        if (forms[i] != FORM_AHEAD)
            continue;
        node shape = gather_frames(s, input, forms, i);
        if (!first.left) {
            all = node_new(p, first = shape);
            continue;
        }
        if (!numbered) {
            numbered = number_rows(p, input, (index_list){0}, number.at);
            number.at[1] = number.at[0];
            all = node_over(p, &first, numbered, NULL);
        }
        all = node_new(p, (node){NODE_ASOF, all, node_over(p, &shape, numbered, NULL),
                                 .keys = number, .asof.kind.direction = ASOF_PAIRS});
    }
    return all;
}

/* The first total of a partition brings all the others with it. They are taken of `rows`, which
 * `input` extends, so that the plan does not double with each partition. */
static const node *join_with_groups(select_state *s, const node *input, const node *rows,
                                    const over_use *use) {
    planner *p = s->place.planner;
    call_list calls = {0};
    for (const over_use *other = use; other < s->overs + s->over_count; other++)
        if (is_total(p, rows, other) && lists_equal(other->partition, use->partition))
            PUSH(p, calls.items, calls.count, other->call);
    definition_list copies = {0};
    index_list keys = define_twins(p, &copies, use->partition);
    const node *groups = node_group(p, node_map(p, rows, copies), keys, calls);
    return node_join(p, MATCH_INNER, input, groups, columns_match(p, use->partition, keys));
}

static const node *apply_rank(planner *p, const node *input, const over_use *use) {
    if (!ranks_as_it_comes(p, input, use))
        return node_new(p, (node){NODE_RANK, input, .keys = use->partition, .order = use->order,
                                  .calls = only_call(p, use->call),
                                  .bound = {OVER_ROW_NUMBER, 0, INT64_MAX}});
    if (use->order.count) {
        learn(p, &p->timed);
        seek_times(p, input, false);
    }
    return apply_back(p, input, *use);
}

const node *apply_overs(select_state *s, const node *input) {
    planner *p = s->place.planner;
    const node *rows = input;
    over_form *forms = NEW_ARRAY(p, over_form, s->over_count);
    if (failed(p))
        return input;
    choose_forms(s, rows, forms);
    for (int i = 0; i < s->over_count && !failed(p); i++) {
        refuse_unbounded(p, rows, &s->overs[i], forms[i]);
        if (forms[i] == FORM_BACK)
            input = apply_back(p, input, s->overs[i]);
    }
    input = apply_ahead(s, input, forms);
    for (int i = 0; i < s->over_count && !failed(p); i++)
        if (forms[i] == FORM_SORTED)
            input = node_new(p, gather_frames(s, input, forms, i));
    for (const over_use *use = s->overs; use < s->overs + s->over_count && !failed(p); use++)
        if (!set_has(input->columns, use->call.id))
            input = is_total(p, rows, use) ? join_with_groups(s, input, rows, use)
                                           : apply_rank(p, input, use);
    return input;
}
