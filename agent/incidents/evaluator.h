/* The service's way into correlation and evaluation. Each call is made inside a write transaction,
 * except where it says otherwise. */
#pragma once

#include "agent/delivery/dispatch.h"
#include "agent/diagnosis/explanation.h"
#include "agent/events/event.h"
#include "agent/policy/suppression.h"
#include "agent/policy/watches.h"

/* Returns the timestamp (ms) up to which `source` on `server` has been read: 0 if never, and the
 * current time for a server that has no [server] section. */
typedef gint64 (*GetSyncedUntil)(const void *context, const char *server, SeenBy source);

/* Whatever it points to outlives the evaluator. */
typedef struct {
    const char *relay_name;
    const char *const *server_names; /* of the [server] sections; ends in NULL */
    const Watches *watches;
    const GPtrArray *windows; /* of Maintenance */
    Language language;
    bool keeps_values; /* some channel has show_values */
    gint64 settle_ms, keep_ms;
    bool once;
    GetSyncedUntil get_synced_until;
    const void *sync_context;
} EvaluatorSettings;

typedef struct Evaluator Evaluator;

/* These two need no transaction. */
Evaluator *evaluator_new(Spool *spool, const EvaluatorSettings *settings);
void evaluator_free(Evaluator *evaluator);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evaluator, evaluator_free)

/* At the start, and after a reload. `is_new_process` resets the monotonic due times. */
void evaluator_prepare(Evaluator *evaluator, bool is_new_process);

/* Call outside a transaction, before evaluator_process_events. Returns false while a background
 * thread is still diagnosing the next batch of a backlog; it is then better to send first. */
bool evaluator_is_ready(Evaluator *evaluator);

/* Correlates and evaluates one batch, and returns whether there may be more. Without `settle`, a
 * run with errors is reported although it has not ended. */
bool evaluator_process_events(Evaluator *evaluator, Dispatcher *dispatcher, bool settle);

/* Once a second: hung and late loads, resolutions, reminders and the ends of mutes. Returns whether
 * it stopped at a batch limit, and should be called again at once. */
bool evaluator_check_timers(Evaluator *evaluator, Dispatcher *dispatcher);

/* Correlates one batch of a migrated spool's history and stores its totals, with no notification.
 * Returns whether more is left. */
bool evaluator_rebuild_history(Spool *spool, gint64 *done_count, gint64 *total_count);

/* For an outage that has no open incident: opens one with this notification of kind relay. */
void evaluator_open_outage(Evaluator *evaluator, Dispatcher *dispatcher, gint64 outage_id,
                           Notification *notification, gint64 started_ms);

/* Closes the incident, and sends its recovery with `title`, which may be NULL. For one that is
 * closed already, it notifies only the channels that have had the incident since. */
void evaluator_close_incident(Evaluator *evaluator, Dispatcher *dispatcher, gint64 incident_id,
                              const char *title);
