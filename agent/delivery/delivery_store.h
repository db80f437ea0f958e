/* Sends and their results, as the service, the commands and retention see them. Call each inside a
 * transaction. What changes a result also marks the receipts that it concerns for write-back. */
#pragma once

#include "agent/base/json.h"
#include "agent/store/spool.h"

/* At the start of a process, whose monotonic clock is new: makes every send and every summary
 * request due. */
void delivery_store_reset_due_times(Spool *spool);

/* Parks what waits for a channel that is not in the NULL-terminated list. Returns the count. */
gint64 delivery_store_park_orphans(Spool *spool, const char *const *channel_names);

/* For the parked deliveries of a channel or of a notification's public id; for all if `selector` is
 * NULL. Each returns the count. */
gint64 delivery_store_retry_parked(Spool *spool, const char *selector);
gint64 delivery_store_drop_parked(Spool *spool, const char *selector);

typedef struct {
    gint64 pending, parked;
} UndeliveredCounts;

UndeliveredCounts delivery_store_count_undelivered(Spool *spool);

/* {name, delivered, delivered_at, pending, parked, last_error} */
cJSON *delivery_store_get_channel_totals(Spool *spool, const char *channel);

/* The parked deliveries, the quarantined events (state set_aside), then the pending sends:
 * [{state, id, channel, kind, server, package, execution_id, at, attempts, last_error}] */
cJSON *delivery_store_list_queue(Spool *spool, gint64 limit);

/* [{channel, state, attempts, last_error, withheld, finished_at}] by channel name. The states are
 * pending, delivered, parked, dropped and withheld. */
cJSON *delivery_store_list_deliveries(Spool *spool, gint64 notification_id);

/* Whether it is pending or parked on `channel`. With NULL: on any, or an edit of it is pending. */
bool delivery_store_is_undelivered(Spool *spool, gint64 notification_id, const char *channel);

/* Withholds it for `reason` wherever it is pending or parked. */
void delivery_store_withhold_undelivered(Spool *spool, gint64 notification_id, const char *reason);

/* Deletes its sends and results, and subtracts them from the channels' totals. */
void delivery_store_delete(Spool *spool, gint64 notification_id);
