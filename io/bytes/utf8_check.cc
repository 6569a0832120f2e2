#include "io/bytes/utf8_check.h"

#include <simdjson.h>

bool utf8_is_valid(const char *text, size_t length) {
    return simdjson::validate_utf8(text, length);
}
