/* Uploads, and the outputs that jobs return. A file is written whole and never changed. */
#pragma once

#include "models/stores.h"
#include "sql/database.h"

#define SHA256_TEXT_SIZE 65

typedef struct {
    const char *project; /* may be NULL */
    int64_t job_id;      /* 0 for an upload */
    const char *name;
} FileKey;

typedef struct {
    int64_t id;
    int64_t size_bytes;
} StoredFile;

/* Returns the file's description. It takes the place of one with the same key, but not of another
 * content that an open job is to read. That and a project over its limit are ERROR_CONFLICT. */
json_t *files_save(Database *database, const DataSettings *settings, const FileKey *key,
                   GBytes *content, GError **error);

/* ERROR_NOT_FOUND if there is none. */
bool files_find(Database *database, const FileKey *key, StoredFile *file, GError **error);

/* At most a MiB, from `offset`, which is 0 or where the last chunk ended, and before the end. */
GBytes *files_read_chunk(Database *database, const StoredFile *file, int64_t offset,
                         GError **error);

/* Returns its description. ERROR_CONFLICT while an open job is to read it. */
json_t *files_delete(Database *database, const FileKey *key, GError **error);

/* Deletes what has expired, unless an open job is to read it. */
bool files_expire(Database *database, GError **error);

typedef struct {
    int64_t job_id;       /* 0 for uploads */
    const char *projects; /* with commas between; NULL for all */
    int64_t below_id;
    int limit;
} FileQuery;

/* Descriptions, newest first. */
json_t *files_list(Database *database, const FileQuery *request, GError **error);

/* The project that the job's outputs belong to, which may be NULL. */
bool files_project_of_job(Database *database, int64_t job_id, char **project, GError **error);

/* What an input that names no store refers to. It borrows from both. */
bool files_key_of_input(const JobSpec *spec, const JobFile *input, FileKey *key, GError **error);
