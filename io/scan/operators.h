/* operators.h: the two operators that turn chunks into a stream. Their parameter is a scan_plan. */
#pragma once

#include "brooklet/operator.h"

extern const operator_class scan_class, sequence_class;
