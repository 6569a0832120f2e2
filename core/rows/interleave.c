#include "core/rows/interleave.h"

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

/* Which list is next is a coin toss, so nothing branches on it. Each step then waits for the one
 * before, and so the merge works from both ends at once. */
void interleave(time_list first, time_list second, uint32_t *order) {
    const int64_t *a = first.time;
    const int64_t *b = second.time;
    const size_t offset = first.count;
    size_t i = 0, j = 0, i_end = first.count, j_end = second.count;
    for (size_t safe; (safe = MIN(i_end - i, j_end - j) / 2);) {
        for (; safe; safe--) {
            size_t from_first = a[i] <= b[j];
            order[i + j] = (uint32_t)(offset + j + ((i - j - offset) & -from_first));
            i += from_first;
            j += !from_first;
            size_t to_first = a[i_end - 1] > b[j_end - 1];
            order[i_end + j_end - 1] =
                (uint32_t)(offset + j_end - 1 + ((i_end - j_end - offset) & -to_first));
            i_end -= to_first;
            j_end -= !to_first;
        }
    }
    for (uint32_t *to = order + i + j; i < i_end || j < j_end; to++)
        *to = (uint32_t)(j == j_end || (i < i_end && a[i] <= b[j]) ? i++ : offset + j++);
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
