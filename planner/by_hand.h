/* by_hand.h: from a Brooklet program written by hand to operators that the executor runs. */
#pragma once

#include "planner/planner.h"

typedef struct by_hand by_hand;

/* Checks the program and its `def`s, and finds its inputs with `options->find`. The program's own
 * `def`s hide those of `options`. The result lives in `a`, as a plan does. */
status by_hand_plan(const ast_brooklet *text, const plan_options *options, arena *a, by_hand **out,
                    failure *err);
/* Each of the program's output queues, in the order declared, is one result. */
const result_shape *by_hand_result(const by_hand *h, int output);
/* As plan_translate, into a program that holds nothing else. `queues` gets one queue for each
 * output. These carry rows and no progress: a result ends when the inputs have, and the program
 * is drained. */
status by_hand_translate(const by_hand *h, translation *t, int *queues, failure *err);
