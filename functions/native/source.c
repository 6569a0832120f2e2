/* source.c: a routine as a C function: a statement for each instruction, a variable for each slot.
 *
 * The words that the collector must find stay in the frame. Others are copied to it only around a
 * call. Whatever is rare or large is a call back into functions/machine/steps.h, by its address. */
#include <inttypes.h>
#include <stdio.h>

#include "functions/machine/objects.h"
#include "functions/machine/steps.h"
#include "functions/native/native.h"

typedef enum { IN_VARIABLE, IN_FRAME, IN_TEXT } home;

typedef struct {
    char type; /* The member of `word`: i, f or d. */
    uint8_t home;
} slot_info;

typedef struct {
    const routine *routine;
    slot_info *slots; /* Indexed by slot, which may be negative. */
    bool *is_target;
    buffer *out;
} printer;

typedef struct {
    char text[64];
} expression;

typedef struct {
    char result, operands;
    const char *value, *faults;
} meaning;

#define ARITHMETIC(name, result, type, value) [OP_##name] = {#result[0], #type[0], #value, NULL},
#define COMPARISON(name, type, truth)                                                              \
    [OP_##name] = {'i', #type[0], #truth, NULL},                                                   \
    [OP_JUMP_IF_##name] = {'i', #type[0], #truth, NULL},
#define CHECKED(name, type, faults, value) [OP_##name] = {#type[0], #type[0], #value, #faults},
static const meaning meanings[OP_LAST] = {EACH_ARITHMETIC(ARITHMETIC) EACH_COMPARISON(COMPARISON)
                                              EACH_CHECKED(CHECKED)};

void native_print_start(buffer *out) {
    buffer_puts(
        out, "typedef int int32_t; typedef long long int64_t, i; typedef float f;\n"
             "typedef unsigned long long uint64_t, u; typedef double d;\n"
             "typedef union { i i; f f; d d; } word;\n"
             "#define RARELY(x) __builtin_expect(!!(x), 0)\n"
             "#define AT(type, base, index) ((type *)(base))[(index) * (i)(8 / sizeof(type))]\n");
    buffer_printf(out,
                  "#define FUEL (*(i *)(m + %zu))\n#define RESULT fp[%zu]\n"
                  "#define COUNT(o) (o ? AT(i, o, %zu) : 0)\n#define ITEMS(o) (o + %zu)\n"
                  "#define STATE(o) (*(int *)(o + %zu))\n",
                  offsetof(machine, fuel), offsetof(call_frame, result) / sizeof(word),
                  offsetof(heap_object, count) / sizeof(word), offsetof(heap_object, items),
                  offsetof(heap_object, state));
    const struct {
        const char *name, *type;
        uintptr_t address;
    } steps[] = {{"raise", "int (*)(char *, u, i, i)", (uintptr_t)step_raise},
                 {"raise_again", "int (*)(char *, u)", (uintptr_t)step_raise_again},
                 {"poll", "int (*)(char *, u, _Bool)", (uintptr_t)step_poll},
                 {"builtin", "int (*)(char *, u, i *)", (uintptr_t)step_builtin},
                 {"call", "int (*)(char *, u, i *)", (uintptr_t)step_call},
                 {"own", "int (*)(char *, u, i *)", (uintptr_t)step_own},
                 {"same_text", "_Bool (*)(i, i, i)", (uintptr_t)step_same_text}};
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        buffer_printf(out, "#define %s ((%s)%#" PRIxPTR "ULL)\n", steps[i].name, steps[i].type,
                      steps[i].address);
}

/* ---- Slots ---- */

static void describe(slot_info *slot, const ir_type *type, home where) {
    for (int i = 0; type->kind != IR_RECORD && i < type->words; i++)
        slot[i] = (slot_info){type->kind == IR_F32   ? 'f'
                              : type->kind == IR_F64 ? 'd'
                                                     : 'i',
                              where == IN_FRAME && !type->refers ? IN_VARIABLE : where};
    for (int i = 0; i < type->part_count; i++)
        describe(slot + type->parts[i].offset, type->parts[i].type, where);
}

static void describe_frame(const printer *p) {
    const routine *r = p->routine;
    for (int i = 0; i < HEADER_WORDS; i++)
        p->slots[i] = (slot_info){'i', i <= SLOT_SELF ? IN_VARIABLE : IN_FRAME};
    for (const frame_part *v = r->variables; v < r->variables + r->variable_count; v++)
        describe(p->slots + v->slot, v->type, v->slot < 0 ? IN_FRAME : IN_VARIABLE);
    for (const frame_part *c = r->constants; c < r->constants + r->constant_count; c++)
        describe(p->slots + c->slot, c->type, IN_TEXT);
}

static expression name_of(const printer *p, int slot) {
    const routine *r = p->routine;
    expression e;
    slot_info info = p->slots[slot];
    if (info.home == IN_VARIABLE)
        (void)snprintf(e.text, sizeof e.text, "v%d", slot + r->below);
    else if (info.home == IN_FRAME)
        (void)snprintf(e.text, sizeof e.text, "fp[%d]", slot);
    else
        (void)snprintf(e.text, sizeof e.text,
                       info.type == 'i' ? "((i)%#" PRIx64 "ULL)" : "((word){%#" PRIx64 "ULL}.%c)",
                       r->pattern[r->below + slot].u, info.type);
    return e;
}

#define NAME(slot) name_of(p, slot).text
#define SAY(...) buffer_printf(p->out, __VA_ARGS__)

static void print_move(const printer *p, int to, int from) {
    char wanted = p->slots[to].type, given = p->slots[from].type;
    if (wanted == given)
        SAY("%s = %s; ", NAME(to), NAME(from));
    else
        SAY("{ word w = {0}; w.%c = %s; %s = w.%c; } ", given, NAME(from), NAME(to), wanted);
}

/* Between slots and the words from `offset` on in `base`. */
static void print_transfer(const printer *p, int slot, int count, const char *base, int offset,
                           bool stores) {
    for (int i = 0; i < count; i++) {
        char type = p->slots[slot + i].type;
        if (stores)
            SAY("AT(%c, %s, %d) = %s; ", type, base, offset + i, NAME(slot + i));
        else
            SAY("%s = AT(%c, %s, %d); ", NAME(slot + i), type, base, offset + i);
    }
}

/* Between variables and their own places in the frame. */
static void print_spill(const printer *p, int first, int count, bool stores) {
    for (int slot = first; slot < first + count; slot++)
        if (p->slots[slot].home == IN_VARIABLE)
            print_transfer(p, slot, 1, "fp", slot, stores);
}

/* ---- Instructions ---- */

static int place_of(const printer *p, const instruction *ip) {
    return (int)(ip - p->routine->code);
}

/* What follows a step that did not end well, in `end`. */
static void print_stop(const printer *p, const instruction *ip) {
    if (ip->site->handler)
        SAY("if (end == %d) goto l%d; ", ENDED_IN_FAULT, place_of(p, ip) + ip->site->handler);
    SAY("return end; ");
}

static void print_check(const printer *p, const instruction *ip, const char *faults, const char *x,
                        const char *y) {
    SAY("if (RARELY(%s)) { end = raise(m, %#" PRIxPTR "ULL, %s, %s); ", faults, (uintptr_t)ip, x,
        y);
    print_stop(p, ip);
    SAY("} ");
}

static void print_step(const printer *p, const instruction *ip, const char *step,
                       const char *last) {
    SAY("FUEL = fuel; end = %s(m, %#" PRIxPTR "ULL, %s); fuel = FUEL; if (RARELY(end)) { ", step,
        (uintptr_t)ip, last);
    print_stop(p, ip);
    SAY("} ");
}

static void print_arithmetic(const printer *p, const instruction *ip) {
    const meaning *m = &meanings[ip->op];
    SAY("%c x = %s, y = %s, z = 0; ", m->operands, NAME(ip->b), NAME(ip->c));
    if (m->faults)
        print_check(p, ip, m->faults, "x", "y");
    if (opcode_jumps(ip->op))
        SAY("if ((%s) == %d) goto l%d; ", m->value, ip->e, place_of(p, ip) + ip->d);
    else
        SAY("%s = (%c)(%s); ", NAME(ip->a), m->result, m->value);
}

static void print_indexed(const printer *p, const instruction *ip) {
    bool is_element = ip->op >= OP_LOAD_ELEMENT;
    SAY("i o = %s, k = %s; ", NAME(ip->b), NAME(ip->c));
    if (is_element)
        print_check(p, ip, "(u)k >= (u)COUNT(o)", "k", "COUNT(o)");
    SAY("i item = %s + k * %zu; ", is_element ? "ITEMS(o)" : "o", ip->d * sizeof(word));
    if (ip->op == OP_ADDRESS_AT || ip->op == OP_ADDRESS_ELEMENT)
        SAY("%s = item; ", NAME(ip->a));
    else
        print_transfer(p, ip->a, 1, "item", ip->e,
                       ip->op == OP_STORE_AT || ip->op == OP_STORE_ELEMENT);
}

static void print_call(const printer *p, const instruction *ip) {
    print_spill(p, ip->b, ip->d, true);
    if (ip->op == OP_CALL)
        print_spill(p, ip->c, 1, true);
    print_step(p, ip, ip->op == OP_CALL ? "call" : "builtin", "fp");
    print_spill(p, ip->a, ip->e, false);
}

static void print_math(const printer *p, const instruction *ip) {
    if (ip->site->unary)
        SAY("%s = ((d (*)(d))%#" PRIxPTR "ULL)(%s); ", NAME(ip->a), (uintptr_t)ip->site->unary,
            NAME(ip->b));
    else
        SAY("%s = ((d (*)(d, d))%#" PRIxPTR "ULL)(%s, %s); ", NAME(ip->a),
            (uintptr_t)ip->site->binary, NAME(ip->b), NAME(ip->c));
}

static void print_control(const printer *p, const instruction *ip) {
    switch (ip->op) {
    case OP_RETURN:
        SAY("i result = RESULT; ");
        print_transfer(p, ip->b, ip->d, "result", 0, true);
        SAY("FUEL = fuel; return %d; ", ENDED_WELL);
        break;
    case OP_RETURN_FAULT: SAY("FUEL = fuel; return %d; ", ENDED_IN_FAULT); break;
    case OP_RAISE: print_check(p, ip, "1", NAME(ip->b), NAME(ip->c)); break;
    case OP_RAISE_AGAIN:
        SAY("end = raise_again(m, %#" PRIxPTR "ULL); ", (uintptr_t)ip);
        print_stop(p, ip);
        break;
    case OP_POLL:
        SAY("if (RARELY((fuel -= %d) < 0)) { ", ip->d);
        print_step(p, ip, "poll", "1");
        SAY("} ");
        break;
    case OP_JUMP_IF: SAY("if (%s%s) ", ip->e ? "" : "!", NAME(ip->b)); /* fall through */
    default: SAY("goto l%d; ", place_of(p, ip) + ip->d);
    }
}

static void print_instruction(const printer *p, const instruction *ip) {
    switch (ip->op) {
    case OP_MOVE:
    case OP_MOVE_MANY:
        for (int i = 0; i < ip->d; i++)
            print_move(p, ip->a + i, ip->b + i);
        break;
    case OP_LOAD:
    case OP_STORE: print_transfer(p, ip->a, 1, NAME(ip->b), ip->e, ip->op == OP_STORE); break;
    case OP_LOAD_MANY:
    case OP_STORE_MANY:
        SAY("i base = %s; ", NAME(ip->b));
        print_transfer(p, ip->a, ip->d, "base", ip->e, ip->op == OP_STORE_MANY);
        break;
    case OP_LOAD_AT:
    case OP_STORE_AT:
    case OP_ADDRESS_AT:
    case OP_LOAD_ELEMENT:
    case OP_STORE_ELEMENT:
    case OP_ADDRESS_ELEMENT: print_indexed(p, ip); break;
    case OP_LOAD_BYTE:
        SAY("%s = ((unsigned char *)%s)[%s]; ", NAME(ip->a), NAME(ip->b), NAME(ip->c));
        break;
    case OP_STORE_BYTE:
        SAY("((unsigned char *)%s)[%s] = %s; ", NAME(ip->b), NAME(ip->c), NAME(ip->a));
        break;
    case OP_COUNT: SAY("i o = %s; %s = COUNT(o); ", NAME(ip->b), NAME(ip->a)); break;
    case OP_SHARE:
        SAY("i o = %s; if (o && STATE(o) == %d) STATE(o) = %d; ", NAME(ip->b), OBJECT_OWN,
            OBJECT_SHARED);
        break;
    case OP_OWN:
        SAY("i *o = &AT(i, %s, %d); if (RARELY(*o && STATE(*o) != %d)) { ", NAME(ip->b), ip->e,
            OBJECT_OWN);
        print_step(p, ip, "own", "o");
        SAY("} %s = *o; ", NAME(ip->a));
        break;
    case OP_SAME_TEXT:
        SAY("i head = %s, x = %s, y = %s; ", NAME(ip->b), NAME(ip->b + 1), NAME(ip->c + 1));
        SAY("%s = head == %s && (x == y || ((int32_t)head > %d && same_text(head, x, y))); ",
            NAME(ip->a), NAME(ip->c), TEXT_INLINE);
        break;
    case OP_MATH: print_math(p, ip); break;
    case OP_BUILTIN:
    case OP_CALL: print_call(p, ip); break;
    default: (meanings[ip->op].value ? print_arithmetic : print_control)(p, ip);
    }
}

/* ---- Routines ---- */

/* Every variable starts as the frame has it. The compiler drops the loads that are not needed. */
static void print_entries(const printer *p) {
    const routine *r = p->routine;
    SAY("int r%d(char *m, i *fp, int from) {\ni fuel = FUEL; int end;\n", r->number);
    for (int slot = -r->below; slot < r->above; slot++)
        if (p->slots[slot].home == IN_VARIABLE)
            SAY("%c %s = AT(%c, fp, %d);\n", p->slots[slot].type, NAME(slot), p->slots[slot].type,
                slot);
    for (int i = 0; i < r->length; i++) {
        const instruction *ip = &r->code[i];
        if (ip->op == OP_POLL && ip->e) {
            SAY("if (from == %d) goto l%d;\n", i, i);
            p->is_target[i] = true;
        }
        if (opcode_jumps(ip->op))
            p->is_target[i + ip->d] = true;
        if (ip->site && ip->site->handler)
            p->is_target[i + ip->site->handler] = true;
    }
}

static void print_routine(const printer *p) {
    describe_frame(p);
    print_entries(p);
    for (int i = 0; i < p->routine->length; i++) {
        if (p->is_target[i])
            SAY("l%d: ", i);
        SAY("{ ");
        print_instruction(p, &p->routine->code[i]);
        SAY("}\n");
    }
    SAY("}\n");
}

status native_print_routine(const routine *r, buffer *out) {
    slot_info *slots = mem_zalloc(out->mem, (size_t)(r->below + r->above) * sizeof *slots);
    bool *is_target = mem_zalloc(out->mem, (size_t)r->length);
    if (slots && is_target)
        print_routine(&(printer){r, slots + r->below, is_target, out});
    status outcome = slots && is_target ? buffer_status(out) : ERR_MEMORY;
    mem_free(slots);
    mem_free(is_target);
    return outcome;
}
