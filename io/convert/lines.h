/* lines.h: a format of lines to columns: runs of lines are split, and then converted by column. */
#pragma once

#include "io/text/scanner.h"

/* A text_format's `scan`. */
status lines_scan(text_scanner *s);
