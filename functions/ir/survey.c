/* survey.c: what each node may change, and how large it is. The compiler copies and shares values
 * only where these say that it must. Functions may be recursive, so the survey is repeated until it
 * learns nothing new. */
#include "functions/ir/node.h"

enum { MAX_TREE_DEPTH = 6000, LARGE = 1 << 24 };

/* `in_place` if the value in the place is itself changed, not replaced. */
static unsigned note_write(const ir_node *place, bool in_place) {
    for (const ir_node *x = place; node_is_within(x); x = x->args[0])
        in_place |= x->kind != NODE_PART;
    ir_node *root = node_root(place);
    if (root->kind != NODE_LOCAL)
        return in_place ? DOES_CHANGE_OTHER : 0;
    root->is_assigned = true;
    root->is_changed |= in_place;
    return DOES_ASSIGN | (in_place ? DOES_CHANGE_LOCAL : 0);
}

static unsigned own_effects(const ir_node *x) {
    switch (x->kind) {
    case NODE_ASSIGN: return note_write(x->args[0], false);
    case NODE_ADDRESS: return note_write(x->args[0], true);
    case NODE_CALL: return DOES_CALL | (x->callee ? x->callee->effects : DOES_CHANGE_OTHER);
    case NODE_CONTROL: return x->op == OP_YIELD ? DOES_YIELD : 0;
    default: return 0;
    }
}

static bool survey(ir_node *x, int depth) {
    x->effects = own_effects(x);
    x->size = 1;
    for (int i = 0; i < x->count; i++) {
        if (depth > MAX_TREE_DEPTH || !survey(x->args[i], depth + 1))
            return false;
        x->effects |= x->args[i]->effects;
        x->size = MIN(x->size + x->args[i]->size, LARGE);
    }
    return true;
}

status module_survey(ir_module *m) {
    for (bool learnt = true; learnt;) {
        learnt = false;
        for (int i = m->compiled_count; i < m->function_count; i++) {
            ir_function *f = m->functions[i];
            if (!module_expects(m, f->body, "a function with no body"))
                return m->status;
            if (!survey(f->body, 0))
                return fail_at(m->err, ERR_QUERY, f->at, "this code is nested too deeply");
            unsigned seen = f->body->effects & (DOES_CHANGE_OTHER | DOES_YIELD);
            learnt |= seen != f->effects;
            f->effects = seen;
        }
    }
    return OK;
}
