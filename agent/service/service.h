/* The `run` command. */
#pragma once

#include "agent/service/settings.h"

/* Runs until a stop is requested, and reloads on request. With `once`, it returns when all that
 * can be sent now is sent, and fails if a server was not drained or a notification is pending. */
[[nodiscard]] bool service_run(Settings *settings, bool once, GError **error);
