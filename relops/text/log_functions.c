/* log_functions.c: addresses, durations, sizes and digests. Text that spells none gives NULL. */
#include <arpa/inet.h>
#include <math.h>
#include <md5.h>
#include <sha2.h>

#include "core/word_list.h"
#include "relops/scalar/function.h"

/* An IPv4 address is held as ::ffff:a.b.c.d, which is how a server on both kinds logs it. */
typedef struct {
    uint8_t bytes[16];
    int bits; /* How many of them a network fixes. */
    bool is_v4;
} address;

static bool parse_address(slice text, address *out) {
    char copy[INET6_ADDRSTRLEN];
    *out = (address){.bits = 128, .is_v4 = !memchr(text.bytes, ':', text.length)};
    const char *zone = out->is_v4 ? NULL : memchr(text.bytes, '%', text.length);
    size_t length = zone ? (size_t)(zone - text.bytes) : text.length;
    if (length >= sizeof copy || memchr(text.bytes, '\0', length))
        return false;
    *(char *)mempcpy(copy, text.bytes, length) = '\0';
    if (!out->is_v4)
        return inet_pton(AF_INET6, copy, out->bytes) == 1;
    out->bytes[10] = out->bytes[11] = 0xff;
    return inet_pton(AF_INET, copy, out->bytes + 12) == 1;
}

static bool parse_network(slice text, address *out) {
    const char *slash = memchr(text.bytes, '/', text.length);
    size_t length = slash ? (size_t)(slash - text.bytes) : text.length;
    int64_t bits;
    if (!parse_address((slice){text.bytes, length}, out))
        return false;
    if (!slash)
        return true;
    if (!parse_integer(slash + 1, text.length - length - 1, &bits) || !is_digit(slash[1]) ||
        bits > (out->is_v4 ? 32 : 128))
        return false;
    out->bits = (int)bits + (out->is_v4 ? 96 : 0);
    return true;
}

static status prepare_network(expr *e, arena *a, failure *err) {
    const text_ref *text = constant_text(e, 1);
    if (!text)
        return OK;
    address *network = ARENA_NEW(a, address);
    if (!(e->prepared = network))
        return ERR_MEMORY;
    if (parse_network(slice_of(text), network))
        return OK;
    fail_at(err, ERR_QUERY, e->at, "'%.*s' is not a network", quoted_length(text), text_data(text));
    return with_hint(err, ERR_QUERY, "Write it like '10.0.0.0/8' or '2001:db8::/32'.");
}

static status ip_in_row(const call *c, uint32_t row) {
    address host, own;
    const address *network = c->e->prepared ? c->e->prepared : &own;
    if (!parse_address(call_text(c, 0, row), &host) ||
        (!c->e->prepared && !parse_network(call_text(c, 1, row), &own)))
        return call_return_null(c, row);
    int whole = network->bits / 8, rest = network->bits % 8;
    c->out->v.i64[row] = (!host.is_v4 || network->bits >= 96) &&
                         !memcmp(host.bytes, network->bytes, (size_t)whole) &&
                         (!rest || !((host.bytes[whole] ^ network->bytes[whole]) >> (8 - rest)));
    return OK;
}

typedef struct {
    const char *names;
    double size;
} unit;

static const unit nanoseconds_in[] = {{"ms", 1e6},
                                      {"s sec secs second seconds", 1e9},
                                      {"m min mins minute minutes", 60e9},
                                      {"h hr hour hours", 3600e9},
                                      {"us µs μs", 1e3},
                                      {"ns", 1},
                                      {"d day days", 86400e9},
                                      {0}};

static void skip_spaces(slice *text) {
    for (; text->length && *text->bytes == ' '; text->length--)
        text->bytes++;
}

/* A number is `digits` over `scale`, so that 1.1 of a unit is as exact as 11 are. */
typedef struct {
    double digits, scale;
    slice unit;
} quantity;

/* Takes a number and the word after it, which may be empty, from the start of `text`. */
static bool take_quantity(slice *text, quantity *out) {
    skip_spaces(text);
    const char *p = text->bytes, *end = p + text->length;
    bool point = false, any = false;
    *out = (quantity){.scale = 1};
    for (; p < end && (is_digit(*p) || (*p == '.' && !point)); p++) {
        any |= *p != '.';
        out->scale *= point ? 10 : 1;
        out->digits = *p == '.' ? out->digits : out->digits * 10 + (*p - '0');
        point |= *p == '.';
    }
    *text = (slice){p, (size_t)(end - p)};
    skip_spaces(text);
    for (p = text->bytes; p < end && (unsigned char)*p > '9';)
        p++;
    out->unit = (slice){text->bytes, (size_t)(p - text->bytes)};
    *text = (slice){p, (size_t)(end - p)};
    skip_spaces(text);
    return any;
}

