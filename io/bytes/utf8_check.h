/* utf8_check.h: simdjson's test of UTF-8, for C. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C"
#endif
    bool
    utf8_is_valid(const char *text, size_t length);
