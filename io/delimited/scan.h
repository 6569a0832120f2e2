/* scan.h: the fast path through delimited text. */
#pragma once

#include "io/text/scanner.h"

status delimited_scan(text_scanner *text);
