/* memory.c: malloc with a header that names the block's account.
 *
 * Batch-sized blocks are rounded up to one of four sizes per power of two and kept for reuse.
 * Left to malloc, they would go back to the system and be faulted in again for every batch. */
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct header {
    union {
        memory *account;
        struct header *next_cached;
    };
    size_t size; /* Including this header. */
} header;

enum {
    CACHE_LINE = 64,
    SMALLEST_CACHED_BITS = 12,
    LARGEST_CACHED = 2 << 20,
    CACHE_LIMIT = 12 << 20
};

/* A sanitizer must see every block freed, and does not follow mremap. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define CACHE_BLOCKS false
#elif defined(__has_feature)
#define CACHE_BLOCKS (!__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer))
#else
#define CACHE_BLOCKS true
#endif

void memory_init(memory *root, size_t limit) {
    *root = (memory){.root = root, .limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void memory_init_child(memory *child, memory *parent) {
    *child = (memory){.root = parent->root};
}

void memory_destroy(memory *root) {
    for (int i = 0; i < MEMORY_CACHE_CLASSES; i++) {
        while (root->cache[i]) {
            header *block = root->cache[i];
            root->cache[i] = block->next_cached;
            free(block);
        }
    }
    root->cached = 0;
}

static bool is_cached_size(size_t size) {
    return CACHE_BLOCKS && size > 1U << SMALLEST_CACHED_BITS && size <= LARGEST_CACHED;
}

static bool is_mapped_size(size_t size) {
    return CACHE_BLOCKS && size > LARGEST_CACHED;
}

/* Rounds `*size` up to its class's, and returns the class. */
static int cache_class(size_t *size) {
    int bits = 63 - __builtin_clzll(*size - 1);
    size_t quarters = ((*size - 1) >> (bits - 2)) + 1;
    *size = quarters << (bits - 2);
    return (bits - SMALLEST_CACHED_BITS) * 4 + (int)quarters - 5;
}

static size_t with_header(size_t size) {
    size += sizeof(header);
    return is_mapped_size(size) ? pages_round(size) : size;
}

static size_t count_up(memory *mem, size_t size) {
    size_t used = atomic_fetch_add_explicit(&mem->used, size, memory_order_relaxed) + size;
    if (used > atomic_load_explicit(&mem->peak, memory_order_relaxed))
        atomic_store_explicit(&mem->peak, used, memory_order_relaxed);
    return used;
}

static void refund(memory *mem, size_t size) {
    atomic_fetch_sub_explicit(&mem->root->used, size, memory_order_relaxed);
    if (mem != mem->root)
        atomic_fetch_sub_explicit(&mem->used, size, memory_order_relaxed);
}

static bool charge(memory *mem, size_t size) {
    memory *root = mem->root;
    if (atomic_load_explicit(&root->fail_after, memory_order_relaxed) > 0 &&
        atomic_fetch_sub(&root->fail_after, 1) == 1)
        return false;
    size_t used = atomic_load_explicit(&root->used, memory_order_relaxed);
    if (size > root->limit || used > root->limit - size) {
        root->over_limit = true;
        return false;
    }
    count_up(root, size);
    if (mem != root)
        count_up(mem, size);
    return true;
}

bool mem_charge(memory *mem, size_t size) {
    return charge(mem, size);
}

void mem_refund(memory *mem, size_t size) {
    refund(mem, size);
}

static header *take_cached(memory *root, int class) {
    pthread_mutex_lock(&root->lock);
    header *block = root->cache[class];
    if (block) {
        root->cache[class] = block->next_cached;
        root->cached -= block->size;
    }
    pthread_mutex_unlock(&root->lock);
    return block;
}

static bool put_cached(memory *root, header *block) {
    size_t size = block->size;
    int class = cache_class(&size);
    pthread_mutex_lock(&root->lock);
    bool fits = root->cached + size <= CACHE_LIMIT;
    if (fits) {
        block->next_cached = root->cache[class];
        root->cache[class] = block;
        root->cached += size;
    }
    pthread_mutex_unlock(&root->lock);
    return fits;
}

static void *allocate(memory *mem, size_t size, bool zeroed) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size_t total = with_header(size);
    int class = is_cached_size(total) ? cache_class(&total) : -1;
    if (!charge(mem, total))
        return NULL;
    header *block = class >= 0 ? take_cached(mem->root, class) : NULL;
    if (block && zeroed)
        memset(block + 1, 0, size);
    if (!block)
        block = is_mapped_size(total) ? pages_grow(NULL, total, &mem->root->pages)
                : zeroed              ? calloc(1, total)
                                      : malloc(total);
    if (!block) {
        refund(mem, total);
        return NULL;
    }
    *block = (header){.account = mem, .size = total};
    return block + 1;
}

void *mem_alloc(memory *mem, size_t size) {
    return allocate(mem, size, false);
}

void *mem_zalloc(memory *mem, size_t size) {
    return allocate(mem, size, true);
}

void mem_free(void *block) {
    if (!block)
        return;
    header *h = (header *)block - 1;
    memory *root = h->account->root;
    refund(h->account, h->size);
    if (is_mapped_size(h->size))
        pages_unmap(h);
    else if (!is_cached_size(h->size) || !put_cached(root, h))
        free(h);
}

void *mem_resize(memory *mem, void *block, size_t size) {
    if (!block || size > SIZE_MAX / 2)
        return mem_alloc(mem, size);
    header *old = (header *)block - 1;
    memory *account = old->account;
    size_t total = with_header(size);
    if (total <= old->size)
        return block;
    /* The cache gets the block when it is freed, so it must come from there too. */
    if (is_cached_size(total) || is_mapped_size(total) != is_mapped_size(old->size)) {
        void *moved = mem_alloc(account, size);
        if (moved) {
            memcpy(moved, block, old->size - sizeof *old);
            mem_free(block);
        }
        return moved;
    }
    size_t added = total - old->size;
    if (!charge(account, added))
        return NULL;
    header *moved =
        is_mapped_size(total) ? pages_grow(old, total, &account->root->pages) : realloc(old, total);
    if (!moved) {
        refund(account, added);
        return NULL;
    }
    moved->size = total;
    return moved + 1;
}

void *mem_resize_lines(memory *mem, char **block, size_t kept, size_t size) {
    size_t old_skew = -(uintptr_t)*block % CACHE_LINE;
    char *grown = mem_resize(mem, *block, size + CACHE_LINE);
    if (!grown)
        return NULL;
    *block = grown;
    size_t skew = -(uintptr_t)grown % CACHE_LINE;
    return skew == old_skew ? grown + skew : memmove(grown + skew, grown + old_skew, kept);
}

char *mem_strdup(memory *mem, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = mem_alloc(mem, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

status mem_grow(memory *mem, void *items, size_t *capacity, size_t wanted, size_t size) {
    if (wanted <= *capacity)
        return OK;
    size_t grown = MAX(wanted, mem_next_capacity(*capacity, size));
    size_t bytes;
    if (__builtin_mul_overflow(grown, size, &bytes))
        return ERR_MEMORY;
    char *block;
    memcpy(&block, items, sizeof block);
    block = mem_resize(mem, block, bytes);
    if (!block)
        return ERR_MEMORY;
    memset(block + *capacity * size, 0, bytes - *capacity * size);
    memcpy(items, &block, sizeof block);
    *capacity = grown;
    return OK;
}

void *mem_alloc_callback(size_t size, void *mem) {
    return mem_alloc(mem, size);
}

void mem_free_callback(void *block, void *mem) {
    (void)mem;
    mem_free(block);
}
