#include "datacenter/libvirt/staging.h"

/* For each file: how often the guest may refuse, and how often either end may be silent. */
#define REFUSAL_LIMIT 3
#define SILENCE_LIMIT 300

struct Staging {
    const GuestCommand *command;
    Reporter *reporter;
    FileTicket ticket; /* of the file at hand */
    int refusals;
    int silences;
    FileStream *stream; /* NULL until the file is begun */
    GuestFile file;
    gint64 begun_us;
    char piece[GUEST_WRITE_PIECE_BYTES]; /* of an input: read, and not yet written */
    gssize piece_size;
};

Staging *staging_new(const GuestCommand *command, const JobSpec *spec, Direction direction,
                     Reporter *reporter)
{
    Staging *staging = g_new0(Staging, 1);
    staging->command = command;
    staging->reporter = reporter;
    staging->ticket =
        (FileTicket){command->origin.job_id, command->origin.attempt, spec, direction, 0};
    return staging;
}

void staging_free(Staging *staging)
{
    g_clear_pointer(&staging->stream, file_stream_free);
    g_free(staging->file.path);
    g_free(staging);
}

static const char *current_path(const Staging *staging)
{
    const FileTicket *ticket = &staging->ticket;
    return job_file(ticket->spec->data, ticket->direction, ticket->index)->path;
}

static void leave_file(Staging *staging, virDomain *domain)
{
    guest_file_close(domain, &staging->file, NULL);
    g_clear_pointer(&staging->stream, file_stream_free);
    g_free(staging->file.path);
    staging->file = (GuestFile){0};
    staging->piece_size = 0;
}

static StagingProgress finish_file(Staging *staging, virDomain *domain)
{
    FileTicket *ticket = &staging->ticket;
    double duration_s = (double)(g_get_monotonic_time() - staging->begun_us) / G_USEC_PER_SEC;
    Event event = {
        .kind = EVENT_TRANSFER_ENDED,
        .job_id = ticket->job_id,
        .attempt = ticket->attempt,
        .time = wall_time(),
        .transfer = {ticket->direction, ticket->index, staging->file.offset, duration_s},
    };
    reporter_event(staging->reporter, &event);
    leave_file(staging, domain);
    staging->refusals = staging->silences = 0;
    ticket->index++;
    return STAGING_GOES_ON;
}

static StagingProgress judge_stream_error(Staging *staging, virDomain *domain, const GError *error)
{
    leave_file(staging, domain);
    bool passing = g_error_matches(error, SUNWARD_ERROR, ERROR_UNAVAILABLE);
    return passing && ++staging->silences < SILENCE_LIMIT ? STAGING_STUMBLED : STAGING_FAILED;
}

static StagingProgress judge_guest_error(Staging *staging, virDomain *domain, const GError *error)
{
    if (error->domain != SUNWARD_ERROR) {
        return ++staging->silences < SILENCE_LIMIT ? STAGING_STUMBLED : STAGING_FAILED;
    }
    leave_file(staging, domain);
    return ++staging->refusals < REFUSAL_LIMIT ? STAGING_STUMBLED : STAGING_FAILED;
}

static StagingProgress send_piece(Staging *staging, virDomain *domain, GError **error)
{
    if (staging->piece_size == 0) {
        staging->piece_size =
            staging->stream->read(staging->stream, staging->piece, sizeof staging->piece, error);
    }
    if (staging->piece_size < 0) {
        return judge_stream_error(staging, domain, *error);
    }
    if (!guest_file_extend(domain, &staging->file, staging->piece, staging->piece_size, error)) {
        return judge_guest_error(staging, domain, *error);
    }
    if (staging->piece_size > 0) {
        staging->piece_size = 0;
        return STAGING_GOES_ON;
    }
    if (guest_file_close(domain, &staging->file, error)) {
        return finish_file(staging, domain);
    }
    /* Its end may not have been written. */
    leave_file(staging, domain);
    return judge_guest_error(staging, domain, *error);
}

static StagingProgress fetch_piece(Staging *staging, virDomain *domain, GError **error)
{
    g_autoptr(GBytes) piece =
        guest_file_follow(domain, &staging->file, GUEST_READ_PIECE_BYTES, error);
    if (!piece) {
        return judge_guest_error(staging, domain, *error);
    }
    FileStream *stream = staging->stream;
    size_t size;
    const void *bytes = g_bytes_get_data(piece, &size);
    /* A short piece is the last, so a guest cannot hold the job by a trickle. */
    bool is_last = size < GUEST_READ_PIECE_BYTES;
    if ((size > 0 && !stream->write(stream, bytes, size, error)) ||
        (is_last && !stream->commit(stream, error))) {
        return judge_stream_error(staging, domain, *error);
    }
    return is_last ? finish_file(staging, domain) : STAGING_GOES_ON;
}

static StagingProgress move_piece(Staging *staging, virDomain *domain, GError **error)
{
    if (!staging->stream) {
        staging->begun_us = g_get_monotonic_time();
        staging->file.path =
            g_strconcat(staging->command->files, ".work/", current_path(staging), NULL);
        staging->stream = reporter_open_file(staging->reporter, &staging->ticket, error);
    }
    if (!staging->stream) {
        return judge_stream_error(staging, domain, *error);
    }
    return staging->ticket.direction == DIRECTION_INPUT ? send_piece(staging, domain, error)
                                                        : fetch_piece(staging, domain, error);
}

StagingProgress staging_step(Staging *staging, virDomain *domain, GError **error)
{
    const FileTicket *ticket = &staging->ticket;
    if (ticket->index == job_file_count(ticket->spec->data, ticket->direction)) {
        return STAGING_DONE;
    }
    g_autoptr(GError) cause = NULL;
    StagingProgress progress = move_piece(staging, domain, &cause);
    if (progress == STAGING_FAILED) {
        g_assert(cause);
        bool unwritten = ticket->direction == DIRECTION_OUTPUT &&
                         g_error_matches(cause, SUNWARD_ERROR, ERROR_NOT_FOUND) &&
                         staging->refusals == REFUSAL_LIMIT;
        fail(error, ERROR_FAILED, "%s %s: %s",
             ticket->direction == DIRECTION_INPUT ? "input" : "output", current_path(staging),
             unwritten ? "the command left no such file" : cause->message);
    }
    return progress;
}
