/* columns.h: the columns of many files: those of any, matched by name, and `_file`. */
#pragma once

#include "io/files/members.h"

/* Describes every member, and gives the parent its fields. */
status columns_find(member_list *all, failure *err);
/* Describes a member that has come since. */
status columns_admit(member_list *all, member *m, failure *err);
/* A source_class's `search`. */
status columns_search(member_list *all, field_search *k, failure *err);
