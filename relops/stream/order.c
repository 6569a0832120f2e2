/* order.c: `order by` within each instant. */
#include "relops/rank/radix.h"
#include "relops/stream/netting.h"
#include "relops/stream/streams.h"

/* Lists the rows of [first, end) that have `weight`, in order. Returns how many. */
static uint32_t sort_weight(const sorter *by, const batch *item, uint32_t first, uint32_t end,
                            int weight, uint32_t *picks, sort_mark *marks) {
    uint32_t count = 0;
    for (; first < end; first++) {
        picks[count] = first;
        count += batch_weight(item, first) == weight;
    }
    if (count > 1)
        sorter_sort(by, picks, memset(marks, SORT_UNSORTED, count), count);
    return count;
}

static status order_fire(step *s, batch *item, int port) {
    (void)port;
    const order_params *params = s->params;
    sorter by = {item->columns, params->keys, params->count, 0, NULL, NULL};
    TRY(sorter_reserve(&by, item->rows, s->scratch));
    uint32_t *picks = ARENA_ARRAY(s->scratch, uint32_t, item->rows + 1);
    sort_mark *marks = ARENA_ARRAY(s->scratch, sort_mark, item->rows);
    if (!picks || !marks)
        return ERR_MEMORY;
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        end = instant_end(item, first);
        uint32_t deletions =
            item->weight ? sort_weight(&by, item, first, end, -1, picks + first, marks) : 0;
        sort_weight(&by, item, first, end, 1, picks + first + deletions, marks);
    }
    return emit_picks(s, item, picks, item->rows, true);
}

const operator_class order_class = {.name = "Order", .wrapper = WRAP_R2R, .fire = order_fire};
