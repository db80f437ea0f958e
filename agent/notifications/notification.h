/* What a channel is sent. docs/reference.md has the fields of its JSON form. */
#pragma once

#include "agent/base/json.h"
#include "agent/config/scope.h"
#include "agent/config/severity.h"
#include "agent/notifications/notification_kind.h"

typedef enum : guint8 { FOLLOW_UP_NONE, FOLLOW_UP_REMINDER, FOLLOW_UP_STILL_BROKEN } FollowUp;

/* By FollowUp; the first is empty. */
extern const char *const FOLLOW_UP_NAMES[];

typedef struct Digest Digest;

/* It owns every text and JSON value. An absent one is NULL, and an absent number NO_NUMBER. */
typedef struct {
    char *id;
    NotificationKind kind;
    Severity severity;
    gint64 at_ms;
    char *server, *package, *project, *environment, *job, *seen_by;
    char *master_package; /* the outermost, where neither package nor child_package names it */
    char *title, *summary;
    char *url;

    /* Of a run. */
    char *execution_id, *parent_execution_id, *server_execution_id;
    char *user_name, *machine, *version_build;
    gint64 started_ms;
    bool is_interactive;

    /* Of a run's outcome. */
    bool has_statistics;
    char *status;
    gint64 finished_ms, duration_ms, error_count, warning_count, rows_unaccounted;
    double reject_rate; /* negative if unknown */
    cJSON *rows, *steps, *notes, *findings;
    char *skipped_steps; /* one a line; an array in JSON */

    /* Of a failure. */
    char *cause, *category, *task, *component, *table, *column, *fingerprint, *child_package;
    char *explanation, *summary_source, *error;
    cJSON *causes;
    gint64 times_this_week;
    cJSON *errors; /* for a channel with wants_errors: see summary_list_tree_errors */
    gint64 omitted_error_count;
    bool is_business;

    /* Of an incident. */
    bool is_repeat, is_flapping, is_new_usual;
    FollowUp follow_up;
    char *incident;
    gint64 since_ms, times;
    char *recovered_from;
    char *note; /* of a manual resolution */

    /* Of lateness, and of an outage. */
    gint64 due_ms, last_ran_ms;
    char *part, *channel;
    bool is_test;

    /* Of a report. */
    char *html, *text;
    cJSON *report;

    /* The JSON fields that a channel with show_values gets in place of the masked ones. */
    cJSON *with_values;

    /* Set if it stands for many notifications; see digest.h. It is not in the JSON. */
    Digest *digest;
} Notification;

/* Its id depends on `id_seed` and `kind` alone; with NULL it is random. */
Notification *notification_new(NotificationKind kind, const char *id_seed, const char *server,
                               gint64 at_ms);
void notification_free(Notification *notification);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notification, notification_free)

/* For a further notification of one kind from one seed. */
void notification_vary_id(Notification *notification, const char *variant);

/* What scopes are matched against. It points into the notification. */
Target notification_get_target(const Notification *notification);

/* A failure in a job that succeeded all the same. */
bool notification_is_tolerated_failure(const Notification *notification);

/* About one of the relay's channels or its spool, and so about no server. */
bool notification_is_about_relay(const Notification *notification);

/* The form kept in the spool, and back. Parsing gives NULL for a damaged body. */
char *notification_serialize(const Notification *notification);
Notification *notification_parse(const char *body);

/* Turns a parsed notification into what one channel gets: row values shown or dropped, and for a
 * failure `model_summary`, or with NULL the built-in explanation, as its summary. */
void notification_prepare_for_channel(Notification *notification, const char *model_summary,
                                      bool show_values);

/* Whether notification_serialize already gives what a channel gets without a model's summary. */
bool notification_is_prepared(const Notification *notification);

/* The public JSON, which never has with_values: as text, and as an object. */
char *notification_format_json(const Notification *notification);
cJSON *notification_to_json(const Notification *notification);
