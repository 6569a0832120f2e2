/* bytecode.h: the intermediate form once it is flat: what is interpreted, and printed as C.
 *
 * An operand is the place of a word in the frame. A word has one type throughout its routine, so
 * the collector needs no map for each instruction, and the native back end can make it a C
 * variable. Below the frame's header lie the constants, and the words that the collector must find;
 * a call copies those from a pattern. Above it lie the rest, which start with any value. */
#pragma once

#include "core/failure.h"
#include "functions/machine/arithmetic.h"
#include "functions/machine/options.h"
#include "functions/machine/type.h"

typedef struct machine machine;
typedef struct routine routine;

/* A function in C. `args` are borrowed: see value_share. `result` does not overlap them. */
typedef status builtin(machine *m, const void *data, const word *args, word *result);

/* Here a, b and c stand for the words that they name, and d and e for themselves. */
/* clang-format off */
#define EACH_INSTRUCTION(X) \
    X(MOVE)            /* a = b */ \
    X(MOVE_MANY)       /* The same, for d words. */ \
    X(LOAD)            /* a = b[e] */ \
    X(LOAD_MANY) \
    X(STORE)           /* b[e] = a */ \
    X(STORE_MANY) \
    X(LOAD_AT)         /* a = b[c * d + e] */ \
    X(STORE_AT) \
    X(ADDRESS_AT)      /* a = &b[c * d] */ \
    X(LOAD_BYTE)       /* a = byte c of b */ \
    X(STORE_BYTE) \
    X(LOAD_ELEMENT)    /* As LOAD_AT, of the array b; it faults if there is no element c. */ \
    X(STORE_ELEMENT) \
    X(ADDRESS_ELEMENT) \
    X(COUNT)           /* a = how many elements b has */ \
    X(OWN)             /* a = b[e], an array that is first copied if it is shared */ \
    X(SHARE)           /* Marks the array or map b. */ \
    X(SAME_TEXT)       /* a = b == c */ \
    X(MATH)            /* a = math(b, c) */ \
    X(BUILTIN)         /* e words from a = builtin(d words from b) */ \
    X(CALL)            /* The same, of the routine c. */ \
    X(RETURN)          /* d words from b */ \
    X(RAISE)           /* Faults, with the numbers b and c. */ \
    X(RAISE_AGAIN) \
    X(RETURN_FAULT) \
    X(YIELD) \
    X(POLL)            /* Spends d fuel. If e is set, native code can take over here. */ \
    X(JUMP)            /* By d instructions. */ \
    X(JUMP_IF)         /* The same, if the truth of b is e. So is JUMP_IF_LESS_I64, on b and c. */

#define AS_OPCODE(name, ...) OP_##name,
#define AS_JUMP(name, ...) OP_JUMP_IF_##name,
typedef enum {
    OP_NONE,
    EACH_ARITHMETIC(AS_OPCODE)
    EACH_COMPARISON(AS_OPCODE)
    EACH_CHECKED(AS_OPCODE)
    EACH_INSTRUCTION(AS_OPCODE)
    EACH_COMPARISON(AS_JUMP)
    OP_LAST
} opcode;
/* clang-format on */

static inline bool opcode_compares(opcode op) {
    return op >= OP_EQUAL_I64 && op <= OP_AT_MOST_F64;
}

static inline bool opcode_is_checked(opcode op) {
    return op >= OP_DIVIDE_I32 && op <= OP_BELOW;
}

static inline bool opcode_jumps(opcode op) {
    return op >= OP_JUMP;
}

/* What an instruction needs only when it calls out, or faults. */
typedef struct {
    span at;
    const char *message; /* Of its fault; %1 and %2 stand for the two numbers. */
    int handler;         /* How many instructions on from it a fault goes; 0 if it is an error. */
    builtin *builtin;
    const void *data;
    double (*unary)(double);
    double (*binary)(double, double);
} site;

typedef struct {
    opcode op;
    int a, b, c, d, e;
    const site *site;
} instruction;

typedef struct {
    int slot;
    const ir_type *type;
} frame_part;

/* How running a routine ended. */
typedef enum { ENDED_WELL, ENDED_IN_FAULT, ENDED_IN_ERROR, ENDED_FOR_NOW } ending;

/* Runs a routine in the frame `fp`, from its first instruction or from a POLL. */
typedef ending native_code(machine *m, word *fp, int from);

struct routine {
    const char *name;
    int number; /* In its unit. */
    const instruction *code;
    int length;
    int below, above; /* Words of the frame, on each side of where `fp` points. */
    const word *pattern;
    int parameters, parameter_words, result_words;
    frame_part *variables, *constants;
    int variable_count, constant_count;
    bool yields; /* It, or what it calls. It is then always interpreted. */
    /* These change while it runs, on any thread. */
    atomic_bool is_hot;
    native_code *_Atomic native;
};

/* A frame's header, at `fp`. */
typedef struct call_frame {
    word *fields, *self; /* Instructions read these two. */
    routine *routine;
    struct call_frame *caller;
    const instruction *next; /* While it calls or has yielded. */
    word *result;
    word *old_top;
    struct stack_segment *old_segment;
} call_frame;

enum { SLOT_FIELDS, SLOT_SELF, HEADER_WORDS = sizeof(call_frame) / sizeof(word) };

/* Routines that are run together. */
typedef struct unit {
    machine_options options;
    /* Its loops may be endless, so its garbage is collected as it runs, and it has no IR_ANY. */
    bool collects;
    routine **routines;
    int routine_count;
    struct static_variable {
        const ir_type *type;
        word *words;
    } * statics;
    int static_count;
    /* Told, on any thread, how many more instructions have been interpreted. May be NULL. */
    void (*on_work)(void *context, int64_t instructions);
    void *context;
} unit;
