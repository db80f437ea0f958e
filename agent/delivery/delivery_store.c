#include "agent/delivery/delivery_store.h"

#include "agent/base/clock.h"
#include "agent/delivery/outbox_receipt_store.h"
#include "agent/delivery/send_queue_store.h"
#include "agent/store/db.h"
#include "agent/summary/summary_store.h"

/* ?1 is a channel's name, a notification's public id, or NULL. */
#define WHERE_SELECTED_PARKED                                                                      \
    " WHERE result = 'parked' AND (?1 IS NULL OR channel = ?1 COLLATE NOCASE"                      \
    " OR ?1 = (SELECT public_id FROM notifications WHERE id = notification_id))"

/* Those that a parked delivery keeps for its retry. */
#define SEND_COLUMNS                                                                               \
    "notification_id, channel, attempts, last_error, has_fallback, after_notification_id,"         \
    " digest_key"

#define WHERE_ORPHAN " WHERE channel NOT IN (SELECT value FROM json_each(?1))"

void delivery_store_reset_due_times(Spool *spool)
{
    /* The least tried go first, so one send that always fails cannot starve the others. */
    db_run(spool, "UPDATE send_queue SET send_due = attempts + (edited_message IS NOT NULL)"
                  " WHERE send_due > 0");
    summary_store_reset_due_times(spool);
}

/* Takes a statement that returns notification_id, and returns its row count. */
static gint64 run_and_mark_receipts(Spool *spool, sqlite3_stmt *statement)
{
    g_autoptr(GArray) ids = db_ids(spool, statement);
    for (guint i = 0; i < ids->len; i++)
        outbox_receipt_store_mark_all(spool, g_array_index(ids, gint64, i));
    return ids->len;
}

gint64 delivery_store_park_orphans(Spool *spool, const char *const *channel_names)
{
    g_autoptr(cJSON) names =
        cJSON_CreateStringArray(channel_names, (int)g_strv_length((GStrv)channel_names));
    g_autofree char *names_json = cJSON_PrintUnformatted(names);
    const gint64 count = run_and_mark_receipts(
        spool,
        db_query(spool,
                 "INSERT OR IGNORE INTO deliveries (" SEND_COLUMNS ", result, finished_at)"
                 " SELECT notification_id, channel, attempts,"
                 " 'the configuration no longer has this channel', has_fallback,"
                 " after_notification_id, digest_key, 'parked', ?2 FROM send_queue" WHERE_ORPHAN
                 " AND edited_message IS NULL RETURNING notification_id",
                 DB_TEXT(names_json), DB_INT(clock_wall_ms())));
    db_run(spool, "DELETE FROM send_queue" WHERE_ORPHAN, DB_TEXT(names_json));
    return count;
}

/* Moves a result back into the queue. */
static void requeue_delivery(Spool *spool, gint64 notification_id, const char *channel)
{
    db_run(spool,
           "REPLACE INTO send_queue (" SEND_COLUMNS ") SELECT " SEND_COLUMNS
           " FROM deliveries WHERE notification_id = ? AND channel = ?",
           DB_INT(notification_id), DB_TEXT(channel));
    db_run(
        spool,
        "UPDATE channel_totals SET delivered = delivered - 1 WHERE channel = ?2 AND 'delivered' ="
        " (SELECT result FROM deliveries WHERE notification_id = ?1 AND channel = ?2)",
        DB_INT(notification_id), DB_TEXT(channel));
    db_run(spool, "DELETE FROM deliveries WHERE notification_id = ? AND channel = ?",
           DB_INT(notification_id), DB_TEXT(channel));
    outbox_receipt_store_mark_all(spool, notification_id);
}

/* Takes a query of notification_id and channel, and returns its row count. */
static gint64 requeue_deliveries(Spool *spool, sqlite3_stmt *query)
{
    g_autoptr(cJSON) keys = db_json(spool, query);
    gint64 count = 0;
    for (const cJSON *key = keys->child; key; key = key->next, count++)
        requeue_delivery(spool, json_integer(key, "notification_id"), json_text(key, "channel"));
    return count;
}

