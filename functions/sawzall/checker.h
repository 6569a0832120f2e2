/* checker.h: checks a script's types, and builds its IR as it goes.
 *
 * Where a variable lives depends on its later uses, so this is done twice. The first pass, the
 * *survey*, marks the tree, and its IR is dropped. A variable is then a local; or, if a nested
 * function uses it, a field of the machine (at the top level) or a part of its function's *frame*,
 * a box that also holds the frame around it. One that may be undefined has a flag beside it.
 *
 * An undefined value is a fault. The first error sticks in the module; after it, every function
 * here gives a harmless result whose type is SZL(VOID). */
#pragma once

#include "functions/ir/ir.h"
#include "functions/library/library.h"
#include "functions/sawzall/compile.h"

typedef struct {
    ir_node *node;
    const szl_type *type;
} typed;

/* What `$` is the length of. It is copied to `held` only if `$` is used. */
typedef struct {
    typed container;
    ir_node *held;
} bracket;

/* A `?{ }`. */
typedef struct {
    const szl_type *wanted, *type;
    ir_node *value, *is_set, *label;
} valued_block;

typedef struct function_scope {
    struct function_scope *parent; /* NULL for the script, and for what can see only statics. */
    szl_node *syntax;
    ir_function *code;
    const szl_type *result; /* NULL unless it may return. */
    bool is_script, is_declaring_type;
    ir_node *body;
    ir_node *outer; /* The parent's frame. */
    ir_node *frame; /* NULL if it has none. */
    ir_type *frame_record;
    /* Where the checker is. Each may be NULL. */
    ir_node *break_label, *continue_label;
    valued_block *valued;
    bracket *bracket;
} function_scope;

/* Where a value or a flag is: a place, or else a part of the owner's frame. Zeros for nowhere. */
typedef struct {
    ir_node *place;
    int part;
} cell;

typedef struct symbol {
    const char *name;
    const szl_type *type;
    bool is_type;
    /* In its initializer: from the function that that is in, and from those within too. */
    bool is_being_declared, is_hidden;
    szl_node *declaration;
    function_scope *owner; /* NULL for a static or a constant. */
    cell value, flag;
    const char *lack; /* If it has a flag: the message of a use while it is undefined. */
    /* May be NULL. While this is set, nothing else has the bytes of its text, so an element can be
     * changed in place. Assigning to an element sets it, and any use of the whole clears it. */
    ir_node *is_sole_owner;
    ir_function *known; /* The only function that it ever holds; it then has no cell. */
    /* The last before it: of all, before its scope, and of those whose names have its hash. */
    struct symbol *previous, *before_scope, *namesake;
} symbol;

enum { NAME_HASHES = 512 };

typedef struct {
    symbol *last, *start;
} scope;

typedef struct {
    ir_module *m;
    const szl_options *options;
    szl_program *program;
    bool is_survey;
    ir_type *fields;
    ir_node *statics;        /* A block. */
    ir_function *make_fatal; /* Turns the last fault into an error; NULL until it is needed. */
    scope scope;
    symbol *by_hash[NAME_HASHES];
    function_scope *function;
    struct waiting_tuple *waiting; /* See resolve.c. */
    int waiting_count;
    /* How many nodes that may fault, and that may assign, have been built in this function. */
    int faults, effects;
} checker;

static inline bool szl_is_well(const checker *c) {
    return c->m->status == OK;
}

/* ---- compile.c ---- */

/* Each of these records an error, unless there is one already. */
typed szl_refuse(checker *c, span at, const char *format, ...) PRINTF_LIKE(3);
bool szl_went_well(checker *c, status outcome);
/* Zeros, in the module's arena; or NULL. */
void *szl_allocate(checker *c, size_t count, size_t size);
void *szl_keep(checker *c, const void *bytes, size_t size);
typed szl_nothing(checker *c);
/* A call of a builtin, which may fault. */
typed szl_run(checker *c, builtin *run, const void *data, const szl_type *result,
              ir_node *const *args, int count, span at);
