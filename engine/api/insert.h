/* insert.h: adding rows to a table or to a stream that has no source. */
#pragma once

#include "engine/handle.h"

/* Also of `create table ... as`. If any row cannot be converted, none is added. */
status insert_statement(cql *db, script *from, const ast_statement *insert);
