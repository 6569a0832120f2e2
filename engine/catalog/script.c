#include "engine/catalog/script.h"

script *script_new(const char *text, memory *mem) {
    arena a = {.mem = mem};
    script *s = ARENA_NEW(&a, script);
    const char *copy = arena_strndup(&a, text, strlen(text));
    if (!s || !copy) {
        arena_free(&a);
        return NULL;
    }
    *s = (script){.arena = a, .references = 1, .text = copy};
    return s;
}

status script_parse(script *s, failure *err) {
    ast_script parsed;
    status outcome = parse_script(s->text, &s->arena, &parsed, err);
    s->statements = parsed.statements;
    s->count = parsed.count;
    return outcome;
}

void script_release(script *s) {
    if (s && --s->references == 0)
        arena_free(&s->arena);
}

static void release_kept(void *kept) {
    script_release(kept);
}

status script_keep(script *s, arena *a) {
    s->references++;
    return arena_defer(a, release_kept, s);
}

status script_words(const script *s, arena *a, ast_names *out) {
    return list_identifiers((span){s->text, 0, (uint32_t)strlen(s->text)}, a, out);
}
