/* storage.h: the part of a descriptor that follows from how its values are stored. */
#pragma once

#include "core/type/value.h"

#define STORED_AS_INTEGER                                                                          \
    .storage = STORAGE_INTEGER, .width = sizeof(int64_t), .compare = compare_integer_slots,        \
    .hash = hash_integer_slot, .persist = persist_integer_slot
#define STORED_AS_REAL                                                                             \
    .storage = STORAGE_REAL, .width = sizeof(double), .compare = compare_real_slots,               \
    .hash = hash_real_slot, .persist = persist_real_slot
#define STORED_AS_TEXT                                                                             \
    .storage = STORAGE_TEXT, .width = sizeof(text_ref), .owns_memory = true,                       \
    .compare = compare_text_slots, .hash = hash_text_slot, .persist = persist_text_slot

int compare_integer_slots(const void *a, const void *b);
int compare_real_slots(const void *a, const void *b);
int compare_text_slots(const void *a, const void *b);
uint64_t hash_integer_slot(const void *slot);
uint64_t hash_real_slot(const void *slot);
uint64_t hash_text_slot(const void *slot);
void persist_integer_slot(struct archive *a, void *slot);
void persist_real_slot(struct archive *a, void *slot);
void persist_text_slot(struct archive *a, void *slot);