#define SZL_RUN(c, run, data, result, at, ...)                                                     \
    szl_run(c, run, data, result, IR_NODES(__VA_ARGS__), COUNT_OF((IR_NODES(__VA_ARGS__))), at)
ir_node *szl_local(checker *c, const ir_type *type);
ir_node *szl_hold(checker *c, ir_node *block, ir_node *x);
/* NULL unless it is a constant. */
const text_ref *szl_constant_text(typed x);

/* ---- scope.c ---- */

/* Gives the scope to go back to. */
scope szl_enter_scope(checker *c);
void szl_leave_scope(checker *c, scope outer);
/* NULL after an error. */
symbol *szl_declare(checker *c, const char *name, const szl_type *type, szl_node *declaration);
/* NULL if the script has not declared it. */
symbol *szl_find(const checker *c, const char *name);
typed szl_refuse_unknown(checker *c, const szl_node *name);
/* Gives the variable its cells. */
void szl_place(checker *c, symbol *s, bool may_be_undefined);
void szl_add_flag(checker *c, symbol *s);
/* Declares a variable that starts as the local `value`, from which it is set in `block` if need be.
 */
symbol *szl_declare_set(checker *c, szl_part part, ir_node *value, ir_node *block);
/* Notes a use. False if it is out of reach. */
bool szl_reach(checker *c, symbol *s, span at);
ir_node *szl_cell(checker *c, const symbol *s, cell which);
ir_node *szl_frame_of(checker *c, const function_scope *owner);
/* A statement that faults if it is undefined. */
ir_node *szl_check_flag(checker *c, const symbol *s, span at);
/* One that must follow every change of the whole. */
ir_node *szl_set_flag(checker *c, const symbol *s, bool is_defined);
ir_node *szl_set_sole_owner(checker *c, const symbol *s, bool is_sole);
/* It is only `looked_at` if no part of its text will be kept. */
typed szl_read(checker *c, symbol *s, bool looked_at, span at);

typedef struct {
    function_scope *function;
    scope scope;
    int faults, effects;
} outer_place;

/* Starts on `f`, whose `parent`, `syntax`, `code` and `result` are set, and `outer` if it has a
 * parent. Its statements are added to its `body`. */
outer_place szl_open_function(checker *c, function_scope *f);
void szl_close_function(checker *c, outer_place outer);
/* Starts on a function that can see only statics, and that is run among them. */
outer_place szl_open_static(checker *c, function_scope *f, szl_node *syntax);
void szl_close_static(checker *c, outer_place outer);

/* ---- resolve.c ---- */

bool szl_names_type(const checker *c, const szl_node *x);
const szl_type *szl_resolve(checker *c, szl_node *x);
/* Of a part, a pair or a bare type. */
szl_part szl_resolve_part(checker *c, szl_node *x);
void szl_declare_type(checker *c, szl_node *declaration);
const szl_type *szl_array_type(checker *c, const szl_type *element);
const szl_type *szl_map_type(checker *c, const szl_type *key, const szl_type *element);
/* `parts` is kept. */
const szl_type *szl_tuple_type(checker *c, szl_part *parts, int count, span at);

/* ---- expression.c, operators.c, composite.c ---- */

/* `wanted`, which may be NULL, is only advice to composites. */
typed szl_check(checker *c, szl_node *x, const szl_type *wanted);
/* The same, and it must have a value. */
typed szl_check_value(checker *c, szl_node *x, const szl_type *wanted);
/* The same, for one of which only the length or an element is wanted. */
typed szl_look_at(checker *c, szl_node *x, const szl_type *wanted);
ir_node *szl_check_as(checker *c, szl_node *x, const szl_type *type);
/* Refuses `x` unless it is of that type. */
ir_node *szl_expect(checker *c, typed x, const szl_type *type, span at);
typed szl_length(checker *c, typed x, span at);
typed szl_element(checker *c, typed container, ir_node *index, span at);
typed szl_slice(checker *c, typed container, ir_node *from, ir_node *to, span at);
/* The index of `container`, or a bound of its slice, within `b`. */
ir_node *szl_check_index(checker *c, szl_node *x, bracket *b);
typed szl_select(checker *c, typed tuple, const szl_node *field);

