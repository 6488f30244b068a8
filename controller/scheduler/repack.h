/* Places all waiting jobs anew, without breaking what any of them was promised. */
#pragma once

#include "controller/scheduler/search.h"

/* A waiting job in a replan. */
typedef struct {
    Booking booking; /* first, so that a booking leads to its entry */
    Placement before;
    Share *shares_before;
    int share_count_before;
    bool is_anchored; /* back at `before`, for good */
    bool goes_first;  /* and keeps its order among those that do */
    double rank;      /* the others are placed from the highest down */
} Entry;

/* A job on time is promised its deadline, and any other the end that it was last given. */
Time entry_promise(const Entry *entry);

/* Books the entries, none of which is booked yet. A job that finds no place in time goes back to
 * where it was, and moves others out of its way; since the old places fit together, that always
 * ends in a plan. False only if they did not, or the plan is no longer wanted. A crowd in which
 * that goes on for long keeps its old places. */
bool repack(const Search *search, Entry **entries, int count);

/* The same with no thought of cost: by deadline, each as early and as fast as it can. A crowd that
 * keeps its old order then moves up in it. */
bool repack_in_haste(const Search *search, Entry **entries, int count);

/* A far quicker way for a crowd: in its old order, each job runs as early and as fast as its own
 * hosts allow, and then late ones look for gaps. False if one would lose its promise. */
bool repack_by_sliding(const Search *search, Entry **entries, int count);

/* Leaves a crowd's entries as they came: at their old places, and not booked. */
void repack_undo(const Search *search, Entry **entries, int count);

/* Moves each booked entry that is worth the effort to its best place, given all the others. */
void repack_refine(const Search *search, Entry **entries, int count);

/* Closes the gaps that waiting gains nothing from. */
void repack_compact(const Search *search, Entry **entries, int count);
