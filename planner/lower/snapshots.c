/* snapshots.c: where a relation can be given whole at each boundary, and never retracted. */
#include "planner/lower/flow.h"

const cadence *only_slide(const node *n) {
    if (n->kind == NODE_WINDOW)
        return n->window.every.step ? &n->window.every : NULL;
    if (n->kind == NODE_JOIN || n->kind == NODE_UNION) {
        const cadence *left = only_slide(n->left);
        const cadence *right =
            n->kind == NODE_JOIN && n->right->fixed ? left : only_slide(n->right);
        return left && right && cadence_key(left) == cadence_key(right) ? left : NULL;
    }
    bool follows_input = node_is_stateless(n) || n->kind == NODE_RANK || n->kind == NODE_AGGREGATE;
    return follows_input ? only_slide(n->left) : NULL;
}

/* A join's left snapshots look their rows up, if the right side stands still between them. */
static bool keeps_snapshots(const node *n) {
    if (n->kind == NODE_JOIN)
        return n->join.kind != MATCH_FULL && !n->join.fused && only_slide(n);
    return node_is_stateless(n) || n->kind == NODE_RANK;
}

const node *snapshot_source(const planner *p, const node *n) {
    while (keeps_snapshots(n))
        n = n->left;
    return p->options->incremental && !p->options->began_in_format1 ? n : NULL;
}
