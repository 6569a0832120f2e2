#include "functions/machine/type.h"

#include "functions/machine/datum.h"

const ir_type ir_void = {IR_VOID, .words = 0};
const ir_type ir_i32 = {IR_I32, .words = 1};
const ir_type ir_i64 = {IR_I64, .words = 1};
const ir_type ir_u64 = {IR_U64, .words = 1};
const ir_type ir_pointer = {IR_POINTER, .words = 1};
const ir_type ir_f32 = {IR_F32, .words = 1};
const ir_type ir_f64 = {IR_F64, .words = 1};
const ir_type ir_text = {IR_TEXT, sizeof(text_ref) / sizeof(word), .refers = true};
static const ir_member datum_words[] = {{&ir_i64, 0}, {&ir_i64, 1}, {&ir_i64, 2}};
const ir_type ir_any = {IR_ANY, sizeof(datum) / sizeof(word), .refers = true,
                        .parts = (ir_member *)datum_words, .part_count = COUNT_OF(datum_words)};
