/* gzip.c: ISA-L's inflater between two rings of blocks.
 *
 * The caller does all the reading, so files, pipes and following need no care here. The inflater
 * takes the same steps on either thread, so the text that precedes a fault is the same too. */
#include "io/bytes/gzip.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

#include "core/thread.h"

enum { DEPTH = 16, BLOCKS_BEFORE_THREAD = 4, TEXT_BLOCK = (256 << 10) - 1, RESERVED_FLAGS = 0xE0 };

/* Blocks `taken` to `given`, modulo the depth, are the consumer's; the others are the producer's.
 */
typedef struct {
    buffer blocks[DEPTH];
    size_t taken, given;
    size_t used; /* Of the oldest block. Only the consumer looks at this. */
} block_ring;

struct gzip_stream {
    /* The inflater's. */
    struct inflate_state isal;
    struct isal_gzip_header header;
    enum { BETWEEN_MEMBERS, IN_HEADER, IN_BODY } place;

    /* The caller's. */
    bool may_start, has_thread, at_file_end;
    pthread_t thread;

    pthread_mutex_t lock; /* Guards the rings' counts, and these. */
    pthread_cond_t changed;
    block_ring packed, text;
    size_t depth; /* 1 until there is a thread. */
    bool damaged, closing;
};

/* Inflates from `isal.next_in` as far as the end of a member. False if the data is damaged. */
static bool inflate_member(gzip_stream *g) {
    struct inflate_state *z = &g->isal;
    if (g->place == BETWEEN_MEMBERS) {
        for (; z->avail_in && !*z->next_in; z->avail_in--)
            z->next_in++;
        if (!z->avail_in)
            return true;
        if (z->avail_in > 1 && memcmp(z->next_in, "\x1F\x8B", 2) != 0)
            return false;
        isal_inflate_reset(z);
        g->header = (struct isal_gzip_header){0};
        g->place = IN_HEADER;
    }
    /* isal_inflate would read the header too, but misreads one that comes in parts. */
    if (g->place == IN_HEADER) {
        int code = isal_read_gzip_header(z, &g->header);
        if (code != ISAL_DECOMP_OK || g->header.flags & RESERVED_FLAGS)
            return code == ISAL_END_INPUT;
        z->crc_flag = ISAL_GZIP_NO_HDR_VER;
    }
    int code = isal_inflate(z);
    g->place = z->block_state == ISAL_BLOCK_FINISH ? BETWEEN_MEMBERS : IN_BODY;
    return code == ISAL_DECOMP_OK;
}

static bool can_step(const gzip_stream *g) {
    return !g->damaged && g->packed.taken < g->packed.given &&
           g->text.given - g->text.taken < g->depth;
}

/* Makes up to one block of text. Called with the lock held, which it gives up meanwhile. */
static void step(gzip_stream *g) {
    struct inflate_state *z = &g->isal;
    const buffer *packed = &g->packed.blocks[g->packed.taken % g->depth];
    buffer *text = &g->text.blocks[g->text.given % g->depth];
    pthread_mutex_unlock(&g->lock);
    z->next_in = (uint8_t *)packed->data + g->packed.used;
    z->avail_in = (uint32_t)(packed->length - g->packed.used);
    z->next_out = (uint8_t *)text->data;
    z->avail_out = TEXT_BLOCK;
    text->length = 0;
    bool sound;
    do {
        if ((sound = inflate_member(g)))
            text->length = TEXT_BLOCK - z->avail_out;
    } while (sound && z->avail_in && z->avail_out);
    /* With no room left, the inflater may be holding text back. */
    bool spent = !z->avail_in && z->avail_out;
    g->packed.used = spent ? 0 : packed->length - z->avail_in;
    pthread_mutex_lock(&g->lock);
    g->packed.taken += spent;
    g->text.given += text->length > 0;
    g->damaged = !sound;
    pthread_cond_signal(&g->changed);
}

static void *inflate_ahead(void *stream) {
    gzip_stream *g = stream;
    pthread_mutex_lock(&g->lock);
    while (!g->closing) {
        if (can_step(g))
            step(g);
        else
            pthread_cond_wait(&g->changed, &g->lock);
    }
    pthread_mutex_unlock(&g->lock);
    return NULL;
}

/* Called when the rings are empty. Signals are the host's, so the thread blocks them. If it cannot
 * start, the caller goes on inflating. */
