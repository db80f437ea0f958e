/* Tells the evaluator and the report how far each server's sources have been read.
 *
 * A stored event belongs to no execution until it is processed. So a timer that relied on the
 * workers' own timestamps could report a load as late whose start is waiting in the spool. */
#pragma once

#include "agent/service/workers.h"

typedef struct SyncTracker SyncTracker;

SyncTracker *sync_tracker_new(const Workers *workers);
void sync_tracker_free(SyncTracker *tracker);

/* Around each transaction that processes events. Between the two, the timestamps are those of the
 * stored events; otherwise those of the last such transaction that left none unprocessed. */
void sync_tracker_begin_processing(SyncTracker *tracker);
void sync_tracker_end_processing(SyncTracker *tracker, bool has_processed_all);

/* A GetSyncedUntil, whose context is the tracker. For the main thread only. */
gint64 sync_tracker_get_synced_until(const void *context, const char *server, SeenBy source);
