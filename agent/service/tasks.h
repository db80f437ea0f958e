/* The work of the service's loop. Each task has its own transaction, so that an error in a
 * background task never stops alerts. */
#pragma once

#include "agent/service/workers.h"

typedef struct Tasks Tasks;

/* Call these two outside a transaction. `workers` must outlive the result. */
Tasks *tasks_new(Workers *workers);
void tasks_free(Tasks *tasks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tasks, tasks_free)

/* Before the server workers start. `is_new_process` is false after a reload. */
[[nodiscard]] bool tasks_prepare(Tasks *tasks, bool is_new_process, GError **error);

typedef enum : guint8 {
    ALERTS_FAILED,
    ALERTS_IDLE,
    ALERTS_DIAGNOSING, /* a background thread is preparing the next batch */
    ALERTS_BUSY,       /* call again at once */
} AlertStatus;

/* Evaluates one batch of events, records the sends that have ended, and starts the next. `settle`
 * is as for evaluator_process_events. */
[[nodiscard]] AlertStatus tasks_process_alerts(Tasks *tasks, bool settle, GError **error);

/* For a stop: records the sends that have ended, and starts none. */
void tasks_record_sends(Tasks *tasks);

/* The background tasks. Each returns whether it has more to do or has queued a send. It logs an
 * error once, and retries later. */
bool tasks_check_timers(Tasks *tasks); /* with outages and fallbacks */
bool tasks_send_reports(Tasks *tasks);
bool tasks_delete_expired(Tasks *tasks);

bool tasks_are_timers_due(const Tasks *tasks);

/* Whether the latest run of that task failed. */
bool tasks_have_timers_failed(const Tasks *tasks);
bool tasks_has_retention_failed(const Tasks *tasks);
