/* interpret.c: the interpreter. Each instruction jumps straight to the code of the next.
 *
 * Calls between routines use no C stack, which is what lets a routine yield. Native code does use
 * it, so below a certain depth everything is interpreted. */
#include "functions/machine/objects.h"
#include "functions/machine/steps.h"

enum { MAX_NATIVE_DEPTH = 200 };

/* The next poll collects. */
static inline void notice_growth(machine *m) {
    if (UNLIKELY(machine_is_untidy(m)) && m->unit->collects) {
        m->fuel_given -= m->fuel;
        m->fuel = 0;
    }
}

ending step_builtin(machine *m, const instruction *ip, word *fp) {
    const site *s = m->site = ip->site;
    status outcome = s->builtin(m, s->data, fp + ip->b, fp + ip->a);
    notice_growth(m);
    return LIKELY(outcome == OK) ? ENDED_WELL : step_fail(m, ip, outcome);
}

ending step_own(machine *m, const instruction *ip, word *array) {
    status outcome = object_own(m, &array->o);
    notice_growth(m);
    return outcome == OK ? ENDED_WELL : step_fail(m, ip, outcome);
}

/* For long texts whose heads are equal. */
bool step_same_text(uint64_t head, const char *x, const char *y) {
    return !memcmp(x, y, (uint32_t)head);
}

ALWAYS_INLINE ending enter_callee(machine *m, const instruction *ip, word *fp) {
    routine *r = fp[ip->c].p;
    m->site = ip->site;
    if (UNLIKELY(!r))
        return step_fail(m, ip, machine_fault(m, "this function has not been set"));
    status entered = machine_enter(m, r, fp + ip->a);
    if (UNLIKELY(entered != OK))
        return step_fail(m, ip, entered);
    move_words(m->frame->self + r->parameters, fp + ip->b, (size_t)ip->d);
    return ENDED_WELL;
}

ALWAYS_INLINE native_code *native_for(const machine *m, const routine *r) {
    return m->native_depth < MAX_NATIVE_DEPTH
               ? atomic_load_explicit(&r->native, memory_order_acquire)
               : NULL;
}

/* It leaves the frame in place. */
ALWAYS_INLINE ending run_native(machine *m, native_code *native, int from) {
    m->native_depth++;
    ending end = native(m, m->frame->self, from);
    m->native_depth--;
    return end;
}

ending step_call(machine *m, const instruction *ip, word *fp) {
    ending end = enter_callee(m, ip, fp);
    if (end != ENDED_WELL)
        return end;
    native_code *native = native_for(m, m->frame->routine);
    end = native ? run_native(m, native, 0) : interpret(m, m->frame->routine->code, m->frame);
    if (native && end != ENDED_IN_ERROR)
        machine_leave(m);
    return end == ENDED_IN_FAULT ? step_raise_again(m, ip) : end;
}

typedef int64_t type_i;
typedef uint64_t type_u;
typedef float type_f;
typedef double type_d;

#define WORD_i(x) ((word){.i = (x)})
#define WORD_u(x) ((word){.u = (x)})
#define WORD_f(x) word_of_f32(x)
#define WORD_d(x) ((word){.d = (x)})

#define A fp[ip->a]
#define B fp[ip->b]
#define C fp[ip->c]
#define WORDS(pointer) ((word *)(pointer).p)
#define GO(distance)                                                                               \
    do {                                                                                           \
        ip += (distance);                                                                          \
        goto *targets[ip->op];                                                                     \
    } while (0)
#define FAULT_IF(condition, x, y)                                                                  \
    do {                                                                                           \
        if (UNLIKELY(condition)) {                                                                 \
            end = step_raise(m, ip, (int64_t)(x), (int64_t)(y));                                   \
            goto stopped;                                                                          \
        }                                                                                          \
    } while (0)
#define STEP(call)                                                                                 \
    do {                                                                                           \
        if (UNLIKELY((end = (call)) != ENDED_WELL))                                                \
            goto stopped;                                                                          \
    } while (0)
#define CHECK_INDEX() FAULT_IF(!B.o || C.u >= (uint64_t)B.o->count, C.i, object_count(B.o))
#define OPERANDS(type) __attribute__((unused)) type_##type x = B.type, y = C.type

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and whole expressions. */
#define AS_TARGET(name, ...) [OP_##name] = &&on_##name,
#define AS_JUMP_TARGET(name, ...) [OP_JUMP_IF_##name] = &&on_JUMP_IF_##name,
#define ON_ARITHMETIC(name, result, type, value)                                                   \
    on_##name : {                                                                                  \
        OPERANDS(type);                                                                            \
        A = WORD_##result(value);                                                                  \
        GO(1);                                                                                     \
    }
#define ON_COMPARISON(name, type, truth)                                                           \
    ON_ARITHMETIC(name, i, type, truth)                                                            \
    on_JUMP_IF_##name : {                                                                          \
        OPERANDS(type);                                                                            \
        if ((truth) == ip->e)                                                                      \
            GO(ip->d);                                                                             \
        GO(1);                                                                                     \
    }
