/* hand.h: a Brooklet program written by hand, as it is checked, and the operators that run it.
 *
 *   wiring.c   queues, variables and functions: who writes and reads what
 *   shapes.c   what travels in each queue, which gives the inputs' types and the outputs' columns
 *   compile.c  one routine for each chain of functions that fusion has welded
 *   call.c     the operator that runs such a routine, and the variables
 *   merge.c    the operators that make several inputs take turns
 *
 * If every operator has one input queue and no variable is shared, the schedule cannot change the
 * result, and items travel a batch at a time. Otherwise the program is *ordered*, and each item
 * travels alone. */
#pragma once

#include "functions/def/shape.h"
#include "functions/machine/bytecode.h"
#include "planner/by_hand.h"

typedef struct {
    def_name name;
    bool has_reader; /* Being an output counts. */
    const shape *shape;
} hand_queue;

typedef struct {
    const char *name;
    int first_user;
    const shape *shape;
} hand_variable;

typedef struct {
    const ast_operator *text;
    const def_function *function;
    operator_decl wiring; /* By the numbers of this program's queues and variables. */
} hand_operator;

/* Input i feeds queue i. */
typedef struct {
    source *source;
    scan_spec spec;
    const text_ref *keys; /* Of the spec's columns. */
} hand_input;

typedef struct {
    int queue;
    span at;
    result_shape shape;
    const text_ref *keys; /* Of its columns; NULL if an item is itself the one column. */
} hand_output;

struct by_hand {
    const ast_brooklet *text;
    def_module module;
    hand_queue *queues;
    hand_variable *variables;
    int queue_count, variable_count;
    hand_operator *operators; /* These three are as many as the text has. */
    hand_input *inputs;
    hand_output *outputs;
    bool ordered;
    bool may_resume; /* So its inputs keep every column, and its variables may hold anything. */
    failure *err;
};

status hand_check_wiring(by_hand *h, arena *a, failure *err);
/* Needs the inputs' sources. Fills in the columns of their specs, and the outputs. */
status hand_check_shapes(by_hand *h, arena *a, failure *err);

static inline bool hand_is_merged(const by_hand *h) {
    return h->ordered && h->text->input_count > 1;
}

/* ---- Compiled operators ---- */

/* The parameters of a stage until it is compiled. One is set: it is Records, which makes items of
 * rows; a function; or Rows, which makes rows of items. */
typedef struct {
    const hand_input *input;
    const hand_operator *call;
    const hand_output *output;
} hand_part;

/* The machine's fields start with these, and then the addresses of the variables. */
enum { ITEMS_FIELD, HEAP_FIELD, FIRST_VARIABLE_FIELD };
/* Those of an output start with these, and then two for each column. Items are one column. */
enum { COUNT_FIELD, CAPACITY_FIELD, FIRST_COLUMN_FIELD };

typedef struct {
    int first_field;
    const ir_type *item; /* NULL if it gets rows. */
} chain_output;

/* The parameters of a stage once it is compiled. */
typedef struct {
    const unit *unit;
    routine **routines; /* For each input queue. See item_loop. */
    bool reads_rows, emits_singly;
    int first_row_field, field_count;
    int read_count, write_count;
    chain_output *outputs;
    int output_count;
} hand_chain;

/* For the program's `compile`; the context is the by_hand. */
status hand_compile(void *context, program *p);
extern const operator_class hand_chain_class;
extern const variable_class hand_variable_class;
/* Makes room for one more item in the output whose number it is given. */
builtin hand_grow_output;

/* What a batch carries between these operators, as its payload. It has a row for each item. */
typedef struct {
    const word *words;
    int input; /* Of the program, from which they come. */
} item_list;

extern const payload_kind items_payload;
/* Emits the item at `words`, which are in `lender`, as a batch of its own. */
status items_emit_one(step *s, int port, batch *lender, item_list item);

/* ---- Merged inputs ---- */

/* Merged rows have the number of their input, then every input's columns. Merge's second input is
 * the earlier in the text, and wins ties; its parameter is the number of the first. */
extern const operator_class hand_merge_class;
/* Makes a datum of each merged row. Its parameter is the by_hand. */
extern const operator_class hand_records_class;
/* Sends each merged item to the queue of its input. */
extern const operator_class hand_deal_class;
