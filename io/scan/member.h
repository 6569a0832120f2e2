/* member.h: scanning a chunk by a plan that was made for other fields, or for more of them. */
#pragma once

#include "io/source/class.h"

/* Points `t` at a field of the plan's schema, and appends it. */
status plan_add_conversion(scan_plan *plan, int field, conversion t, arena *a);

/* Gives the member's field for each of `whole`'s, as lane_tag has them, in the member's arena. */
status member_match_fields(const source *whole, source *member, const int **fields);

/* If the chunk is a member's, turns the builder to that member's fields; and back. */
status builder_enter_member(scan_builder *b, failure *err);
status builder_leave_member(scan_builder *b, const scan_plan *whole);

/* Makes a plan in `a` that reads only the clock of `plan`: of `member` unless that is NULL. */
status plan_clock_alone(const scan_plan *plan, source *member, const int *fields, arena *a,
                        scan_plan *out, failure *err);
/* Scans a chunk on this thread. The caller releases `*rows`, even after a failure. */
status plan_scan_now(const scan_plan *plan, const chunk *c, batch **rows, failure *err);
