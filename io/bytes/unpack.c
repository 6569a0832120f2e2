/* unpack.c: libarchive, which is loaded on first use: linking it would slow every start.
 *
 * It pulls its input and cannot be told to come back later, so it runs on a thread of its own,
 * which waits while the caller does all the reading. It also holds text back until it has a block
 * or sees the end. So a followed file is given an end whenever it is dry; if that cut its data
 * short, the data is unpacked again once there is more, and the text that was given passed over. */
#include "io/bytes/unpack.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

#define archive libarchive /* The name is taken by saved state. */
#include <archive.h>
#include <archive_entry.h>
#undef archive

#include "core/thread.h"

#define LIBRARY "libarchive.so.13"
/* clang-format off */
#define EACH_FUNCTION(X)                                                                           \
    X(read_new) X(read_open) X(read_next_header) X(read_data) X(read_free) X(error_string)         \
    X(entry_pathname) X(entry_filetype) X(read_support_filter_zstd) X(read_support_filter_xz)      \
    X(read_support_filter_bzip2) X(read_support_format_zip_streamable) X(read_support_format_tar)  \
    X(read_support_format_raw) X(read_support_format_empty)
/* clang-format on */
#define DECLARE(name) __typeof__(archive_##name) *(name);
#define LOAD(name) &&(*(void **)&u->name = dlsym(library, "archive_" #name))

enum { PACKED_BLOCK = 128 << 10, TEXT_BLOCK = 128 << 10 };

struct unpacker {
    EACH_FUNCTION(DECLARE)
    const char *kind;
    pthread_t thread;
    bool has_thread;
    int64_t start;         /* Where in the file the thread's data starts. */
    int64_t given, repeat; /* How much of its text has been given, and is to be passed over. */
    flow end;              /* What followed the last read. */

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    buffer packed[2]; /* The thread's, and the next; an empty one is the end. */
    buffer text[2];   /* The thread's, and the caller's, which is used from `used` on. */
    size_t used;
    bool has_packed, is_starved, saw_end, done, closing;
    char fault[200];
};

