/* Finds what `show` and the dashboard are asked for. Nothing here writes. */
#pragma once

#include "agent/base/json.h"
#include "agent/store/spool.h"

/* An execution, or else a notification that has none. An absent id is 0. */
typedef struct {
    gint64 execution_id;
    gint64 notification_id;
    gint64 rank; /* the highest comes first */
} SearchResult;

/* An array of SearchResult, the latest first. `text` is the public key or external id of any
 * observation, a catalog id, the name of a package, job or component, a server with an outage, or
 * the id of an incident or notification. */
GArray *search_store_find(Spool *spool, const char *text, guint limit);

typedef struct {
    gint64 id;
    gint64 load_id; /* 0 for none */
    gint64 created_ms;
    char *public_id;
    char *summary; /* by the model; may be NULL */
} NotificationRow;

/* An array of NotificationRow: those of the result's execution, or else its one notification. */
GPtrArray *search_store_list_notifications(Spool *spool, const SearchResult *result);
