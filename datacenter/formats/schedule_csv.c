#include "datacenter/formats/schedule_csv.h"

#include "datacenter/formats/csv_writer.h"

static void write_runs(FILE *file, const Fleet *fleet, const GArray *runs)
{
    for (guint i = 0; i < runs->len; i++) {
        const WorkloadRun *run = &g_array_index(runs, WorkloadRun, i);
        if (run->cores > 0) {
            csv_writer_text(file, run->job->spec.name);
            fprintf(file, ",%s,%s,%s,%d,%.15g\n", fleet->sites[run->site].name,
                    time_format(run->start).text, time_format(run->end).text, run->cores,
                    run->frequency_ghz);
        }
    }
}

bool schedule_csv_write(const char *path, const Fleet *fleet, const GArray *runs,
                        const GArray *stretches, GError **error)
{
    FILE *file = csv_writer_open(path, "job,site,start,end,cores,frequency_ghz", error);
    if (!file) {
        return false;
    }
    write_runs(file, fleet, runs);
    write_runs(file, fleet, stretches);
    return csv_writer_close(file, path, error);
}
