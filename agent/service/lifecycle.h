/* What outlasts a reload: the current settings, and the state reported to the service manager. */
#pragma once

#include "agent/service/workers.h"

typedef struct Lifecycle Lifecycle;

/* The caller keeps ownership of `initial_settings`. */
Lifecycle *lifecycle_new(const Settings *initial_settings);
void lifecycle_free(Lifecycle *lifecycle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lifecycle, lifecycle_free)

/* Call before each tick. Reports readiness, notifies the watchdog, and reloads the file on request.
 * False when the workers must end: for a stop, or for new settings. */
bool lifecycle_poll(Lifecycle *lifecycle, const Workers *workers);

/* Whether the workers ended for new settings. They must then be retired as they are. */
bool lifecycle_has_next_settings(const Lifecycle *lifecycle);
void lifecycle_retire_workers(Lifecycle *lifecycle, Workers *workers);

/* If so, the spool's monotonic times are still valid, and old workers may still be running. */
bool lifecycle_is_reloading(const Lifecycle *lifecycle);

/* The settings for the next workers, or NULL to end. If workers could not start after a reload,
 * *error is logged and cleared, and the same settings are returned. */
const Settings *lifecycle_take_next_settings(Lifecycle *lifecycle, GError **error);
