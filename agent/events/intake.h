/* The one way into the spool. It appends events to observations, and correlates nothing. */
#pragma once

#include "agent/events/event.h"
#include "agent/store/spool.h"

typedef struct {
    const Event *event; /* NULL for an outbox row that is no valid event */
    gint64 outbox_id;
    const char *deduplication_key; /* these two are for such a row */
    const char *error;
} Arrival;

/* Stores an array of Arrival in a transaction of its own, and drops repeated events. `server` names
 * the [server] section, and is NULL for events from no outbox. */
[[nodiscard]] bool intake_append(Spool *spool, const char *server, const GArray *arrivals,
                                 GError **error);
