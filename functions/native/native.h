/* native.h: machine code for a unit's routines, from the system's C compiler.
 *
 * Under NATIVE_AUTO, the routines that are hot are compiled once interpreting has taken about a
 * quarter as long as compiling will. The compiler is a child process, so the run goes on meanwhile;
 * if it is missing or fails, the run is simply interpreted. docs/compiler.md says why it is `cc`.
 */
#pragma once

#include "core/buffer.h"
#include "functions/machine/bytecode.h"

typedef struct native_unit native_unit;

/* Has `u` report its work. The code is unloaded, and any compiler stopped, when `a` is freed. */
status native_attach(unit *u, arena *a, native_unit **out);
/* Compiles what is not yet compiled, and waits for it. Fails if there is no working compiler. */
status native_compile_all(native_unit *n, failure *err);

/* source.c: C text, in which routine number N is `rN`. It holds nothing of the user's but numbers.
 */
void native_print_start(buffer *out);
status native_print_routine(const routine *r, buffer *out);
