/* program.h: what must hold of any run of a StreamIt or Sawzall program. */
#pragma once

#include "core/arena.h"
#include "core/failure.h"
#include "tests/fuzz/targets.h"

/* The length of the text picks the `variant` of the options. */
static inline int fuzz_program(const uint8_t *data, size_t size,
                               status (*run)(const char *text, size_t variant, arena *a,
                                             failure *err)) {
    char *text = strndup(size ? (const char *)data : "", size);
    REQUIRE(text);
    memory mem;
    memory_init(&mem, 32 << 20);
    arena a = {.mem = &mem};
    failure err = {0};
    status outcome = run(text, size, &a, &err);
    REQUIRE(outcome == OK || outcome == ERR_MEMORY || outcome == ERR_STOPPED || err.message[0]);
    REQUIRE(strncmp(err.message, "internal", strlen("internal")) != 0);
    arena_free(&a);
    REQUIRE(mem.used == 0);
    memory_destroy(&mem);
    free(text);
    return 0;
}
