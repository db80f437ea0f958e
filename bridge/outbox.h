/* The relay's side of the procedures named etlrelay.relay_*. */
#pragma once

#include "agent/events/event.h"
#include "bridge/tds.h"

/* Fails unless the database has the schema version that this relay speaks. */
bool outbox_describe(Tds *tds, gint64 *backlog, GError **error);

typedef struct {
    gint64 id;
    char *repeat_key;
    Event *event; /* NULL if the row is no valid event */
    char *flaw;   /* why not */
} OutboxRow;

/* An array of OutboxRow, by rising id: the oldest that are waiting. While there is none, the server
 * looks again every `poll`, for up to `wait_ms`. */
GArray *outbox_read(Tds *tds, const Server *server, guint limit, gint64 wait_ms, GError **error);

typedef struct {
    gint64 id;
    const char *status;
    gint64 attempts;      /* NO_NUMBER claims a waiting row */
    const char *remark;   /* the last error */
    const char *withheld; /* why some or all channels were not told */
    const char *settled_on;
} OutboxMark;

/* Takes an array of OutboxMark, and sorts it. */
bool outbox_mark(Tds *tds, const char *relay_id, GArray *marks, GError **error);

/* Deletes one batch of old, settled events; *more says whether to call again. */
bool outbox_purge(Tds *tds, gint64 keep_ms, bool *more, GError **error);

/* Deletes one batch of the audit's old runs. *after_id starts at 0, and is 0 again at the end. */
bool outbox_purge_audit(Tds *tds, gint64 keep_ms, gint64 *after_id, bool *more, GError **error);
