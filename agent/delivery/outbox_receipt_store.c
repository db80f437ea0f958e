#include "agent/delivery/outbox_receipt_store.h"

#include "agent/store/db.h"

constexpr gint64 SAMPLE_RECEIPTS = 20;

/* Those of notification ?1 and, except for starts, those of its execution's earlier ones. */
#define OF_NOTIFICATION                                                                            \
    " server IS NOT NULL AND notification_id > 0 AND notification_id IN (SELECT ?1 UNION ALL"      \
    "  SELECT earlier.id FROM notifications AS n CROSS JOIN notifications AS earlier"              \
    "  ON earlier.execution_id = n.execution_id AND earlier.id < n.id WHERE n.id = ?1)"            \
    " AND (notification_id = ?1 OR NOT is_start)"

#define MARK_RECEIPTS "UPDATE OR FAIL event_receipts SET unreported_count = unreported_count + 1"

bool outbox_receipt_store_has_any(Spool *spool)
{
    return db_int(spool, "SELECT 1 FROM event_receipts WHERE server IS NOT NULL LIMIT 1");
}

void outbox_receipt_store_mark_all(Spool *spool, gint64 notification_id)
{
    db_run(spool, MARK_RECEIPTS " WHERE" OF_NOTIFICATION, DB_INT(notification_id));
}

void outbox_receipt_store_mark_sample(Spool *spool, gint64 notification_id)
{
    db_run(spool,
           MARK_RECEIPTS " WHERE id IN (SELECT id FROM event_receipts WHERE" OF_NOTIFICATION
                         " LIMIT ?2)",
           DB_INT(notification_id), DB_INT(SAMPLE_RECEIPTS));
}