#define ON_CHECKED(name, type, faults, value)                                                      \
    on_##name : {                                                                                  \
        OPERANDS(type), z = 0;                                                                     \
        FAULT_IF(faults, x, y);                                                                    \
        A = WORD_##type(value);                                                                    \
        GO(1);                                                                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
ending interpret(machine *m, const instruction *ip, const call_frame *last) {
    static const void *const targets[OP_LAST] = {
        EACH_ARITHMETIC(AS_TARGET) EACH_COMPARISON(AS_TARGET) EACH_CHECKED(AS_TARGET)
        EACH_INSTRUCTION(AS_TARGET) EACH_COMPARISON(AS_JUMP_TARGET)};
    word *fp = m->frame->self;
    native_code *native;
    ending end;
    GO(0);

    EACH_ARITHMETIC(ON_ARITHMETIC)
    EACH_COMPARISON(ON_COMPARISON)
    EACH_CHECKED(ON_CHECKED)

on_MOVE:            A = B; GO(1);
on_MOVE_MANY:       move_words(&A, &B, (size_t)ip->d); GO(1);
on_LOAD:            A = WORDS(B)[ip->e]; GO(1);
on_LOAD_MANY:       move_words(&A, WORDS(B) + ip->e, (size_t)ip->d); GO(1);
on_STORE:           WORDS(B)[ip->e] = A; GO(1);
on_STORE_MANY:      move_words(WORDS(B) + ip->e, &A, (size_t)ip->d); GO(1);
on_LOAD_AT:         A = WORDS(B)[C.i * ip->d + ip->e]; GO(1);
on_STORE_AT:        WORDS(B)[C.i * ip->d + ip->e] = A; GO(1);
on_ADDRESS_AT:      A.u = B.u + C.u * (uint64_t)ip->d * sizeof(word); GO(1);
on_LOAD_BYTE:       A.i = ((const uint8_t *)B.p)[C.i]; GO(1);
on_STORE_BYTE:      ((uint8_t *)B.p)[C.i] = (uint8_t)A.i; GO(1);
on_LOAD_ELEMENT:    CHECK_INDEX(); A = B.o->items[C.i * ip->d + ip->e]; GO(1);
on_STORE_ELEMENT:   CHECK_INDEX(); B.o->items[C.i * ip->d + ip->e] = A; GO(1);
on_ADDRESS_ELEMENT: CHECK_INDEX(); A.p = B.o->items + C.i * ip->d; GO(1);
on_COUNT:           A.i = object_count(B.o); GO(1);
on_SHARE:           object_share(B.o); GO(1);
on_SAME_TEXT:       A.i = text_equal(text_at(&B), text_at(&C)); GO(1);
on_MATH:            A.d = ip->site->unary ? ip->site->unary(B.d) : ip->site->binary(B.d, C.d); GO(1);
on_BUILTIN:         STEP(step_builtin(m, ip, fp)); GO(1);
on_JUMP:            GO(ip->d);
on_RAISE:           end = step_raise(m, ip, B.i, C.i); goto stopped;
on_RAISE_AGAIN:     end = step_raise_again(m, ip); goto stopped;
on_RETURN_FAULT:    end = ENDED_IN_FAULT; goto returned;

on_JUMP_IF:
    if ((B.i != 0) == ip->e)
        GO(ip->d);
    GO(1);
on_OWN:
    if (UNLIKELY(!object_is_own(WORDS(B)[ip->e].o)))
        STEP(step_own(m, ip, WORDS(B) + ip->e));
    A = WORDS(B)[ip->e];
    GO(1);
on_POLL:
    if (LIKELY((m->fuel -= ip->d) >= 0))
        GO(1);
    STEP(step_poll(m, ip, false));
    if (!ip->e || !(native = native_for(m, m->frame->routine)))
        GO(1);
    end = run_native(m, native, (int)(ip - m->frame->routine->code));
    goto returned;
on_YIELD:
    m->frame->next = ip + 1;
    return ENDED_FOR_NOW;
on_CALL:
    m->frame->next = ip + 1;
    STEP(enter_callee(m, ip, fp));
    if ((native = native_for(m, m->frame->routine))) {
        end = run_native(m, native, 0);
        goto returned;
    }
    fp = m->frame->self;
    ip = m->frame->routine->code;
    GO(0);
on_RETURN:
    move_words(m->frame->result, &B, (size_t)ip->d);
    end = ENDED_WELL;
returned:
    if (UNLIKELY(end == ENDED_IN_ERROR))
        return end;
    if (m->frame == last) {
        machine_leave(m);
        return end;
    }
    machine_leave(m);
    fp = m->frame->self;
    ip = m->frame->next;
    if (LIKELY(end == ENDED_WELL))
        GO(0);
    end = step_raise_again(m, --ip);
stopped:
    if (end != ENDED_IN_FAULT)
        return end;
    GO(ip->site->handler);
}
/* clang-format on */
