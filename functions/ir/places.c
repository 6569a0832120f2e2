/* places.c: reading and writing a place, such as a[i].quotes[j].
 *
 * All of a place's operands are evaluated first. The path is then followed in one go, so the
 * pointers along it never meet a collection, and need not be known to the collector. A write makes
 * each array on the path its own. */
#include "functions/ir/assembly.h"

/* A place whose operands have been evaluated. */
typedef struct path {
    const ir_node *node;
    const struct path *outer;
    int first, second; /* Slots. */
} path;

typedef enum { IN_FRAME, AT_POINTER, AT_INDEX, AT_BYTE, AT_ELEMENT } location_kind;

/* Where a value is. Its last step is left open, so that it can be part of the load or store. */
typedef struct {
    location_kind kind;
    int base, index; /* Slots. */
    int stride, offset;
    const site *site;
} location;

typedef enum { FOR_READING, FOR_CHANGING, FOR_REPLACING } purpose;

static int zero_slot(assembly *s) {
    static const word zero = {0};
    return slot_of_constant(s, &ir_i64, &zero);
}

/* A constant index goes into the instruction, unless it is one that only dead code would have. */
static bool has_fixed_offset(const ir_node *x) {
    const word *index = x->kind == NODE_AT ? x->args[1]->words : NULL;
    int64_t most = INT32_MAX / 16 / MAX(x->type->words, 1);
    return index && index->i > -most && index->i < most;
}

/* NULL if there is no memory. */
static const path *evaluate_path(assembly *s, const ir_node *x, unsigned later) {
    path p = {x, .first = x->slot};
    unsigned after_first = x->count > 1 ? later | x->args[1]->effects : later;
    if (node_is_within(x) && !(p.outer = evaluate_path(s, x->args[0], after_first)))
        return NULL;
    if (!ir_is_place(x) && !node_is_within(x))
        p.first = compile_operand(s, x, later);
    else if (x->count && !node_is_within(x))
        p.first = compile_operand(s, x->args[0], after_first);
    if (x->count > 1 && x->kind <= NODE_LOOKUP && !has_fixed_offset(x))
        p.second = compile_operand(s, x->args[1], later);
    const path *kept = arena_copy(&s->scratch, &p, sizeof p);
    if (!kept && s->status == OK)
        s->status = ERR_MEMORY;
    return kept;
}

static location at_pointer(assembly *s, location l) {
    if (l.kind == IN_FRAME)
        return (location){AT_POINTER, SLOT_SELF, .offset = l.base + l.offset};
    if (l.kind == AT_POINTER)
        return l;
    int pointer = slot_fleeting(s);
    opcode op = l.kind == AT_INDEX ? OP_ADDRESS_AT : OP_ADDRESS_ELEMENT;
    emit(s, (instruction){op, pointer, l.base, l.index, .d = l.stride}, l.site);
    return (location){AT_POINTER, pointer, .offset = l.offset};
}

/* Loads into `slot`, or stores from it. */
static void transfer(assembly *s, location l, int slot, int words, bool stores) {
    static const opcode opcodes[][2] = {[AT_POINTER] = {OP_LOAD, OP_STORE},
                                        [AT_INDEX] = {OP_LOAD_AT, OP_STORE_AT},
                                        [AT_BYTE] = {OP_LOAD_BYTE, OP_STORE_BYTE},
                                        [AT_ELEMENT] = {OP_LOAD_ELEMENT, OP_STORE_ELEMENT}};
    if (l.kind == IN_FRAME) {
        emit_move(s, stores ? l.base + l.offset : slot, stores ? slot : l.base + l.offset, words);
    } else if (words == 1) {
        emit(s,
             (instruction){opcodes[l.kind][stores], slot, l.base, l.index, l.stride, .e = l.offset},
             l.site);
    } else {
        l = at_pointer(s, l);
        emit(s,
             (instruction){stores ? OP_STORE_MANY : OP_LOAD_MANY, slot, l.base, .d = words,
                           l.offset},
             NULL);
    }
}

static int load_object(assembly *s, location l) {
    int slot = l.kind == IN_FRAME ? l.base + l.offset : slot_fleeting(s);
    transfer(s, l, slot, 1, false);
    return slot;
}

static int own_object(assembly *s, location l, const site *where) {
    l = at_pointer(s, l);
    int slot = slot_fleeting(s);
    emit(s, (instruction){OP_OWN, slot, l.base, .e = l.offset}, where);
    return slot;
}

