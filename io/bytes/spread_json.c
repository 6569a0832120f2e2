#include "io/bytes/spread_json.h"

#include <string.h>

enum { LONGEST_LOOK = 1 << 20 };

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* ---- Telling the layout ---- */

/* The first line of JSON Lines may be torn, but then the next one starts another object. */
static json_layout layout_of_objects(const char *p, const char *end) {
    int depth = 0;
    bool in_string = false;
    for (const char *start = p; p < end; p++) {
        if (*p == '\n' || *p == '\r') {
            if (!depth || in_string)
                return JSON_NOT_SPREAD;
            while (p < end && (*p == '\n' || *p == '\r'))
                p++;
            if (p == end)
                return JSON_UNDECIDED;
            return is_one_of(*p, " \t\",}]") ? JSON_SPREAD : JSON_NOT_SPREAD;
        }
        if (p > start && !depth && !is_space(*p))
            return *p == ',' || *p == '{' ? JSON_SPREAD : JSON_NOT_SPREAD;
        in_string ^= *p == '"';
        depth += in_string ? 0 : is_one_of(*p, "{[") - is_one_of(*p, "}]");
        p += in_string && *p == '\\';
    }
    return JSON_UNDECIDED;
}

static const char *skip_spaces(const char *p, const char *end) {
    while (p < end && is_space(*p))
        p++;
    return p;
}

json_layout json_layout_of(const buffer *start, size_t *remarks) {
    const char *p = start->length ? start->data : "", *end = p + start->length, *line_end;
    for (*remarks = 0; p < end && is_one_of(*p, "#/`\r\n"); p = line_end + 1) {
        for (line_end = p; line_end < end && *line_end != '\n' && *line_end != '\r';)
            line_end++;
        if (line_end == end)
            return start->length < LONGEST_LOOK ? JSON_UNDECIDED : JSON_NOT_SPREAD;
        *remarks = (size_t)(line_end + 1 - start->data);
    }
    if ((p = skip_spaces(p, end)) < end && *p != '[' && *p != '{')
        return JSON_NOT_SPREAD;
    const char *second = skip_spaces(p + (p < end), end);
    const char *third = skip_spaces(second + (second < end), end);
    json_layout layout = JSON_NOT_SPREAD;
    if (second == end || (*p == '[' && *second == '{' && third == end))
        layout = JSON_UNDECIDED;
    else if (*p == '[' &&
             (*second == '{' ? is_one_of(*third, "\"}") : *second == ']' && third == end))
        layout = JSON_SPREAD;
    else if (*p == '{' && is_one_of(*second, "\"}"))
        layout = layout_of_objects(p, end);
    return layout || start->length < LONGEST_LOOK ? layout : JSON_NOT_SPREAD;
}

/* ---- Joining ---- */

static char *end_line(json_joiner *j, char *out) {
    *j = (json_joiner){j->objects + 1, .owed = j->owed - 1, .in_array = j->in_array};
    *out = '\n';
    return out + 1;
}

static char *catch_up(json_joiner *j, char *out) {
    for (; !j->last && j->owed > 0; j->owed--)
        *out++ = '\n';
    return out;
}

/* A line end in a string ends it, and stays as a control code, which makes the object invalid. */
static char *copy_string(json_joiner *j, const char **from, const char *end, char *out) {
    const char *p = *from;
    bool is_escaped = j->is_escaped;
    for (; p < end && *p != '\n' && (*p != '"' || is_escaped); p++) {
        is_escaped = *p == '\\' && !is_escaped;
        *out++ = *p;
    }
    j->is_escaped = is_escaped && p == end;
    j->in_string = p == end;
    if (p < end)
        *out++ = *p == '"' ? *p++ : '\1';
    *from = p;
    return out;
}

/* Takes a character outside any object. Text there is a line too, which is then a bad row. */
static char *take_between(json_joiner *j, char c, char *out, bool *is_taken) {
    *is_taken = c == ',' || c == '\n' || c == (j->in_array ? ']' : '[');
    if (j->last && (*is_taken || c == '{'))
        out = end_line(j, out);
    j->in_array ^= *is_taken && (c == '[' || c == ']');
    return catch_up(j, out);
}

static bool is_word(char c) {
    return c && c != '"' && c != ':' && c != ',' && (c | 0x20) != '{' && (c | 0x20) != '}';
}

/* A brace where a key is due shows that the object in hand was never closed. */
static char *take_token(json_joiner *j, char c, char *out) {
    if (c == '{' && j->in_objects & 1 && j->last != ':')
        out = catch_up(j, end_line(j, out));
    if (j->after_space && is_word(c) && is_word(j->last))
        *out++ = ' ';
    *out++ = j->last = c ? c : '\1';
    j->after_space = false;
    j->in_string = c == '"';
    if (c == '{' || c == '[') {
        j->depth++;
        j->in_objects = j->in_objects << 1 | (c == '{');
    } else if ((c == '}' || c == ']') && j->depth) {
        j->in_objects >>= 1;
        return --j->depth ? out : end_line(j, out);
    }
    return out;
}

/* It works on a copy, which can stay in registers. */
__attribute__((flatten)) status json_join(json_joiner *joiner, buffer *from, buffer *to) {
    json_joiner copy = *joiner, *j = &copy;
    char *out = buffer_reserve(to, 3 * from->length + (size_t)MAX(j->owed, 0));
    if (!out)
        return ERR_MEMORY;
    for (const char *p = from->length ? from->data : "", *end = p + from->length; p < end;) {
        if (j->in_string) {
            out = copy_string(j, &p, end, out);
            continue;
        }
        char c = *p++;
        bool is_taken = false;
        j->owed += c == '\n';
        if (!j->depth)
            out = take_between(j, c, out, &is_taken);
        if (is_taken)
            continue;
        if (!is_space(c)) {
            out = take_token(j, c, out);
            continue;
        }
        j->after_space = true;
        while (p < end && *p == ' ')
            p++;
    }
    to->length = (size_t)(out - to->data);
    from->length = 0;
    *joiner = copy;
    return OK;
}
