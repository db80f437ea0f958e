/* Calls an outside watcher at intervals, so that the watcher notices a dead relay. */
#pragma once

#include "agent/http/http.h"

typedef struct Heartbeat Heartbeat;

/* `url` is not copied. With NULL there, it never beats. */
Heartbeat *heartbeat_new(const char *url, gint64 interval_ms, Http *http);

/* A beat may be under way, so no http_wait may follow. */
void heartbeat_free(Heartbeat *heartbeat);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Heartbeat, heartbeat_free)

/* Starts a beat if one is due, and never waits. Each change of error is logged. */
void heartbeat_tick(Heartbeat *heartbeat);

/* A tick that waits for the reply. */
void heartbeat_await(Heartbeat *heartbeat);

/* Beats once and logs nothing. Returns the error, or NULL. */
char *heartbeat_try(const char *url, Http *http);