static status parse_duration_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    skip_spaces(&text);
    bool negative = text.length && *text.bytes == '-';
    if (negative || (text.length && *text.bytes == '+'))
        text = (slice){text.bytes + 1, text.length - 1};
    double total = 0;
    bool bare_zero = text.length == 1 && *text.bytes == '0';
    for (bool more = !bare_zero; more; more = text.length) {
        quantity q;
        if (!take_quantity(&text, &q))
            return call_return_null(c, row);
        const unit *u = nanoseconds_in;
        while (u->names && !word_list_has(u->names, q.unit.bytes, q.unit.length))
            u++;
        total += u->names ? q.digits * u->size / q.scale : NAN;
    }
    c->out->v.f64[row] = (negative ? -total : total) / 1e9 + 0.0;
    return isfinite(total) ? OK : call_return_null(c, row);
}

/* A letter such as k, then i for powers of 1024, then b: each may be missing. NaN for others. */
static double bytes_in(slice name) {
    static const char letters[] = "kmgtpe";
    if (word_list_has("byte bytes", name.bytes, name.length))
        return 1;
    name.length -= name.length && ascii_lower(name.bytes[name.length - 1]) == 'b';
    if (!name.length)
        return 1;
    const char *letter = strchr(letters, ascii_lower(*name.bytes));
    bool binary = name.length == 2 && ascii_lower(name.bytes[1]) == 'i';
    double size = letter && (binary || name.length == 1) ? 1 : NAN;
    for (const char *power = letters; letter && power <= letter; power++)
        size *= binary ? 1024 : 1000;
    return size;
}

static status parse_bytes_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    quantity q;
    if (!take_quantity(&text, &q) || text.length)
        return call_return_null(c, row);
    double size = round(q.digits * bytes_in(q.unit) / q.scale);
    if (!(size < 0x1p63))
        return call_return_null(c, row);
    c->out->v.i64[row] = (int64_t)size;
    return OK;
}

static status return_hex(const call *c, uint32_t row, const uint8_t *digest, size_t size) {
    char *hex;
    TRY(text_start(c->f, 2 * size, &c->out->v.text[row], &hex));
    for (size_t i = 0; i < 2 * size; i++)
        hex[i] = "0123456789abcdef"[i % 2 ? digest[i / 2] & 15 : digest[i / 2] >> 4];
    return text_finish(&c->out->v.text[row]);
}

static status sha256_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, (const uint8_t *)text.bytes, text.length);
    SHA256Final(digest, &context);
    return return_hex(c, row, digest, sizeof digest);
}

static status md5_row(const call *c, uint32_t row) {
    slice text = call_text(c, 0, row);
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5_CTX context;
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)text.bytes, text.length);
    MD5Final(digest, &context);
    return return_hex(c, row, digest, sizeof digest);
}

const scalar_function log_functions[] = {
    {"ip_in", "tt", TYPE_BOOL, .prepare = prepare_network, .row = ip_in_row,
     .help = "(address, network): whether an IPv4 or IPv6 address is in the network",
     .example = "ip_in('192.0.2.7', '192.0.2.0/24') => true"},
    {"parse_duration", "t", TYPE_REAL, .row = parse_duration_row,
     .help = "(s): the seconds in amounts of `ns`, `us`, `ms`, `s`, `m`, `h` and `d`",
     .example = "parse_duration('2m0.5s') => 120.5"},
    {"parse_bytes", "t", TYPE_INT, .row = parse_bytes_row,
     .help = "(s): the bytes in a size; `k` and `kB` are 1000, `Ki` and `KiB` 1024, up to `E`",
     .example = "parse_bytes('2.5 MiB') => 2621440"},
    {"md5", "t", TYPE_TEXT, .row = md5_row, .help = "(s): the MD5 digest, in hexadecimal",
     .example = "left(md5('abc'), 8) => 90015098"},
    {"sha256", "t", TYPE_TEXT, .row = sha256_row, .help = "(s): the SHA-256 digest, in hexadecimal",
     .example = "left(sha256('abc'), 8) => ba7816bf"},
    {0},
};
