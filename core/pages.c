#include "core/pages.h"

#include <sys/mman.h>

#include "core/clock.h"
#include "core/thread.h"

enum { HUGE_PAGE = 2 << 20, SLOW_NANOSECONDS = 2000000 };

/* The start of a mapping; the block follows. */
typedef struct {
    _Alignas(16) size_t size, faulted;
    pthread_t thread;
    bool has_thread;
    atomic_bool stopping;
} mapping;

size_t pages_round(size_t size) {
    return (size + sizeof(mapping) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE - sizeof(mapping);
}

/* Failures to trim or to advise cost only addresses or speed. */
static mapping *map_aligned(size_t size) {
    char *room =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t skew = -(uintptr_t)room % HUGE_PAGE;
    if (skew)
        (void)munmap(room, skew);
    (void)munmap(room + skew + size, HUGE_PAGE - skew);
    return (mapping *)(room + skew);
}

/* A little at a time, since no thread can map anything meanwhile. */
static void *fault_small_pages(void *context) {
    mapping *m = context;
    for (; m->faulted < m->size && !m->stopping; m->faulted += HUGE_PAGE / 2)
        (void)madvise((char *)m + m->faulted, HUGE_PAGE / 2, MADV_POPULATE_WRITE);
    return NULL;
}

/* Advice is for the whole mapping, or mremap could not move it. */
static void fault_in(mapping *m, size_t done, size_t size, page_policy *policy) {
    if (!policy->huge_is_slow)
        (void)madvise(m, size, MADV_HUGEPAGE);
    for (; done < size && !policy->huge_is_slow; done += HUGE_PAGE) {
        int64_t started = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
        ((volatile char *)m)[done] = 0;
        if (clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - started > SLOW_NANOSECONDS)
            policy->huge_is_slow = true;
    }
    if (done < size)
        (void)madvise(m, size, MADV_NOHUGEPAGE);
    *m = (mapping){.size = size, .faulted = done};
    m->has_thread =
        done < size && policy->may_use_thread && thread_start(&m->thread, fault_small_pages, m);
}

static mapping *mapping_at_rest(void *block) {
    mapping *m = (mapping *)block - 1;
    m->stopping = true;
    if (m->has_thread)
        pthread_join(m->thread, NULL);
    m->has_thread = false;
    return m;
}

void *pages_grow(void *block, size_t size, page_policy *policy) {
    size += sizeof(mapping);
    mapping *old = block ? mapping_at_rest(block) : NULL, *m = map_aligned(size);
    if (!m)
        return NULL;
    size_t old_size = old ? old->size : 0;
    if (old && mremap(old, old_size, size, MREMAP_MAYMOVE | MREMAP_FIXED, m) == MAP_FAILED) {
        (void)munmap(m, size);
        return NULL;
    }
    fault_in(m, old_size, size, policy);
    return m + 1;
}

void pages_unmap(void *block) {
    mapping *m = mapping_at_rest(block);
    (void)munmap(m, m->size);
}
