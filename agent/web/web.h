/* The dashboard's server. It has a thread of its own, and no error in it stops the relay. Every
 * function accepts a NULL `web`. */
#pragma once

#include "agent/operations/operation_settings.h"
#include "agent/web/web_settings.h"

typedef struct Web Web;

/* NULL if `settings` is NULL. `operation_settings` is copied; whatever the two point to must
 * outlive the result. */
Web *web_start(const WebSettings *settings, const OperationSettings *operation_settings);

/* Returns when its thread has ended and its port is free. */
void web_stop(Web *web);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Web, web_stop)

/* Call after each tick of the relay, for /healthz. It also retries a port that was in use. */
void web_tick(Web *web, bool committed);
