#include "agent/incidents/outages.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/incidents/incident_store.h"
#include "agent/incidents/outage_store.h"
#include "agent/store/rescue.h"

/* The channel's own retry ends a shorter outage as soon as its fallback would. */
constexpr gint64 FALLBACK_DELAY_MS = 5 * SECOND_MS;

void outages_record_channel_health(Spool *spool, const char *relay_name, const Channel *channel,
                                   const char *error, bool is_permanent)
{
    outage_store_record(spool, relay_name, channel->component, error,
                        is_permanent ? OUTAGE_PERMANENT : OUTAGE_TRANSIENT);
}

static const Channel *find_channel(const OutageSettings *settings, const Outage *outage)
{
    if (!text_equal_folded(settings->relay_name, outage->server))
        return NULL;
    for (guint i = 0; i < settings->channels->len; i++) {
        const Channel *channel = settings->channels->pdata[i];
        if (text_equal_folded(channel->component, outage->component))
            return channel;
    }
    return NULL;
}

static bool is_configured(const OutageSettings *settings, const Outage *outage)
{
    if (g_str_has_prefix(outage->component, COMPONENT_CHANNEL_PREFIX))
        return find_channel(settings, outage) != NULL;
    for (const char *const *name = settings->server_names; *name; name++)
        if (text_equal_folded(*name, outage->server))
            return true;
    return false;
}

void outages_clear_unconfigured(Spool *spool, const OutageSettings *settings)
{
    g_autoptr(GPtrArray) outages = outage_store_list(spool);
    for (guint i = 0; i < outages->len; i++) {
        const Outage *outage = outages->pdata[i];
        if (!is_configured(settings, outage))
            outage_store_record(spool, outage->server, outage->component, NULL, OUTAGE_TRANSIENT);
    }
}

static char *format_title(const OutageSettings *settings, const Outage *outage)
{
    const char *component = outage->component, *server = outage->server;
    const bool is_down = outage->error != NULL;
    if (!is_configured(settings, outage))
        return g_strdup_printf("The %s of %s is no longer watched", component, server);
    if (g_str_equal(component, COMPONENT_CONNECTION))
        return g_strdup_printf("Server %s %s", server,
                               is_down ? "cannot be watched" : "is watched again");
    if (g_str_equal(component, COMPONENT_AGENT))
        return g_strdup_printf("%s on %s %s", component, server,
                               is_down ? "has stopped" : "is running again");
    if (find_channel(settings, outage))
        return g_strdup_printf("The %s %s", component,
                               is_down ? "is not delivering" : "delivers again");
    return g_strdup_printf("The %s of %s %s", component, server,
                           is_down ? "cannot be read" : "can be read again");
}

static Notification *create_notification(const char *server, const char *part, const char *error)
{
    Notification *notification = notification_new(KIND_RELAY, NULL, server, clock_wall_ms());
    notification->summary = g_strdup(error);
    notification->part = g_strdup(part);
    return notification;
}

static Notification *create_outage_notification(const OutageSettings *settings,
                                                const Outage *outage)
{
    const Channel *channel = find_channel(settings, outage);
    Notification *notification =
        create_notification(outage->server, channel ? "channel" : outage->component, outage->error);
    notification->title = format_title(settings, outage);
    notification->channel = channel ? g_strdup(channel->name) : NULL;
    return notification;
}

static gint64 get_duration_ms(const Outage *outage)
{
    return (outage->seen_ms == NO_NUMBER ? clock_wall_ms() : outage->seen_ms) - outage->started_ms;
}

void outages_update_incidents(Spool *spool, const OutageSettings *settings, Evaluator *evaluator,
                              Dispatcher *dispatcher)
{
    g_autoptr(GPtrArray) outages = outage_store_list(spool);
    for (guint i = 0; i < outages->len; i++) {
        const Outage *outage = outages->pdata[i];
        g_autoptr(Incident) incident = incident_store_find_open_outage(spool, outage->id);
        if (incident && !outage->error) {
            g_autofree char *title = format_title(settings, outage);
            evaluator_close_incident(evaluator, dispatcher, incident->id, title);
        } else if (!incident && outage->error &&
                   get_duration_ms(outage) >= settings->outage_after_ms) {
            g_autoptr(Notification) notification = create_outage_notification(settings, outage);
            evaluator_open_outage(evaluator, dispatcher, outage->id, notification,
                                  outage->started_ms);
        }
    }
}

/* A permanent error concerns single sends, which dispatch_to_fallback takes in any case. */
static bool is_channel_down(Spool *spool, const OutageSettings *settings, const Channel *channel)
{
    g_autoptr(Outage) outage = outage_store_find(spool, settings->relay_name, channel->component);
    return outage && outage->error && outage->seen_ms != NO_NUMBER &&
           (settings->once || clock_wall_ms() - outage->started_ms >= FALLBACK_DELAY_MS);
}

/* The channel itself may have delivered the recovery, which its fallback then needs too. */
static void resend_recoveries(Spool *spool, const GArray *incident_ids, Evaluator *evaluator,
                              Dispatcher *dispatcher)
{
    for (guint i = 0; i < incident_ids->len; i++) {
        g_autoptr(Incident) incident =
            incident_store_get(spool, g_array_index(incident_ids, gint64, i));
        if (incident && incident->closed_ms != NO_NUMBER)
            evaluator_close_incident(evaluator, dispatcher, incident->id, NULL);
    }
}

void outages_dispatch_to_fallbacks(Spool *spool, const OutageSettings *settings,
                                   Evaluator *evaluator, Dispatcher *dispatcher)
{
    for (guint i = 0; i < settings->channels->len; i++) {
        const Channel *channel = settings->channels->pdata[i];
        if (!channel->fallback)
            continue;
        g_autoptr(GArray) incident_ids =
            dispatch_to_fallback(dispatcher, channel, is_channel_down(spool, settings, channel));
        resend_recoveries(spool, incident_ids, evaluator, dispatcher);
    }
}

void outages_notify_spool_loss(Spool *spool, const OutageSettings *settings, Dispatcher *dispatcher)
{
    g_autofree char *description = spool_get_state(spool, SPOOL_LOSS);
    if (!description)
        return;
    g_warning("%s", description);
    g_autoptr(Notification) notification =
        create_notification(settings->relay_name, COMPONENT_SPOOL, description);
    notification->title =
        g_strdup_printf("The relay on %s has lost its spool", settings->relay_name);
    dispatch_notification(dispatcher, &(DispatchRequest){.notification = notification});
    spool_set_state(spool, SPOOL_LOSS, NULL);
}
