/* What is wrong with a load or a component now. A load has one for each kind of problem, so it can
 * be both failed and late. */
#pragma once

#include "agent/events/event.h"
#include "agent/notifications/notification.h"

/* Stored in the spool. */
typedef enum : guint32 {
    INCIDENT_BELOW_THRESHOLD = 1 << 0, /* fewer failures than alert_after asks for */
    INCIDENT_FLAPPING = 1 << 1,
    INCIDENT_TOLERATED = 1 << 2,      /* of a step whose job succeeds; kept only to count repeats */
    INCIDENT_SUPERSEDED = 1 << 3,     /* a later start or failure of the load stands for it */
    INCIDENT_PROVISIONAL = 1 << 4,    /* the catalog has not named its project and environment */
    INCIDENT_SENT_ONCE = 1 << 5,      /* no channel gets a repeat */
    INCIDENT_ENDED_BY_CHILD = 1 << 6, /* an early error; a child's incident has the ending cause */
} IncidentFlag;

/* As an incident's suppression_reason: the relay before this one had not delivered its alert. */
#define INCIDENT_UNDELIVERED "another relay left this undelivered"

/* For spool_get_state: the suppressions that the open incidents reflect. Clear it for a review. */
#define STATE_REVIEWED_SUPPRESSIONS "mutes", "relay"

/* For spool_get_state, with a notification's public id: the id of the closed incident in which
 * another relay still owed it. */
#define STATE_INHERITED_INCIDENT "incident"

/* An absent text is NULL, an absent id 0, and an absent time NO_NUMBER. */
typedef struct {
    gint64 id; /* 0 until stored */
    char *public_id;
    gint64 load_id, outage_id;
    char *environment_key;

    /* Whose success ends a failure: the outermost package, and the job that failed with it. */
    gint64 root_load_id, job_load_id;
    char *job_step;      /* that runs the outermost package */
    char *pending_steps; /* of the job, which failed or did not run; one a line */
    char *skipped_steps; /* those of them that did not run */

    /* The latest problem. */
    NotificationKind kind;
    Severity severity;
    guint32 flags;
    SeenBy source;
    char *signature; /* equal for a repeat */
    gint64 execution_id;
    gint64 notification_id; /* kept while the incident is open */

    gint64 problem_count;
    gint64 alert_number; /* the problem_count of the latest problem that people should get */
    gint64 opened_ms, last_ms;
    gint64 recorded_ms; /* of the latest problem, as in Execution */
    gint64
        previous_ms; /* the last_ms before execution_id was counted; NO_NUMBER if it is the first */
    gint64 alerted_ms; /* the last_ms of problem alert_number */
    gint64 started_late_ms;
    gint64 stable_ms; /* when a flapping incident recovers unless the load fails again */
    gint64 closed_ms, acked_ms, remind_ms;
    gint64 closed_by_execution_id;
    char *suppression_reason;
    char *pending_resolution; /* the title of a recovery that the service has yet to send */
    char *note;
    gint64 updated_ms; /* when it last gained a problem, or closed */
} Incident;

/* The latest failure that stays in the incident if the execution moves out of it or succeeds. */
typedef struct {
    gint64 execution_id; /* 0 without one */
    gint64 notification_id, last_ms;
    char *signature;
} RemainingFailure;

Incident *incident_new(const char *public_id, gint64 opened_ms);
void incident_free(Incident *incident);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Incident, incident_free)

/* Whether `status`, the dashboard, the metrics and the report show it while it is open. */
bool incident_is_listed(const Incident *incident);

/* Closes it outside evaluation. The service sends a recovery with this title. `note` may be NULL.
 */
void incident_resolve(Incident *incident, const char *title, const char *note, gint64 now_ms);

/* Makes `remaining` its latest problem. */
void incident_revert_to_failure(Incident *incident, const RemainingFailure *remaining);

/* Sets the notification's fields that describe the incident. */
void incident_stamp_notification(const Incident *incident, Notification *notification);

/* Updates its latest notification with what has been learned since: the skipped steps, a late
 * start, and the incident's own fields. */
void incident_update_notification(const Incident *incident, Notification *notification);
