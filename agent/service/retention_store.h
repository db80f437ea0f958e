/* Deletes what is older than `keep`. */
#pragma once

#include "agent/base/clock.h"
#include "agent/store/spool.h"

/* The service starts a pass this often, unless `keep` is shorter. */
constexpr gint64 RETENTION_INTERVAL_MS = HOUR_MS;

/* The position within one pass. Zero it to start a pass. */
typedef struct {
    guint phase;
    gint64 last_id;
} RetentionCursor;

/* Deletes a small batch of what was last updated before `before_ms`, but nothing that is
 * undelivered, unevaluated or not yet written back to its outbox. Call it inside a write
 * transaction, and again while it returns true. It zeroes *cursor at the end of the pass. */
bool retention_delete_batch(Spool *spool, gint64 before_ms, RetentionCursor *cursor);
