/* The cache of summaries, which is also the queue of those still to be requested. */
#pragma once

#include "agent/store/spool.h"

typedef enum { SUMMARY_PENDING, SUMMARY_WRITTEN, SUMMARY_REFUSED } SummaryState;

typedef struct {
    char *key;
    SummaryState state;
    char *notification_body; /* of the one that requested it */
    char *text;
    gint64 attempts;
    gint64 updated_ms;
} CachedSummary;

void cached_summary_free(CachedSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CachedSummary, cached_summary_free)

CachedSummary *summary_store_get(Spool *spool, const char *key);

/* An array of CachedSummary, pending and due by `due_by_ms`. */
GPtrArray *summary_store_list_pending(Spool *spool, gint64 due_by_ms, guint limit);

void summary_store_add_pending(Spool *spool, const char *key, const char *notification_body);
void summary_store_postpone(Spool *spool, const char *key, gint64 due_ms);

/* Written with `text`, refused without. */
void summary_store_finish(Spool *spool, const char *key, const char *text);

/* As if it had never been requested. */
void summary_store_delete(Spool *spool, const char *key);

/* A notification has a summary, awaits the one under a key, or neither. */
void summary_store_assign(Spool *spool, gint64 notification_id, const char *text,
                          const char *awaited_key);

/* The ids (gint64) of notifications that await this key, or any key if it is NULL. */
GArray *summary_store_list_awaiting(Spool *spool, const char *key);

/* At the start of a process, whose monotonic clock is new. */
void summary_store_reset_due_times(Spool *spool);
