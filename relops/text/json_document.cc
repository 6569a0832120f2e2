#include "relops/text/json_document.h"

#include <algorithm>
#include <new>

#include <simdjson.h>

static_assert(simdjson::SIMDJSON_PADDING <= DOCUMENT_PADDING);

namespace dom = simdjson::dom;

struct json_document {
    dom::parser parser;
    dom::element current;
    dom::array::iterator next;
    std::string written;
};

namespace {

void move_to(json_document *d, dom::element value) {
    d->current = value;
    if (value.is_array())
        d->next = value.get_array().value_unsafe().begin();
}

/* simdjson stops counting at 2^24 - 1. */
int64_t length_of(dom::array array) {
    auto length = static_cast<int64_t>(array.size());
    if (length < 0xffffff)
        return length;
    length = 0;
    for ([[maybe_unused]] dom::element each : array)
        length++;
    return length;
}

bool take_step(dom::element &at, const json_step &step) {
    dom::array array;
    if (at.get(array))
        return step.key && !at.at_key(std::string_view(step.key, step.length)).get(at);
    int64_t index = step.index < 0 ? step.index + length_of(array) : step.index;
    return step.has_index && index >= 0 && !array.at(static_cast<size_t>(index)).get(at);
}

/* Writes each value that the steps lead to, and a comma. */
void gather(std::string &out, dom::element at, const json_step *step, const json_step *end) {
    for (; step < end && !step->every; step++)
        if (!take_step(at, *step))
            return;
    if (step == end)
        out.append(simdjson::minify(at)).push_back(',');
    else if (at.is_array())
        for (dom::element each : dom::array(at.get_array().value_unsafe()))
            gather(out, each, step + 1, end);
    else if (at.is_object())
        for (dom::key_value_pair each : dom::object(at.get_object().value_unsafe()))
            gather(out, each.value, step + 1, end);
}

json_item item_of(json_document *d, dom::element value, bool plain) {
    json_item item = {};
    std::string_view text;
    if (value.is_null())
        return item;
    if (value.type() == dom::element_type::DOUBLE && !value.get(item.real)) {
        item.kind = json_item::ITEM_REAL;
    } else if (!value.get(item.integer)) {
        item.kind = json_item::ITEM_INTEGER;
    } else {
        if (!plain || value.get(text))
            text = d->written = simdjson::minify(value);
        item = {json_item::ITEM_TEXT, text.data(), text.size(), 0, 0};
    }
    return item;
}

} // namespace

json_document *json_document_new(void) {
    return new (std::nothrow) json_document;
}

void json_document_free(json_document *d) {
    delete d;
}

json_verdict json_document_parse(json_document *d, const char *text, size_t length) {
    dom::element root;
    switch (d->parser.parse(text, length, false).get(root)) {
    case simdjson::SUCCESS: move_to(d, root); return DOCUMENT_OK;
    case simdjson::MEMALLOC: return DOCUMENT_NO_MEMORY;
    case simdjson::NUMBER_ERROR: return DOCUMENT_BAD_NUMBER;
    default: return DOCUMENT_BAD;
    }
}

bool json_document_find(json_document *d, const json_step *steps, int count) {
    dom::element at = d->current;
    if (std::any_of(steps, steps + count, [](const json_step &step) { return step.every; })) {
        d->written = "[";
        gather(d->written, at, steps, steps + count);
        if (d->written.back() == ',')
            d->written.pop_back();
        d->written += ']';
        if (d->parser.parse(d->written).get(at))
            return false;
    } else {
        for (int i = 0; i < count; i++)
            if (!take_step(at, steps[i]))
                return false;
    }
    move_to(d, at);
    return true;
}

int64_t json_document_length(const json_document *d) {
    dom::array array;
    return d->current.get(array) ? -1 : length_of(array);
}

json_item json_document_value(json_document *d, bool plain) {
    return item_of(d, d->current, plain);
}

json_item json_document_next(json_document *d) {
    return item_of(d, *d->next++, true);
}
