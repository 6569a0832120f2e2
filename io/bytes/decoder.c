#include "io/bytes/decoder.h"

#include <errno.h>

enum { LONGEST_MARK = 4 };

static bool starts_with(const buffer *b, const char *prefix, size_t length) {
    return b->length >= length && !memcmp(b->data, prefix, length);
}

static void drop_front(buffer *b, size_t size) {
    b->length -= size;
    if (b->length)
        memmove(b->data, b->data + size, b->length);
}

static status move_all(buffer *from, buffer *to) {
    buffer_append(to, from->data, from->length);
    buffer_free(from);
    return buffer_status(to);
}

/* Whether the first bytes can be judged. A short first line must not wait for a second. */
static bool can_judge(const buffer *b, flow state) {
    return b->length >= LONGEST_MARK ||
           (b->length && (state >= FLOW_FILE_END || memchr(b->data, '\n', b->length)));
}

/* ---- Compression ---- */

static status refuse_other_packing(const decoder *in, failure *err) {
    static const struct {
        const char *magic, *kind, *advice;
    } packings[] = {
        {"PK\3\4", "a zip archive or a workbook", "Unpack it, or save the sheet as CSV."},
        {"\xD0\xCF\x11\xE0", "a workbook", "Save the sheet as CSV."},
        {"\x28\xB5\x2F\xFD", "compressed with zstd", "Pipe it through zstdcat."},
        {"\3757zX", "compressed with xz", "Pipe it through xzcat."},
        {"BZh9", "compressed with bzip2", "Pipe it through bzcat."},
        {"PAR1\x15", "a Parquet file", "Convert it to CSV."},
    };
    for (size_t i = 0; i < COUNT_OF(packings); i++)
        if (starts_with(&in->packed, packings[i].magic, strlen(packings[i].magic)))
            return with_hint(
                err, fail(err, ERR_IO, "cannot read %s: it is %s", in->raw.label, packings[i].kind),
                "%s", packings[i].advice);
    return OK;
}

static status choose_packing(decoder *in, buffer *out, failure *err) {
    if (!starts_with(&in->packed, "\x1F\x8B", 2)) {
        TRY(refuse_other_packing(in, err));
        in->packing = CODING_NONE;
        return move_all(&in->packed, out);
    }
    in->packing = CODING_APPLIED;
    return (in->gzip = gzip_open(&in->packed, in->parallel)) ? OK : ERR_MEMORY;
}

status decoder_unpack(decoder *in, buffer *out, size_t wanted, flow *state, failure *err) {
    if (in->packing == CODING_NONE)
        return raw_read(&in->raw, out, wanted, state, err);
    if (in->packing == CODING_APPLIED)
        return gzip_read(in->gzip, &in->raw, out, wanted, state, err);
    TRY(raw_read(&in->raw, &in->packed, MIN(wanted, GZIP_BLOCK), state, err));
    if (!can_judge(&in->packed, *state))
        return OK;
    *state = FLOW_MORE;
    return choose_packing(in, out, err);
}

/* ---- Encodings ---- */

/* The encoding that a byte-order mark, or the zero in a first ASCII character, gives away. */
static const char *wide_encoding(const buffer *b) {
    if (starts_with(b, "\xFF\xFE\0\0", 4) || starts_with(b, "\0\0\xFE\xFF", 4))
        return "UTF-32";
    if (starts_with(b, "\xFF\xFE", 2) || starts_with(b, "\xFE\xFF", 2))
        return "UTF-16";
    if (b->length < 4 || !b->data[0] == !b->data[1] || !b->data[0] != !b->data[2] ||
        !b->data[1] != !b->data[3])
        return NULL;
    return b->data[0] ? "UTF-16LE" : "UTF-16BE";
}

static status choose_encoding(decoder *in, buffer *out, failure *err) {
    const char *name = wide_encoding(&in->wide);
    if (!name) {
        in->encoding = CODING_NONE;
        drop_front(&in->wide, starts_with(&in->wide, "\xEF\xBB\xBF", 3) ? 3 : 0);
        return move_all(&in->wide, out);
    }
    in->converter = iconv_open("UTF-8", name);
    if ((intptr_t)in->converter == -1)
        return fail(err, ERR_IO, "cannot read %s: this system cannot decode %s", in->raw.label,
                    name);
    in->encoding = CODING_APPLIED;
    return OK;
}

