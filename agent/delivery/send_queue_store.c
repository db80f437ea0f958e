#include "agent/delivery/send_queue_store.h"

#include "agent/base/clock.h"
#include "agent/delivery/outbox_receipt_store.h"
#include "agent/store/db.h"

constexpr gint64 ATTEMPTS_BEFORE_FALLBACK = 3;
constexpr gint64 FALLBACK_BATCH_SIZE = 1000;

#define WHERE_KEY " WHERE notification_id = ?1 AND channel = ?2"

#define SELECT_SENDS                                                                               \
    "SELECT q.notification_id, n.server_key, n.execution_id, q.attempts, n.public_id, n.body,"     \
    " n.is_public_body, n.summary, q.edited_message, q.digest_key"                                 \
    " FROM send_queue AS q CROSS JOIN notifications AS n ON n.id = q.notification_id"

/* The order follows the notifications' current execution, so it survives a merge of two. A send
 * with after_notification_id, such as a recovery, also waits for all earlier sends of its incident.
 */
#define IS_UNBLOCKED                                                                               \
    " NOT EXISTS (SELECT 1 FROM notifications AS earlier CROSS JOIN send_queue AS blocker"         \
    "  ON blocker.notification_id = earlier.id AND blocker.channel = q.channel"                    \
    "  WHERE earlier.execution_id = n.execution_id AND earlier.id < n.id"                          \
    "  AND blocker.edited_message IS NULL)"                                                        \
    " AND (q.after_notification_id IS NULL OR NOT EXISTS (SELECT 1 FROM send_queue AS blocker"     \
    "  WHERE blocker.notification_id = q.after_notification_id AND blocker.channel = q.channel"    \
    "  AND blocker.notification_id < q.notification_id AND blocker.edited_message IS NULL)"        \
    " AND NOT EXISTS (SELECT 1 FROM send_queue AS blocker CROSS JOIN notifications AS earlier"     \
    "  ON earlier.id = blocker.notification_id AND earlier.incident_id = n.incident_id"            \
    "  WHERE blocker.notification_id < q.notification_id AND blocker.channel = q.channel"          \
    "  AND blocker.edited_message IS NULL))"

void queued_send_free(QueuedSend *send)
{
    if (!send)
        return;
    g_free(send->public_id);
    g_free(send->body);
    g_free(send->summary);
    g_free(send->edited_message);
    g_free(send->digest_key);
    g_free(send);
}

void send_queue_add(Spool *spool, const NewSend *send)
{
    db_run(spool,
           "INSERT OR IGNORE INTO send_queue (notification_id, channel, send_due,"
           " after_notification_id, digest_key, has_fallback) VALUES (?, ?, ?, ?, ?, ?)",
           DB_INT(send->notification_id), DB_TEXT(send->channel), DB_INT(send->due_ms),
           DB_ID(send->after_notification_id), DB_TEXT(send->digest_key),
           DB_INT(send->has_fallback));
}

void send_queue_add_withheld(Spool *spool, gint64 notification_id, const char *channel,
                             const char *reason)
{
    db_run(spool,
           "INSERT OR IGNORE INTO deliveries (notification_id, channel, result, finished_at,"
           " suppression_reason) VALUES (?, ?, 'withheld', ?, ?)",
           DB_INT(notification_id), DB_TEXT(channel), DB_INT(clock_wall_ms()), DB_TEXT(reason));
}

static gpointer read_send(sqlite3_stmt *row)
{
    QueuedSend *send = g_new(QueuedSend, 1);
    *send = (QueuedSend){.notification_id = sqlite3_column_int64(row, 0),
                         .execution_id = sqlite3_column_int64(row, 2),
                         .attempts = sqlite3_column_int64(row, 3),
                         .public_id = g_strdup(db_text(row, 4)),
                         .body = g_strdup(db_text(row, 5)),
                         .is_public_body = sqlite3_column_int(row, 6),
                         .summary = g_strdup(db_text(row, 7)),
                         .edited_message = g_strdup(db_text(row, 8)),
                         .digest_key = g_strdup(db_text(row, 9))};
    return send;
}

QueuedSend *send_queue_get(Spool *spool, gint64 notification_id, const char *channel)
{
    return db_one(
        spool, db_query(spool, SELECT_SENDS WHERE_KEY, DB_INT(notification_id), DB_TEXT(channel)),
        read_send);
}

static bool is_skipped(sqlite3_stmt *row, const SendFilter *filter)
{
    const gint64 notification_id = sqlite3_column_int64(row, 0);
    const char *server_key = filter->fenced_server_keys ? db_text(row, 1) : NULL;
    return g_hash_table_contains(filter->selected_ids, &notification_id) ||
           (server_key && g_strv_contains(filter->fenced_server_keys, server_key));
}

