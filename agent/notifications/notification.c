#include "agent/notifications/notification.h"

#include "agent/base/text.h"
#include "agent/config/components.h"
#include "agent/events/event.h"
#include "agent/notifications/digest.h"
#include "agent/notifications/notification_fields.h"

const char *const NOTIFICATION_KIND_NAMES[] = {"started", "succeeded", "failed",  "recovered",
                                               "late",    "hung",      "anomaly", "report",
                                               "relay",   NULL};

const char *const FOLLOW_UP_NAMES[] = {"", "reminder", "still_broken", NULL};

#define MEMBER(name) offsetof(Notification, name)

/* The id is first: the sender checks a stored body by it. */
const Field NOTIFICATION_FIELDS[] = {
    {"id", FIELD_TEXT, GROUP_ALL, MEMBER(id)},
    {"kind", FIELD_KIND, GROUP_ALL, MEMBER(kind)},
    {"severity", FIELD_SEVERITY, GROUP_SEVERITY, MEMBER(severity)},
    {"at", FIELD_TIME, GROUP_ALL, MEMBER(at_ms)},
    {"server", FIELD_TEXT, GROUP_ALL, MEMBER(server)},
    {"package", FIELD_TEXT, GROUP_LOAD, MEMBER(package)},
    {"project", FIELD_TEXT, GROUP_PROJECT, MEMBER(project)},
    {"environment", FIELD_TEXT, GROUP_NONE, MEMBER(environment)},
    {"job", FIELD_TEXT, GROUP_LOAD, MEMBER(job)},
    {"master_package", FIELD_TEXT, GROUP_NONE, MEMBER(master_package)},
    {"seen_by", FIELD_TEXT, GROUP_LOAD, MEMBER(seen_by)},

    {"execution_id", FIELD_TEXT, GROUP_RUN, MEMBER(execution_id)},
    {"parent_execution_id", FIELD_TEXT, GROUP_RUN, MEMBER(parent_execution_id)},
    {"server_execution_id", FIELD_TEXT, GROUP_RUN, MEMBER(server_execution_id)},
    {"user_name", FIELD_TEXT, GROUP_RUN, MEMBER(user_name)},
    {"machine", FIELD_TEXT, GROUP_RUN, MEMBER(machine)},
    {"version_build", FIELD_TEXT, GROUP_RUN, MEMBER(version_build)},
    {"is_interactive", FIELD_FLAG, GROUP_NONE, MEMBER(is_interactive)},
    {"started_at", FIELD_TIME, GROUP_RUN, MEMBER(started_ms)},

    {"status", FIELD_TEXT, GROUP_STATISTICS, MEMBER(status)},
    {"finished_at", FIELD_TIME, GROUP_STATISTICS, MEMBER(finished_ms)},
    {"duration_ms", FIELD_INTEGER, GROUP_STATISTICS, MEMBER(duration_ms)},
    {"error_count", FIELD_INTEGER, GROUP_STATISTICS, MEMBER(error_count)},
    {"warning_count", FIELD_INTEGER, GROUP_STATISTICS, MEMBER(warning_count)},
    {"rows_unaccounted", FIELD_INTEGER, GROUP_STATISTICS, MEMBER(rows_unaccounted)},
    {"reject_rate", FIELD_FRACTION, GROUP_STATISTICS, MEMBER(reject_rate)},
    {"steps", FIELD_JSON, GROUP_STATISTICS, MEMBER(steps)},
    {"rows", FIELD_JSON, GROUP_STATISTICS, MEMBER(rows)},
    {"notes", FIELD_JSON, GROUP_STATISTICS, MEMBER(notes)},
    {"findings", FIELD_JSON, GROUP_NONE, MEMBER(findings)},

    {"task", FIELD_TEXT, GROUP_FAILURE, MEMBER(task)},
    {"child_package", FIELD_TEXT, GROUP_CHILD_PACKAGE, MEMBER(child_package)},
    {"cause", FIELD_TEXT, GROUP_FAILURE, MEMBER(cause)},
    {"category", FIELD_TEXT, GROUP_FAILURE, MEMBER(category)},
    {"explanation", FIELD_TEXT, GROUP_FAILURE, MEMBER(explanation)},
    {"is_business", FIELD_FLAG, GROUP_FAILURE, MEMBER(is_business)},
    {"component", FIELD_TEXT, GROUP_FAILURE, MEMBER(component)},
    {"table", FIELD_TEXT, GROUP_FAILURE, MEMBER(table)},
    {"column", FIELD_TEXT, GROUP_FAILURE, MEMBER(column)},
    {"fingerprint", FIELD_TEXT, GROUP_FAILURE, MEMBER(fingerprint)},
    {"error", FIELD_TEXT, GROUP_FAILURE, MEMBER(error)},
    {"causes", FIELD_JSON, GROUP_FAILURE, MEMBER(causes)},
    {"skipped_steps", FIELD_LINES, GROUP_FAILURE, MEMBER(skipped_steps)},
    {"times_this_week", FIELD_INTEGER, GROUP_FAILURE, MEMBER(times_this_week)},
    {"errors", FIELD_JSON, GROUP_NONE, MEMBER(errors)},
    {"errors_left_out", FIELD_INTEGER, GROUP_NONE, MEMBER(omitted_error_count)},

    {"incident", FIELD_TEXT, GROUP_NONE, MEMBER(incident)},
    {"times", FIELD_INTEGER, GROUP_NONE, MEMBER(times)},
    {"is_repeat", FIELD_FLAG, GROUP_INCIDENT_PROBLEM, MEMBER(is_repeat)},
    {"since", FIELD_TIME, GROUP_NONE, MEMBER(since_ms)},
    {"is_flapping", FIELD_FLAG, GROUP_NONE, MEMBER(is_flapping)},
    {"is_new_usual", FIELD_FLAG, GROUP_NONE, MEMBER(is_new_usual)},
    {"follow_up", FIELD_FOLLOW_UP, GROUP_NONE, MEMBER(follow_up)},
    {"recovered_from", FIELD_TEXT, GROUP_NONE, MEMBER(recovered_from)},
    {"note", FIELD_TEXT, GROUP_NONE, MEMBER(note)},

    {"due_at", FIELD_TIME, GROUP_LATENESS, MEMBER(due_ms)},
    {"last_ran_at", FIELD_TIME, GROUP_LATENESS, MEMBER(last_ran_ms)},
    {"part", FIELD_TEXT, GROUP_NONE, MEMBER(part)},
    {"channel", FIELD_TEXT, GROUP_OUTAGE, MEMBER(channel)},
    {"test", FIELD_FLAG, GROUP_NONE, MEMBER(is_test)},

    {"title", FIELD_TEXT, GROUP_NONE, MEMBER(title)},
    {"summary", FIELD_TEXT, GROUP_NONE, MEMBER(summary)},
    {"summary_source", FIELD_TEXT, GROUP_NONE, MEMBER(summary_source)},
    {"html", FIELD_TEXT, GROUP_NONE, MEMBER(html)},
    {"text", FIELD_TEXT, GROUP_NONE, MEMBER(text)},
    {"report", FIELD_JSON, GROUP_NONE, MEMBER(report)},
    {"url", FIELD_TEXT, GROUP_NONE, MEMBER(url)},
    {"with_values", FIELD_JSON, GROUP_NONE, MEMBER(with_values)},
    {0},
};

