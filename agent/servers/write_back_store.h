/* The statuses of events that have yet to be written back to their outbox. An event's status
 * derives from the sends and deliveries of its receipt's notification_id and, unless it is a start,
 * of the later notifications of the same execution. */
#pragma once

#include "agent/store/spool.h"

typedef struct {
    gint64 receipt_id;
    gint64 unreported_count;
    gint64 outbox_id;
    const char *status; /* claimed, delivered, withheld or failed */
    gint64 attempts;
    char *last_error;
    char *withheld;    /* why some or all channels were not notified */
    char *settled_on;  /* as in Event, while some channel has yet to get it */
    bool has_recovery; /* one has been delivered */
} WriteBack;

/* An array of WriteBack for the [server] section `server`, by ascending outbox_id. */
GArray *write_back_store_list_unreported(Spool *spool, const char *server, guint limit);

/* One that has changed again meanwhile stays unreported. */
void write_back_store_mark_reported(Spool *spool, const GArray *write_backs);

/* Makes the quarantined events of `server`, or with NULL all, withheld. Returns the count. */
gint64 write_back_store_drop_quarantined(Spool *spool, const char *server);
