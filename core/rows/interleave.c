#include "core/rows/interleave.h"

#include <string.h>

uint32_t times_through(time_list list, int64_t time) {
    uint32_t low = 0;
    uint32_t high = list.count;
    if (!high || list.time[high - 1] <= time)
        return high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (list.time[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

ALWAYS_INLINE size_t either(size_t first, size_t a, size_t b) {
    return __builtin_expect_with_probability(first, 1, 0.5) ? a : b;
}

/* Which list is next is a coin toss, so nothing branches on it. Each step then waits for the one
 * before, and so the merge works from both ends at once. */
void interleave(time_list first, time_list second, uint32_t *order) {
    const int64_t *a = first.time;
    const int64_t *b = second.time;
    const size_t offset = first.count;
    size_t i = 0, j = 0, i_end = first.count, j_end = second.count;
    uint32_t *front = order, *back = order + i_end + j_end;
    /* In a self-join the lists have the same times, and where those all differ they take turns. */
    for (; a == b && i + 1 < MIN(i_end, j_end) && a[i] < a[i + 1]; front += 2, j++, i++)
        memcpy(front, (const uint32_t[]){(uint32_t)i, (uint32_t)(offset + i)}, 2 * sizeof *front);
    for (size_t safe; (safe = MIN(i_end - i, j_end - j) / 2);) {
        for (const uint32_t *stop = front + safe; front < stop;) {
            size_t from_first = a[i] <= b[j];
            *front++ = (uint32_t)either(from_first, i, offset + j);
            i += from_first;
            j += 1 - from_first;
            size_t to_first = a[i_end - 1] > b[j_end - 1];
            i_end -= to_first;
            j_end -= 1 - to_first;
            *--back = (uint32_t)either(to_first, i_end, offset + j_end);
        }
    }
    while (front < back)
        *front++ = (uint32_t)(j == j_end || (i < i_end && a[i] <= b[j]) ? i++ : offset + j++);
}

void interleave_limit(time_list *first, time_list *second, uint32_t room) {
    if (first->count > room) {
        first->count = room;
        second->count = times_through(*second, first->time[room] - 1);
    }
    if (second->count > room) {
        second->count = room;
        first->count = times_through(*first, second->time[room]);
    }
}
