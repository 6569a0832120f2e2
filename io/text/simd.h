/* simd.h: which vector instructions to use. The program is built for any x86-64, and each kernel
 * that needs more is compiled apart and chosen at run time. */
#pragma once

#include "core/base.h"

/* Each includes those before it. */
typedef enum { SIMD_NONE, SIMD_AVX2, SIMD_AVX512 } simd_level;

#ifdef __x86_64__
#define HAS_X86_CODE 1
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#define AVX512                                                                                     \
    __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul,avx512f,avx512bw,avx512vl,"                 \
                          "avx512vbmi2")))

static inline simd_level simd_best(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("pclmul"))
        return SIMD_NONE;
    bool compresses_bytes = __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512vl") &&
                            __builtin_cpu_supports("avx512vbmi2");
    return compresses_bytes ? SIMD_AVX512 : SIMD_AVX2;
}
#else
#define HAS_X86_CODE 0

static inline simd_level simd_best(void) {
    return SIMD_NONE;
}
#endif