const char *unpack_kind(const buffer *first) {
    static const char *const kinds[][2] = {{"\x28\xB5\x2F\xFD", "zstd"},
                                           {"P*M\x18", "zstd"},
                                           {"\3757zX", "xz"},
                                           {"BZh", "bzip2"},
                                           {"PK\3\4", "zip"},
                                           {"PK\5\6", "zip"}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (buffer_starts_with(first, kinds[i][0], strlen(kinds[i][0])))
            return kinds[i][1];
    return NULL;
}

static void swap(buffer pair[2]) {
    buffer first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

/* ---- The library's thread ---- */

static la_ssize_t take_packed(struct libarchive *a, void *state, const void **bytes) {
    (void)a;
    unpacker *u = state;
    pthread_mutex_lock(&u->lock);
    u->is_starved = true;
    pthread_cond_signal(&u->changed);
    while (!u->has_packed && !u->closing)
        pthread_cond_wait(&u->changed, &u->lock);
    la_ssize_t length = u->closing ? ARCHIVE_FATAL : (la_ssize_t)u->packed[1].length;
    if (length > 0)
        swap(u->packed);
    u->saw_end = u->has_packed = length <= 0;
    u->is_starved = false;
    *bytes = u->packed[0].data;
    pthread_mutex_unlock(&u->lock);
    return length;
}

/* Gives libarchive's status. */
static int give_text(unpacker *u, struct libarchive *a) {
    la_ssize_t got;
    while ((got = u->read_data(a, u->text[0].data, TEXT_BLOCK)) > 0) {
        pthread_mutex_lock(&u->lock);
        while (u->used < u->text[1].length && !u->closing)
            pthread_cond_wait(&u->changed, &u->lock);
        u->text[0].length = (size_t)got;
        u->used = 0;
        swap(u->text);
        bool closing = u->closing;
        pthread_cond_signal(&u->changed);
        pthread_mutex_unlock(&u->lock);
        if (closing)
            return ARCHIVE_FATAL;
    }
    return got ? ARCHIVE_FATAL : ARCHIVE_OK;
}

static bool is_among(const char *name, const char *const *patterns) {
    while (name && *patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return name && *patterns;
}

static void unpack_entries(unpacker *u, struct libarchive *a) {
    static const char *const litter[] = {"__MACOSX/*", "*.DS_Store", NULL};
    static const char *const sheets[] = {"?Content_Types?.xml", "_rels/*",  "docProps/*",
                                         "xl/*.xml*",           "mimetype", NULL};
    struct archive_entry *entry;
    const char *fault = NULL;
    int code = u->read_open(a, u, NULL, take_packed, NULL), files = 0;
    while (code == ARCHIVE_OK && !fault &&
           ((code = u->read_next_header(a, &entry)) == ARCHIVE_OK || code == ARCHIVE_WARN)) {
        const char *name = u->entry_pathname(entry);
        code = ARCHIVE_OK;
        if (u->entry_filetype(entry) != AE_IFREG || is_among(name, litter))
            continue;
        if (is_among(name, sheets))
            fault = "it is a workbook; save the sheet as CSV";
        else if (files++)
            fault = "it holds more than one file; unpack it, and read the folder";
        else
            code = give_text(u, a);
    }
    if (fault)
        snprintf(u->fault, sizeof u->fault, "%s", fault);
    else if (code != ARCHIVE_EOF)
        snprintf(u->fault, sizeof u->fault, "its %s data is truncated or damaged (%.100s)", u->kind,
                 u->error_string(a) ? u->error_string(a) : "no reason is given");
}

static void *unpack_ahead(void *state) {
    unpacker *u = state;
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", 0); /* Or some names would be lost. */
    uselocale(utf8);
    struct libarchive *a = u->read_new();
    if (a && !(u->read_support_filter_zstd(a) | u->read_support_filter_xz(a) |
               u->read_support_filter_bzip2(a) | u->read_support_format_zip_streamable(a) |
               u->read_support_format_tar(a) | u->read_support_format_raw(a) |
               u->read_support_format_empty(a)))
        unpack_entries(u, a);
    else
        strcpy(u->fault, "libarchive cannot be set up");
    u->read_free(a);
    uselocale(LC_GLOBAL_LOCALE);
    if (utf8)
        freelocale(utf8);
    pthread_mutex_lock(&u->lock);
    u->done = true;
    pthread_cond_signal(&u->changed);
    pthread_mutex_unlock(&u->lock);
    return NULL;
}

/* ---- The caller ---- */

static status start_thread(unpacker *u) {
    u->has_thread = thread_start(&u->thread, unpack_ahead, u);
    return u->has_thread ? OK : ERR_MEMORY;
}

static status feed(unpacker *u, raw_input *from, flow *state, failure *err) {
    u->packed[1].length = 0;
    TRY(raw_read(from, &u->packed[1], PACKED_BLOCK, state, err));
    u->has_packed = *state != FLOW_DRY || from->follow;
    u->end = *state;
    pthread_cond_signal(&u->changed);
    return OK;
}

/* The thread has ended, before a followed file. */
static status await_growth(unpacker *u, raw_input *from, flow *state, failure *err) {
    int64_t end = from->offset;
    TRY(feed(u, from, state, err));
    if (*state != FLOW_MORE) {
        *state = *state == FLOW_DRY ? FLOW_DRY : FLOW_MORE; /* Any fault now stands. */
        return OK;
    }
    pthread_join(u->thread, NULL);
    u->start = from->offset = *u->fault ? u->start : end;
    u->repeat = u->given = *u->fault ? u->given : 0;
    u->done = u->has_packed = u->saw_end = false;
    *u->fault = '\0';
    return start_thread(u);
}

static status read_locked(unpacker *u, raw_input *from, buffer *out, size_t wanted, flow *state,
                          failure *err) {
    while (!u->done) {
        if (!u->has_packed)
            TRY(feed(u, from, state, err));
        if (u->used < u->text[1].length)
            break;
        if (u->is_starved && !u->has_packed)
            return OK;
        pthread_cond_wait(&u->changed, &u->lock);
    }
    size_t size = MIN(u->repeat ? (size_t)u->repeat : wanted, u->text[1].length - u->used);
    if (size && u->repeat) {
        u->repeat -= (int64_t)size;
    } else if (size) {
        buffer_append(out, u->text[1].data + u->used, size);
        u->given += (int64_t)size;
    } else if (u->saw_end && u->end == FLOW_DRY) {
        return await_growth(u, from, state, err);
    } else if (*u->fault) {
        return fail(err, ERR_IO, "cannot read %s: %s", from->label, u->fault);
    } else if (u->end < FLOW_FILE_END) { /* What follows an archive's last file is its index. */
        return feed(u, from, state, err);
    }
    u->used += size;
    *state = size ? FLOW_MORE : u->end;
    pthread_cond_signal(&u->changed);
    return buffer_status(out);
}

status unpack_read(unpacker *u, raw_input *from, buffer *out, size_t wanted, flow *state,
                   failure *err) {
    pthread_mutex_lock(&u->lock);
    status outcome = read_locked(u, from, out, wanted, state, err);
    pthread_mutex_unlock(&u->lock);
    return outcome;
}

status unpack_open(buffer *first, const raw_input *from, unpacker **out, failure *err) {
    memory *mem = first->mem;
    unpacker *u = *out = mem_alloc(mem, sizeof *u);
    if (!u)
        return ERR_MEMORY;
    *u = (unpacker){.kind = unpack_kind(first),
                    .start = from->start,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER,
                    .packed = {{.mem = mem}, *first},
                    .text = {{.mem = mem}, {.mem = mem}},
                    .has_packed = true};
    *first = (buffer){.mem = mem};
    void *library = dlopen(LIBRARY, RTLD_LAZY); /* It stays, for the next input. */
    if (!(library EACH_FUNCTION(LOAD))) {
        fail(err, ERR_IO, "cannot read %s: %s needs %s", from->label, u->kind, LIBRARY);
        return with_hint(err, ERR_IO, "Install libarchive13, or unpack the file in a pipe.");
    }
    if (!buffer_reserve(&u->text[0], TEXT_BLOCK) || !buffer_reserve(&u->text[1], TEXT_BLOCK))
        return ERR_MEMORY;
    return start_thread(u);
}

void unpack_close(unpacker *u) {
    if (!u)
        return;
    pthread_mutex_lock(&u->lock);
    u->closing = true;
    pthread_cond_signal(&u->changed);
    pthread_mutex_unlock(&u->lock);
    if (u->has_thread)
        pthread_join(u->thread, NULL);
    for (int i = 0; i < 2; i++) {
        buffer_free(&u->packed[i]);
        buffer_free(&u->text[i]);
    }
    pthread_cond_destroy(&u->changed);
    pthread_mutex_destroy(&u->lock);
    mem_free(u);
}
