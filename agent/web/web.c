#include "agent/web/web.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/os.h"
#include "agent/base/text.h"
#include "agent/web/access.h"
#include "agent/web/api.h"
#include "agent/web/assets.h"
#include "agent/web/gate.h"

#include <stdatomic.h>

enum { MAX_CONNECTIONS = 128, IDLE_TIMEOUT_S = 20, MAX_BODY_BYTES = 16384 };

#define STUCK_AFTER_MS (10 * SECOND_MS)
#define LISTEN_AGAIN_MS SECOND_MS

struct Web {
    const WebSettings *settings;
    OperationSettings operation_settings;
    struct MHD_Daemon *daemon; /* NULL until it listens */
    Gate *gate;
    char *certificate;
    char *key;
    char *problem; /* of the last attempt to listen */
    gint64 listen_due_ms;
    _Atomic gint64 ticked_ms;
    atomic_bool is_committing;
};

/* What a request keeps between the calls of its handler. */
typedef struct {
    GString *body;
    bool is_admitted;
} RequestState;

static const char *get_health_error(const Web *web)
{
    if (clock_steady_ms() - web->ticked_ms > STUCK_AFTER_MS)
        return "the relay's loop is stuck";
    return web->is_committing ? NULL : "the relay cannot write to its spool";
}

static Reply route(Web *web, const Request *request)
{
    const Reply reply = api_reply(&web->operation_settings, request);
    if (reply.status)
        return reply;
    if (!g_str_equal(request->path, "/healthz"))
        return assets_reply(request->path);
    const char *problem = get_health_error(web);
    return reply_text(problem ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK,
                      g_strconcat(problem ? problem : "ok", "\n", NULL));
}

/* Called for the headers, again if it waited at the gate, once for each piece of the body, and once
 * more. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method,
                                  const char *version G_GNUC_UNUSED, const char *piece,
                                  size_t *piece_size, void **state)
{
    Web *web = context;
    const bool is_new = !*state;
    RequestState *request_state = *state = is_new ? g_new0(RequestState, 1) : *state;
    if (is_new)
        request_state->body = g_string_new(NULL);
    const Request request = {connection, path, g_str_equal(method, "POST"), request_state->body};
    if (!request_state->is_admitted) {
        const Reply error_response = access_check(web->settings, &request);
        if (is_new && access_tries_password(web->settings, &request) &&
            !gate_pass(web->gate, connection, error_response.status == MHD_HTTP_UNAUTHORIZED)) {
            g_free(error_response.body);
            return MHD_YES;
        }
        request_state->is_admitted = !error_response.status;
        return error_response.status ? reply_send(error_response, connection) : MHD_YES;
    }
    if (*piece_size) {
        if (request.body->len <= MAX_BODY_BYTES)
            g_string_append_len(request_state->body, piece, (gssize)*piece_size);
        *piece_size = 0;
        return MHD_YES;
    }
    if (request.body->len > MAX_BODY_BYTES)
        return reply_send(reply_error(MHD_HTTP_CONTENT_TOO_LARGE, "a request may hold 16 KiB"),
                          connection);
    if (!request.is_post && !g_str_equal(method, "GET") && !g_str_equal(method, "HEAD"))
        return reply_send(reply_error(MHD_HTTP_NOT_IMPLEMENTED, "use GET or POST"), connection);
    return reply_send(route(web, &request), connection);
}

static void on_request_end(void *context G_GNUC_UNUSED,
                           struct MHD_Connection *connection G_GNUC_UNUSED, void **state,
                           enum MHD_RequestTerminationCode reason G_GNUC_UNUSED)
{
    g_autofree RequestState *request_state = *state;
    if (request_state)
        g_string_free(request_state->body, TRUE);
}

static bool read_certificate(Web *web, GError **error)
{
    const WebSettings *settings = web->settings;
    if (!settings->certificate_file || web->key)
        return true;
    g_clear_pointer(&web->certificate, g_free);
    return g_file_get_contents(settings->certificate_file, &web->certificate, NULL, error) &&
           g_file_get_contents(settings->key_file, &web->key, NULL, error);
}

static bool start_listening(Web *web, GError **error)
{
    const WebSettings *settings = web->settings;
    int port = settings->port;
    const int socket = read_certificate(web, error) ? os_listen(settings->host, &port, error) : -1;
    if (socket < 0)
        return false;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, socket},
        {MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS},
        /* Without TLS, all come from this machine or through one proxy. */
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, web->key ? MAX_CONNECTIONS / 4 : 0},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_S},
        {web->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, web->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, web->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END},
    };
    web->daemon = MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME |
                                       (web->key ? MHD_USE_TLS : 0),
                                   0, NULL, NULL, on_request, web, MHD_OPTION_NOTIFY_COMPLETED,
                                   on_request_end, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (!web->daemon) {
        /* Whether the library has closed the socket is unknown, so each try could cost one. */
        web->listen_due_ms = G_MAXINT64;
        return fail(error, "its server does not start; check certificate_file and key_file");
    }
    g_autofree char *url = g_uri_join(G_URI_FLAGS_NONE, web->key ? "https" : "http", NULL,
                                      settings->host, port, "/", NULL, NULL);
    g_message("dashboard at %s", url);
    return true;
}

void web_tick(Web *web, bool committed)
{
    if (!web)
        return;
    web->ticked_ms = clock_steady_ms();
    web->is_committing = committed;
    if (web->daemon || web->ticked_ms < web->listen_due_ms)
        return;
    web->listen_due_ms = web->ticked_ms + LISTEN_AGAIN_MS;
    g_autoptr(GError) error = NULL;
    if (!start_listening(web, &error) && g_strcmp0(error->message, web->problem) != 0) {
        g_warning("no dashboard for now, but alerts go on: %s; see [web]", error->message);
        text_replace(&web->problem, g_strdup(error->message));
    }
}

Web *web_start(const WebSettings *settings, const OperationSettings *operation_settings)
{
    if (!settings)
        return NULL;
    Web *web = g_new0(Web, 1);
    web->settings = settings;
    web->operation_settings = *operation_settings;
    web->gate = gate_new();
    web_tick(web, true);
    return web;
}

void web_stop(Web *web)
{
    if (!web)
        return;
    gate_open_for_good(web->gate);
    if (web->daemon)
        MHD_stop_daemon(web->daemon);
    gate_free(web->gate);
    g_free(web->certificate);
    g_free(web->key);
    g_free(web->problem);
    g_free(web);
}
