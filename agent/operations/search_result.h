/* An execution with its notifications, or a notification alone, for `show` and the dashboard. */
#pragma once

#include "agent/operations/search_store.h"

/* What each notification has besides its own fields. */
typedef enum : guint8 {
    WORDING_NONE,
    WORDING_TITLE, /* `title`: its first line */
    WORDING_LINES, /* `lines`: its text for a terminal */
} NotificationWording;

/* Call inside a transaction. {server, package, project, environment, load, execution_id, run, at,
 * status, seen_by, withheld: [reason], notices}. `status` is null without an execution. Each
 * notification is as a channel gets it, with row values masked, and has its `deliveries`. */
cJSON *search_result_to_json(Spool *spool, const SearchResult *result, NotificationWording wording);
