/* Validates a new mute, for `mute` and the dashboard. */
#pragma once

#include "agent/operations/operation_settings.h"
#include "agent/store/spool.h"

/* Exactly one of `span` ("2h") and `until` ("mon 08:00") must be given. The error writes `prefix`
 * before their names, for and until. */
bool mute_parse_end(const char *span, const char *until, const char *prefix, gint64 *end_ms,
                    GError **error);

/* For a mute that matches nothing known: says so, and names the nearest loads. Else NULL. Call
 * inside a transaction. */
char *mute_get_warning(const OperationSettings *settings, Spool *spool, const char *pattern,
                       const char *server);