static GPtrArray *read_sends(Spool *spool, sqlite3_stmt *query, const SendFilter *filter,
                             guint limit)
{
    GPtrArray *sends = g_ptr_array_new_with_free_func((GDestroyNotify)queued_send_free);
    while (sends->len < limit && db_next(spool, query))
        if (!is_skipped(query, filter))
            g_ptr_array_add(sends, read_send(query));
    sqlite3_reset(query);
    return sends;
}

GPtrArray *send_queue_list_due(Spool *spool, const SendFilter *filter, gint64 due_by_ms,
                               guint limit)
{
    sqlite3_stmt *query =
        db_query(spool,
                 SELECT_SENDS " WHERE q.channel = ? AND q.send_due <= ? AND" IS_UNBLOCKED
                              " ORDER BY q.send_due, q.notification_id",
                 DB_TEXT(filter->channel), DB_INT(due_by_ms));
    return read_sends(spool, query, filter, limit);
}

GPtrArray *send_queue_list_digest(Spool *spool, const SendFilter *filter, const char *digest_key,
                                  guint limit)
{
    sqlite3_stmt *query =
        db_query(spool,
                 SELECT_SENDS " WHERE q.channel = ? AND q.digest_key = ? AND" IS_UNBLOCKED
                              " ORDER BY q.notification_id",
                 DB_TEXT(filter->channel), DB_TEXT(digest_key));
    return read_sends(spool, query, filter, limit);
}

void send_queue_set_digest_key(Spool *spool, gint64 notification_id, const char *channel,
                               const char *digest_key)
{
    db_run(spool, "UPDATE OR FAIL send_queue SET digest_key = ?3" WHERE_KEY,
           DB_INT(notification_id), DB_TEXT(channel), DB_TEXT(digest_key));
}

char *send_queue_get_page_key(Spool *spool, const QueuedSend *send)
{
    char *key = db_string(spool, "SELECT public_key FROM executions WHERE id = ?",
                          DB_INT(send->execution_id));
    return key ? key : g_strdup(send->public_id);
}

typedef struct {
    const char *name; /* as in deliveries.result */
    bool is_attempt;
    const char *error, *suppression_reason, *editable_message;
} FinalResult;

/* Returns whether it has stored the result. An edit has none, as its alert has one already. */
static bool finish_send(Spool *spool, gint64 notification_id, const char *channel,
                        const FinalResult *result)
{
    const bool is_stored = db_run(
        spool,
        "INSERT OR IGNORE INTO deliveries (notification_id, channel, result, finished_at, attempts,"
        " last_error, suppression_reason, editable_message, has_fallback, after_notification_id,"
        " digest_key) SELECT ?1, ?2, ?3, ?4, attempts + ?5, coalesce(?6, last_error), ?7, ?8,"
        " has_fallback AND ?3 = 'parked', after_notification_id, digest_key"
        " FROM send_queue" WHERE_KEY " AND edited_message IS NULL",
        DB_INT(notification_id), DB_TEXT(channel), DB_TEXT(result->name), DB_INT(clock_wall_ms()),
        DB_INT(result->is_attempt), DB_TEXT(result->error), DB_TEXT(result->suppression_reason),
        DB_TEXT(result->editable_message));
    db_run(spool, "DELETE FROM send_queue" WHERE_KEY, DB_INT(notification_id), DB_TEXT(channel));
    return is_stored;
}

void send_queue_withdraw(Spool *spool, gint64 notification_id, const char *channel,
                         const char *reason)
{
    if (finish_send(spool, notification_id, channel,
                    &(FinalResult){"withheld", .suppression_reason = reason}))
        outbox_receipt_store_mark_all(spool, notification_id);
}

static void queue_edits(Spool *spool, gint64 notification_id)
{
    if (db_run(spool,
               "INSERT OR IGNORE INTO send_queue (notification_id, channel, edited_message,"
               " send_due) SELECT notification_id, channel, editable_message, ?2 FROM deliveries"
               " WHERE notification_id = ?1 AND editable_message IS NOT NULL"
               " AND (SELECT summary FROM notifications WHERE id = ?1) IS NOT NULL",
               DB_INT(notification_id), DB_INT(EDIT_DUE_MS)))
        db_run(spool, "UPDATE deliveries SET editable_message = NULL WHERE notification_id = ?",
               DB_INT(notification_id));
}