static status decode(decoder *in, buffer *out, flow state, failure *err) {
    char *from = in->wide.data;
    size_t left = in->wide.length;
    size_t room = 2 * left;
    char *to = buffer_reserve(out, room);
    if (!to)
        return ERR_MEMORY;
    bool stuck = left && iconv(in->converter, &from, &left, &to, &room) == (size_t)-1;
    if (stuck && (errno != EINVAL || state >= FLOW_FILE_END))
        return fail(err, ERR_IO, "cannot read %s: it starts as UTF-16 or UTF-32, but is damaged",
                    in->raw.label);
    out->length = (size_t)(to - out->data);
    drop_front(&in->wide, in->wide.length - left);
    return OK;
}

static status read_decoded(decoder *in, buffer *out, size_t wanted, flow *state, failure *err) {
    if (in->encoding == CODING_NONE)
        return decoder_unpack(in, out, wanted, state, err);
    TRY(decoder_unpack(in, &in->wide, wanted, state, err));
    if (in->encoding == CODING_UNKNOWN && can_judge(&in->wide, *state)) {
        *state = FLOW_MORE;
        TRY(choose_encoding(in, out, err));
    }
    return in->encoding == CODING_APPLIED ? decode(in, out, *state, err) : OK;
}

/* ---- Line ends ---- */

static void rewrite_line_ends(buffer *text, size_t from) {
    for (size_t i = from; i < text->length; i++)
        if (text->data[i] == '\r')
            text->data[i] = '\n';
}

void decoder_sniff_line_ends(decoder *in, buffer *text) {
    size_t end = 0;
    while (end < text->length && text->data[end] != '\r' && text->data[end] != '\n')
        end++;
    while (end < text->length && text->data[end] == '\r')
        end++;
    if (end == text->length || text->data[end] == '\n')
        return;
    in->cr_lines = true;
    rewrite_line_ends(text, 0);
}

/* ---- All steps together ---- */

status decoder_read(decoder *in, buffer *out, size_t wanted, flow *state, failure *err) {
    size_t before = out->length;
    TRY(read_decoded(in, out, wanted, state, err));
    if (in->cr_lines)
        rewrite_line_ends(out, before);
    in->position += (int64_t)(out->length - before);
    return OK;
}

static void start_afresh(decoder *in) {
    gzip_close(in->gzip);
    if (in->encoding == CODING_APPLIED)
        iconv_close(in->converter);
    buffer_free(&in->packed);
    buffer_free(&in->wide);
    in->packing = in->encoding = CODING_UNKNOWN;
    in->gzip = NULL;
    in->position = 0;
}

void decoder_advance(decoder *in) {
    start_afresh(in);
    raw_advance(&in->raw);
}

void decoder_close(decoder *in) {
    start_afresh(in);
    raw_close(&in->raw);
}

bool decoder_is_verbatim(const decoder *in) {
    return in->raw.regular && in->packing == CODING_NONE && in->encoding == CODING_NONE &&
           !in->cr_lines;
}

void decoder_skip(decoder *in, int64_t size) {
    in->position += size;
    in->raw.offset += size;
}

status decoder_seek(decoder *in, int64_t position, buffer *rest, failure *err) {
    start_afresh(in);
    in->raw.offset = in->raw.start;
    rest->length = 0;
    while (in->position < position) {
        flow state;
        rest->length = 0;
        if (decoder_is_verbatim(in)) {
            decoder_skip(in, position - in->position);
            break;
        }
        TRY(decoder_read(in, rest, GZIP_BLOCK, &state, err));
        if (state != FLOW_MORE)
            return fail(err, ERR_IO, "%s is shorter than it was", in->raw.label);
    }
    drop_front(rest, rest->length - (size_t)(in->position - position));
    return OK;
}
