/* word_list.h: names in one string, with spaces between. */
#pragma once

#include <string.h>
#include <strings.h>

#include "core/base.h"

/* In any case. */
static inline bool word_list_has(const char *list, const char *word, size_t length) {
    for (size_t size; (size = strcspn(list, " ")); list += size + (list[size] == ' '))
        if (size == length && !strncasecmp(list, word, length))
            return true;
    return false;
}
