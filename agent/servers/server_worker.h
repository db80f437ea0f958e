/* A thread for one server: events from its outbox into the spool, and their statuses back. */
#pragma once

#include "agent/http/http.h"
#include "agent/servers/server_health.h"
#include "agent/servers/worker_settings.h"

typedef struct ServerWorker ServerWorker;

/* `settings` is copied. The worker wakes `http` when it has stored events. */
ServerWorker *server_worker_start(const Server *server, const ServerWorkerSettings *settings,
                                  Spool *spool, Http *http);

/* With `once`: whether events may still come. */
bool server_worker_is_draining(ServerWorker *worker);

SyncedUntil server_worker_get_synced_until(ServerWorker *worker);

/* Whether nothing may be sent for its server until it has checked its lease. */
bool server_worker_is_fenced(ServerWorker *worker);

/* It will renew its lease when it ends, for the worker that follows it. */
void server_worker_keep_lease(ServerWorker *worker);

/* It writes the last statuses back, releases its lease and ends. */
void server_worker_request_stop(ServerWorker *worker);

typedef enum : guint8 { WORKER_ENDED, WORKER_FAILED, WORKER_BLOCKED } WorkerResult;

/* Frees the worker, unless it is blocked in a call at `deadline_ms`. Its thread then continues, and
 * still uses all of its arguments. */
[[nodiscard]] WorkerResult server_worker_join(ServerWorker *worker, gint64 deadline_ms);
