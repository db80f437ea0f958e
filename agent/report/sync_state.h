/* Since when, and up to when, the service has read each server. */
#pragma once

#include "agent/base/clock.h"

/* For spool_get_state, with the name of a server, or with "" for the relay itself. */
#define STATE_FIRST_SYNCED "first heard"
#define STATE_LAST_SYNCED "last heard"

/* Each update is a write to the disk. */
constexpr gint64 SYNC_STATE_INTERVAL_MS = MINUTE_MS;