gint64 delivery_store_retry_parked(Spool *spool, const char *selector)
{
    /* A recovery that has overtaken its parked problem must be the last message again. */
    requeue_deliveries(
        spool, db_query(spool,
                        "SELECT notification_id, channel FROM deliveries WHERE result = 'delivered'"
                        " AND after_notification_id IS NOT NULL AND (channel,"
                        "  (SELECT incident_id FROM notifications WHERE id = notification_id)) IN"
                        " (SELECT channel,"
                        "  (SELECT incident_id FROM notifications WHERE id = notification_id)"
                        "  FROM deliveries" WHERE_SELECTED_PARKED ")",
                        DB_TEXT(selector)));
    return requeue_deliveries(
        spool,
        db_query(spool, "SELECT notification_id, channel FROM deliveries" WHERE_SELECTED_PARKED,
                 DB_TEXT(selector)));
}

gint64 delivery_store_drop_parked(Spool *spool, const char *selector)
{
    return run_and_mark_receipts(
        spool,
        db_query(spool,
                 "UPDATE deliveries SET result = 'dropped', has_fallback = 0, finished_at = ?2,"
                 " last_error = 'dropped by hand after: ' || last_error" WHERE_SELECTED_PARKED
                 " RETURNING notification_id",
                 DB_TEXT(selector), DB_INT(clock_wall_ms())));
}

UndeliveredCounts delivery_store_count_undelivered(Spool *spool)
{
    return (UndeliveredCounts){
        .pending = db_int(spool, "SELECT count(*) FROM send_queue"),
        .parked = db_int(spool, "SELECT count(*) FROM deliveries WHERE result = 'parked'")};
}

#define PENDING_OF_CHANNEL " FROM send_queue WHERE channel = ?1"
#define PARKED_OF_CHANNEL " FROM deliveries WHERE channel = ?1 AND result = 'parked'"

/* A send that has been tried has a time for its retry, so it is among the last that are due. */
cJSON *delivery_store_get_channel_totals(Spool *spool, const char *channel)
{
    /* clang-format off */
    static const char SQL[] =
        "SELECT ?1 AS name, coalesce(sum(delivered), 0) AS delivered,"
        " rfc3339(max(delivered_at)) AS delivered_at,"
        " (SELECT count(*)" PENDING_OF_CHANNEL ") AS pending,"
        " (SELECT count(*)" PARKED_OF_CHANNEL ") AS parked,"
        " coalesce((SELECT last_error" PENDING_OF_CHANNEL " AND send_due > 0"
        "  AND last_error IS NOT NULL ORDER BY send_due DESC),"
        "  (SELECT last_error" PARKED_OF_CHANNEL " ORDER BY notification_id DESC)) AS last_error"
        " FROM channel_totals WHERE channel = ?1";
    /* clang-format on */
    return db_json_row(spool, db_query(spool, SQL, DB_TEXT(channel)));
}

/* clang-format off */
#define SELECT_QUEUE_ITEMS(state, table) \
    "SELECT '" state "' AS state, n.public_id AS id, d.channel, n.body, d.attempts," \
    " d.last_error FROM " table " AS d CROSS JOIN notifications AS n ON n.id = d.notification_id"
/* clang-format on */

static void append_queue_items(Spool *spool, cJSON *items, sqlite3_stmt *row)
{
    while (db_next(spool, row)) {
        g_autoptr(Notification) notification = notification_parse(db_text(row, 3));
        cJSON *item = json_append_object(items);
        json_add_text(item, "state", db_text(row, 0));
        json_add_text(item, "id", db_text(row, 1));
        json_add_text(item, "channel", db_text(row, 2));
        json_add_text(item, "kind",
                      notification ? NOTIFICATION_KIND_NAMES[notification->kind] : NULL);
        json_add_text(item, "server", notification ? notification->server : NULL);
        json_add_text(item, "package", notification ? notification->package : NULL);
        json_add_text(item, "execution_id", notification ? notification->execution_id : NULL);
        json_add_time(item, "at", notification ? notification->at_ms : NO_NUMBER);
        json_add_integer(item, "attempts", db_number(row, 4));
        json_add_text(item, "last_error", db_text(row, 5));
    }
}