void field_reset(const Field *field, Notification *notification)
{
    void *member = field_get_member(field, notification);
    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_LINES:
        g_clear_pointer((char **)member, g_free);
        break;
    case FIELD_JSON:
        g_clear_pointer((cJSON **)member, cJSON_Delete);
        break;
    case FIELD_TIME:
    case FIELD_INTEGER:
        *(gint64 *)member = NO_NUMBER;
        break;
    case FIELD_FRACTION:
        *(double *)member = -1;
        break;
    case FIELD_FLAG:
        *(bool *)member = false;
        break;
    default:
        *(guint8 *)member = 0;
    }
}

static void reset_fields(Notification *notification)
{
    for (const Field *field = NOTIFICATION_FIELDS; field->name; field++)
        field_reset(field, notification);
}

Notification *notification_allocate(void)
{
    Notification *notification = g_new0(Notification, 1);
    reset_fields(notification);
    return notification;
}

Notification *notification_new(NotificationKind kind, const char *id_seed, const char *server,
                               gint64 at_ms)
{
    g_autofree char *random_seed = id_seed ? NULL : g_uuid_string_random();
    Notification *notification = notification_allocate();
    notification->id =
        text_digest(id_seed ? id_seed : random_seed, NOTIFICATION_KIND_NAMES[kind], NULL);
    notification->kind = kind;
    notification->server = g_strdup(server);
    notification->at_ms = at_ms;
    return notification;
}

void notification_free(Notification *notification)
{
    if (!notification)
        return;
    reset_fields(notification);
    g_clear_pointer(&notification->digest, digest_free);
    g_free(notification);
}

void notification_vary_id(Notification *notification, const char *variant)
{
    text_replace(&notification->id, text_digest(variant, notification->id, NULL));
}

Target notification_get_target(const Notification *notification)
{
    return (Target){.server = notification->server,
                    .package = notification->package,
                    .job = notification->job,
                    .child_package = notification->child_package,
                    .machine = notification->machine,
                    .is_job = g_strcmp0(notification->seen_by, SEEN_BY_NAMES[SEEN_BY_AGENT]) == 0};
}

bool notification_is_tolerated_failure(const Notification *notification)
{
    return notification->kind == KIND_FAILED &&
           g_strcmp0(notification->status, RUN_STATUS_NAMES[STATUS_SUCCEEDED]) == 0;
}

bool notification_is_about_relay(const Notification *notification)
{
    return notification->channel || g_strcmp0(notification->part, COMPONENT_SPOOL) == 0;
}
