/* order.c: `order by` within each instant, by a merge sort of row numbers. */
#include "relops/stream/netting.h"
#include "relops/stream/streams.h"

typedef struct {
    const order_params *params;
    const batch *item;
    row_layout layout;
    const uint64_t *rows;
    uint32_t *spare;
} sorter;

static bool comes_before(const sorter *by, uint32_t a, uint32_t b) {
    if (batch_weight(by->item, a) != batch_weight(by->item, b))
        return batch_weight(by->item, a) < 0;
    size_t words = (size_t)by->layout.words;
    return row_compare(&by->layout, by->params->keys, by->params->count, by->rows + a * words,
                       by->rows + b * words) < 0;
}

static void merge_sort(const sorter *by, uint32_t *picks, uint32_t count) {
    if (count < 2)
        return;
    uint32_t half = count / 2;
    merge_sort(by, picks, half);
    merge_sort(by, picks + half, count - half);
    memcpy(by->spare, picks, half * sizeof *picks);
    for (uint32_t left = 0, right = half, to = 0; left < half; to++)
        picks[to] = right < count && comes_before(by, picks[right], by->spare[left])
                        ? picks[right++]
                        : by->spare[left++];
}

static status order_fire(step *s, batch *item, int port) {
    (void)port;
    sorter by = {.params = s->params, .item = item};
    TRY(layout_make(&by.layout, s->input, s->scratch));
    by.rows = rows_pack(&by.layout, item->columns, NULL, 0, item->rows, s->scratch);
    by.spare = ARENA_ARRAY(s->scratch, uint32_t, item->rows);
    uint32_t *picks = ARENA_ARRAY(s->scratch, uint32_t, item->rows);
    if (!by.rows || !by.spare || !picks)
        return ERR_MEMORY;
    for (uint32_t i = 0; i < item->rows; i++)
        picks[i] = i;
    for (uint32_t first = 0, end; first < item->rows; first = end) {
        end = instant_end(item, first);
        merge_sort(&by, picks + first, end - first);
    }
    return emit_picks(s, item, picks, item->rows, true);
}

const operator_class order_class = {.name = "Order", .wrapper = WRAP_R2R, .fire = order_fire};
