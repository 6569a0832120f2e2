/* program.c: a whole program. Declarations come in any order, so each kind is declared before any
 * is defined: structs, then statics, then streams. */
#include "functions/streamit/checker.h"

static bool is_stream(const si_syntax *x) {
    return x->kind >= SI_FILTER && x->kind <= SI_FEEDBACKLOOP;
}

static void check_unique(si_checker *c, si_list all, int place) {
    const si_syntax *x = all.at[place];
    for (int i = 0; i < place; i++)
        if ((is_stream(x) ? is_stream(all.at[i]) : all.at[i]->kind == x->kind) &&
            !strcmp(all.at[i]->name, x->name))
            si_refuse(c, x->at, "\"%s\" is declared twice", x->name);
}

static void declare_structs(si_checker *c, si_list all) {
    c->structs = si_allocate(c, all.count, sizeof *c->structs);
    for (int i = 0; c->structs && i < all.count; i++) {
        if (all.at[i]->kind == SI_STRUCT) {
            check_unique(c, all, i);
            c->structs[c->struct_count++].syntax = all.at[i];
        }
    }
    for (int i = 0; i < c->struct_count; i++)
        si_resolve_struct(c, &c->structs[i], 0);
}

/* ---- Static blocks ---- */

static void declare_statics(si_checker *c, const si_syntax *x) {
    if (x->kind != SI_VARIABLES && x->kind != SI_INIT)
        si_refuse(c, x->at, "a static block can hold only variables and init");
    for (int i = 0; x->kind == SI_VARIABLES && i < x->items.count; i++) {
        const si_syntax *added = x->items.at[i];
        for (const si_variable *v = c->scope; v; v = v->outer)
            if (!strcmp(v->name, added->name))
                si_refuse(c, added->at, "\"%s\" is declared twice", added->name);
        si_declare_static(c, added->name, si_value_type(c, x->type));
    }
}

static void set_statics(si_checker *c, const si_syntax *x, ir_node *body) {
    for (int i = 0; x->kind == SI_VARIABLES && i < x->items.count; i++) {
        const si_syntax *v = x->items.at[i];
        ir_node *first = si_first_value(c, x->type, v->right);
        ir_add(c->m, body, ir_assign(c->m, si_read_name(c, v).code, first));
    }
}

static void define_static_block(si_checker *c, si_list members, ir_node *body) {
    for (int i = 0; i < members.count; i++)
        set_statics(c, members.at[i], body);
    for (int i = 0; i < members.count; i++) {
        if (members.at[i]->kind == SI_INIT) {
            ir_add(c->m, body, c->frame.on_return = ir_label(c->m));
            ir_add(c->m, c->frame.on_return, si_statement(c, members.at[i]->body));
        }
    }
}

static ir_function *define_statics(si_checker *c, si_list all) {
    for (int i = 0; i < all.count; i++)
        for (int n = 0; all.at[i]->kind == SI_STATIC && n < all.at[i]->body->items.count; n++)
            declare_statics(c, all.at[i]->body->items.at[n]);
    si_define_zeros(c);
    si_open_frame(c, PHASE_STATIC, (span){0});
    ir_node *body = ir_block(c->m);
    for (int i = 0; i < all.count; i++)
        if (all.at[i]->kind == SI_STATIC)
            define_static_block(c, all.at[i]->body->items, body);
    ir_define(c->m, c->frame.function, body);
    return c->frame.function;
}

/* ---- Streams ---- */

static void define_streams(si_checker *c, si_list all) {
    c->streams = si_allocate(c, all.count, sizeof *c->streams);
    for (int i = 0; c->streams && i < all.count; i++) {
        if (is_stream(all.at[i])) {
            check_unique(c, all, i);
            si_declare_stream(c, &c->streams[c->stream_count++], all.at[i], all.at[i]->name);
        }
    }
    for (int i = 0; i < c->stream_count; i++)
        si_define_stream(c, c->named = &c->streams[i]);
}

static const si_stream *choose_top(si_checker *c, si_list all, const char *stem) {
    const si_stream *top = NULL;
    int best = 0;
    for (const si_declaration *d = c->streams; d < c->streams + c->stream_count; d++) {
        const si_stream *s = &d->stream;
        bool is_closed = s->input && s->input->kind == SI_VOID && s->output->kind == SI_VOID;
        int rank = 2 * is_closed + !strcmp(s->name, stem);
        if (!d->is_added && !s->given_count && rank >= best) {
            top = s;
            best = rank;
        }
    }
    if (!top)
        si_refuse(c, all.count ? all.at[all.count - 1]->at : (span){0},
                  "there is no top stream: one that has no parameters, and that no other adds");
    return top;
}

status streamit_check(si_list declarations, const char *stem, ir_module *module, si_program *out) {
    si_checker c = {.m = module};
    declare_structs(&c, declarations);
    TRY(module->status);
    *out = (si_program){module, .statics = define_statics(&c, declarations)};
    define_streams(&c, declarations);
    TRY(module->status);
    out->top = choose_top(&c, declarations, stem);
    return ir_finish(module);
}
