/* One fact about a run, whether it came from an outbox or from `etlrelay emit`. */
#pragma once

#include "agent/base/json.h"

#include <stdbool.h>

/* Limits, in UTF-16 units. */
enum { EVENT_NAME_LIMIT = 1000, EVENT_MESSAGE_LIMIT = 1 << 20 };

typedef enum {
    EVENT_RUN_STARTED,
    EVENT_RUN_FINISHED,
    EVENT_STEP_STARTED,
    EVENT_STEP_FINISHED,
    EVENT_STEP_FAILED,
    EVENT_ERROR,
    EVENT_WARNING,
    EVENT_ROWS,
} EventKind;

typedef enum {
    STATUS_SUCCEEDED,
    STATUS_FAILED,
    STATUS_CANCELLED,
    STATUS_ABANDONED,
    STATUS_UNSTATED,
} RunStatus;

/* Who saw the event. Stored in the spool as a number. */
typedef enum { SEEN_BY_PACKAGE, SEEN_BY_TABLE, SEEN_BY_CATALOG, SEEN_BY_AGENT } SeenBy;

typedef enum { ROWS_READ, ROWS_LOADED, ROWS_REJECTED, ROWS_KINDS } RowsKind;

extern const char *const RUN_STATUS_NAMES[];
extern const char *const SEEN_BY_NAMES[];

/* An absent text is NULL, and an absent number NO_NUMBER. */
typedef struct {
    EventKind kind;
    RunStatus status;
    SeenBy seen_by;
    bool is_history; /* it happened before the first collection: to learn from, not to alert on */
    bool business;
    bool had_errors;     /* on an end: the database knows of errors, even if this spool does not */
    bool is_interactive; /* System::InteractiveMode: the package runs in the designer */
    bool is_tolerated;   /* on a job step's failure: the job can still quit with success */
    bool is_retried;     /* on a warning: a failed attempt of a job step that Agent retries */
    bool has_default_time; /* it came without `at`; not in the JSON form */
    gint64 at_ms;
    char *id;
    char *server;
    char *execution_id;
    char *package;       /* or the job, if Agent saw it */
    char *project;       /* folder/project in the catalog */
    char *child_package; /* that a job's step runs, or in which a catalog's message arose */
    char *task;
    char *message;
    char *masked_message; /* cached by event_get_masked_message; not in the JSON form */
    gint64 code;
    char *source_id;
    char *user_name;
    char *machine;
    char *version_build;
    char *server_execution_id;
    char *parent_execution_id;
    gint64 rows[ROWS_KINDS];
    char *tables[ROWS_KINDS];
    cJSON *reasons; /* reason to count */
    /* From a relay that had the outbox before. Either the status with which that settled the event,
     * or the channels that it had dealt with: JSON, 1 for delivered and 0 for withheld. */
    char *replay_of;
    char *settled_on;
    char *note;         /* what the recording procedure had to repair */
    char *environment;  /* folder/name of the catalog environment */
    char *job_id;       /* Agent's job GUID, in upper case without braces */
    char *next_steps;   /* on step_failed: the steps on its on_success path, one name a line */
    char *stopped_by;   /* on a cancelled run_finished */
    gint64 recorded_ms; /* the outbox row's created_at, else NO_NUMBER; not in the JSON form */
    /* Digests of the names above, set only where masking or cutting has changed the name. */
    char *package_digest, *child_package_digest, *project_digest, *environment_digest;
} Event;

/* An event from outside: checked, its credentials masked, then cut to the limits. */
Event *event_accept(const cJSON *json, GError **error);

/* The form kept in the spool, and back. */
char *event_store(const Event *event);
Event *event_load(const char *stored, GError **error);

/* Masks and cuts *name, which may be NULL. Two names can give one text, so *digest is set to
 * identify the original if it has changed. */
void event_mask_name(char **name, char **digest);

/* What identifies a name: its digest if it has one, else the folded name. NULL without a name. */
char *event_compute_name_key(const char *name, const char *digest);

/* `message`, which must be set, without credentials or row values. The event owns the text. */
const char *event_get_masked_message(Event *event);

bool event_is_step(const Event *event);

void event_free(Event *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, event_free)
