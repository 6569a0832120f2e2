/* convert.h: rows of loose values become a batch of an object's declared types.
 *
 * Unlike a cast, a conversion refuses what it would change: 2.0 and '2' fit an integer column,
 * and 2.5 and '2x' do not. */
#pragma once

#include "engine/catalog/catalog.h"

/* `values` holds `count` rows of all the object's columns. The batch owns its text. */
status convert_rows(const object *o, const value *values, uint32_t count, span at, batch **out,
                    failure *err);
