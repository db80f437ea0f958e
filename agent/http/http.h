/* Concurrent HTTP requests, whose callbacks run on the caller's thread. Redirects are never
 * followed. */
#pragma once

#include "agent/base/json.h"

#include <stdbool.h>

#define HTTP_JSON "Content-Type: application/json"

typedef struct Http Http;

/* Bounds the concurrency of the requests that share it. A request that has no slot waits, and is
 * withdrawn if one of the others fails first or it cannot start within 250 ms. */
typedef struct HttpQueue HttpQueue;

HttpQueue *http_queue_new(guint max_active_count);

/* Call after http_free. */
void http_queue_free(HttpQueue *queue);

/* Records requests that got a 2xx reply, on the HTTP thread and before their callbacks. */
typedef struct {
    /* Gets the context of each. Returns false after an error. */
    bool (*record)(void *data, void *const *contexts, guint count);
    void *data;
    guint max_unrecorded_count; /* active requests included */
} HttpRecorder;

/* Call only while the queue has no request. An empty recorder stands for none. */
void http_queue_set_recorder(HttpQueue *queue, HttpRecorder recorder);

/* After that, each request is withdrawn until the recorder is set again. */
bool http_queue_has_record_error(const HttpQueue *queue);

/* All of it is copied, except `queue`. */
typedef struct {
    const char *url;
    const char *body; /* NULL for a GET */
    const char *headers[5];
    const char *ca_file; /* NULL for the system's authorities */
    const char *secret;  /* kept out of the problem, should the service quote it back */
    bool secret_url;     /* so are the address's path and query */
    long timeout_s;      /* 0 for the usual */
    bool connect_only;   /* answers status 200 once connected */
    bool at_most_once;   /* costs a new connection */
    HttpQueue *queue;    /* may be NULL */
    void (*on_withdrawal)(void *context); /* with `queue`: called instead of `done` */
} HttpRequest;

typedef struct {
    long status;       /* 0 if no reply came */
    const cJSON *json; /* NULL unless the body is JSON */
    const char *body;  /* unmasked and maybe not UTF-8: to classify by, never to show */
    gint64 retry_after_ms;
    const char *problem; /* the status and the service's words, or the network's; masked */
} HttpReply;

typedef void (*HttpDone)(void *context, const HttpReply *reply);

Http *http_new(void);

/* Abandons unfinished requests without calling back. */
void http_free(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_free)

/* `done` is called once, from a later http_wait, and may start further requests. */
void http_start(Http *http, const HttpRequest *request, HttpDone done, void *context);

/* The steps of a transfer that would block the others. */
typedef struct {
    /* On a thread of its own. It must end soon once the atomic `abandoned` is set. */
    void (*work)(void *job, const gint *abandoned);
    void (*done)(void *job); /* as an HttpDone is called */
    GDestroyNotify free;
} HttpAside;

void http_start_aside(Http *http, const HttpAside *steps, void *job);

/* Waits until a request ends, http_wake is called or timeout_ms passes, and runs the callbacks. */
void http_wait(Http *http, gint64 timeout_ms);

/* The only call that is safe from another thread. */
void http_wake(Http *http);

bool http_succeeded(const HttpReply *reply);

/* No reply, 408, 429 or 5xx. */
bool http_worth_retrying(const HttpReply *reply);

/* A redirect, or a page where JSON was due: whoever answered is not the API. */
bool http_missed_api(const HttpReply *reply);
#define HTTP_MISSED_ADVICE "that is not the service's reply; check url and any proxy"

/* `base` and the formatted path, whether or not `base` ends in a slash. */
char *http_url(const char *base, const char *path_format, ...) G_GNUC_PRINTF(2, 3);
