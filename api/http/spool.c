#include "api/http/spool.h"

#include <errno.h>
#include <fcntl.h>

#include "datacenter/stores/store_files.h"

FILE *spool_open(GError **error)
{
    int descriptor = scratch_file_open(error);
    return descriptor < 0 ? NULL : fdopen(descriptor, "w");
}

bool reply_spool(Request *request, const char *type, FILE *spool, GError **error)
{
    bool is_written = fflush(spool) == 0 && !ferror(spool);
    int descriptor = is_written ? fcntl(fileno(spool), F_DUPFD_CLOEXEC, 0) : -1;
    if (descriptor < 0) {
        return fail(error, ERROR_FAILED, "cannot write the reply in %s: %s", g_get_tmp_dir(),
                    g_strerror(errno));
    }
    request->reply_bytes = ftello(spool);
    request->reply_home = REPLY_ON_DISK;
    reply_response(request, MHD_HTTP_OK, type,
                   MHD_create_response_from_fd64(request->reply_bytes, descriptor));
    return true;
}
