/* files.c: FileReader and FileWriter. A number is 4 bytes, little-endian. Bits travel to Output a
 * byte each, so that it can count them, and it packs them. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/paths.h"
#include "planner/streamit/running.h"

static status fail_to_read(const si_actor *a, failure *err) {
    return fail_at(err, ERR_IO, a->at, "cannot read %s: %m", a->path);
}

/* Reads `wanted` bytes, or as many as there are. */
static status read_bytes(si_state *v, uint8_t *bytes, size_t wanted, size_t *got, failure *err) {
    if (v->fd < 0 && ((v->fd = open(v->actor->path, O_RDONLY | O_CLOEXEC)) < 0 ||
                      (v->offset && lseek(v->fd, v->offset, SEEK_SET) < 0)))
        return fail_to_read(v->actor, err);
    for (*got = 0; *got < wanted && !v->is_spent;) {
        ssize_t count = read(v->fd, bytes + *got, wanted - *got);
        const atomic_bool *interrupted = v->machine.unit->options.interrupted;
        if (count < 0 && errno != EINTR)
            return fail_to_read(v->actor, err);
        v->is_spent = !count || (count < 0 && interrupted && *interrupted);
        *got += (size_t)MAX(count, 0);
    }
    v->offset += (int64_t)*got;
    return OK;
}

static word decode(const uint8_t *bytes, size_t place, si_type_kind kind) {
    if (kind == SI_BIT)
        return (word){.i = bytes[place / 8] >> (7 - place % 8) & 1};
    uint32_t bits = le32toh((uint32_t)load_bytes((const char *)bytes + 4 * place, 4));
    return (word){.i = kind == SI_INT ? (int64_t)(int32_t)bits : (int64_t)bits};
}

/* The bytes are read into the room for their items, and spread out from the back. */
status si_read_file(si_sweep *w, si_state *v, int64_t firings) {
    si_type_kind kind = v->actor->stream->output->kind;
    si_tape *out;
    size_t got = 0;
    TRY(si_make_room(w, v, 0, firings * v->actor->rates.push, &out));
    word *items = si_tape_item(out, out->tail);
    TRY(read_bytes(v, (uint8_t *)items, (size_t)firings * (kind == SI_BIT ? 1 : 4), &got,
                   w->step->err));
    size_t count = kind == SI_BIT ? got * 8 : got / 4;
    for (size_t i = count; i--;)
        items[i] = decode((const uint8_t *)items, i, kind);
    return si_deliver(w, v, 0, (int64_t)count);
}

/* The items are packed where they lie. */
status si_write_file(si_sweep *w, si_state *v, int64_t firings) {
    si_type_kind kind = v->actor->stream->input->kind;
    word *items = si_tape_item(v->inputs, v->inputs->head);
    size_t size = kind == SI_BIT ? 1 : 4;
    for (size_t i = 0; i < (size_t)firings; i++) {
        uint32_t bits =
            htole32((uint32_t)(kind == SI_FLOAT ? word_of_f32(items[i].f) : items[i]).u);
        memcpy((char *)items + i * size, &bits, size);
    }
    v->inputs->head += firings;
    return console_write(&w->console, FIRST_FILE_CHANNEL + v->actor->file, items,
                         (size_t)firings * size);
}

/* ---- Planning ---- */

static bool is_same_file(const char *a, const char *b) {
    return !strcmp(a, b) || paths_collide(a, b);
}

static status number_file(si_graph *g, si_actor *a, outlet_file **files) {
    bool is_bits = a->stream->input->kind == SI_BIT;
    int count = g->outlets.file_count;
    for (a->file = 0; a->file < count; a->file++) {
        if (!is_same_file((*files)[a->file].path, a->path))
            continue;
        return g->file_is_bits[a->file] == is_bits
                   ? OK
                   : fail_at(g->err, ERR_QUERY, a->at, "%s is given both bits and numbers",
                             a->path);
    }
    TRY(APPEND(g->arena, g->file_is_bits, count, is_bits));
    return APPEND(g->arena, *files, g->outlets.file_count, ((outlet_file){a->path, a->at}));
}

static status check_reader(const si_graph *g, const si_actor *a) {
    for (const outlet_file *f = g->outlets.files; f < g->outlets.files + g->outlets.file_count; f++)
        if (paths_collide(f->path, a->path))
            return fail_at(g->err, ERR_QUERY, f->at,
                           "cannot write to %s, because this run reads it", f->path);
    return g->settings->is_explained || !access(a->path, R_OK) ? OK : fail_to_read(a, g->err);
}

status si_plan_files(si_graph *g) {
    outlet_file *files = NULL;
    for (int n = 0; n < g->actor_count; n++)
        TRY(g->actors[n]->kind == ACTOR_WRITER ? number_file(g, g->actors[n], &files) : OK);
    g->outlets.options = g->settings->options;
    g->outlets.files = files;
    for (int n = 0; n < g->actor_count; n++)
        TRY(g->actors[n]->kind == ACTOR_READER ? check_reader(g, g->actors[n]) : OK);
    return OK;
}
