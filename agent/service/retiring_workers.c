#include "agent/service/retiring_workers.h"

#include "agent/base/os.h"

#include <stdlib.h>

struct RetiringWorkers {
    GPtrArray *generations; /* of Workers */
    bool is_cleanup_pending;
};

RetiringWorkers *retiring_workers_new(void)
{
    RetiringWorkers *retiring = g_new0(RetiringWorkers, 1);
    retiring->generations = g_ptr_array_new_with_free_func((GDestroyNotify)workers_free);
    return retiring;
}

static bool join_all_servers(Workers *workers, gint64 deadline_ms)
{
    workers_join_servers(workers, deadline_ms);
    return workers->server_workers->len == 0;
}

void retiring_workers_free(RetiringWorkers *retiring, gint64 deadline_ms)
{
    for (guint i = 0; i < retiring->generations->len; i++)
        if (!join_all_servers(retiring->generations->pdata[i], deadline_ms))
            os_exit_now(os_stop_requested() ? EXIT_SUCCESS : EXIT_FAILURE);
    g_ptr_array_unref(retiring->generations);
    g_free(retiring);
}

void retiring_workers_add(RetiringWorkers *retiring, Workers *workers,
                          const Settings *next_settings)
{
    for (guint i = 0; i < workers->server_workers->len; i++) {
        if (g_strv_contains(next_settings->server_names, workers->settings->server_names[i]))
            server_worker_keep_lease(workers->server_workers->pdata[i]);
        server_worker_request_stop(workers->server_workers->pdata[i]);
    }
    g_ptr_array_add(retiring->generations, workers);
    retiring->is_cleanup_pending = true;
}

/* A send in flight is still queued, so its channel's new sender would repeat it. */
static void hold_successors(const Workers *old, const Workers *current)
{
    GPtrArray *channels = current->settings->channels;
    for (guint i = 0; i < old->senders->len; i++) {
        const Channel *channel = old->settings->channels->pdata[i];
        guint index = 0;
        if (channel_sender_is_sending(old->senders->pdata[i]) &&
            g_ptr_array_find(channels, channel_named(channels, channel->name), &index))
            channel_sender_hold(current->senders->pdata[index]);
    }
}

static void record_replies(const Workers *old)
{
    http_wait(old->http, 0);
    spool_begin(old->spool, SPOOL_WRITE);
    for (guint i = 0; i < old->senders->len; i++)
        channel_sender_plan(old->senders->pdata[i], false, NULL);
    if (!spool_commit(old->spool, NULL))
        return;
    for (guint i = 0; i < old->senders->len; i++)
        channel_sender_act(old->senders->pdata[i], false);
}

bool retiring_workers_poll(RetiringWorkers *retiring, const Workers *current)
{
    for (guint i = retiring->generations->len; i-- > 0;) {
        Workers *old = retiring->generations->pdata[i];
        if (workers_are_sending(old)) {
            hold_successors(old, current);
            record_replies(old);
        } else if (join_all_servers(old, 0)) {
            g_ptr_array_remove_index(retiring->generations, i);
            retiring->is_cleanup_pending = true;
        }
    }
    /* Not sooner, or a send in flight on a removed channel would be parked. */
    if (retiring->is_cleanup_pending && !retiring_workers_are_sending(retiring)) {
        spool_begin(current->spool, SPOOL_WRITE);
        workers_clean_up_unconfigured(current);
        retiring->is_cleanup_pending = !spool_commit(current->spool, NULL);
    }
    return retiring->generations->len > 0;
}

bool retiring_workers_are_sending(const RetiringWorkers *retiring)
{
    for (guint i = 0; i < retiring->generations->len; i++)
        if (workers_are_sending(retiring->generations->pdata[i]))
            return true;
    return false;
}
