/* Query text, through everything that parser.h offers. */
#include "parser/parser.h"
#include "tests/fuzz/targets.h"

static void check_outcome(status outcome, const failure *err) {
    REQUIRE(outcome == OK || (outcome == ERR_QUERY && err->message[0]));
}

/* A shell must be able to go on after a faulty statement. */
static void parse_one_by_one(const char *text, arena *a) {
    for (size_t offset = 0, length = strlen(text);;) {
        size_t before = offset;
        const ast_statement *statement = NULL;
        failure err = {0};
        status outcome = parse_statement(text, &offset, a, &statement, &err);
        check_outcome(outcome, &err);
        if (outcome == OK && !statement)
            return;
        REQUIRE(offset > before && offset <= length);
    }
}

int fuzz_query(const uint8_t *data, size_t size) {
    char *text = strndup(size ? (const char *)data : "", size);
    REQUIRE(text);
    memory mem;
    memory_init(&mem, SIZE_MAX);
    arena a = {.mem = &mem};
    failure err = {0};
    ast_names names;
    ast_brooklet_script brooklet;
    REQUIRE(!(statement_is_complete(text) && text_is_blank(text)));
    REQUIRE(list_identifiers((span){text, 0, (uint32_t)strlen(text)}, &a, &names) == OK);
    if (text_is_brooklet(text))
        check_outcome(parse_brooklet(text, &a, &brooklet, &err), &err);
    else
        parse_one_by_one(text, &a);
    arena_free(&a);
    REQUIRE(mem.used == 0);
    memory_destroy(&mem);
    free(text);
    return 0;
}
