/* How queries read a period from the ledger's sums: in pieces, each of the longest span that fits.
 * They all take $1 the pieces, $2 a site and $3 projects, the last two as in LedgerFilter. */
#pragma once

#include "sql/tallies.h"

#define SPAN_ORIGIN (4 * DAY_S) /* the first Monday */
#define FOUR_WEEKS_S (4 * WEEK_S)

/* Adds the pieces of [from, to) to a JSON array, with no span above `longest_s`. */
void spans_cover(json_t *pieces, Time from, Time to, Time longest_s);

/* The longest span that lies within one step, wherever it is. */
Time span_within_step(Time step_s);

/* An SQL array of the projects that may have jobs in the filter's period. */
char *spans_job_projects(Database *database, const LedgerFilter *filter, GError **error);

// clang-format off
#define WITH_PIECES                                                                                \
    "WITH piece AS MATERIALIZED (SELECT span_s, to_timestamp(since) AS since,"                     \
    " to_timestamp(until) AS until"                                                                \
    " FROM json_to_recordset($1::json) AS given (span_s integer, since float8, until float8)) "
#define IN_PROJECTS "($3 IS NULL OR project = ANY ((SELECT string_to_array($3, ','))::text[]))"
#define IN_FILTER " ($2 IS NULL OR site = $2) AND " IN_PROJECTS
#define IN_PIECE " start >= piece.since AND start < piece.until AND" IN_FILTER
#define PART_COLUMNS "start, site, project, traits, " TALLY_COLUMNS
#define LABEL_COLUMNS "modelled, simulated, synthetic, estimated"

/* Much quicker than through numeric, and as exact up to 2^53 J, which is 2.5 TWh. */
#define SUM_OF_COUNTS(column) "sum(" column "::float8)::bigint AS " column
#define PART_SUMS                                                                                  \
    "bit_or(traits) AS traits, " SUM_OF_COUNTS("row_count") ","                                    \
    TALLY_EACH(SUM_OF_FLAGS, SUM_OF_COUNTS, SUM_OF_NUMBERS)

/* These go after FROM, and name their rows `part`. The offset keeps the pieces on the outside. */
#define SITE_PARTS(table)                                                                          \
    " piece, LATERAL (SELECT * FROM " table " WHERE span_s = piece.span_s AND" IN_PIECE            \
    " OFFSET 0) AS part "

/* These take the columns that are wanted beside the owner, since a union would carry all others. */
#define HOURS_WHERE(columns, condition)                                                            \
    " UNION ALL SELECT job_id, vm_uuid, 1::bigint, " columns " FROM ledger"                        \
    " WHERE piece.span_s = 3600 AND " condition " AND" IN_PIECE
#define OWNER_PARTS(columns, condition, hours)                                                     \
    " piece, LATERAL (SELECT job_id, vm_uuid, row_count, " columns " FROM ledger_by_owner"         \
    " WHERE piece.span_s > 3600 AND span_s = piece.span_s AND " condition " AND" IN_PIECE          \
    hours ") AS part "

/* Of every job or VM in an SQL array of projects. */
#define PARTS_IN(columns, projects)                                                                \
    " unnest(" projects "::text[]) AS wanted (name)," OWNER_PARTS(columns, "project = wanted.name",\
        HOURS_WHERE(columns, "project = wanted.name AND owner <> 'idle'"))

/* Of one job or VM, with 0 or '' for the other. A VM's come with those of its migrations. */
#define PARTS_OF(columns, job, vm)                                                                 \
    OWNER_PARTS(columns, "job_id = " job " AND vm_uuid = " vm,                                     \
        HOURS_WHERE(columns, job " <> 0 AND job_id = " job " AND job_id <> 0")                     \
        HOURS_WHERE(columns, vm " <> '' AND vm_uuid = " vm " AND vm_uuid <> ''"))
// clang-format on

/* The row's PART_SUMS. */
Tally row_part_sums(Row row);
