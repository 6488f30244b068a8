#include "sql/strays.h"

/* Only a restore leaves an open attempt with a VM on another host. Apart from that case the host is
 * not compared, as two names in a configuration may stand for one machine. */
PGresult *strays_find(Database *database, Batch *sightings, GError **error)
{
    static const char sql[] =
        "SELECT host, domain, jobs.id IS NOT NULL AS has_job, ended IS NOT NULL AS has_ended"
        " FROM unnest($1, $2, $3) AS seen (host, host_name, domain)"
        "  LEFT JOIN jobs ON jobs.id = split_part(domain, '-', 2)::bigint"
        "  LEFT JOIN attempts ON job_id = jobs.id AND number = split_part(domain, '-', 3)::bigint"
        " WHERE number IS NULL OR ended IS NOT NULL"
        "  OR (job_id <= (SELECT last_restored_job_id FROM installation)"
        "   AND strpos(concat(shares, course), to_json(host_name)::text) = 0)";
    return batch_query(database, sql, sightings, error);
}
