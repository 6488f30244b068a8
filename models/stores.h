/* Where jobs' files lie: the configuration's `data`. Immutable once decoded. */
#pragma once

#include "models/fleet.h"
#include "models/job_spec.h"

/* Of an upload, and of an output that is returned to the API. */
#define API_FILE_LIMIT_BYTES (64 * 1024 * 1024)

/* Stands for the job's id in the name of an output in a store. */
#define JOB_ID_PLACEHOLDER "%j"

/* Stands for an array task's index in the name of a file in a store, and in that file's path. */
#define ARRAY_INDEX_PLACEHOLDER "%a"

typedef struct {
    char *name;
    char *site_name;
    int site;
    char *directory; /* as every controller sees it; a simulation needs none */
    bool writable;
    char **projects;       /* NULL for all */
    double file_limit_gib; /* of an output */
} Store;

struct DataSettings {
    int api_site;           /* where uploads and returned outputs lie */
    double host_gbit_per_s; /* the network's, without the cap that is for migrations */
    double project_limit_gib;
    int keep_s;
    bool plan_transfers;
    Store *stores;
    int store_count;
};

/* Sets fleet->data, once the fleet has its sites. `json` may be NULL, for the defaults. */
bool data_settings_decode(Fleet *fleet, const json_t *json, GError **error);
void data_settings_free(DataSettings *settings);

/* `project` may be NULL. */
bool store_admits(const Store *store, const char *project);

/* The store that the job's file names, if the job may use it in that direction. */
const Store *store_for_file(const Fleet *fleet, const JobSpec *spec, Direction direction,
                            const JobFile *file, GError **error);

/* The site at the other end of the file's way. */
int store_site_of(const Fleet *fleet, const JobFile *file);

/* Whether the job may name all its files. */
bool stores_admit(const Fleet *fleet, const JobSpec *spec, GError **error);

/* Puts the index in the place of ARRAY_INDEX_PLACEHOLDER. `data` may be NULL. */
void stores_name_for_index(JobData *data, int array_index);
