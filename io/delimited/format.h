/* format.h: the two large functions of delimited text's text_format, in header.c and scan.c. */
#pragma once

#include "io/text/scanner.h"

status delimited_find_fields(input_schema *l, const sample *s, preamble *above, failure *err);
status delimited_scan(text_scanner *text);
