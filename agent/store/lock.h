/* Keeps a second relay off a spool. Commands take no lock. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Until the process ends. Fails if another relay has it. */
bool spool_take_lock(const char *spool_path, GError **error);

/* Whether a relay is running on it. */
bool spool_is_locked(const char *spool_path);