static int address_of(assembly *s, location l, int to) {
    word *offset = ARENA_NEW(&s->scratch, word);
    if (!offset) {
        s->status = s->status == OK ? ERR_MEMORY : s->status;
        return to;
    }
    l = at_pointer(s, l);
    offset->i = l.offset;
    emit(s, (instruction){OP_ADDRESS_AT, to, l.base, slot_of_constant(s, &ir_i64, offset), .d = 1},
         NULL);
    return to;
}

static location locate_in_map(assembly *s, const path *p, location map, purpose why) {
    const ir_node *key = p->node->args[1];
    int args = slot_for_all(s, IR_NODES(&(ir_node){.type = &ir_pointer}, (ir_node *)key), 2);
    if (why == FOR_READING)
        transfer(s, map, args, 1, false);
    else
        address_of(s, map, args);
    emit_move(s, args + 1, p->second, key->type->words);
    site where = {p->node->site.at, .data = p->node->args[0]->type};
    where.builtin = why == FOR_READING    ? builtin_find
                    : why == FOR_CHANGING ? builtin_find_to_change
                                          : builtin_find_or_add;
    int value = slot_fleeting(s);
    emit(s, (instruction){OP_BUILTIN, value, args, .d = 1 + key->type->words, 1}, &where);
    return (location){AT_POINTER, .base = value};
}

static location locate(assembly *s, const path *p, purpose why) {
    const ir_node *x = p->node;
    int words = x->type->words;
    location outer = {0};
    if (p->outer)
        outer = locate(s, p->outer, why == FOR_READING ? why : FOR_CHANGING);
    switch (x->kind) {
    case NODE_FIELD: return (location){AT_POINTER, SLOT_FIELDS, .offset = x->offset};
    case NODE_BYTE: return (location){AT_BYTE, p->first, .index = p->second};
    case NODE_CONTENT: return (location){AT_ELEMENT, p->first, zero_slot(s), .site = &x->site};
    case NODE_LOOKUP: return locate_in_map(s, p, outer, why);
    case NODE_PART: outer.offset += x->offset; return outer;
    case NODE_AT:
        return has_fixed_offset(x)
                   ? (location){AT_POINTER, p->first, .offset = (int)x->args[1]->words->i * words}
                   : (location){AT_INDEX, p->first, p->second, .stride = words};
    case NODE_INDEX: {
        int array = why == FOR_READING ? load_object(s, outer) : own_object(s, outer, &x->site);
        return (location){AT_ELEMENT, array, p->second, words, .site = &x->site};
    }
    default: return (location){IN_FRAME, .base = p->first};
    }
}

int compile_read(assembly *s, const ir_node *place, int to) {
    const path *p = evaluate_path(s, place, 0);
    location l = p ? locate(s, p, FOR_READING) : (location){0};
    if (l.kind == IN_FRAME && to == ANYWHERE)
        return l.base + l.offset;
    to = slot_or_new(s, to, place->type);
    transfer(s, l, to, place->type->words, false);
    return to;
}

/* Whether `x` writes its slot only once it has read all that it needs. */
static bool writes_at_once(const ir_node *x) {
    return x->type->words == 1 || x->kind <= NODE_LOOKUP || x->kind == NODE_BUILTIN;
}

static bool is_in_frame(const ir_node *place) {
    while (place->kind == NODE_PART)
        place = place->args[0];
    return place->kind == NODE_LOCAL;
}

void compile_assign(assembly *s, const ir_node *place, const ir_node *x) {
    const path *p = evaluate_path(s, place, x->effects);
    if (!p)
        return;
    if (is_in_frame(place) && writes_at_once(x)) {
        location l = locate(s, p, FOR_REPLACING);
        compile_stored(s, x, l.base + l.offset);
        return;
    }
    /* The value may be the very variable that the path is about to give a new array. */
    int value = compile_stored(s, x, x->type->contains ? slot_new(s, x->type) : ANYWHERE);
    transfer(s, locate(s, p, FOR_REPLACING), value, x->type->words, true);
}

int compile_address(assembly *s, const ir_node *place, int to) {
    const path *p = evaluate_path(s, place, 0);
    to = slot_or_new(s, to, &ir_pointer);
    return p ? address_of(s, locate(s, p, FOR_CHANGING), to) : to;
}