bool send_queue_record_delivered(Spool *spool, const QueuedSend *send, const char *channel,
                                 const char *editable_message)
{
    const FinalResult result = {"delivered", .is_attempt = true,
                                .editable_message = send->summary ? NULL : editable_message};
    const bool is_stored = finish_send(spool, send->notification_id, channel, &result);
    if (result.editable_message)
        queue_edits(spool, send->notification_id);
    return is_stored;
}

void send_queue_record_retry(Spool *spool, const QueuedSend *send, const char *channel,
                             const char *error, gint64 due_ms)
{
    db_run(spool,
           "UPDATE OR FAIL send_queue SET attempts = attempts + 1,"
           " last_error = coalesce(?3, last_error), send_due = ?4" WHERE_KEY,
           DB_INT(send->notification_id), DB_TEXT(channel), DB_TEXT(error), DB_INT(due_ms));
}

void send_queue_record_refused(Spool *spool, const QueuedSend *send, const char *channel,
                               const char *error)
{
    finish_send(spool, send->notification_id, channel,
                &(FinalResult){"parked", .is_attempt = true, .error = error});
}

void send_queue_count_delivered(Spool *spool, const char *channel, gint64 count)
{
    db_run(spool,
           "INSERT OR FAIL INTO channel_totals (channel, delivered, delivered_at)"
           " VALUES (?1, ?2, ?3)"
           " ON CONFLICT DO UPDATE SET delivered = delivered + ?2, delivered_at = ?3",
           DB_TEXT(channel), DB_INT(count), DB_INT(clock_wall_ms()));
}

void send_queue_release(Spool *spool, gint64 notification_id)
{
    db_run(spool,
           "UPDATE send_queue SET send_due = 0 WHERE notification_id = ?"
           " AND attempts = 0 AND edited_message IS NULL AND digest_key IS NULL",
           DB_INT(notification_id));
    queue_edits(spool, notification_id);
}

static IncidentRouting read_incident_routing(Spool *spool, gint64 notification_id)
{
    sqlite3_stmt *row =
        db_query(spool,
                 "SELECT i.id, i.kind, i.severity, i.problem_count, i.alert_number,"
                 " (SELECT max(id) FROM incidents AS previous WHERE previous.load_id = i.load_id"
                 "  AND previous.id < i.id AND previous.environment_key IS i.environment_key)"
                 " FROM notifications AS n JOIN incidents AS i ON i.id = n.incident_id"
                 " WHERE n.id = ?",
                 DB_INT(notification_id));
    IncidentRouting incident = {0};
    while (db_next(spool, row))
        incident = (IncidentRouting){.id = sqlite3_column_int64(row, 0),
                                     .kind = (NotificationKind)sqlite3_column_int(row, 1),
                                     .severity = (Severity)sqlite3_column_int(row, 2),
                                     .problem_count = sqlite3_column_int64(row, 3),
                                     .alert_number = sqlite3_column_int64(row, 4),
                                     .previous_id = sqlite3_column_int64(row, 5)};
    return incident;
}

static bool has_send_or_result(Spool *spool, gint64 notification_id, const char *channel)
{
    return db_int(
        spool, "SELECT 1 FROM send_queue" WHERE_KEY " UNION ALL SELECT 1 FROM deliveries" WHERE_KEY,
        DB_INT(notification_id), DB_TEXT(channel));
}

GArray *send_queue_take_for_fallback(Spool *spool, const char *channel, const char *fallback,
                                     bool is_down)
{
    g_autoptr(GArray) ids =
        db_ids(spool, db_query(spool,
                               "SELECT notification_id FROM send_queue"
                               " WHERE channel = ?1 AND has_fallback AND (?2 OR attempts >= ?3)"
                               " UNION ALL SELECT notification_id FROM deliveries"
                               " WHERE channel = ?1 AND has_fallback ORDER BY 1 LIMIT ?4",
                               DB_TEXT(channel), DB_INT(is_down), DB_INT(ATTEMPTS_BEFORE_FALLBACK),
                               DB_INT(FALLBACK_BATCH_SIZE)));
    GArray *sends = g_array_new(FALSE, FALSE, sizeof(FallbackSend));
    for (guint i = 0; i < ids->len; i++) {
        const gint64 id = g_array_index(ids, gint64, i);
        db_run(spool, "UPDATE send_queue SET has_fallback = 0" WHERE_KEY, DB_INT(id),
               DB_TEXT(channel));
        db_run(spool, "UPDATE deliveries SET has_fallback = 0" WHERE_KEY, DB_INT(id),
               DB_TEXT(channel));
        if (has_send_or_result(spool, id, fallback))
            continue;
        const FallbackSend send = {id, read_incident_routing(spool, id)};
        g_array_append_val(sends, send);
    }
    return sends;
}
