#include "agent/http/http.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/http/easy.h"
#include "agent/http/queue.h"
#include "agent/http/transfer_thread.h"
#include "agent/masking/mask.h"

#include <string.h>

constexpr gsize QUOTED_BODY_BYTES = 8192;
constexpr gsize PROBLEM_LIMIT = 400;
constexpr gsize SHORTEST_URL_KEY = 16;

struct Http {
    TransferThread *thread; /* NULL until needed */
    GAsyncQueue *ended;     /* of Transfer, or the Http itself to end a wait */
    GHashTable *transfers;
    GPtrArray *asides;
};

typedef struct {
    Http *http;
    const HttpAside *steps;
    void *job;
    GThread *thread;
    gint abandoned;
    gint ended;
} Aside;

static void aside_free(gpointer data)
{
    Aside *aside = data;
    g_atomic_int_set(&aside->abandoned, 1);
    g_thread_join(aside->thread);
    aside->steps->free(aside->job);
    g_free(aside);
}

Http *http_new(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    Http *http = g_new0(Http, 1);
    http->ended = g_async_queue_new();
    http->transfers = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)transfer_free, NULL);
    http->asides = g_ptr_array_new_with_free_func(aside_free);
    return http;
}

void http_free(Http *http)
{
    g_ptr_array_unref(http->asides);
    g_clear_pointer(&http->thread, transfer_thread_free);
    g_hash_table_unref(http->transfers);
    g_async_queue_unref(http->ended);
    g_free(http);
}

/* Error pages repeat a path or a query whole, and APIs name the one piece that they dislike. */
static void add_url_secrets(GStrvBuilder *secrets, const char *url)
{
    g_autofree char *path = NULL;
    g_autofree char *query = NULL;
    if (!g_uri_split(url, G_URI_FLAGS_ENCODED, NULL, NULL, NULL, NULL, &path, &query, NULL, NULL))
        return;
    if (strlen(path) > 1)
        g_strv_builder_add(secrets, path);
    if (query)
        g_strv_builder_add(secrets, query);
    g_autofree char *both = g_strjoin("?", path, query, NULL);
    g_auto(GStrv) pieces = g_strsplit_set(both, "/?&=", -1);
    for (char **piece = pieces; *piece; piece++)
        if (strlen(*piece) >= SHORTEST_URL_KEY)
            g_strv_builder_add(secrets, *piece);
}

static GStrv list_secrets(const HttpRequest *request)
{
    g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();
    if (request->secret)
        g_strv_builder_add(secrets, request->secret);
    if (request->secret_url)
        add_url_secrets(secrets, request->url);
    return g_strv_builder_end(secrets);
}

void http_start(Http *http, const HttpRequest *request, HttpDone done, void *context)
{
    Transfer *transfer = transfer_new(request, done, context);
    g_hash_table_add(http->transfers, transfer);
    if (request->queue)
        http_queue_note_request(request->queue, transfer);
    if (!http->thread)
        http->thread = transfer_thread_new(http->ended);
    transfer_thread_start(http->thread, transfer);
}

static char *describe_reply(const HttpReply *reply, const HttpRequest *request)
{
    static const char *const MESSAGE_PATHS[] = {"error.message", "description", "error_description",
                                                "error", "message"};
    const char *words = NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(MESSAGE_PATHS) && !words; i++)
        words = json_text(reply->json, MESSAGE_PATHS[i]);
    if (!words)
        words = http_succeeded(reply) ? "" : reply->body;
    if (!*words)
        return g_strdup_printf("HTTP %ld", reply->status);
    g_auto(GStrv) secrets = list_secrets(request);
    g_autofree char *start = g_strndup(words, QUOTED_BODY_BYTES);
    /* A receiver may quote the notification, or the request's address, back. */
    g_autoptr(GString) quoted = g_string_new(start);
    for (char **secret = secrets; *secret; secret++)
        if (**secret)
            g_string_replace(quoted, *secret, MASK_MARK, 0);
    g_autofree char *masked = mask_text(quoted->str, MASK_VALUES);
    g_autofree char *line = text_one_line(masked);
    g_autofree char *shown = text_cut(line, PROBLEM_LIMIT);
    return g_strdup_printf("HTTP %ld%s%s", reply->status, *shown ? ": " : "", shown);
}

static void report_reply(const Transfer *transfer)
{
    HttpReply reply = {.body = ""};
    g_autoptr(cJSON) json = NULL;
    g_autofree char *problem = NULL;
    if (transfer->result == CURLE_OK) {
        reply.retry_after_ms = CLAMP(transfer->retry_after_s, 0, DAY_MS / SECOND_MS) * SECOND_MS;
        reply.status = transfer->request.connect_only ? 200 : transfer->status;
        reply.body = transfer->reply_body->str;
        json = cJSON_Parse(reply.body);
        reply.json = json;
        problem = describe_reply(&reply, &transfer->request);
    } else {
        problem = easy_problem(transfer->result, transfer->network_error, "url");
    }
    reply.problem = problem;
    transfer->done(transfer->context, &reply);
}

static void finish_transfer(Http *http, Transfer *transfer)
{
    if (transfer->request.queue)
        http_queue_note_callback(transfer->request.queue, transfer);
    if (transfer->is_withdrawn)
        transfer->request.on_withdrawal(transfer->context);
    else
        report_reply(transfer);
    g_hash_table_remove(http->transfers, transfer);
}

static gpointer work_aside(gpointer data)
{
    Aside *aside = data;
    aside->steps->work(aside->job, &aside->abandoned);
    g_atomic_int_set(&aside->ended, 1);
    http_wake(aside->http);
    return NULL;
}

void http_start_aside(Http *http, const HttpAside *steps, void *job)
{
    Aside *aside = g_new(Aside, 1);
    *aside = (Aside){.http = http, .steps = steps, .job = job};
    aside->thread = g_thread_new("aside", work_aside, aside);
    g_ptr_array_add(http->asides, aside);
}

static void finish_asides(Http *http)
{
    for (guint i = http->asides->len; i-- > 0;) {
        Aside *aside = http->asides->pdata[i];
        if (!g_atomic_int_get(&aside->ended))
            continue;
        aside->steps->done(aside->job);
        g_ptr_array_remove_index(http->asides, i);
    }
}

void http_wait(Http *http, gint64 timeout_ms)
{
    gpointer item = timeout_ms > 0 ? g_async_queue_timeout_pop(http->ended, timeout_ms * 1000)
                                   : g_async_queue_try_pop(http->ended);
    for (; item; item = g_async_queue_try_pop(http->ended))
        if (item != http)
            finish_transfer(http, item);
    finish_asides(http);
}

void http_wake(Http *http)
{
    g_async_queue_push(http->ended, http);
}

bool http_succeeded(const HttpReply *reply)
{
    return reply->status / 100 == 2;
}

bool http_worth_retrying(const HttpReply *reply)
{
    return !reply->status || reply->status == 408 || reply->status == 429 || reply->status >= 500;
}

bool http_missed_api(const HttpReply *reply)
{
    return reply->status / 100 == 3 || (reply->status && !cJSON_IsObject(reply->json));
}

char *http_url(const char *base, const char *path_format, ...)
{
    GString *url = g_string_new(base);
    if (g_str_has_suffix(base, "/"))
        g_string_truncate(url, url->len - 1);
    va_list arguments;
    va_start(arguments, path_format);
    g_string_append_vprintf(url, path_format, arguments);
    va_end(arguments);
    return g_string_free(url, FALSE);
}
