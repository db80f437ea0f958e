/* Whether each connection, source and channel works. */
#pragma once

#include "agent/base/json.h"
#include "agent/config/components.h"
#include "agent/store/spool.h"

/* An absent time is NO_NUMBER. */
typedef struct {
    gint64 id;
    char *server, *component;
    char *error; /* NULL while the component works */
    gint64 started_ms;
    gint64 seen_ms; /* when the error last occurred; absent for a permanent one */
} Outage;

void outage_free(Outage *outage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outage, outage_free)

/* NULL if there is none. Names are equal in any letter case. */
Outage *outage_store_get(Spool *spool, gint64 id);
Outage *outage_store_find(Spool *spool, const char *server, const char *component);

/* An array of Outage, in the order of their ids: every component that has ever had an error. */
GPtrArray *outage_store_list(Spool *spool);

typedef enum : guint8 { OUTAGE_TRANSIENT, OUTAGE_PERMANENT } OutagePersistence;

/* Records a component's error, or with NULL that it works. Call it each time that a transient
 * error occurs, as only the time between its first and last occurrence counts. */
void outage_store_record(Spool *spool, const char *server, const char *component, const char *error,
                         OutagePersistence persistence);
