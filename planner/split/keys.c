/* keys.c: the key by which a whole query's inputs can be dealt out.
 *
 * A *candidate* is one value that is computed from each input's rows, with the columns of a node
 * that still hold it. A scan offers each of its columns. An operator that keeps rows by key lets
 * through the candidates that are among its keys, and a join those that it equates. Whatever
 * reaches the root keeps together all rows that ever meet, and the split key is all of those. */
#include "planner/rewrite/condition.h"
#include "planner/split/split.h"

/* Each key group has a copy of a table that is not joined by the key. */
enum { MOST_COPIED_BYTES = 1 << 20 };

typedef struct {
    const expr *by; /* Over the columns that are read of the input. */
    bool is_copied;
} dealing;

typedef struct {
    id_set columns;
    dealing *inputs; /* One for each of the statement's; all zeros if it is not beneath the node. */
    bool is_relied_on; /* By an operator beneath; else a function of it would do as well. */
} candidate;

typedef struct {
    candidate *items;
    int count;
} candidates;

typedef struct {
    planner *planner;
    const char *obstacle; /* The first thing that left no candidate. */
} search;

static candidates candidates_of(search *s, const node *n);

static void offer(planner *p, candidates *list, candidate c) {
    if (c.inputs)
        PUSH(p, list->items, list->count, c);
}

static candidates unless_none(search *s, candidates found, const char *obstacle) {
    if (!found.count && !s->obstacle)
        s->obstacle = obstacle;
    return found;
}

static int number_of(const planner *p, const plan_input *in) {
    int i = 0;
    while (p->inputs[i] != in)
        i++;
    return i;
}

static candidates of_scan(planner *p, const node *n) {
    const plan_input *in = n->input;
    candidates found = {0};
    for (int i = 0; i < in->read.count; i++) {
        candidate c = {set_with(p, (id_set){0}, n->outputs.at[in->read.at[i]]),
                       .inputs = NEW_ARRAY(p, dealing, p->input_count)};
        if (c.inputs)
            c.inputs[number_of(p, in)].by =
                expr_column(&p->maker, i, scan_output_type(in, in->read.at[i]));
        offer(p, &found, c);
    }
    return found;
}

/* ---- Computed keys ---- */

static const candidate *operand_for(candidates all, int column) {
    for (const candidate *c = all.items; c < all.items + all.count; c++)
        if (!c->is_relied_on && set_has(c->columns, column))
            return c;
    return NULL;
}

typedef struct {
    candidates operands;
    int input;
} rewriting;

static const expr *over_input(void *context, const expr *part) {
    const rewriting *r = context;
    return part->op == EXPR_COLUMN ? operand_for(r->operands, part->column)->inputs[r->input].by
                                   : part;
}

/* It has no inputs unless the rows can still be dealt out by each column that `d` reads. */
static candidate computed(planner *p, candidates all, definition d) {
    index_list read = set_members(p, set_read_by(p, d.e));
    const candidate *model = NULL;
    for (int i = 0; i < read.count; i++)
        if (!(model = operand_for(all, read.at[i])))
            return (candidate){0};
    if (!model)
        return (candidate){0};
    dealing *inputs = plan_copy(p, model->inputs, (size_t)p->input_count * sizeof *inputs);
    for (int i = 0; inputs && i < p->input_count; i++)
        if (inputs[i].by)
            inputs[i].by = expr_substitute(&p->maker, d.e, over_input, &(rewriting){all, i});
    return (candidate){set_with(p, (id_set){0}, d.id), .inputs = inputs};
}

static candidates extend(planner *p, candidates all, definition_list definitions) {
    for (int i = 0; i < definitions.count && !failed(p); i++) {
        definition d = definitions.items[i];
        if (d.e->op != EXPR_COLUMN)
            offer(p, &all, computed(p, all, d));
        for (int c = 0; d.e->op == EXPR_COLUMN && c < all.count; c++)
            if (set_has(all.items[c].columns, d.e->column))
                all.items[c].columns = set_with(p, all.items[c].columns, d.id);
    }
    return all;
}

/* ---- Operators with one input ---- */

static candidates keep_among(search *s, candidates all, index_list keys, const char *what) {
    planner *p = s->planner;
    id_set wanted = set_of_list(p, keys);
    candidates kept = {0};
    for (int i = 0; i < all.count; i++)
        if (set_meets(all.items[i].columns, wanted))
            offer(p, &kept, (candidate){all.items[i].columns, all.items[i].inputs, true});
    const char *obstacle = keys.count
                               ? arena_printf(p->arena, "%s has no key that is an input's", what)
                               : arena_printf(p->arena, "%s takes all rows together", what);
    check(p, obstacle ? OK : ERR_MEMORY);
    return unless_none(s, kept, obstacle);
}

