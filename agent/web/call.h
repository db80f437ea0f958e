/* A request on its way through the API, and its checked parameters. */
#pragma once

#include "agent/operations/operation_settings.h"
#include "agent/store/spool.h"
#include "agent/web/exchange.h"

typedef struct {
    const OperationSettings *settings;
    Spool *spool; /* in a transaction */
    const Request *request;
    const char *item;  /* what follows a route that ends in a slash */
    const cJSON *body; /* of a POST */
    GError *error;     /* of the first wrong parameter; it then replaces the reply */
} Call;

/* These read the query, or the body of a POST. A wrong value counts as absent. */
const char *call_get_text(Call *call, const char *name);
guint call_get_count(Call *call, const char *name, guint fallback, guint max);
gint64 call_get_time(Call *call, const char *name, gint64 fallback_ms);

/* For a function that takes an error: NULL once the call has one. */
GError **call_get_error_slot(Call *call);
