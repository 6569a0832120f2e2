/* compile.h: from a Sawzall script's tree to routines. */
#pragma once

#include "functions/library/context.h"
#include "parser/sawzall/syntax.h"

typedef struct {
    machine_options machine;
    const time_zone *zone; /* NULL for that of TZ, or else PST8PDT. */
    bool ignores_undefs;
    bool is_sealed, is_portable; /* See szl_world. */
} szl_options;

typedef struct {
    szl_world world;
    /* To be called once, first, by a machine that `sets_statics`. */
    routine *set_statics;
    routine *run_line;        /* Takes `input`. */
    const szl_table **tables; /* By number. */
} szl_program;

/* Checks the script, which it marks. The program lives in `a`, and points into the tree. */
status szl_compile(szl_node *script, const szl_options *options, arena *a, szl_program *out,
                   failure *err);
