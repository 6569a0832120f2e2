/* registry.h: which class and format serve an output. */
#pragma once

#include "io/sinks/class.h"
#include "io/sinks/text_format.h"

typedef struct {
    const sink_class *class;
    const text_format *text; /* NULL if the class takes batches. */
} output_kind;

/* Goes by the options, else by the path's extension, which may also turn `gzip` on. */
status output_kind_choose(sink_options *options, output_kind *out, failure *err);
