#include "agent/delivery/channel_sender.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/delivery/delivery_journal.h"
#include "agent/delivery/outbox_receipt_store.h"
#include "agent/delivery/send_window.h"

/* One notification can fail by itself. This many consecutive failures mean the channel is down. */
constexpr gint64 FAILURES_WHEN_DOWN = 3;

constexpr gint64 MAX_RETRY_DELAY_MS = MINUTE_MS;
constexpr gint64 MAX_PROBE_DELAY_MS = 30 * SECOND_MS;
constexpr gint64 DUE_IN_NEXT_PROCESS = G_MAXINT64;

/* Of the delivery journal that a crash may have left. */
typedef enum : guint8 { REPLAY_DUE, REPLAY_PLANNED, REPLAY_COMMITTED } JournalReplay;

struct ChannelSender {
    Channel *channel;
    ChannelSenderSettings settings;
    GPtrArray *requests;    /* of SendRequest; those that have started come first */
    SendWindow *window;     /* NULL if it sends one request at a time */
    GArray *reply_times_ms; /* of the last minute's sends */
    gint64 paused_until_ms;
    gint64 failure_count;
    gint64 down_until_ms;
    char *logged_error;
    char *stored_memory;
    char *planned_memory; /* by a plan that may not have committed */
    JournalReplay journal_replay;
    bool has_more;
    bool is_held;
    bool is_reported_healthy;
};

/* What one plan has found among the requests. */
typedef struct {
    SendFilter filter;
    RequestCounts counts;
    gint64 delivered_notification_count;
    bool has_outbox_receipts;
} Plan;

static void load_state(ChannelSender *sender)
{
    Channel *channel = sender->channel;
    Spool *spool = sender->settings.spool;
    text_replace(&channel->memory, spool_get_state(spool, "memory", channel->name));
    text_replace(&sender->stored_memory, g_strdup(channel->memory));
    sender->paused_until_ms = spool_get_state_pause(spool, channel->name);
}

ChannelSender *channel_sender_new(Channel *channel, const ChannelSenderSettings *settings)
{
    ChannelSender *sender = g_new(ChannelSender, 1);
    *sender = (ChannelSender){
        .channel = channel,
        .settings = *settings,
        .window = channel->type->at_once > 1 ? send_window_new(settings->spool, channel) : NULL,
        .requests = g_ptr_array_new_with_free_func((GDestroyNotify)send_request_free),
        .reply_times_ms = g_array_new(FALSE, FALSE, sizeof(gint64))};
    load_state(sender);
    return sender;
}

void channel_sender_free(ChannelSender *sender)
{
    g_ptr_array_unref(sender->requests);
    g_clear_pointer(&sender->window, send_window_free);
    g_array_unref(sender->reply_times_ms);
    g_free(sender->logged_error);
    g_free(sender->stored_memory);
    g_free(sender->planned_memory);
    g_free(sender);
}

static void log_change(ChannelSender *sender, const Send *send)
{
    const char *name = sender->channel->name;
    if (send->result == SEND_DELIVERED && sender->logged_error)
        g_message("channel %s: delivering again", name);
    else if (send->result == SEND_REFUSED && send->edits)
        g_warning("channel %s: %s; the alert stays without its summary", name, send->problem);
    else if (send->problem && g_strcmp0(send->problem, sender->logged_error) != 0)
        g_warning("channel %s: %s; %s", name, send->problem,
                  send->result == SEND_RETRY ? "will retry"
                                             : "parked until you run: etlrelay retry");
    text_replace(&sender->logged_error, g_strdup(send->problem));
}

/* The rate counts from a reply, as only then has the service surely seen the request. */
static void apply_rate_limit(ChannelSender *sender, const Send *send)
{
    const Channel *channel = sender->channel;
    const gint64 now_ms = clock_steady_ms() + 1;
    GArray *reply_times = sender->reply_times_ms;
    gint64 until_ms = now_ms + MAX(channel->gap_ms, send->result == SEND_RETRY ? send->wait_ms : 0);
    if (channel->per_minute)
        g_array_append_val(reply_times, now_ms);
    if (channel->per_minute && reply_times->len >= channel->per_minute) {
        until_ms = MAX(until_ms, g_array_index(reply_times, gint64, 0) + MINUTE_MS);
        g_array_remove_index(reply_times, 0);
    }
    /* What a service asks for holds for the next process too. */
    if (until_ms > MAX(now_ms, sender->paused_until_ms)) {
        sender->paused_until_ms = until_ms;
        spool_set_state_pause(sender->settings.spool, channel->name, until_ms);
    }
}

static bool is_down(const ChannelSender *sender)
{
    return sender->failure_count >= FAILURES_WHEN_DOWN;
}

