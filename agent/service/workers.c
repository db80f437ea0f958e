#include "agent/service/workers.h"

#include "agent/base/text.h"
#include "agent/delivery/delivery_store.h"

Workers *workers_new(const Settings *settings, Spool *spool, bool once)
{
    Http *http = http_new();
    Workers *workers = g_new(Workers, 1);
    *workers =
        (Workers){.settings = settings,
                  .spool = spool,
                  .once = once,
                  .http = http,
                  .heartbeat = heartbeat_new(settings->heartbeat_url, settings->heartbeat_ms, http),
                  .summarizer = summarizer_new(settings->model, spool, http),
                  .senders = g_ptr_array_new_with_free_func((GDestroyNotify)channel_sender_free),
                  .server_workers = g_ptr_array_new()};
    const ChannelSenderSettings sender_settings = {.spool = spool,
                                                   .http = http,
                                                   .relay_name = settings->name,
                                                   .report_health = outages_record_channel_health,
                                                   .once = once};
    for (guint i = 0; i < settings->channels->len; i++)
        g_ptr_array_add(workers->senders,
                        channel_sender_new(settings->channels->pdata[i], &sender_settings));
    return workers;
}

void workers_free(Workers *workers)
{
    /* First, as its requests point into the others. */
    http_free(workers->http);
    heartbeat_free(workers->heartbeat);
    summarizer_free(workers->summarizer);
    g_ptr_array_unref(workers->senders);
    g_ptr_array_unref(workers->server_workers);
    g_free(workers);
}

void workers_start_servers(Workers *workers)
{
    const Settings *settings = workers->settings;
    const ServerWorkerSettings worker_settings = {.relay_name = settings->name,
                                                  .keep_ms = settings->keep_ms,
                                                  .keep_audit_ms = settings->keep_audit_ms,
                                                  .once = workers->once};
    for (guint i = 0; i < settings->servers->len; i++)
        g_ptr_array_add(workers->server_workers,
                        server_worker_start(settings->servers->pdata[i], &worker_settings,
                                            workers->spool, workers->http));
}

guint workers_join_servers(Workers *workers, gint64 deadline_ms)
{
    guint failed_count = 0;
    for (guint i = workers->server_workers->len; i-- > 0;) {
        const WorkerResult result =
            server_worker_join(workers->server_workers->pdata[i], deadline_ms);
        if (result != WORKER_BLOCKED)
            g_ptr_array_remove_index(workers->server_workers, i);
        failed_count += result == WORKER_FAILED;
    }
    return failed_count;
}

static bool test_senders(const Workers *workers, bool (*test)(const ChannelSender *))
{
    for (guint i = 0; i < workers->senders->len; i++)
        if (test(workers->senders->pdata[i]))
            return true;
    return false;
}

bool workers_are_sending(const Workers *workers)
{
    return test_senders(workers, channel_sender_is_sending);
}

bool workers_have_pending_sends(const Workers *workers)
{
    return summarizer_is_busy(workers->summarizer) || test_senders(workers, channel_sender_is_busy);
}

bool workers_are_draining(const Workers *workers)
{
    for (guint i = 0; i < workers->server_workers->len; i++)
        if (server_worker_is_draining(workers->server_workers->pdata[i]))
            return true;
    return false;
}

static GStrv list_fenced_server_keys(const Workers *workers)
{
    GStrv keys = g_new0(char *, workers->server_workers->len + 1);
    for (guint i = 0, count = 0; i < workers->server_workers->len; i++)
        if (server_worker_is_fenced(workers->server_workers->pdata[i]))
            keys[count++] = text_fold(workers->settings->server_names[i]);
    return keys;
}

GStrv workers_plan_sends(Workers *workers, bool may_start)
{
    /* Replies that came during the evaluation free their slots now, and not a tick later. */
    http_wait(workers->http, 0);
    summarizer_plan(workers->summarizer);
    GStrv fenced_keys = list_fenced_server_keys(workers);
    for (guint i = 0; i < workers->senders->len; i++)
        channel_sender_plan(workers->senders->pdata[i], may_start,
                            *fenced_keys ? (const char *const *)fenced_keys : nullptr);
    return fenced_keys;
}

bool workers_start_sends(Workers *workers, GStrv fenced_server_keys)
{
    summarizer_act(workers->summarizer);
    /* The process may have been suspended since the plan. */
    g_auto(GStrv) current_keys = list_fenced_server_keys(workers);
    const bool may_start =
        g_strv_equal((const char *const *)current_keys, (const char *const *)fenced_server_keys);
    bool has_send_ended = false;
    for (guint i = 0; i < workers->senders->len; i++)
        has_send_ended |= channel_sender_act(workers->senders->pdata[i], may_start);
    return has_send_ended;
}

OutageSettings workers_get_outage_settings(const Workers *workers)
{
    return (OutageSettings){.relay_name = workers->settings->name,
                            .server_names = workers->settings->server_names,
                            .channels = workers->settings->channels,
                            .outage_after_ms = workers->settings->outage_after_ms,
                            .once = workers->once};
}

void workers_clean_up_unconfigured(const Workers *workers)
{
    const OutageSettings outage_settings = workers_get_outage_settings(workers);
    outages_clear_unconfigured(workers->spool, &outage_settings);
    const GPtrArray *channels = workers->settings->channels;
    g_autofree const char **names = g_new0(const char *, channels->len + 1);
    for (guint i = 0; i < channels->len; i++)
        names[i] = ((const Channel *)channels->pdata[i])->name;
    const gint64 parked_count = delivery_store_park_orphans(workers->spool, names);
    if (parked_count)
        g_warning("%d notices are parked, as their channel is gone; see: etlrelay queue",
                  (int)parked_count);
}
