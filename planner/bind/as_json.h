/* as_json.h: JSON values keep their types from input to output.
 *
 * When a result is printed as JSON, each column of a JSON input has a marked twin (carried.h). No
 * expression reads it: it only takes the column's place in the result, wherever it gets that far.
 * So filters, joins and groups are the same in every format, and a column can be compared as a
 * number and still be printed as it was written. */
#pragma once

#include "planner/bind/bind.h"

/* Appends a twin for each output of a scan. */
void add_json_twins(planner *p, node *scan);
/* As node_group. It also keeps one twin of each key that the first rows say too little about. */
const node *group_with_twins(planner *p, const node *input, index_list keys, call_list calls);
/* Puts twins in place of the columns of a stream that is a query's result. */
relation give_json_twins(planner *p, relation r);
