/* In a backlog, a second thread reads and diagnoses the next events through its own connection. */
#pragma once

#include "agent/executions/run_summary.h"
#include "agent/store/spool.h"

typedef struct Prefetcher Prefetcher;

/* It runs up to two batches of `batch_size` rows of events ahead. */
Prefetcher *prefetcher_new(Spool *spool, bool keeps_values, guint batch_size);
void prefetcher_free(Prefetcher *prefetcher);

/* Requests the rows after `cursor`. Returns false if it has been asked for them before, or cannot
 * read. */
bool prefetcher_request(Prefetcher *prefetcher, gint64 cursor);

/* Whether it is still working on the first batch of the latest request. */
bool prefetcher_is_behind(Prefetcher *prefetcher);

/* The summary of the observation with this last_event_id, or NULL. The caller frees it. */
RunSummary *prefetcher_take_summary(Prefetcher *prefetcher, gint64 last_event_id);

/* Frees the summaries up to `cursor` that nobody has taken. */
void prefetcher_discard(Prefetcher *prefetcher, gint64 cursor);
