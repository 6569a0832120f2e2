/* functions.h: the aggregates that the oracle needs and SQLite lacks, each in its plainest form. */
#pragma once

#include <sqlite3.h>

void functions_register(sqlite3 *db);
