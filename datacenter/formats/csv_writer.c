#include "datacenter/formats/csv_writer.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

#include "datacenter/formats/inputs.h"

FILE *csv_writer_open(const char *path, const char *header, GError **error)
{
    if (!inputs_spare(path, error)) {
        return NULL;
    }
    FILE *file = fopen(path, "we");
    if (!file) {
        fail(error, ERROR_INPUT, "cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    fprintf(file, "%s\n", header);
    return file;
}

void csv_writer_text(FILE *file, const char *text)
{
    g_autofree char *defused = strspn(text, "=+-@\t\r") ? g_strconcat("'", text, NULL) : NULL;
    const char *cell = defused ? defused : text;
    if (strpbrk(cell, ",;\"\t\r\n")) {
        csv_fwrite(file, cell, strlen(cell));
    } else {
        fputs(cell, file);
    }
}

bool csv_writer_close(FILE *file, const char *path, GError **error)
{
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) ||
           fail(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
}