cJSON *delivery_store_list_queue(Spool *spool, gint64 limit)
{
    cJSON *items = cJSON_CreateArray();
    append_queue_items(
        spool, items,
        db_query(spool,
                 SELECT_QUEUE_ITEMS("parked", "deliveries") " WHERE d.result = 'parked' LIMIT ?",
                 DB_INT(limit)));
    g_autoptr(cJSON) quarantined = db_json(
        spool, db_query(spool,
                        "SELECT 'set_aside' AS state,"
                        " coalesce('outbox row ' || outbox_id, 'event ' || id) AS id,"
                        " NULL AS channel, NULL AS kind, server, NULL AS package,"
                        " NULL AS execution_id, rfc3339(quarantined_at) AS at, 0 AS attempts,"
                        " reason AS last_error FROM event_receipts"
                        " WHERE quarantined_at IS NOT NULL LIMIT ?",
                        DB_INT(limit - cJSON_GetArraySize(items))));
    json_append_fields(items, quarantined);
    append_queue_items(spool, items,
                       db_query(spool, SELECT_QUEUE_ITEMS("pending", "send_queue") " LIMIT ?",
                                DB_INT(limit - cJSON_GetArraySize(items))));
    return items;
}

cJSON *delivery_store_list_deliveries(Spool *spool, gint64 notification_id)
{
    return db_json(spool,
                   db_query(spool,
                            "SELECT channel, result AS state, attempts, last_error,"
                            " suppression_reason AS withheld, rfc3339(finished_at) AS finished_at"
                            " FROM deliveries WHERE notification_id = ?1"
                            " UNION ALL SELECT channel, 'pending', attempts, last_error, NULL, NULL"
                            " FROM send_queue WHERE notification_id = ?1 AND edited_message IS NULL"
                            " ORDER BY channel",
                            DB_INT(notification_id)));
}

bool delivery_store_is_undelivered(Spool *spool, gint64 notification_id, const char *channel)
{
    return db_int(spool,
                  "SELECT 1 FROM send_queue WHERE notification_id = ?1"
                  " AND (?2 IS NULL OR (channel = ?2 AND edited_message IS NULL))"
                  " UNION ALL SELECT 1 FROM deliveries WHERE notification_id = ?1"
                  " AND result = 'parked' AND (?2 IS NULL OR channel = ?2)",
                  DB_INT(notification_id), DB_TEXT(channel));
}

void delivery_store_withhold_undelivered(Spool *spool, gint64 notification_id, const char *reason)
{
    g_autoptr(cJSON) sends =
        db_json(spool, db_query(spool, "SELECT channel FROM send_queue WHERE notification_id = ?",
                                DB_INT(notification_id)));
    for (const cJSON *send = sends->child; send; send = send->next)
        send_queue_withdraw(spool, notification_id, json_text(send, "channel"), reason);
    run_and_mark_receipts(
        spool,
        db_query(spool,
                 "UPDATE deliveries SET result = 'withheld', has_fallback = 0,"
                 " suppression_reason = ?, finished_at = ?"
                 " WHERE notification_id = ? AND result = 'parked' RETURNING notification_id",
                 DB_TEXT(reason), DB_INT(clock_wall_ms()), DB_INT(notification_id)));
}

void delivery_store_delete(Spool *spool, gint64 notification_id)
{
    db_run(spool,
           "UPDATE OR FAIL channel_totals SET delivered = delivered - 1 WHERE channel IN (SELECT"
           " channel FROM deliveries WHERE notification_id = ? AND result = 'delivered')",
           DB_INT(notification_id));
    db_run(spool, "DELETE FROM deliveries WHERE notification_id = ?", DB_INT(notification_id));
    db_run(spool, "DELETE FROM send_queue WHERE notification_id = ?", DB_INT(notification_id));
}