static void count_failures(ChannelSender *sender, const Send *send)
{
    if (send->result != SEND_RETRY || send->reached_some) {
        sender->failure_count = 0;
        return;
    }
    /* Neither a send that fails again nor sends that fail together say anything new. */
    if (is_down(sender) ? clock_steady_ms() < sender->down_until_ms
                        : send->tried_before && !sender->settings.once)
        return;
    sender->failure_count++;
    if (is_down(sender))
        sender->down_until_ms =
            clock_steady_ms() +
            clock_backoff_ms(sender->failure_count - FAILURES_WHEN_DOWN + 1, MAX_PROBE_DELAY_MS);
}

/* One send that keeps failing says nothing about a channel that delivers others. */
static void report_health(ChannelSender *sender, const Send *send)
{
    const bool was_throttled =
        send->result == SEND_RETRY && send->wait_ms > 0 && send->wait_ms < MAX_PROBE_DELAY_MS;
    const bool is_healthy =
        send->result == SEND_DELIVERED || (send->reached_some && send->result == SEND_RETRY);
    if (is_healthy
            ? sender->is_reported_healthy
            : send->edits || was_throttled || (send->tried_before && sender->is_reported_healthy))
        return;
    const ChannelSenderSettings *settings = &sender->settings;
    settings->report_health(settings->spool, settings->relay_name, sender->channel,
                            is_healthy ? NULL : send->problem, send->result == SEND_REFUSED);
    sender->is_reported_healthy = is_healthy;
}

static gint64 compute_retry_due_ms(const ChannelSender *sender, const SendRequest *request)
{
    const QueuedSend *first = request->queued_sends->pdata[0];
    /* When the service names the wait, the whole channel pauses and the send stays first. */
    if (request->send.wait_ms > 0 && first->attempts < FAILURES_WHEN_DOWN)
        return first->edited_message ? EDIT_DUE_MS : 0;
    if (sender->settings.once)
        return DUE_IN_NEXT_PROCESS;
    return clock_steady_ms() + clock_backoff_ms(first->attempts + 1, MAX_RETRY_DELAY_MS);
}

static void store_results(const ChannelSender *sender, const SendRequest *request, Plan *plan)
{
    Spool *spool = sender->settings.spool;
    const char *channel = sender->channel->name;
    const Send *send = &request->send;
    const bool is_retry = send->result == SEND_RETRY;
    const gint64 due_ms = is_retry ? compute_retry_due_ms(sender, request) : 0;
    const char *editable_message = request->queued_sends->len == 1 ? send->editable_as : NULL;
    for (guint i = 0; i < request->queued_sends->len; i++) {
        const QueuedSend *queued = request->queued_sends->pdata[i];
        if (send->result == SEND_DELIVERED)
            plan->delivered_notification_count +=
                send_queue_record_delivered(spool, queued, channel, editable_message);
        else if (is_retry)
            send_queue_record_retry(spool, queued, channel, send->problem, due_ms);
        else
            send_queue_record_refused(spool, queued, channel, send->problem);
        if (plan->has_outbox_receipts && !queued->edited_message)
            (is_retry ? outbox_receipt_store_mark_sample
                      : outbox_receipt_store_mark_all)(spool, queued->notification_id);
    }
}

static void record_reply(ChannelSender *sender, SendRequest *request, Plan *plan)
{
    const Send *send = &request->send;
    store_results(sender, request, plan);
    plan->counts.delivered_count += send->result == SEND_DELIVERED;
    /* The last plan's commit failed, and with it what that reported. */
    if (request->is_recorded)
        sender->is_reported_healthy = false;
    report_health(sender, send);
    if (request->is_recorded)
        return;
    request->is_recorded = true;
    log_change(sender, send);
    apply_rate_limit(sender, send);
    count_failures(sender, send);
}

static void replay_journal(ChannelSender *sender, Plan *plan)
{
    g_autoptr(GPtrArray) sends =
        delivery_journal_list_pending(sender->settings.spool, sender->channel->name);
    if (sends->len)
        store_results(sender, &(SendRequest){.send.result = SEND_DELIVERED, .queued_sends = sends},
                      plan);
    sender->journal_replay = REPLAY_PLANNED;
}

/* A request that has not started is selected again, as its server may have been fenced since. */
static void record_replies(ChannelSender *sender, Plan *plan)
{
    Spool *spool = sender->settings.spool;
    const bool must_replay = sender->journal_replay != REPLAY_COMMITTED;
    plan->has_outbox_receipts =
        (sender->requests->len || must_replay) && outbox_receipt_store_has_any(spool);
    if (must_replay)
        replay_journal(sender, plan);
    for (guint i = sender->requests->len; i-- > 0;) {
        SendRequest *request = sender->requests->pdata[i];
        if (!request->is_started || request->send.is_withdrawn) {
            plan->counts.withdrawn_count += request->send.is_withdrawn;
            g_ptr_array_remove_index(sender->requests, i);
        } else if (request->send.result == SEND_UNFINISHED) {
            send_request_add_ids(request, plan->filter.selected_ids);
            plan->counts.in_flight_count++;
        } else {
            record_reply(sender, request, plan);
        }
    }
    if (plan->delivered_notification_count)
        send_queue_count_delivered(spool, sender->channel->name,
                                   plan->delivered_notification_count);
}

