#include "functions/ir/assembly.h"

enum { MAX_ROUTINE_SIZE = 1 << 24, CONSTANTS_SEARCHED = 48 };

static bool goes_on(assembly *s, status outcome) {
    if (s->status == OK)
        s->status = outcome;
    const routine *r = s->routine;
    if (s->status == OK && MAX(r->below + r->above, s->length) > MAX_ROUTINE_SIZE)
        s->status = fail(s->module->err, ERR_QUERY, "\"%s\" is too large to compile", r->name);
    return s->status == OK;
}

/* ---- The frame ---- */

int slot_new(assembly *s, const ir_type *type) {
    routine *r = s->routine;
    if (s->status != OK || !type->words)
        return HEADER_WORDS;
    frame_part added = {r->above, type};
    if (type->refers && s->module->unit.collects)
        added.slot = -(r->below += type->words);
    else
        r->above += type->words;
    goes_on(s, APPEND(s->module->arena, r->variables, r->variable_count, added));
    return added.slot;
}

int slot_fleeting(assembly *s) {
    return slot_new(s, &ir_pointer);
}

int slot_of_constant(assembly *s, const ir_type *type, const word *words) {
    routine *r = s->routine;
    if (s->status != OK || !type->words)
        return HEADER_WORDS;
    for (int i = MAX(r->constant_count - CONSTANTS_SEARCHED, 0); i < r->constant_count; i++)
        if (types_match(r->constants[i].type, type) &&
            !memcmp(s->constant_words[i], words, (size_t)type->words * sizeof *words))
            return r->constants[i].slot;
    frame_part added = {-(r->below += type->words), type};
    if (goes_on(s, APPEND(&s->scratch, s->constant_words, s->constant_count, words)))
        goes_on(s, APPEND(s->module->arena, r->constants, r->constant_count, added));
    return added.slot;
}

int slot_for_all(assembly *s, ir_node *const *values, int count) {
    if (count == 1)
        return slot_new(s, values[0]->type);
    ir_type *all = ir_record_type(s->module);
    for (int i = 0; i < count; i++)
        ir_add_part(s->module, all, values[i]->type);
    goes_on(s, s->module->status);
    return slot_new(s, all);
}

/* ---- Instructions ---- */

int label_new(assembly *s) {
    return goes_on(s, APPEND(&s->scratch, s->labels, s->label_count, 0)) ? s->label_count - 1 : 0;
}

void label_place(assembly *s, int label) {
    if (s->status == OK)
        s->labels[label] = s->length;
}

void emit(assembly *s, instruction made, const site *where) {
    site *kept = where ? arena_copy(s->module->arena, where, sizeof *where) : NULL;
    if (!goes_on(s, where && !kept ? ERR_MEMORY : OK))
        return;
    if (kept)
        kept->handler = s->handler;
    made.site = kept;
    goes_on(s, APPEND(&s->scratch, s->code, s->length, made));
}

void emit_jump(assembly *s, int label) {
    emit(s, (instruction){OP_JUMP, .d = label}, NULL);
}

int emit_move(assembly *s, int to, int from, int words) {
    if (to == ANYWHERE)
        return from;
    if (words && to != from)
        emit(s, (instruction){words == 1 ? OP_MOVE : OP_MOVE_MANY, to, from, .d = words}, NULL);
    return to;
}

void emit_share(assembly *s, const ir_type *type, int slot) {
    if (type->kind == IR_ARRAY || type->kind == IR_MAP)
        emit(s, (instruction){OP_SHARE, .b = slot}, NULL);
    for (int i = 0; type->contains && i < type->part_count; i++)
        emit_share(s, type->parts[i].type, slot + type->parts[i].offset);
}

/* ---- Finishing ---- */

/* Where a label leads, past any jumps that are there. */
static int destination(const assembly *s, int label) {
    enum { MAX_HOPS = 8 };
    int at = s->labels[label];
    for (int hop = 0; hop < MAX_HOPS && s->code[at].op == OP_JUMP; hop++)
        at = s->labels[s->code[at].d];
    return at;
}

/* A jump to the next instruction is dropped. `place[i]` is where instruction i ends up. */
static int find_places(const assembly *s, int *place) {
    int count = 0;
    for (int i = 0; i < s->length; i++) {
        place[i] = count;
        count += s->code[i].op != OP_JUMP || s->labels[s->code[i].d] != i + 1;
    }
    return place[s->length] = count;
}

static status link_code(assembly *s) {
    int *place = ARENA_ARRAY(&s->scratch, int, s->length + 1);
    int length = place ? find_places(s, place) : 0;
    instruction *code = ARENA_ARRAY(s->module->arena, instruction, length);
    if (!place || !code)
        return ERR_MEMORY;
    for (int i = 0; i < s->length; i++) {
        if (place[i] == place[i + 1])
            continue;
        instruction *made = &code[place[i]];
        *made = s->code[i];
        if (opcode_jumps(made->op))
            made->d = place[destination(s, made->d)] - place[i];
        site *where = (site *)made->site;
        if (where)
            where->handler =
                where->handler == NO_LABEL ? 0 : place[s->labels[where->handler]] - place[i];
    }
    s->routine->code = code;
    s->routine->length = length;
    return OK;
}

status assembly_finish(assembly *s) {
    routine *r = s->routine;
    TRY(s->status);
    word *pattern = arena_zalloc(s->module->arena, (size_t)r->below * sizeof *pattern);
    if (!pattern)
        return ERR_MEMORY;
    for (int i = 0; i < r->constant_count; i++)
        move_words(pattern + r->below + r->constants[i].slot, s->constant_words[i],
                   (size_t)r->constants[i].type->words);
    r->pattern = pattern;
    return link_code(s);
}
