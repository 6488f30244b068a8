#include "datacenter/formats/schedule_csv.h"

#include "datacenter/formats/csv_writer.h"

bool schedule_csv_write(const char *path, const Fleet *fleet, const GArray *runs, GError **error)
{
    FILE *file = csv_writer_open(path, "job,site,start,end,cores,frequency_ghz", error);
    if (!file) {
        return false;
    }
    for (guint i = 0; i < runs->len; i++) {
        const WorkloadRun *run = &g_array_index(runs, WorkloadRun, i);
        const JobSpec *spec = &run->job->spec;
        csv_writer_text(file, spec->name);
        fprintf(file, ",%s,%s,%s,%d,%.15g\n", fleet->sites[run->site].name,
                time_format(run->start).text, time_format(run->end).text,
                spec->tasks * spec->cores_per_task, run->frequency_ghz);
    }
    return csv_writer_close(file, path, error);
}
