/* The search for crowded plans, whose cost does not grow with the number of bookings. It tries only
 * the slots' starts, tries other frequencies only in the most promising pools, and remembers the
 * slots that turned out to be full for jobs of a shape. What it finds always fits. */
#pragma once

#include "controller/scheduler/search.h"

/* From this many waiting jobs on, a plan counts as crowded. */
#define CROWD_SIZE 2000

Crowding *crowding_new(const Fleet *fleet);
void crowding_free(Crowding *crowding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crowding, crowding_free)

/* Call when capacity has come free, or the outlook's window has moved. */
void crowding_forget(Crowding *crowding);

/* Call when a waiting job has given up its place. */
void crowding_note_room(Crowding *crowding, int pool);

/* A cheap run that ends by `due`. It may miss a gap that search_earliest would find. */
bool quick_search(const Search *search, const Demand *demand, Time due, Option *best);

/* The first of `starts` if that is free. Otherwise a job of many tasks skips the time in which
 * similar ones have found no room, and may miss a gap there. */
bool quick_first_start(const Search *search, const Request *request, Starts starts, Time *start);

/* The pool in which a job of many tasks is likely to end first; NO_INDEX for any other job. */
int quick_soonest_pool(const Search *search, const Demand *demand);
