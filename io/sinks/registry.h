/* registry.h: what a sink's options leave unsaid. */
#pragma once

#include "io/sink.h"

/* Copies the strings of `options` to `a`, and fills in what follows from the path's extension. */
status sink_options_settle(sink_options *options, arena *a, failure *err);
