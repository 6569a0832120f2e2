/* missing_row.h: the one error that any operator with state can meet. */
#pragma once

#include "core/failure.h"

static inline status fail_missing_row(failure *err) {
    fail(err, ERR_DATA, "a row was deleted that is not there");
    failure_hint(err, "Each \"-\" line of a changing table must repeat an earlier \"+\" line.");
    return ERR_DATA;
}
