/* json_walk.cc: simdjson's On Demand interface, which leaves numbers as they were written.
 *
 * It checks only what it is asked to look at, so every value is visited, wanted or not. */
#include "io/json/json_walk.h"

#include <cstring>
#include <new>

#include <simdjson.h>

static_assert(simdjson::SIMDJSON_PADDING <= JSON_PADDING);

namespace {

namespace json = simdjson::ondemand;

constexpr int MAX_DEPTH = 1000;
constexpr size_t NO_PATH = SIZE_MAX;

struct walk_state {
    json::parser parser;
    json::document document;
    json_visitor *visit;
    void *context;
    char path[JSON_LONGEST_PATH];
};

/* A token runs on to the next one. */
size_t trimmed_length(const char *text, const char *end) {
    while (end > text && (end[-1] == ' ' || end[-1] == '\t' || end[-1] == '\r' || end[-1] == '\n'))
        end--;
    return static_cast<size_t>(end - text);
}

json_outcome walk_object(walk_state &w, json::object object, size_t prefix, int depth);
json_outcome walk_value(walk_state &w, json::value value, size_t path_length, int depth);

json_outcome walk_array(walk_state &w, json::array array, int depth) {
    for (auto element : array) {
        json::value value;
        if (element.get(value))
            return JSON_MALFORMED;
        if (json_outcome outcome = walk_value(w, value, NO_PATH, depth))
            return outcome;
    }
    return JSON_OK;
}

/* Visits what is inside an array or an object, and finds where it ends. */
json_outcome walk_inside(walk_state &w, json::value value, json_member &member, int depth) {
    if (depth > MAX_DEPTH)
        return JSON_TOO_DEEP;
    json::array array;
    json::object object;
    json_outcome outcome = JSON_MALFORMED;
    size_t prefix = member.path_length < sizeof w.path ? member.path_length + 1 : NO_PATH;
    if (prefix != NO_PATH)
        w.path[prefix - 1] = '.';
    member.kind = *member.text == '[' ? JSON_ARRAY : JSON_OBJECT;
    if (member.kind == JSON_ARRAY && !value.get_array().get(array))
        outcome = walk_array(w, array, depth);
    else if (member.kind == JSON_OBJECT && !value.get_object().get(object))
        outcome = walk_object(w, object, prefix, depth);
    const char *end;
    if (outcome != JSON_OK || w.document.current_location().get(end))
        return outcome != JSON_OK ? outcome : JSON_MALFORMED;
    member.length = trimmed_length(member.text, end);
    return JSON_OK;
}

void read_string(json::value value, json_member &member) {
    member.kind = JSON_STRING;
    member.text++;
    member.length -= 2;
    if (!memchr(member.text, '\\', member.length))
        return;
    std::string_view text;
    member.kind = value.get_string().get(text) ? JSON_BROKEN : JSON_ESCAPED;
    member.text = text.data();
    member.length = text.size();
}

simdjson_really_inline json_outcome walk_value(walk_state &w, json::value value, size_t path_length,
                                               int depth) {
    std::string_view token = value.raw_json_token();
    json_member member = {path_length == NO_PATH ? nullptr : w.path, path_length, JSON_BARE,
                          token.data(), trimmed_length(token.data(), token.data() + token.size())};
    if (!member.length)
        return JSON_MALFORMED;
    if (token[0] == '"') {
        read_string(value, member);
    } else if (token[0] == '{' || token[0] == '[') {
        if (json_outcome outcome = walk_inside(w, value, member, depth + 1))
            return outcome;
    }
    return w.visit(w.context, &member) ? JSON_OK : JSON_STOPPED;
}

/* Puts the field's key after the first `prefix` bytes of the path, and returns the new length. */
size_t extend_path(walk_state &w, json::field &field, size_t prefix) {
    size_t length = prefix;
    const char *p = field.key().raw();
    while (length < sizeof w.path && *p != '"' && *p != '\\')
        w.path[length++] = *p++;
    if (*p == '"')
        return length;
    std::string_view key;
    if (*p != '\\' || prefix == NO_PATH || field.unescaped_key().get(key) ||
        key.size() > sizeof w.path - prefix)
        return NO_PATH;
    memcpy(w.path + prefix, key.data(), key.size());
    return prefix + key.size();
}

json_outcome walk_object(walk_state &w, json::object object, size_t prefix, int depth) {
    for (auto entry : object) {
        json::field field;
        if (std::move(entry).get(field))
            return JSON_MALFORMED;
        size_t path_length = extend_path(w, field, prefix);
        if (json_outcome outcome = walk_value(w, field.value(), path_length, depth))
            return outcome;
    }
    return JSON_OK;
}

} // namespace

size_t json_walker_size(void) {
    return sizeof(walk_state);
}

json_outcome json_walker_init(void *room) {
    return (new (room) walk_state)->parser.allocate(JSON_PADDING) ? JSON_NO_MEMORY : JSON_OK;
}

void json_walker_destroy(void *walker) {
    static_cast<walk_state *>(walker)->~walk_state();
}

json_outcome json_walk(void *walker, const char *line, size_t length, json_visitor *visit,
                       void *context) {
    walk_state &w = *static_cast<walk_state *>(walker);
    w.visit = visit;
    w.context = context;
    switch (w.parser.iterate(line, length, length + JSON_PADDING).get(w.document)) {
    case simdjson::SUCCESS: break;
    case simdjson::MEMALLOC: return JSON_NO_MEMORY;
    case simdjson::UTF8_ERROR: return JSON_NOT_UTF8;
    default: return JSON_MALFORMED;
    }
    json::object object;
    if (simdjson::error_code error = w.document.get_object().get(object))
        return error == simdjson::INCORRECT_TYPE ? JSON_NOT_OBJECT : JSON_MALFORMED;
    if (json_outcome outcome = walk_object(w, object, 0, 1))
        return outcome;
    bool at_end = w.document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return at_end ? JSON_OK : JSON_MALFORMED;
}

bool json_unescape(const void *walker, const char *text, char *to, size_t *length) {
    json::raw_json_string raw(reinterpret_cast<const uint8_t *>(text));
    auto *end = reinterpret_cast<uint8_t *>(to);
    bool sound = !static_cast<const walk_state *>(walker)->parser.unescape(raw, end).error();
    *length = static_cast<size_t>(reinterpret_cast<char *>(end) - to);
    return sound;
}

bool json_is_bare_word_or_nested(const char *text, size_t length) {
    std::string_view all(text, length);
    if (all.empty() || (all[0] != '[' && all[0] != '{'))
        return all == "true" || all == "false";
    simdjson::dom::parser parser;
    return all.find_first_of("\r\n") == std::string_view::npos &&
           !parser.parse(text, length).error();
}
