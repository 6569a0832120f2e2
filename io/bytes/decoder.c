#include "io/bytes/decoder.h"

enum { LONGEST_MARK = 4 };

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
        const char *magic;
        size_t length;
        const char *kind, *advice;
    } packings[] = {
        {"\xD0\xCF\x11\xE0", 4, "a workbook", "Save the sheet as CSV."},
        {"PAR1\x15", 5, "a Parquet file", "Give it by its path, and name no other format."},
        {"ARROW1\0", 8, "an Arrow file", "Give it by its path, and name no other format."},
        {"\xFF\xFF\xFF\xFF", 4, "an Arrow stream", "Give --input-format arrow."},
    };
    for (size_t i = 0; i < COUNT_OF(packings); i++)
        if (buffer_starts_with(&in->packed, packings[i].magic, packings[i].length))
            return with_hint(
                err, fail(err, ERR_IO, "cannot read %s: it is %s", in->raw.label, packings[i].kind),
                "%s", packings[i].advice);
    return OK;
}

static status choose_packing(decoder *in, buffer *out, failure *err) {
    if (unpack_kind(&in->packed)) {
        in->packing = CODING_APPLIED;
        return unpack_open(&in->packed, &in->raw, &in->unpacker, err);
    }
    if (!buffer_starts_with(&in->packed, "\x1F\x8B", 2)) {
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
    if (in->unpacker)
        return unpack_read(in->unpacker, &in->raw, out, wanted, state, err);
    if (in->gzip)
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
    if (buffer_starts_with(b, "\xFF\xFE\0\0", 4) || buffer_starts_with(b, "\0\0\xFE\xFF", 4))
        return "UTF-32";
    if (buffer_starts_with(b, "\xFF\xFE", 2) || buffer_starts_with(b, "\xFE\xFF", 2))
        return "UTF-16";
    if (b->length < 4 || !b->data[0] == !b->data[1] || !b->data[0] != !b->data[2] ||
        !b->data[1] != !b->data[3])
        return NULL;
    return b->data[0] ? "UTF-16LE" : "UTF-16BE";
}

/* A byte-order mark outranks the option, which may be meant for another input. */
static status choose_encoding(decoder *in, buffer *out, failure *err) {
    const char *name = in->guesses_nothing ? NULL : wide_encoding(&in->wide);
    if (!in->guesses_nothing && buffer_starts_with(&in->wide, "\xEF\xBB\xBF", 3))
        buffer_drop_front(&in->wide, 3);
    else if (!name)
        name = in->given_encoding;
    if (!name) {
        in->encoding = CODING_NONE;
        return move_all(&in->wide, out);
    }
    if (!transcoder_open(&in->transcoder, name))
        return fail(err, ERR_IO, "cannot read %s: this system cannot decode %s", in->raw.label,
                    name);
    in->encoding = CODING_APPLIED;
    return OK;
}

static status read_decoded(decoder *in, buffer *out, size_t wanted, flow *state, failure *err) {
    if (in->encoding == CODING_NONE)
        return decoder_unpack(in, out, wanted, state, err);
    size_t before = out->length;
    TRY(decoder_unpack(in, &in->wide, wanted, state, err));
    bool is_last = *state >= FLOW_FILE_END;
    if (in->encoding == CODING_UNKNOWN && can_judge(&in->wide, *state))
        TRY(choose_encoding(in, out, err));
    if (in->encoding == CODING_APPLIED)
        TRY(transcode(&in->transcoder, &in->wide, is_last, out, &in->has_replaced));
    *state = out->length > before ? FLOW_MORE : *state;
    return OK;
}

/* ---- JSON that is not in lines ---- */

static status choose_layout(decoder *in, buffer *out, flow state) {
    size_t remarks;
    in->layout = json_layout_of(&in->unjoined, &remarks);
    buffer_append(out, in->unjoined.data, remarks);
    buffer_drop_front(&in->unjoined, remarks);
    if (!in->layout && state >= FLOW_FILE_END)
        in->layout = JSON_NOT_SPREAD;
    return in->layout == JSON_NOT_SPREAD ? move_all(&in->unjoined, out) : buffer_status(out);
}

static status read_joined(decoder *in, buffer *out, size_t wanted, flow *state, failure *err) {
    in->layout = in->is_not_json ? JSON_NOT_SPREAD : in->layout;
    if (in->layout == JSON_NOT_SPREAD)
        return read_decoded(in, out, wanted, state, err);
    size_t before = out->length;
    in->unjoined.mem = out->mem;
    TRY(read_decoded(in, &in->unjoined, wanted, state, err));
    if (in->layout == JSON_UNDECIDED)
        TRY(choose_layout(in, out, *state));
    if (in->layout == JSON_SPREAD)
        TRY(json_join(&in->joiner, &in->unjoined, out));
    *state = out->length > before ? FLOW_MORE : *state;
    if (*state == FLOW_END && in->joiner.in_array)
        return fail(err, ERR_IO, "cannot read %s: its JSON array is never closed", in->raw.label);
    return OK;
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
    TRY(read_joined(in, out, wanted, state, err));
    if (in->cr_lines)
        rewrite_line_ends(out, before);
    in->position += (int64_t)(out->length - before);
    return OK;
}

static void start_afresh(decoder *in) {
    gzip_close(in->gzip);
    unpack_close(in->unpacker);
    if (in->encoding == CODING_APPLIED)
        transcoder_close(&in->transcoder);
    buffer_free(&in->unjoined);
    buffer_free(&in->packed);
    buffer_free(&in->wide);
    in->packing = in->encoding = CODING_UNKNOWN;
    in->gzip = NULL;
    in->unpacker = NULL;
    in->layout = JSON_UNDECIDED;
    in->joiner = (json_joiner){0};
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
           in->layout == JSON_NOT_SPREAD && !in->cr_lines;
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
    buffer_drop_front(rest, rest->length - (size_t)(in->position - position));
    return OK;
}