static guint count_free_slots(const ChannelSender *sender, const Plan *plan)
{
    const gint64 now_ms = clock_steady_ms();
    if (now_ms < sender->paused_until_ms || (is_down(sender) && now_ms < sender->down_until_ms))
        return 0;
    /* One send finds out whether a channel is back. */
    if (is_down(sender) || !sender->window)
        return plan->counts.in_flight_count ? 0 : 1;
    return send_window_count_free_slots(sender->window, plan->counts);
}

static void select_requests(ChannelSender *sender, const Plan *plan)
{
    Spool *spool = sender->settings.spool;
    const guint limit = count_free_slots(sender, plan);
    if (!limit)
        return;
    g_autoptr(GPtrArray) due = send_queue_list_due(spool, &plan->filter, clock_steady_ms(), limit);
    for (guint i = 0; i < due->len; i++) {
        const QueuedSend *send = due->pdata[i];
        /* An earlier one may have taken it into its digest. */
        if (!g_hash_table_contains(plan->filter.selected_ids, &send->notification_id))
            g_ptr_array_add(sender->requests,
                            send_request_new(spool, sender->channel,
                                             g_steal_pointer(&due->pdata[i]), &plan->filter));
    }
}

void channel_sender_hold(ChannelSender *sender)
{
    sender->is_held = true;
}

void channel_sender_plan(ChannelSender *sender, bool may_start,
                         const char *const *fenced_server_keys)
{
    if (sender->is_held) {
        sender->is_held = false;
        load_state(sender);
        return;
    }
    const Channel *channel = sender->channel;
    Spool *spool = sender->settings.spool;
    g_autoptr(GHashTable) selected_ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    Plan plan = {.filter = {channel->name, fenced_server_keys, selected_ids}};
    record_replies(sender, &plan);
    text_replace(&sender->planned_memory, g_strdup(channel->memory));
    if (g_strcmp0(channel->memory, sender->stored_memory) != 0)
        spool_set_state(spool, "memory", channel->name, channel->memory);
    if (may_start)
        select_requests(sender, &plan);
    if (sender->settings.once) {
        plan.filter.fenced_server_keys = NULL;
        g_autoptr(GPtrArray) later =
            send_queue_list_due(spool, &plan.filter, DUE_IN_NEXT_PROCESS - 1, 1);
        sender->has_more = later->len > 0;
    }
}

static void remove_recorded_requests(ChannelSender *sender)
{
    for (guint i = sender->requests->len; i-- > 0;)
        if (((SendRequest *)sender->requests->pdata[i])->is_recorded)
            g_ptr_array_remove_index(sender->requests, i);
}

bool channel_sender_act(ChannelSender *sender, bool may_start)
{
    const ChannelType *type = sender->channel->type;
    if (g_strcmp0(sender->stored_memory, sender->planned_memory) != 0)
        text_replace(&sender->stored_memory, g_strdup(sender->planned_memory));
    if (sender->journal_replay == REPLAY_PLANNED) {
        delivery_journal_remove(sender->settings.spool, sender->channel->name);
        sender->journal_replay = REPLAY_COMMITTED;
    }
    remove_recorded_requests(sender);
    SendWindow *window = sender->window;
    if (window && !send_window_prepare(window, sender->requests->len))
        return true;
    bool has_any_ended = false;
    for (guint i = 0; i < sender->requests->len; i++) {
        SendRequest *request = sender->requests->pdata[i];
        if (may_start && !request->is_started && (!type->is_ready || type->is_ready()))
            send_request_start(request, sender->channel, sender->settings.http,
                               window ? send_window_get_queue(window) : NULL);
        const SendResult result = request->send.result;
        /* After a failure, the next plan decides whether to go on. */
        may_start &= result <= SEND_DELIVERED;
        has_any_ended |= result != SEND_UNFINISHED;
    }
    return has_any_ended;
}

bool channel_sender_is_sending(const ChannelSender *sender)
{
    return sender->requests->len > 0;
}

bool channel_sender_is_busy(const ChannelSender *sender)
{
    const bool has_given_up =
        is_down(sender) || sender->paused_until_ms > clock_steady_ms() + MINUTE_MS + SECOND_MS;
    return channel_sender_is_sending(sender) || (sender->has_more && !has_given_up);
}
