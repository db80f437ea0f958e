#include "agent/delivery/summarizer.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/delivery/send_queue_store.h"
#include "agent/notifications/notification_store.h"
#include "agent/summary/prompt.h"
#include "agent/summary/reuse.h"
#include "agent/summary/summary_store.h"

#include <string.h>

constexpr guint MAX_CONCURRENT_REQUESTS = 4;
constexpr gint64 MAX_ATTEMPTS = 5;

/* After this long, a summary is not worth an edit, and a refused one is worth asking for again. */
#define STALE_MS (10 * MINUTE_MS)
#define BROKEN_PAUSE_MS (10 * MINUTE_MS)
#define QUOTA_PAUSE_MS MINUTE_MS
#define DOWN_MS MINUTE_MS

typedef struct {
    CachedSummary *pending;
    Notification *failure;
    Question *question; /* NULL until asked */
} SummaryRequest;

struct Summarizer {
    Model *model;
    Spool *spool;
    Http *http;
    char *identity; /* of all that shapes a summary besides the failure */
    char *account;  /* of whatever a quota belongs to */
    GPtrArray *requests;
    gint64 paused_until_ms;
    gint64 down_until_ms; /* it is still asked, but nothing waits for it */
    gint64 awaited_until_ms;
    bool has_pending;
};

static void free_request(gpointer data)
{
    SummaryRequest *request = data;
    cached_summary_free(request->pending);
    notification_free(request->failure);
    g_clear_pointer(&request->question, question_free);
    g_free(request);
}

static const char *get_setting(const Model *model, const char *key)
{
    const char *text = section_text(model->section, key);
    return text ? text : "";
}

Summarizer *summarizer_new(Model *model, Spool *spool, Http *http)
{
    Summarizer *summarizer = g_new(Summarizer, 1);
    *summarizer = (Summarizer){
        .model = model,
        .spool = spool,
        .http = http,
        .identity = text_digest(get_setting(model, "model"), get_setting(model, "temperature"),
                                get_setting(model, "top_p"), model->instructions, NULL),
        .account = text_digest(get_setting(model, "url"), get_setting(model, "model"),
                               get_setting(model, "api_key"), NULL),
        .requests = g_ptr_array_new_with_free_func(free_request),
        .awaited_until_ms = clock_steady_ms() + model->wait_ms};
    summarizer->paused_until_ms = spool_get_state_pause(spool, summarizer->account);
    return summarizer;
}

void summarizer_free(Summarizer *summarizer)
{
    g_ptr_array_unref(summarizer->requests);
    g_free(summarizer->identity);
    g_free(summarizer->account);
    g_free(summarizer);
}

static bool is_stale(const CachedSummary *summary)
{
    return ABS(clock_wall_ms() - summary->updated_ms) > STALE_MS;
}

static bool resumes_within(const Summarizer *summarizer, gint64 span_ms)
{
    return summarizer->paused_until_ms <= clock_steady_ms() + span_ms;
}

static bool is_worth_waiting_for(const Summarizer *summarizer)
{
    return clock_steady_ms() >= summarizer->down_until_ms &&
           resumes_within(summarizer, summarizer->model->wait_ms / 2);
}

/* Gives the notification its summary, or has it await one; returns whether it awaits. It tries the
 * summary shared by all failures with this cause, then one for exactly this prompt. */
static bool resolve_summary(Summarizer *summarizer, gint64 notification_id,
                            const Notification *notification, const char *body)
{
    g_autofree char *prompt = prompt_for(notification);
    const char *key_parts[] = {notification->fingerprint, prompt};
    for (gsize i = 0; i < G_N_ELEMENTS(key_parts); i++) {
        g_autofree char *key = text_digest(summarizer->identity, key_parts[i], NULL);
        g_autoptr(CachedSummary) cached = summary_store_get(summarizer->spool, key);
        const bool is_unrequested =
            !cached || (cached->state == SUMMARY_REFUSED && is_stale(cached));
        if (is_unrequested ? !resumes_within(summarizer, STALE_MS / 2)
                           : cached->state == SUMMARY_REFUSED)
            break;
        if (is_unrequested)
            summary_store_add_pending(summarizer->spool, key, body);
        if (is_unrequested || cached->state == SUMMARY_PENDING) {
            summary_store_assign(summarizer->spool, notification_id, NULL, key);
            return true;
        }
        g_autoptr(Notification) first = notification_parse(cached->notification_body);
        g_autofree char *text = first ? reuse_summary(cached->text, first, notification) : NULL;
        if (text) {
            summary_store_assign(summarizer->spool, notification_id, text, NULL);
            return false;
        }
    }
    summary_store_assign(summarizer->spool, notification_id, NULL, NULL);
    return false;
}

gint64 summarizer_request(Summarizer *summarizer, gint64 notification_id,
                          const Notification *notification, const char *body)
{
    /* The model explains why a load failed, which is untrue of a job that succeeded. */
    if (notification_is_tolerated_failure(notification))
        return 0;
    if (!summarizer->model->provider ||
        !resolve_summary(summarizer, notification_id, notification, body) ||
        !is_worth_waiting_for(summarizer))
        return 0;
    return summarizer->awaited_until_ms = clock_steady_ms() + summarizer->model->wait_ms;
}

