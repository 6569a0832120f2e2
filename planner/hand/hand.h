/* hand.h: a Brooklet program written by hand, as it is checked, and the operators that run it.
 *
 *   wiring.c   queues, variables and functions: who writes and reads what
 *   shapes.c   what travels in each queue, which gives the inputs' types and the outputs' columns
 *   call.c     the operator that calls a `def`, and the variables
 *   ends.c     the operators from rows to items, and back
 *
 * If every operator has one input queue and no variable is shared, the schedule cannot change the
 * result, and items travel a batch at a time. Otherwise the program is *ordered*, and each item
 * travels alone. */
#pragma once

#include "functions/def/shape.h"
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
    bool ordered;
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
};

status hand_check_wiring(by_hand *h, arena *a, failure *err);
/* Needs the inputs' sources. Fills in the columns of their specs, and the outputs. */
status hand_check_shapes(by_hand *h, arena *a, failure *err);

/* What a batch carries between these operators, as its payload. */
typedef struct {
    datum *items;
    int count;
    int input; /* Of the program, from which they come. */
} datum_list;

/* A batch with an empty list; NULL on failure. */
batch *datums_new(memory *mem);
/* Emits the list as one, or with `singly` each item by itself. `b` is borrowed. */
status datums_emit(step *s, int port, batch *b, bool singly);

extern const variable_class hand_variable_class;
extern const operator_class hand_call_class; /* Its parameters are a hand_operator. */

/* Merged rows have the number of their input, then every input's columns. Merge's second input is
 * the earlier in the text, and wins ties; its parameter is the number of the first. */
extern const operator_class hand_merge_class;

typedef struct {
    const hand_input *inputs;
    int count; /* If more than one, the rows are merged. */
    bool singly;
} records_params;

extern const operator_class hand_records_class;
/* Sends each merged item to the queue of its input. */
extern const operator_class hand_deal_class;
extern const operator_class hand_rows_class; /* Its parameters are a hand_output. */

extern const payload_kind datums_payload;
