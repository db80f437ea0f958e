#include "agent/delivery/dispatch.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/delivery/incident_channel_store.h"
#include "agent/delivery/send_queue_store.h"
#include "agent/delivery/storm_store.h"

struct Dispatcher {
    Spool *spool;
    const GPtrArray *channels;
    Summarizer *summarizer;
    bool once;
    IncidentChannelCache *incident_channels;
    guint queued_count;
};

/* One request on its way through the channels. */
typedef struct {
    Dispatcher *dispatcher;
    const DispatchRequest *request;
    const Notification *notification;
    Target target;
    cJSON *settled_on;
    char *body;            /* NULL until stored */
    GStrv storm_keys;      /* NULL until needed */
    gint64 summary_due_ms; /* NO_NUMBER until requested */
    DispatchResult result;
} DispatchState;

Dispatcher *dispatcher_new(Spool *spool, const GPtrArray *channels, Summarizer *summarizer,
                           bool once)
{
    Dispatcher *dispatcher = g_new(Dispatcher, 1);
    *dispatcher = (Dispatcher){.spool = spool,
                               .channels = channels,
                               .summarizer = summarizer,
                               .once = once,
                               .incident_channels = incident_channel_cache_new(spool)};
    return dispatcher;
}

void dispatcher_free(Dispatcher *dispatcher)
{
    incident_channel_cache_free(dispatcher->incident_channels);
    g_free(dispatcher);
}

guint dispatcher_get_queued_count(const Dispatcher *dispatcher)
{
    return dispatcher->queued_count;
}

static DispatchState begin_dispatch(Dispatcher *dispatcher, const DispatchRequest *request)
{
    Target target = notification_get_target(request->notification);
    /* The relay's own outages are routed as no server's, although a mute can name the relay. */
    if (notification_is_about_relay(request->notification))
        target.server = NULL;
    return (DispatchState){.dispatcher = dispatcher,
                           .request = request,
                           .notification = request->notification,
                           .target = target,
                           .settled_on =
                               request->settled_on ? cJSON_Parse(request->settled_on) : NULL,
                           .summary_due_ms = NO_NUMBER};
}