static void end_summary(Summarizer *summarizer, const char *key, const char *text)
{
    summary_store_finish(summarizer->spool, key, text);
    g_autoptr(GArray) ids = summary_store_list_awaiting(summarizer->spool, key);
    for (guint i = 0; i < ids->len; i++) {
        const gint64 id = g_array_index(ids, gint64, i);
        g_autofree char *body = notification_store_get_body(summarizer->spool, id);
        g_autoptr(Notification) notification = notification_parse(body);
        if (notification && !resolve_summary(summarizer, id, notification, body))
            send_queue_release(summarizer->spool, id);
    }
}

/* Of the replies to calls made together, the one that asks for the longest pause counts. */
static void pause_for(Summarizer *summarizer, gint64 pause_ms)
{
    summarizer->paused_until_ms = MAX(summarizer->paused_until_ms, clock_steady_ms() + pause_ms);
}

static void release_all(Summarizer *summarizer)
{
    g_autoptr(GArray) ids = summary_store_list_awaiting(summarizer->spool, NULL);
    for (guint i = 0; i < ids->len; i++)
        send_queue_release(summarizer->spool, g_array_index(ids, gint64, i));
}

static void record_reply(Summarizer *summarizer, const SummaryRequest *request)
{
    const Question *question = request->question;
    const CachedSummary *pending = request->pending;
    if (question->answer == ANSWER_WRITTEN) {
        summarizer->down_until_ms = 0;
        end_summary(summarizer, pending->key, question->text);
        return;
    }
    g_warning("summary: %s; alerts carry the built-in explanation meanwhile", question->text);
    if (question->answer == ANSWER_BROKEN) {
        pause_for(summarizer, BROKEN_PAUSE_MS);
    } else if (question->answer == ANSWER_NO_QUOTA) {
        pause_for(summarizer, question->wait_ms ? question->wait_ms : QUOTA_PAUSE_MS);
        spool_set_state_pause(summarizer->spool, summarizer->account, summarizer->paused_until_ms);
    } else if (question->answer == ANSWER_RETRY) {
        pause_for(summarizer, MIN(question->wait_ms, BROKEN_PAUSE_MS));
        /* One failure may be transient. */
        if (pending->attempts > 0)
            summarizer->down_until_ms = clock_steady_ms() + DOWN_MS;
    }
    if (!is_worth_waiting_for(summarizer))
        release_all(summarizer);
    if (question->answer == ANSWER_USELESS || pending->attempts + 1 >= MAX_ATTEMPTS)
        end_summary(summarizer, pending->key, NULL);
    else
        summary_store_postpone(summarizer->spool, pending->key,
                               question->answer == ANSWER_RETRY
                                   ? clock_steady_ms() +
                                         clock_backoff_ms(pending->attempts + 1, MINUTE_MS)
                                   : 0);
}

static gboolean has_key(gconstpointer request, gconstpointer key)
{
    return strcmp(((const SummaryRequest *)request)->pending->key, key) == 0;
}

static void select_requests(Summarizer *summarizer)
{
    GPtrArray *requests = summarizer->requests;
    g_autoptr(GPtrArray) due = summary_store_list_pending(summarizer->spool, clock_steady_ms(),
                                                          2 * MAX_CONCURRENT_REQUESTS);
    while (due->len && requests->len < MAX_CONCURRENT_REQUESTS) {
        g_autoptr(CachedSummary) pending = g_ptr_array_steal_index(due, 0);
        if (g_ptr_array_find_with_equal_func(requests, pending->key, has_key, NULL))
            continue;
        g_autoptr(Notification) failure = notification_parse(pending->notification_body);
        if (is_stale(pending) || !summarizer->model->provider || !failure) {
            summary_store_delete(summarizer->spool, pending->key);
            continue;
        }
        SummaryRequest *request = g_new0(SummaryRequest, 1);
        request->pending = g_steal_pointer(&pending);
        request->failure = g_steal_pointer(&failure);
        g_ptr_array_add(requests, request);
    }
}

void summarizer_plan(Summarizer *summarizer)
{
    /* A request not yet sent is left from a plan whose transaction failed. */
    for (guint i = summarizer->requests->len; i-- > 0;) {
        SummaryRequest *request = summarizer->requests->pdata[i];
        if (!request->question) {
            g_ptr_array_remove_index(summarizer->requests, i);
        } else if (request->question->answer != ANSWER_AWAITED) {
            record_reply(summarizer, request);
            g_ptr_array_remove_index(summarizer->requests, i);
        }
    }
    if (resumes_within(summarizer, 0))
        select_requests(summarizer);
    g_autoptr(GPtrArray) any = summary_store_list_pending(summarizer->spool, G_MAXINT64, 1);
    summarizer->has_pending = any->len > 0;
}

void summarizer_act(Summarizer *summarizer)
{
    for (guint i = 0; i < summarizer->requests->len; i++) {
        SummaryRequest *request = summarizer->requests->pdata[i];
        if (!request->question)
            request->question = question_ask(summarizer->model, summarizer->http, request->failure);
    }
}

bool summarizer_is_busy(const Summarizer *summarizer)
{
    return summarizer->has_pending && clock_steady_ms() >= summarizer->down_until_ms &&
           MAX(clock_steady_ms(), summarizer->paused_until_ms) < summarizer->awaited_until_ms;
}
