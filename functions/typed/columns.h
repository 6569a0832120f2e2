/* columns.h: compiled code reads and writes the columns of a batch in place.
 *
 * Each column has two of the machine's fields: its values, and a byte for each that is 0 for NULL.
 */
#pragma once

#include "functions/typed/typed.h"

enum { FIELDS_OF_COLUMN = 2 };

/* Sets the two `fields` of a column that is read. With a `mask` of 0, every row has its first
 * value. What must be converted is put in `a`. `all_valid` has a 1 for each row. */
status column_offer(const vector *v, uint32_t rows, uint32_t mask, const uint8_t *all_valid,
                    arena *a, word *fields);
/* The value in a row of column `c` of those that `row_typing` describes. */
typed typed_column(const generator *g, const typing *row_typing, int c, ir_node *row);

/* A column that is written. */
typedef struct written_column {
    value_type type;
    int first_field;
    /* Words the fault, for a value that does not convert. */
    status (*refuse)(const struct written_column *column, const datum *x, failure *err);
    const void *context;
    int number;
} written_column;

/* Stores as datum_to_cell does. Long text is borrowed, perhaps from the machine's heap. `row` is
 * held, and `column` is copied. */
ir_node *column_store(const generator *g, const written_column *column, ir_node *row, typed x);

/* A loop over the items from the function's next parameter up to the one after it. It gives the
 * item at which it stopped, which is early if the heap is to be cleared. `body` is built already,
 * on the place `item`. It needs `heap_field`, to be set to the address of the heap's total. */
typedef struct {
    ir_node *item, *end;
} item_loop;

item_loop item_loop_begin(const generator *g);
void item_loop_end(const generator *g, item_loop loop, ir_node *body, int heap_field);