static void clear_state(DispatchState *state)
{
    cJSON_Delete(state->settled_on);
    g_free(state->body);
    g_strfreev(state->storm_keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DispatchState, clear_state)

static IncidentChannel get_history(const DispatchState *state, gint64 incident_id,
                                   const Channel *channel)
{
    return incident_channel_get(state->dispatcher->incident_channels, incident_id, channel->name);
}

/* Whether the channel has had the incident, and so is due its recovery. */
static bool awaits_recovery(const Channel *channel, IncidentChannel history)
{
    const NotificationKinds kinds = channel->only_fallback ? channel->type->kinds : channel->kinds;
    return history.problem_count && !history.is_recovered && (kinds & KIND_BIT(KIND_RECOVERED));
}

static bool takes_recovery(const DispatchState *state, const Channel *channel,
                           IncidentChannel history)
{
    const IncidentRouting *incident = &state->request->incident;
    if (history.problem_count)
        return awaits_recovery(channel, history);
    const bool takes_only_recoveries =
        !(channel->kinds & KIND_BIT(incident->kind)) && !channel->type->is_pager;
    return takes_only_recoveries && !history.is_recovered && !incident->is_suppressed &&
           channel_wants(channel, KIND_RECOVERED, &state->target);
}

/* What holds whatever the routing, and for a fallback too. */
static bool can_carry(const Channel *channel, const Notification *notification,
                      IncidentChannel history)
{
    if (g_strcmp0(notification->channel, channel->name) == 0)
        return false;
    if (!channel->type->is_pager)
        return true;
    return notification->kind == KIND_RECOVERED ? history.problem_count > 0
                                                : notification->severity != SEVERITY_WARNING;
}

static bool is_routed_to(const DispatchState *state, const Channel *channel,
                         IncidentChannel history)
{
    const Notification *notification = state->notification;
    if (notification->kind == KIND_RECOVERED)
        return takes_recovery(state, channel, history);
    if (notification->follow_up == FOLLOW_UP_REMINDER)
        return channel_is_for_people(channel) && history.problem_count && !channel->only_fallback;
    return channel_wants(channel, notification->kind, &state->target);
}

static bool is_recovery_covered(const DispatchState *state, const Channel *channel)
{
    if (state->notification->kind != KIND_RECOVERED || !channel_is_for_people(channel))
        return false;
    const IncidentChannel covering =
        get_history(state, state->request->covering_incident_id, channel);
    return covering.is_recovered || awaits_recovery(channel, covering);
}

/* NULL if the channel gets the notification. */
static const char *get_suppression_reason(const DispatchState *state, const Channel *channel,
                                          IncidentChannel history)
{
    const DispatchRequest *request = state->request;
    const Notification *notification = state->notification;
    const bool is_for_people = channel_is_for_people(channel);
    if (request->suppression_reason || !request->incident.id)
        return request->suppression_reason;
    if (notification->kind == KIND_RECOVERED)
        return is_recovery_covered(state, channel) ? "another recovery notice says the same" : NULL;
    if (notification->kind == KIND_SUCCEEDED)
        return is_for_people && takes_recovery(state, channel, history)
                   ? "the recovery notice says the same"
                   : NULL;
    /* The other relay has listed the channels that it withheld this from. */
    if (state->settled_on || (is_for_people && notification->follow_up != FOLLOW_UP_NONE))
        return NULL;
    const gint64 required_count =
        is_for_people ? request->incident.alert_number : request->incident.problem_count;
    return history.problem_count >= required_count ? request->repeat_reason : NULL;
}

static void store_notification(DispatchState *state)
{
    const DispatchRequest *request = state->request;
    if (state->result.notification_id)
        return;
    text_replace(&state->body, notification_serialize(state->notification));
    state->result.notification_id = notification_store_insert(
        state->dispatcher->spool, state->notification, state->body,
        (NotificationOwner){request->execution_id, request->load_id, request->incident.id});
}

static gint64 request_summary(DispatchState *state)
{
    if (state->summary_due_ms == NO_NUMBER)
        state->summary_due_ms =
            state->notification->kind == KIND_FAILED
                ? summarizer_request(state->dispatcher->summarizer, state->result.notification_id,
                                     state->notification, state->body)
                : 0;
    return state->summary_due_ms;
}

/* Sets the send's digest key and due time, unless it goes out alone. */
static void join_storm(DispatchState *state, NewSend *send)
{
    const Dispatcher *dispatcher = state->dispatcher;
    if (!state->storm_keys)
        state->storm_keys = storm_list_keys(state->notification);
    for (char **key = state->storm_keys; *key && !send->digest_key; key++) {
        Storm storm = storm_store_get(dispatcher->spool, send->channel, *key);
        const gint64 delay_ms = storm_add(&storm, *key, state->notification, clock_wall_ms());
        storm_store_save(dispatcher->spool, send->channel, *key, &storm);
        if (delay_ms == NO_NUMBER)
            continue;
        send->due_ms = delay_ms && !dispatcher->once ? clock_steady_ms() + delay_ms : 0;
        send->digest_key = *key;
    }
}

/* A reader who got "recovered" after the next failure would think that all is well. */
static void withdraw_previous_recovery(const DispatchState *state, const Channel *channel)
{
    const IncidentChannel previous =
        get_history(state, state->request->incident.previous_id, channel);
    if (previous.is_recovered && previous.notification_id)
        send_queue_withdraw(state->dispatcher->spool, previous.notification_id, channel->name,
                            "it had a new problem before this could be sent");
}

static bool is_part_of_incident(const DispatchState *state)
{
    return state->request->incident.id && state->notification->kind != KIND_SUCCEEDED;
}

/* `notification_id` is 0 if the channel knows of it by other means. */
static void record_notified(const DispatchState *state, const Channel *channel,
                            gint64 notification_id)
{
    const IncidentRouting *incident = &state->request->incident;
    if (is_part_of_incident(state))
        incident_channel_set(
            state->dispatcher->incident_channels, incident->id, channel->name,
            (IncidentChannel){.problem_count = incident->problem_count,
                              .notification_id = notification_id,
                              .is_recovered = state->notification->kind == KIND_RECOVERED});
}

/* The old incident's recovery must not seem to cover a failure that has left it. So the failure is
 * sent after a wrong recovery, and a recovery that is yet to come is sent after the failure. */
static void order_with_old_incident(const DispatchState *state, NewSend *send)
{
    IncidentChannelCache *cache = state->dispatcher->incident_channels;
    const gint64 old_id = state->request->old_incident_id;
    IncidentChannel old = incident_channel_get(cache, old_id, send->channel);
    if (old.is_recovered && !send->after_notification_id)
        send->after_notification_id = old.notification_id;
    if (old.is_recovered || !old.problem_count)
        return;
    old.notification_id = send->notification_id;
    incident_channel_set(cache, old_id, send->channel, old);
}

static void queue_send(DispatchState *state, const Channel *channel, IncidentChannel history)
{
    const bool is_recovery = state->notification->kind == KIND_RECOVERED;
    const bool is_for_people = channel_is_for_people(channel);
    if (is_part_of_incident(state) && is_for_people && !history.problem_count && !is_recovery)
        withdraw_previous_recovery(state, channel);
    /* A pager would open its alert again for a problem that came after the recovery. */
    const bool is_ordered = is_part_of_incident(state) && (is_recovery || channel->type->is_pager);
    const gint64 summary_due_ms = request_summary(state);
    NewSend send = {.notification_id = state->result.notification_id,
                    .channel = channel->name,
                    .due_ms = channel->type->can_edit ? 0 : summary_due_ms,
                    .after_notification_id = is_ordered ? history.notification_id : 0,
                    .has_fallback = channel->fallback != NULL};
    if (state->request->old_incident_id)
        order_with_old_incident(state, &send);
    if (is_for_people)
        join_storm(state, &send);
    send_queue_add(state->dispatcher->spool, &send);
    state->dispatcher->queued_count++;
    record_notified(state, channel, send.notification_id);
}

static void queue_or_withhold(DispatchState *state, const Channel *channel, IncidentChannel history)
{
    store_notification(state);
    state->result.has_channel = true;
    const cJSON *settled = cJSON_GetObjectItemCaseSensitive(state->settled_on, channel->name);
    const char *reason = settled ? "another relay had dealt with it"
                                 : get_suppression_reason(state, channel, history);
    if (!reason) {
        queue_send(state, channel, history);
        return;
    }
    if ((settled && settled->valueint && !history.problem_count) ||
        is_recovery_covered(state, channel))
        record_notified(state, channel, 0);
    send_queue_add_withheld(state->dispatcher->spool, state->result.notification_id, channel->name,
                            reason);
    state->result.has_final_result = true;
}

DispatchResult dispatch_notification(Dispatcher *dispatcher, const DispatchRequest *request)
{
    g_auto(DispatchState) state = begin_dispatch(dispatcher, request);
    const GPtrArray *channels = request->channels ? request->channels : dispatcher->channels;
    for (guint i = 0; i < channels->len; i++) {
        const Channel *channel = channels->pdata[i];
        const IncidentChannel history = get_history(&state, request->incident.id, channel);
        if (can_carry(channel, request->notification, history) &&
            (request->channels || is_routed_to(&state, channel, history)))
            queue_or_withhold(&state, channel, history);
    }
    if (request->must_store)
        store_notification(&state);
    return state.result;
}

bool dispatch_has_channel(const Dispatcher *dispatcher, NotificationKind kind, const Target *target)
{
    for (guint i = 0; i < dispatcher->channels->len; i++)
        if (channel_wants(dispatcher->channels->pdata[i], kind, target))
            return true;
    return false;
}

/* The incident may have had further problems since the notification was created. */
static IncidentRouting rewind_incident(IncidentRouting incident, const Notification *notification)
{
    if (notification->times == NO_NUMBER)
        return incident;
    incident.problem_count = notification->times;
    if (!notification->is_repeat)
        incident.alert_number = notification->times;
    return incident;
}

static void queue_for_fallback(Dispatcher *dispatcher, const Channel *fallback,
                               const FallbackSend *send)
{
    g_autoptr(Notification) notification =
        notification_store_get(dispatcher->spool, send->notification_id);
    if (!notification || !(fallback->type->kinds & KIND_BIT(notification->kind)))
        return;
    const DispatchRequest request = {.notification = notification,
                                     .incident = rewind_incident(send->incident, notification),
                                     .repeat_reason = "it has had this incident"};
    g_auto(DispatchState) state = begin_dispatch(dispatcher, &request);
    state.result.notification_id = send->notification_id;
    state.summary_due_ms = 0;
    const IncidentChannel history = get_history(&state, request.incident.id, fallback);
    if (can_carry(fallback, notification, history) &&
        !(notification->kind == KIND_RECOVERED && history.is_recovered))
        queue_or_withhold(&state, fallback, history);
}

GArray *dispatch_to_fallback(Dispatcher *dispatcher, const Channel *channel, bool is_down)
{
    GArray *incident_ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    if (!channel->fallback)
        return incident_ids;
    g_autoptr(GArray) sends = send_queue_take_for_fallback(dispatcher->spool, channel->name,
                                                           channel->fallback->name, is_down);
    g_autoptr(GHashTable) listed_ids = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < sends->len; i++) {
        FallbackSend *send = &g_array_index(sends, FallbackSend, i);
        queue_for_fallback(dispatcher, channel->fallback, send);
        if (send->incident.id && g_hash_table_add(listed_ids, &send->incident.id))
            g_array_append_val(incident_ids, send->incident.id);
    }
    return incident_ids;
}
