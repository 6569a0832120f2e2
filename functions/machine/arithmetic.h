/* arithmetic.h: what each instruction on numbers means, written once, as C.
 *
 * The interpreter compiles these expressions, and the native back end prints them, so the two
 * cannot disagree. The operands are `x` and `y`. A type is named by its member of `word`. None of
 * the expressions has undefined behaviour. */
#pragma once

/* clang-format off */

/* X(name, type of the result, type of the operands, value) */
#define EACH_ARITHMETIC(X) \
    X(ADD_I32, i, u, (int32_t)(x + y)) \
    X(ADD_I64, u, u, x + y) \
    X(ADD_F32, f, f, x + y) \
    X(ADD_F64, d, d, x + y) \
    X(SUBTRACT_I32, i, u, (int32_t)(x - y)) \
    X(SUBTRACT_I64, u, u, x - y) \
    X(SUBTRACT_F32, f, f, x - y) \
    X(SUBTRACT_F64, d, d, x - y) \
    X(MULTIPLY_I32, i, u, (int32_t)(x * y)) \
    X(MULTIPLY_I64, u, u, x * y) \
    X(MULTIPLY_F32, f, f, x * y) \
    X(MULTIPLY_F64, d, d, x * y) \
    X(DIVIDE_F32, f, f, x / y) \
    X(DIVIDE_F64, d, d, x / y) \
    X(AND, u, u, x & y) \
    X(OR, u, u, x | y) \
    X(XOR, u, u, x ^ y) \
    X(LEFT_I32, i, u, (int32_t)(x << (y & 31))) \
    X(LEFT_I64, u, u, x << (y & 63)) \
    X(RIGHT_I32, i, i, x >> (y & 31)) \
    X(RIGHT_I64, i, i, x >> (y & 63)) \
    X(RIGHT_U64, u, u, x >> (y & 63)) \
    X(NEGATE_I32, i, u, (int32_t)(0 - x)) \
    X(NEGATE_I64, u, u, 0 - x) \
    X(NEGATE_F32, f, f, -x) \
    X(NEGATE_F64, d, d, -x) \
    X(ABS_F32, f, f, __builtin_fabsf(x)) \
    X(ABS_F64, d, d, __builtin_fabs(x)) \
    X(SQRT_F32, f, f, __builtin_sqrtf(x)) \
    X(SQRT_F64, d, d, __builtin_sqrt(x)) \
    X(I32_OF_I64, i, i, (int32_t)x) \
    X(F32_OF_I64, f, i, (float)x) \
    X(F64_OF_I64, d, i, (double)x) \
    X(F64_OF_U64, d, u, (double)x) \
    X(F32_OF_F64, f, d, (float)x) \
    X(F64_OF_F32, d, f, (double)x) \
    X(I32_OF_F64, i, d, x >= 0x1p31 ? 0x7fffffff : x > -0x1p31 ? (int32_t)x : x < 0 ? -0x7fffffff - 1 : 0) \
    X(I64_OF_F64, u, d, x >= 0x1p63 ? ~0ULL >> 1 : x > -0x1p63 ? (uint64_t)(int64_t)x : x < 0 ? 1ULL << 63 : 0) \
    X(U64_OF_F64, u, d, x >= 0x1p64 ? ~0ULL : x > 0 ? (uint64_t)x : 0)

/* X(name, type of the operands, truth). Each is an instruction, and also a jump. */
#define EACH_COMPARISON(X) \
    X(EQUAL_I64, i, x == y) \
    X(EQUAL_F32, f, x == y) \
    X(EQUAL_F64, d, x == y) \
    X(UNEQUAL_I64, i, x != y) \
    X(UNEQUAL_F32, f, x != y) \
    X(UNEQUAL_F64, d, x != y) \
    X(LESS_I64, i, x < y) \
    X(LESS_U64, u, x < y) \
    X(LESS_F32, f, x < y) \
    X(LESS_F64, d, x < y) \
    X(AT_MOST_I64, i, x <= y) \
    X(AT_MOST_U64, u, x <= y) \
    X(AT_MOST_F32, f, x <= y) \
    X(AT_MOST_F64, d, x <= y)

/* X(name, type, when it faults, value). The condition may leave the value in `z`. */
#define EACH_CHECKED(X) \
    X(DIVIDE_I32, i, y == 0, y == -1 ? (int32_t)(0 - (uint64_t)x) : (int32_t)x / (int32_t)y) \
    X(DIVIDE_I64, i, y == 0, y == -1 ? (int64_t)(0 - (uint64_t)x) : x / y) \
    X(DIVIDE_U64, u, y == 0, x / y) \
    X(MODULO_I32, i, y == 0, y == -1 ? 0 : (int32_t)x % (int32_t)y) \
    X(MODULO_I64, i, y == 0, y == -1 ? 0 : x % y) \
    X(MODULO_U64, u, y == 0, x % y) \
    X(ADD_EXACTLY, i, __builtin_add_overflow(x, y, &z), z) \
    X(SUBTRACT_EXACTLY, i, __builtin_sub_overflow(x, y, &z), z) \
    X(MULTIPLY_EXACTLY, i, __builtin_mul_overflow(x, y, &z), z) \
    X(BELOW, u, x >= y, x)

/* clang-format on */