/* What `n` is called, if it keeps rows by its `keys`. */
static const char *keyed_name(const node *n) {
    switch (n->kind) {
    case NODE_AGGREGATE: return "an aggregate";
    case NODE_RANK: return n->calls.count ? "a rank" : "a sort or a limit";
    case NODE_OVER:
    case NODE_FRAMES: return "an over";
    case NODE_RECOGNIZE: return "a pattern";
    case NODE_WINDOW:
        return n->window.kind == WINDOW_ROWS      ? "a window of rows"
               : n->window.kind == WINDOW_SESSION ? "a session"
                                                  : NULL;
    default: return NULL;
    }
}

/* One key's insertion would cancel another's deletion of an equal row. */
static bool nets_rows(const node *n) {
    return n->kind == NODE_STREAM && !n->left->monotonic &&
           (n->stream == AS_ISTREAM || n->stream == AS_DSTREAM || n->stream == AS_CHANGES);
}

static candidates of_one_input(search *s, const node *n) {
    candidates all = candidates_of(s, n->left);
    if (n->kind == NODE_MAP)
        return extend(s->planner, all, n->definitions);
    if (nets_rows(n))
        return unless_none(s, keep_among(&(search){s->planner, ""}, all, n->outputs, ""),
                           "its changes are netted, and do not show the key");
    return keyed_name(n) ? keep_among(s, all, n->keys, keyed_name(n)) : all;
}

/* ---- Operators with two ---- */

/* NULL if an input that both read would have to be dealt out in two ways. */
static dealing *reconcile(planner *p, const dealing *a, const dealing *b) {
    for (int i = 0; i < p->input_count; i++)
        if ((a[i].by && b[i].is_copied) || (b[i].by && a[i].is_copied) ||
            (a[i].by && b[i].by && !expr_equal(a[i].by, b[i].by)))
            return NULL;
    dealing *both = NEW_ARRAY(p, dealing, p->input_count);
    for (int i = 0; both && i < p->input_count; i++)
        both[i] = a[i].by || a[i].is_copied ? a[i] : b[i];
    return both;
}

/* Whether the two are equal where column keys[0][i] is keys[1][i], for some `i`; and then in
 * `*made`, unless `outputs` is NULL, each such outputs[i]. */
static bool are_paired(planner *p, const candidate *a, const candidate *b, const index_list *keys,
                       const int *outputs, id_set *made) {
    bool is_paired = false;
    for (int i = 0; i < keys[0].count; i++) {
        if (!set_has(a->columns, keys[0].at[i]) || !set_has(b->columns, keys[1].at[i]) ||
            p->columns[keys[0].at[i]].type != p->columns[keys[1].at[i]].type)
            continue;
        is_paired = true;
        *made = outputs ? set_with(p, *made, outputs[i]) : *made;
    }
    return is_paired;
}

/* An outer join fills a side's key with NULL, which is another group's. */
static id_set joined_columns(planner *p, const node *n, const candidate *a, const candidate *b) {
    bool is_inner = n->kind == NODE_ASOF ? !n->asof.kind.outer : n->join.kind == MATCH_INNER;
    if (n->kind == NODE_JOIN && n->join.kind == MATCH_FULL)
        return (id_set){0};
    return is_inner ? set_union(p, a->columns, b->columns) : a->columns;
}

static candidates pair_up(planner *p, const node *n, const candidates *sides,
                          const index_list *keys) {
    bool is_union = n->kind == NODE_UNION;
    id_set left_keys = set_of_list(p, keys[0]);
    candidates found = {0};
    for (int l = 0; l < sides[0].count; l++) {
        const candidate *a = &sides[0].items[l];
        for (int r = 0; set_meets(a->columns, left_keys) && r < sides[1].count; r++) {
            const candidate *b = &sides[1].items[r];
            id_set made = {0};
            if (are_paired(p, a, b, keys, is_union ? n->outputs.at : NULL, &made))
                offer(p, &found,
                      (candidate){is_union ? made : joined_columns(p, n, a, b),
                                  reconcile(p, a->inputs, b->inputs),
                                  !is_union || a->is_relied_on || b->is_relied_on});
        }
    }
    return found;
}

/* Marks the inputs of `n` as copied, and gives whether all are small enough for that. */
static bool mark_copied(const planner *p, const node *n, dealing *inputs) {
    if (n && n->kind == NODE_SCAN) {
        inputs[number_of(p, n->input)].is_copied = true;
        return n->input->info->size <= MOST_COPIED_BYTES;
    }
    return !n || (mark_copied(p, n->left, inputs) && mark_copied(p, n->right, inputs));
}

/* Adds the left side's candidates, beside a copy of the whole of the right. */
static void offer_with_copy(planner *p, const node *n, candidates left, candidates *found) {
    dealing *copies = NEW_ARRAY(p, dealing, p->input_count);
    if (!copies || !mark_copied(p, n->right, copies))
        return;
    for (int i = 0; i < left.count; i++) {
        candidate c = left.items[i];
        c.inputs = reconcile(p, c.inputs, copies);
        offer(p, found, c);
    }
}

