/* Receipts deduplicate events, and tie an outbox row to the notification that carries it. */
#pragma once

#include "agent/events/observation.h"
#include "agent/store/spool.h"

typedef struct {
    gint64 observation_id, event_id;
    const char *deduplication_key;
    bool is_start;
    const char *reason; /* if it is known already that no notification will carry the event */
    const char *server; /* NULL unless the outbox awaits its status */
    gint64 outbox_id;
} Receipt;

/* Whether the observation has this event. If so, its status is written back again, as an outbox
 * that offers a row twice has missed it. */
bool receipt_store_note_repeat(Spool *spool, gint64 observation_id, const char *deduplication_key);

void receipt_store_insert(Spool *spool, const Receipt *receipt);

/* For what is no valid event; `reason` says why. It replaces one with the same key. */
void receipt_store_quarantine(Spool *spool, const Receipt *receipt);

/* These settle the observation's starts, or its other events, that have no notification yet. */
void receipt_store_attach(Spool *spool, gint64 observation_id, bool is_start,
                          gint64 notification_id, bool has_final_result);
void receipt_store_withhold(Spool *spool, gint64 observation_id, bool is_start, const char *reason);
