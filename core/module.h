/* module.h: optional parts, each a shared library that is loaded on first use, and stays.
 *
 * Part NAME is the file cql-NAME.so. It is looked for in the folder that CQL_MODULES names; then
 * beside the program or library that asks; then in cql/ and ../lib/cql/ from there. It exports one
 * table, `cql_module`, and calls nothing of ours. */
#pragma once

#include "core/failure.h"

/* A table's first member is an int: the `version` of its layout. `purpose` finishes the words
 * "cannot ", as "read a.parquet" does. */
status module_load(const char *name, int version, const char *purpose, const void **table,
                   failure *err);
