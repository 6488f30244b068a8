/* A request as its handler sees it, and the ways to answer it. */
#pragma once

#include <microhttpd.h>

#include "api/http/auth.h"
#include "api/http/quota.h"
#include "controller/world/world.h"
#include "models/vm_request.h"
#include "sql/calls.h"
#include "sql/jobs.h"

/* The threads that requests wait for. Each lane has its own, so slow work holds up no other. */
typedef enum {
    LANE_SUBMIT, /* commits new jobs in groups */
    LANE_REPORT, /* likewise hosts' reports, and answers them */
    LANE_QUICK,
    LANE_SLOW, /* may read many rows */
    LANE_ASK,  /* waits for the leader */
    LANE_COUNT,
} Lane;

/* What a route is to a token that is held to some projects. */
typedef enum {
    SCOPE_FLEET,  /* closed, since it shows or changes what belongs to all */
    SCOPE_CALLER, /* open: it has nothing of any project, or its handler minds `caller` */
    SCOPE_JOB,    /* open if the job in the path is of one of the projects */
} Scope;

/* Where a reply waits until the client has read it. */
typedef enum {
    REPLY_IN_MEMORY,
    REPLY_ON_DISK,
    REPLY_CONSTANT, /* shared by all who ask */
} ReplyHome;

typedef struct Request Request;
typedef struct Auditor Auditor;
typedef struct Streams Streams;

/* Replies, or fails and leaves the problem document to its caller. */
typedef bool (*Handler)(Request *request, GError **error);

typedef struct {
    const char *method;
    const char *path; /* may hold one "{id}" or "{name}" */
    Lane lane;
    Role role; /* the least that may use it */
    Scope scope;
    bool is_public;          /* needs no token, and has no caller */
    bool is_emissions;       /* of the Carbon Aware SDK, which the operator may make public */
    size_t body_limit_bytes; /* 0 for 1 MiB */
    Handler prepare;         /* may be NULL; runs on the server's thread, and has no database */
    Handler handle;          /* runs in the lane, unless `prepare` replied */
} Route;

/* A viewer's POST is a query with a body. */
static inline bool route_only_reads(const Route *route)
{
    return route->role == ROLE_VIEWER || g_strcmp0(route->method, "GET") == 0;
}

struct Request {
    struct MHD_Connection *connection;
    World *world;
    Fleet *fleet; /* as it was when the request came */
    Auth *auth;
    Auditor *auditor;
    Streams *streams;
    const char *address; /* the client's */
    Caller *caller;
    Route route; /* a copy, whose lane and handler `prepare` may change */
    char *path;  /* decoded; NULL if it is not text */
    char *query; /* as it was sent, with its "?"; or NULL */
    int64_t id;
    char *name;
    GString *body;         /* NULL until the headers have come */
    size_t received_bytes; /* counts those of a refused body too */
    Hold hold;             /* for its body, and then for its reply */
    Database *database;
    gint64 leader_deadline_us; /* of the monotonic clock: until when to wait for the leader */
    json_t *spec;              /* these two for a new job */
    Submission submission;
    json_t *reservations; /* the open ones, once a job has named one */
    unsigned status;
    struct MHD_Response *response;
    size_t reply_bytes; /* 0 for a stream, which a client may read for as long as it likes */
    ReplyHome reply_home;
};

/* `target` is the path and query as they were sent. */
Request *request_new(struct MHD_Connection *connection, const char *target, World *world);
void request_free(Request *request);

/* Gives the request the fleet with all changes that are committed. */
bool request_refresh(Request *request, GError **error);

/* 0 without a known token. */
int64_t request_token_id(const Request *request);

/* NULL if absent. */
const char *request_header(const Request *request, const char *name);

/* Decodes the query string into `target`, as codec_decode would. Unknown keys are errors. A list's
 * key may be repeated. */
bool request_query(const Request *request, const Field *fields, void *target, GError **error);
bool request_no_query(const Request *request, GError **error);

json_t *request_json(const Request *request, GError **error);

/* Decodes the body into `target`, as codec_decode would, and refuses a query string. */
bool request_body(const Request *request, const Field *fields, void *target, GError **error);

/* The core's answer, once its effect has been committed. */
json_t *request_core(const Request *request, const VmRequest *asked, GError **error);

/* Asks about the migration or plan in the path. True also if the core does not hold it, since it
 * is over or never was; `held` tells. */
bool request_core_by_id(const Request *request, VmRequestKind kind, bool *held, GError **error);

/* NULL unless the member is a text. */
static inline char *text_in(const json_t *object, const char *key)
{
    return (char *)json_string_value(json_object_get(object, key));
}

/* These return true, so that a handler can end with them. They take over `bytes` and `json`. */
bool reply_bytes(Request *request, unsigned status, const char *type, char *bytes, size_t size);
bool reply_json(Request *request, unsigned status, json_t *json);

/* 200 with bytes that last as long as the process, and are not copied. */
bool reply_constant(Request *request, const char *type, GBytes *bytes);

/* Takes over the response. */
void reply_response(Request *request, unsigned status, const char *type,
                    struct MHD_Response *response);

void reply_header(Request *request, const char *name, const char *value);

/* An RFC 9457 problem document. `field` may be NULL. */
void reply_problem(Request *request, unsigned status, const char *field, const char *detail);
void reply_error(Request *request, const GError *error);
