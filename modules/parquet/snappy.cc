/* snappy.cc: Snappy's decompression, which Arrow finds here before it looks in libsnappy.
 *
 * Most Parquet files use it, and pages of numbers are an element for every four bytes or so.
 * conda-forge's libsnappy makes three calls for each, which was a third of a simple query's time.
 *
 * An element is literal bytes, or a copy of earlier output. Away from the ends, short ones move a
 * fixed 16 bytes, of which the next element overwrites the excess. Everything else is done exactly.
 * The format is in Snappy's format_description.txt. */
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace {

enum { LITERAL, NEAR_COPY, COPY, FAR_COPY };
constexpr size_t STRIDE = 16, WORD = 8, LONGEST_IN_TAG = 60;

struct Decoder {
    const uint8_t *in, *in_end;
    char *start, *out, *out_end;

    bool read_number(size_t bytes, size_t &number) {
        if (static_cast<size_t>(in_end - in) < bytes)
            return false;
        number = 0;
        for (size_t i = 0; i < bytes; i++)
            number |= static_cast<size_t>(*in++) << 8 * i;
        return true;
    }

    bool read_length() {
        uint64_t length = 0;
        for (int shift = 0; shift < 35 && in < in_end; shift += 7) {
            length |= static_cast<uint64_t>(*in & 127) << shift;
            if (*in++ < 128) {
                out_end = out + static_cast<uint32_t>(length);
                return length <= UINT32_MAX;
            }
        }
        return false;
    }

    bool take_literal(size_t last) {
        if (last >= LONGEST_IN_TAG && !read_number(last - LONGEST_IN_TAG + 1, last))
            return false;
        if (last >= static_cast<size_t>(in_end - in) || last >= static_cast<size_t>(out_end - out))
            return false;
        std::memcpy(out, in, last + 1);
        in += last + 1, out += last + 1;
        return true;
    }

    /* It may overlap itself, and then repeats. */
    bool take_copy(size_t offset, size_t length) {
        if (offset - 1 >= static_cast<size_t>(out - start) ||
            length > static_cast<size_t>(out_end - out))
            return false;
        char *end = out + length;
        if (offset >= WORD && static_cast<size_t>(out_end - end) >= WORD)
            for (; out < end; out += WORD)
                std::memcpy(out, out - offset, WORD);
        for (; out < end; out++)
            *out = *(out - offset);
        out = end;
        return true;
    }

    bool take_any() {
        size_t tag = *in++, kind = tag & 3, offset;
        if (kind == LITERAL)
            return take_literal(tag >> 2);
        if (!read_number(kind == FAR_COPY ? 4 : kind, offset))
            return false;
        return kind == NEAR_COPY ? take_copy(offset | tag >> 5 << 8, (tag >> 2 & 7) + 4)
                                 : take_copy(offset, (tag >> 2) + 1);
    }

    /* Copies of both kinds take one path, as nothing predicts which will come. */
    void take_short_ones() {
        while (in_end - in > ptrdiff_t{STRIDE} && out_end - out >= ptrdiff_t{STRIDE}) {
            size_t tag = in[0], kind = tag & 3, length = (tag >> 2) + 1;
            if (kind == LITERAL) {
                if (length > STRIDE)
                    return;
                std::memcpy(out, in + 1, STRIDE);
                in += 1 + length, out += length;
                continue;
            }
            size_t is_near = 0 - (kind & 1);
            size_t offset = in[1] | ((tag >> 5 & is_near) | (in[2] & ~is_near)) << 8;
            length = (((tag >> 2 & 7) + 4) & is_near) | (length & ~is_near);
            if (kind == FAR_COPY || length > STRIDE || offset < WORD ||
                offset > static_cast<size_t>(out - start))
                return;
            std::memcpy(out, out - offset, WORD);
            if (length > WORD)
                std::memcpy(out + WORD, out + WORD - offset, WORD);
            in += 1 + kind, out += length;
        }
    }
};

} // namespace

namespace snappy {

/* `to` has room for the length with which the input starts. False if the input is damaged. */
bool RawUncompress(const char *from, size_t size, char *to) {
    const auto *in = reinterpret_cast<const uint8_t *>(from);
    Decoder d = {in, in + size, to, to, to};
    if (!d.read_length())
        return false;
    while (d.take_short_ones(), d.in < d.in_end)
        if (!d.take_any())
            return false;
    return d.out == d.out_end;
}

} // namespace snappy
