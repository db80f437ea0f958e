/* /api/ and /metrics. docs/dashboard.md describes them. */
#pragma once

#include "agent/operations/operation_settings.h"
#include "agent/web/exchange.h"

/* A reply with no status if the path is none of these. Each call opens the spool
 * for itself, so it takes no lock of the relay's and leaves no cache behind. */
Reply api_reply(const OperationSettings *settings, const Request *request);
