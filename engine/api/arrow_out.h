/* arrow_out.h: what the rest of the engine needs of the streams that cql_query_arrow gives. */
#pragma once

#include "engine/handle.h"

/* Stops the queries of those that are still open, which then give an error. */
void arrow_streams_abandon_all(cql *db);
