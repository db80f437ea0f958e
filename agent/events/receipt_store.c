#include "agent/events/receipt_store.h"

#include "agent/store/db.h"

bool receipt_store_note_repeat(Spool *spool, gint64 observation_id, const char *deduplication_key)
{
    return db_run(spool,
                  "UPDATE OR FAIL event_receipts SET unreported_count = unreported_count +"
                  " (server IS NOT NULL) WHERE observation_id = ? AND deduplication_key = ?",
                  DB_INT(observation_id), DB_TEXT(deduplication_key));
}

/* After a restore or a TRUNCATE an outbox id names another row, which must not get the old status.
 */
static void release_outbox_id(Spool *spool, const Receipt *receipt)
{
    db_run(spool,
           "UPDATE OR FAIL event_receipts SET server = NULL, unreported_count = 0"
           " WHERE server = ? AND outbox_id = ?",
           DB_TEXT(receipt->server), DB_INT(receipt->outbox_id));
}

static bool try_insert(Spool *spool, const Receipt *receipt, gint64 quarantined_ms)
{
    return db_run(
        spool,
        "INSERT OR IGNORE INTO event_receipts (observation_id, event_id, deduplication_key,"
        " is_start, reason, server, outbox_id, quarantined_at, notification_id, unreported_count)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, iif(?5 IS NULL, NULL, 0), ?5 NOTNULL AND ?6 NOTNULL)",
        DB_INT(receipt->observation_id), DB_INT(receipt->event_id),
        DB_TEXT(receipt->deduplication_key), DB_INT(receipt->is_start), DB_TEXT(receipt->reason),
        DB_TEXT(receipt->server), DB_INT(receipt->server ? receipt->outbox_id : NO_NUMBER),
        DB_INT(quarantined_ms));
}

static void insert(Spool *spool, const Receipt *receipt, gint64 quarantined_ms)
{
    if (try_insert(spool, receipt, quarantined_ms))
        return;
    release_outbox_id(spool, receipt);
    try_insert(spool, receipt, quarantined_ms);
}

void receipt_store_insert(Spool *spool, const Receipt *receipt)
{
    insert(spool, receipt, NO_NUMBER);
}

void receipt_store_quarantine(Spool *spool, const Receipt *receipt)
{
    db_run(spool, "DELETE FROM event_receipts WHERE observation_id = 0 AND deduplication_key = ?",
           DB_TEXT(receipt->deduplication_key));
    insert(spool, receipt, clock_wall_ms());
}

/* An outbox shows an event as claimed already, which is right while every channel awaits it. */
static void settle(Spool *spool, gint64 observation_id, bool is_start, gint64 notification_id,
                   const char *reason, bool must_report)
{
    db_run(spool,
           "UPDATE OR FAIL event_receipts SET notification_id = ?, reason = ?,"
           " unreported_count = unreported_count + (? AND server IS NOT NULL)"
           " WHERE observation_id = ? AND is_start = ? AND notification_id IS NULL",
           DB_INT(notification_id), DB_TEXT(reason), DB_INT(must_report), DB_INT(observation_id),
           DB_INT(is_start));
}

void receipt_store_attach(Spool *spool, gint64 observation_id, bool is_start,
                          gint64 notification_id, bool has_final_result)
{
    settle(spool, observation_id, is_start, notification_id, NULL, has_final_result);
}

void receipt_store_withhold(Spool *spool, gint64 observation_id, bool is_start, const char *reason)
{
    settle(spool, observation_id, is_start, 0, reason, true);
}
