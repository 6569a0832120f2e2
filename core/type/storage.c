#include "core/type/storage.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/archive.h"

int compare_integer_slots(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

int compare_real_slots(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

int compare_text_slots(const void *a, const void *b) {
    return text_compare(a, b);
}

uint64_t hash_integer_slot(const void *slot) {
    return XXH3_64bits(slot, sizeof(int64_t));
}

uint64_t hash_real_slot(const void *slot) {
    double x = *(const double *)slot + 0.0; /* -0 becomes 0. */
    return XXH3_64bits(&x, sizeof x);
}

uint64_t hash_text_slot(const void *slot) {
    const text_ref *text = slot;
    return XXH3_64bits(text_data(text), text->length);
}

void persist_integer_slot(archive *a, void *slot) {
    archive_i64(a, slot);
}

void persist_real_slot(archive *a, void *slot) {
    archive_f64(a, slot);
}

void persist_text_slot(archive *a, void *slot) {
    archive_text(a, slot);
}