static split_condition keys_of_pair(planner *p, const node *n) {
    int half = n->keys.count / 2;
    if (n->kind == NODE_UNION)
        return (split_condition){.keys = {n->sides[0], n->sides[1]}};
    if (n->kind == NODE_ASOF)
        return (split_condition){
            .keys = {{half, n->keys.at}, {half, half ? n->keys.at + half : NULL}}};
    return n->join.fused ? (split_condition){.keys = {n->keys, n->right->keys}} : split_keys(p, n);
}

static candidates of_two_inputs(search *s, const node *n) {
    planner *p = s->planner;
    bool is_lookup = n->kind == NODE_JOIN && n->right->fixed && n->join.kind != MATCH_FULL;
    split_condition c = keys_of_pair(p, n);
    candidates sides[2] = {extend(p, candidates_of(s, n->left), c.computed[0])};
    sides[1] = extend(p, candidates_of(is_lookup ? &(search){p, ""} : s, n->right), c.computed[1]);
    candidates found = pair_up(p, n, sides, c.keys);
    if (is_lookup)
        offer_with_copy(p, n, sides[0], &found);
    return unless_none(s, found,
                       is_lookup ? "a table of more than 1 MiB is not joined by the key"
                       : n->kind == NODE_UNION ? "the sides of a union have no key in common"
                                               : "a join does not equate the keys of its sides");
}

static candidates candidates_of(search *s, const node *n) {
    if (failed(s->planner) || n->kind == NODE_ONE_ROW)
        return (candidates){0};
    if (n->kind == NODE_SCAN)
        return of_scan(s->planner, n);
    return n->right ? of_two_inputs(s, n) : of_one_input(s, n);
}

/* ---- The key ---- */

static int count_copies(const planner *p, const candidate *c) {
    int copies = 0;
    for (int i = 0; i < p->input_count; i++)
        copies += c->inputs[i].is_copied;
    return copies;
}

static const candidate *with_fewest_copies(const planner *p, candidates all) {
    const candidate *best = NULL;
    for (const candidate *c = all.items; c < all.items + all.count; c++)
        if (c->is_relied_on && (!best || count_copies(p, c) < count_copies(p, best)))
            best = c;
    return best;
}

static bool copies_alike(const planner *p, const candidate *a, const candidate *b) {
    for (int i = 0; i < p->input_count; i++)
        if (a->inputs[i].is_copied != b->inputs[i].is_copied)
            return false;
    return true;
}

static void add_part(planner *p, const candidate *c, split_input *inputs) {
    for (int i = 0; i < p->input_count; i++)
        if (c->inputs[i].by)
            PUSH(p, inputs[i].key, inputs[i].key_count, c->inputs[i].by);
}

static const char *key_words(planner *p, const plan_input *in, const split_input *dealt) {
    const char **names = NEW_ARRAY(p, const char *, in->read.count);
    buffer words = {.mem = p->arena->mem};
    for (int i = 0; names && i < in->read.count; i++)
        names[i] = scan_output_name(in, in->read.at[i]);
    for (int k = 0; !failed(p) && k < dealt->key_count; k++) {
        buffer_puts(&words, k ? ", " : "");
        expr_print(dealt->key[k], names, &words);
    }
    return keep_text(p, &words);
}

static const char *find_key(planner *p, const node *root, split_input *inputs) {
    search s = {p, root->order.count ? "order by sorts the rows of all keys together" : NULL};
    candidates all = s.obstacle ? (candidates){0} : candidates_of(&s, root);
    const candidate *best = with_fewest_copies(p, all);
    if (!best)
        return s.obstacle ? s.obstacle : "it keeps nothing by key";
    const char *obstacle = split_clock_obstacle(p, root);
    for (int i = 0; !obstacle && i < all.count; i++)
        if (all.items[i].is_relied_on && copies_alike(p, &all.items[i], best))
            add_part(p, &all.items[i], inputs);
    return obstacle;
}

status plan_find_split(plan *whole, plan_split *out, failure *err) {
    planner *p = &whole->planner;
    p->maker.err = err;
    split_input *inputs = NEW_ARRAY(p, split_input, p->input_count);
    TRY(p->maker.status);
    *out = (plan_split){inputs, p->input_count, find_key(p, whole->logical, inputs)};
    for (int i = 0; i < p->input_count; i++) {
        const plan_input *in = p->inputs[i];
        inputs[i].source = in->source;
        inputs[i].key_words = inputs[i].key_count ? key_words(p, in, &inputs[i]) : NULL;
        check(p, input_scan_spec(p, in, &inputs[i].scan));
    }
    return p->maker.status;
}

void plan_split_print(const plan_split *split, buffer *out) {
    buffer_puts(out, "split key: ");
    if (split->obstacle)
        buffer_printf(out, "none, since %s; a cluster runs it as one instance", split->obstacle);
    for (int i = 0; !split->obstacle && i < split->input_count; i++) {
        const split_input *in = &split->inputs[i];
        buffer_printf(out, "%s%s %s%s", i ? "; " : "", source_describe(in->source)->name,
                      in->key_count ? "by " : "copied to every key group",
                      in->key_count ? in->key_words : "");
    }
}
