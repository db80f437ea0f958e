/* Decides for each channel whether it gets a notification, and queues it or records why not. */
#pragma once

#include "agent/channels/channel.h"
#include "agent/delivery/summarizer.h"
#include "agent/notifications/notification_store.h"

/* For one write transaction. It caches incident_channels, and writes them back when it is freed,
 * which must be before the commit. */
typedef struct Dispatcher Dispatcher;

/* `channels` is an array of Channel. With `once`, nothing waits for a digest. */
Dispatcher *dispatcher_new(Spool *spool, const GPtrArray *channels, Summarizer *summarizer,
                           bool once);
void dispatcher_free(Dispatcher *dispatcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dispatcher, dispatcher_free)

/* How many sends it has queued. */
guint dispatcher_get_queued_count(const Dispatcher *dispatcher);

/* What routing needs to know of an incident. */
typedef struct {
    gint64 id;             /* 0 for none */
    NotificationKind kind; /* of its latest problem */
    Severity severity;
    gint64 problem_count;
    gint64 alert_number; /* the problem_count of the latest problem that people should get */
    bool is_suppressed;  /* by a mute or by alert_after */
    gint64 previous_id;  /* the load's incident before it, whose unsent recovery is outdated */
} IncidentRouting;

typedef struct {
    const Notification *notification;
    gint64 execution_id, load_id; /* each may be 0 */
    /* That it is a problem, a follow-up or the recovery of; for a success, the one that it ends. */
    IncidentRouting incident;
    bool must_store;                /* although no channel takes it */
    const char *suppression_reason; /* keeps it from every channel */
    const char *repeat_reason;      /* for a channel that has had enough of the incident */
    /* For a recovery: people who get the recovery of this other incident need no second one. */
    gint64 covering_incident_id;
    gint64 old_incident_id;    /* for a failure: the incident that it has left, or 0 */
    const GPtrArray *channels; /* that get it whatever their routing; NULL to route it */
    const char *settled_on;    /* as in Event, if another relay has had this notification */
} DispatchRequest;

typedef struct {
    gint64 notification_id; /* 0 if it was not stored */
    bool has_channel;       /* some channel takes its kind and scope, if only to withhold it */
    bool has_final_result;  /* on some channel already, as when it is withheld there */
} DispatchResult;

DispatchResult dispatch_notification(Dispatcher *dispatcher, const DispatchRequest *request);

/* Whether a notification that is not yet built could find a channel. */
bool dispatch_has_channel(const Dispatcher *dispatcher, NotificationKind kind,
                          const Target *target);

/* Queues for the fallback of `channel` what that has refused or keeps failing, and with `is_down`
 * all that waits for it. Returns the ids (gint64) of the incidents concerned. */
GArray *dispatch_to_fallback(Dispatcher *dispatcher, const Channel *channel, bool is_down);
