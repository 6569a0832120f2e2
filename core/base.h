/* base.h: what every file needs: status codes and a few macros. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every status but OK and ERR_MEMORY comes with a `failure` that explains it. Running out of
 * memory needs no words where it happens: the executor or the engine supplies them. */
typedef enum {
    OK,
    ERR_QUERY,  /* The statement is wrong, or asks for what is not supported. */
    ERR_DATA,   /* A value or a row cannot be processed. */
    ERR_IO,     /* An input or output failed. */
    ERR_USAGE,  /* An option or an argument is wrong. */
    ERR_MEMORY, /* An allocation failed, or would pass the limit. */
    ERR_STOPPED /* The host asked to stop, or closed the output. */
} status;

/* Returns from the caller if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        status tried = (call);                                                                     \
        if (UNLIKELY(tried != OK))                                                                 \
            return tried;                                                                          \
    } while (0)

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Division that rounds toward minus infinity; `b` is positive. */
static inline int64_t floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}
