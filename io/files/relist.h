/* relist.h: bringing the members up to date with the files that there are. */
#pragma once

#include "io/files/members.h"

/* Follows members to their new names, makes those that have grown due, forgets those that are gone,
 * and adds new files in the order of their names. `notify` is as for listing_make. With `was_down`,
 * a file may have grown and been replaced unseen. */
status members_relist(member_list *all, int notify, bool was_down, failure *err);