typed szl_check_unary(checker *c, szl_node *x);
typed szl_check_binary(checker *c, szl_node *x, const szl_type *wanted);
/* Two operands that should be of one type. A composite takes that of the other. */
void szl_check_pair(checker *c, szl_node *const *pair, const szl_type *wanted, typed *out);
typed szl_operate(checker *c, szl_form op, typed x, typed y, span at);

/* What follows the value in a conversion. Each may be NULL. */
typedef struct {
    ir_node *base, *name;
} conversion_extras;

/* With `converts`, which may be NULL, its elements are converted to the types that are wanted. */
typed szl_check_composite(checker *c, szl_node *x, const szl_type *wanted,
                          const conversion_extras *converts);
/* How little it says of its own type: 0 if it is no composite, and 2 if it has no elements. */
int szl_vagueness(const szl_node *x);
typed szl_check_converted(checker *c, szl_node *x, const szl_type *to);
/* The value, and what follows it. */
typed szl_check_conversion(checker *c, const szl_type *to, szl_node *const *args, int count,
                           span at);

/* ---- calls.c, intrinsics.c ---- */

typed szl_check_call(checker *c, szl_node *x, const szl_type *wanted);
/* `holder`, if there is one, is the variable that it is declared as; its type is the function's. */
typed szl_check_function(checker *c, szl_node *x, symbol *holder);
ir_node *szl_closure_of(checker *c, ir_function *f, const function_scope *maker);

typedef struct {
    const char *name;
    szl_node **args;
    int count;
    const szl_type *wanted;
    span at;
} intrinsic_call;

/* Whether there is a built-in function of that name. */
bool szl_is_intrinsic(const char *name);
void szl_offer_intrinsics(nearest_name *search);
typed szl_check_intrinsic(checker *c, const intrinsic_call *call);
/* strings.c */
typed szl_check_format_call(checker *c, const intrinsic_call *call);
typed szl_check_debug(checker *c, const intrinsic_call *call);
typed szl_check_regex(checker *c, const intrinsic_call *call);
typed szl_check_saw(checker *c, const intrinsic_call *call);
/* Sets two arguments: see patterns.h. */
void szl_check_pattern(checker *c, szl_node *x, ir_node **out);

/* ---- assign.c ---- */

/* What can be assigned to: a place; or a slice, or an element of text, of the `outer` one. */
typedef struct target {
    const szl_type *type;
    ir_node *place;
    const struct target *outer;
    ir_node *from, *to;
    symbol *root;
    bool is_whole;
    span at;
} target;

/* Its indices are evaluated, and its variable checked, in `before`. */
target szl_check_target(checker *c, szl_node *x, ir_node *before);
ir_node *szl_write(checker *c, const target *t, ir_node *value);
/* `*root` is set to the variable that is changed. */
ir_node *szl_check_assignment(checker *c, szl_node *x, symbol **root);

/* ---- statement.c, declare.c, when.c, tables.c ---- */

ir_node *szl_check_statement(checker *c, szl_node *x);
typed szl_check_valued(checker *c, szl_node *x, const szl_type *wanted);
ir_node *szl_check_variable(checker *c, szl_node *x);
/* Makes it undefined, for uses that come before `*declares` has run. */
ir_node *szl_unset(checker *c, symbol *s, ir_node **declares);
/* In a scope of its own. */
ir_node *szl_check_inner(checker *c, szl_node *x);
ir_node *szl_check_when(checker *c, szl_node *x);
/* A bool: whether evaluating `x` does not fault. */
ir_node *szl_succeeds(checker *c, ir_node *x);

void szl_fill_table_type(checker *c, szl_node *x, szl_type *t);
/* Adds a table to the program, and gives its address. */
ir_node *szl_make_table(checker *c, const szl_node *declaration, const szl_type *type);
/* stdout, stderr or output; else NULL. */
const szl_table *szl_standard_table(const char *name);
ir_node *szl_check_emit(checker *c, szl_node *x);
