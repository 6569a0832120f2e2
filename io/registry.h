/* registry.h: the input formats. */
#pragma once

#include "io/feed.h"

typedef struct {
    const struct source_class *class;
    const struct text_format *text; /* If its class is the one for text. */
    const char *names[3];           /* For the input-format option. */
} input_format;

/* A format's number is its position here. Those that no option names have a constant. */
extern const input_format input_formats[];
extern const int input_format_count;
enum { FORMAT_NONE = -1, FORMAT_DEFAULT, FORMAT_PATTERN = 2 };

int format_named(const char *name);
/* The format that the options settle, or FORMAT_NONE. */
int format_given(const source_options *o);
const struct source_class *source_class_for(const source_options *o);
