/* JSON that is spread over lines: it is joined alike however it is cut, and loses no token. */
#include "io/bytes/spread_json.h"
#include "io/json/json_walk.h"
#include "tests/fuzz/targets.h"

static buffer join_in_parts(memory *mem, const char *text, size_t size, size_t part) {
    json_joiner joiner = {0};
    buffer from = {.mem = mem}, to = {.mem = mem};
    for (size_t at = 0; at < size; at += part) {
        buffer_append(&from, text + at, MIN(part, size - at));
        REQUIRE(json_join(&joiner, &from, &to) == OK && to.length < to.capacity);
    }
    buffer_free(&from);
    return to;
}

static bool is_token(char c) {
    return c > ' ' && !strchr(",[]", c);
}

int fuzz_json(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    size_t remarks;
    json_layout_of(&(buffer){.data = (char *)text, .length = size}, &remarks);
    REQUIRE(remarks <= size);
    if (!size)
        return 0;
    memory mem;
    memory_init(&mem, SIZE_MAX);
    buffer whole = join_in_parts(&mem, text, size, size), cut = join_in_parts(&mem, text, size, 1);
    REQUIRE(whole.length == cut.length && !memcmp(whole.data, cut.data, cut.length));
    size_t kept = 0;
    for (size_t at = 0; at < size; at++) {
        while (kept < whole.length && !is_token(whole.data[kept]))
            kept++;
        REQUIRE(!is_token(text[at]) || (kept < whole.length && whole.data[kept++] == text[at]));
    }
    const char *end = memchr(whole.data, '\n', whole.length);
    if (*text == '{' && json_is_bare_word_or_nested(text, size))
        REQUIRE(end && json_is_bare_word_or_nested(whole.data, (size_t)(end - whole.data)));
    buffer_free(&whole);
    buffer_free(&cut);
    memory_destroy(&mem);
    return 0;
}
