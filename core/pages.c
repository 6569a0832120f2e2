#include "core/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

static size_t in_pages(size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

/* Failures to trim or to advise cost only addresses or speed. */
void *pages_map(size_t size) {
    size = in_pages(size);
    char *room =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    size_t skew = -(uintptr_t)room % HUGE_PAGE;
    if (skew)
        pages_unmap(room, skew);
    pages_unmap(room + skew + size, HUGE_PAGE - skew);
    (void)madvise(room + skew, size, MADV_HUGEPAGE);
    return room + skew;
}

void *pages_grow(void *block, size_t old_size, size_t size) {
    void *place = pages_map(size);
    if (!place || mremap(block, in_pages(old_size), in_pages(size), MREMAP_MAYMOVE | MREMAP_FIXED,
                         place) != MAP_FAILED)
        return place;
    pages_unmap(place, size);
    return NULL;
}

void pages_unmap(void *block, size_t size) {
    (void)munmap(block, size);
}