static status start_thread(gzip_stream *g) {
    g->may_start = false;
    for (int i = 1; i < DEPTH; i++)
        if (!buffer_reserve(&g->text.blocks[i], TEXT_BLOCK))
            return ERR_MEMORY;
    g->depth = DEPTH;
    g->has_thread = thread_start(&g->thread, inflate_ahead, g);
    return OK;
}

/* Reads into the free blocks. The lock is held, as in `step`. */
static status read_packed(gzip_stream *g, raw_input *from, flow *state, failure *err) {
    *state = g->at_file_end ? FLOW_FILE_END : FLOW_MORE;
    while (*state == FLOW_MORE && g->packed.given - g->packed.taken < g->depth) {
        buffer *block = &g->packed.blocks[g->packed.given % g->depth];
        pthread_mutex_unlock(&g->lock);
        block->length = 0;
        status outcome = raw_read(from, block, GZIP_BLOCK, state, err);
        pthread_mutex_lock(&g->lock);
        TRY(outcome);
        g->packed.given += block->length > 0;
    }
    g->at_file_end = *state == FLOW_FILE_END;
    pthread_cond_signal(&g->changed);
    return OK;
}

/* Gives FLOW_MORE if there is a block of text, and else the state of the input. */
static status await_text(gzip_stream *g, raw_input *from, flow *state, failure *err) {
    if (g->has_thread || g->text.taken == g->text.given)
        TRY(read_packed(g, from, state, err));
    while (g->text.taken == g->text.given && can_step(g)) {
        if (g->has_thread)
            pthread_cond_wait(&g->changed, &g->lock);
        else
            step(g);
    }
    if (g->text.taken < g->text.given)
        *state = FLOW_MORE;
    else if (g->damaged || (*state >= FLOW_FILE_END && g->place != BETWEEN_MEMBERS))
        return fail(err, ERR_IO, "cannot read %s: its gzip data is %s", from->label,
                    g->damaged ? "damaged" : "truncated");
    return OK;
}

status gzip_read(gzip_stream *g, raw_input *from, buffer *out, size_t wanted, flow *state,
                 failure *err) {
    if (g->may_start && g->packed.taken >= BLOCKS_BEFORE_THREAD &&
        g->packed.taken == g->packed.given && g->text.taken == g->text.given)
        TRY(start_thread(g));
    pthread_mutex_lock(&g->lock);
    status outcome = await_text(g, from, state, err);
    bool has_text = g->text.taken < g->text.given;
    pthread_mutex_unlock(&g->lock);
    if (outcome != OK || !has_text)
        return outcome;
    const buffer *text = &g->text.blocks[g->text.taken % g->depth];
    size_t size = MIN(wanted, text->length - g->text.used);
    buffer_append(out, text->data + g->text.used, size);
    if ((g->text.used += size) == text->length) {
        pthread_mutex_lock(&g->lock);
        g->text.used = 0;
        g->text.taken++;
        pthread_cond_signal(&g->changed);
        pthread_mutex_unlock(&g->lock);
    }
    return buffer_status(out);
}

gzip_stream *gzip_open(buffer *first, bool ahead) {
    gzip_stream *g = mem_zalloc(first->mem, sizeof *g);
    if (!g)
        return NULL;
    isal_inflate_init(&g->isal);
    g->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    g->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    g->may_start = ahead;
    g->depth = g->packed.given = 1;
    for (int i = 0; i < DEPTH; i++)
        g->packed.blocks[i].mem = g->text.blocks[i].mem = first->mem;
    g->packed.blocks[0] = *first;
    *first = (buffer){.mem = first->mem};
    if (buffer_reserve(&g->text.blocks[0], TEXT_BLOCK))
        return g;
    gzip_close(g);
    return NULL;
}

void gzip_close(gzip_stream *g) {
    if (!g)
        return;
    pthread_mutex_lock(&g->lock);
    g->closing = true;
    pthread_cond_signal(&g->changed);
    pthread_mutex_unlock(&g->lock);
    if (g->has_thread)
        pthread_join(g->thread, NULL);
    for (int i = 0; i < DEPTH; i++) {
        buffer_free(&g->packed.blocks[i]);
        buffer_free(&g->text.blocks[i]);
    }
    pthread_cond_destroy(&g->changed);
    pthread_mutex_destroy(&g->lock);
    mem_free(g);
}
