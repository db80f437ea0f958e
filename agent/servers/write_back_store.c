#include "agent/servers/write_back_store.h"

#include "agent/notifications/notification_kind.h"
#include "agent/store/db.h"

/* Notification ?1 and, unless ?2, the later ones of its execution. */
#define CARRYING_IDS                                                                               \
    "(SELECT ?1 UNION ALL SELECT later.id FROM notifications AS n"                                 \
    " CROSS JOIN notifications AS later ON later.execution_id = n.execution_id"                    \
    " AND later.id > n.id WHERE n.id = ?1 AND NOT ?2)"

/* The sends and results of the notifications that carry an event, folded together. */
typedef struct {
    gint64 notification_id;
    bool is_start;
    bool has_parked, has_pending, has_delivered, has_recovery;
    gint64 attempts;
    GString *errors, *suppression_reasons;
    char *settled_on;
} DeliveryTotals;

static void free_totals(gpointer data)
{
    DeliveryTotals *totals = data;
    g_string_free(totals->errors, TRUE);
    g_string_free(totals->suppression_reasons, TRUE);
    g_free(totals->settled_on);
    g_free(totals);
}

static void append_remark(GString *remarks, const char *channel, const char *text)
{
    if (text)
        g_string_append_printf(remarks, "%s%s: %s", remarks->len ? "; " : "", channel, text);
}

/* What a channel has done with all of the notifications; a higher value overrides a lower. */
typedef enum { CHANNEL_WITHHELD, CHANNEL_DELIVERED, CHANNEL_UNSETTLED } ChannelOutcome;

static void raise_outcome(cJSON *outcomes, const char *channel, ChannelOutcome outcome)
{
    cJSON *known = cJSON_GetObjectItemCaseSensitive(outcomes, channel);
    if (known)
        cJSON_SetNumberValue(known, MAX(known->valueint, (int)outcome));
    else
        json_add_integer(outcomes, channel, outcome);
}

static char *format_settled_channels(cJSON *outcomes)
{
    for (cJSON *outcome = outcomes->child, *next; outcome; outcome = next) {
        next = outcome->next;
        if (outcome->valueint == CHANNEL_UNSETTLED)
            cJSON_Delete(cJSON_DetachItemViaPointer(outcomes, outcome));
    }
    return cJSON_PrintUnformatted(outcomes);
}

static void add_delivery(DeliveryTotals *totals, cJSON *outcomes, sqlite3_stmt *row)
{
    const char *channel = db_text(row, 1), *state = db_text(row, 2), *error = db_text(row, 4);
    const bool is_parked = g_str_equal(state, "parked"), is_pending = g_str_equal(state, "pending");
    const bool is_delivered = g_str_equal(state, "delivered");
    totals->has_parked |= is_parked;
    totals->has_pending |= is_pending;
    totals->has_delivered |= is_delivered;
    totals->has_recovery |= is_delivered && sqlite3_column_int(row, 6) == KIND_RECOVERED;
    totals->attempts = MAX(totals->attempts, sqlite3_column_int64(row, 3));
    if (is_parked || is_pending || is_delivered) {
        append_remark(totals->errors, channel, error);
        raise_outcome(outcomes, channel, is_delivered ? CHANNEL_DELIVERED : CHANNEL_UNSETTLED);
    } else {
        append_remark(totals->suppression_reasons, channel,
                      db_text(row, 5) ? db_text(row, 5) : error);
        raise_outcome(outcomes, channel, CHANNEL_WITHHELD);
    }
}

static DeliveryTotals *load_totals(Spool *spool, gint64 notification_id, bool is_start)
{
    DeliveryTotals *totals = g_new(DeliveryTotals, 1);
    *totals = (DeliveryTotals){.notification_id = notification_id,
                               .is_start = is_start,
                               .errors = g_string_new(NULL),
                               .suppression_reasons = g_string_new(NULL)};
    if (notification_id <= 0)
        return totals;
    g_autoptr(cJSON) outcomes = cJSON_CreateObject();
    sqlite3_stmt *row = db_query(
        spool,
        "SELECT notification_id, channel, result, attempts, last_error, suppression_reason,"
        " (SELECT kind FROM notifications WHERE id = notification_id)"
        " FROM deliveries WHERE notification_id IN " CARRYING_IDS
        " UNION ALL SELECT notification_id, channel, 'pending', attempts, last_error, NULL, NULL"
        " FROM send_queue WHERE notification_id IN " CARRYING_IDS " AND edited_message IS NULL"
        " ORDER BY 1, 2",
        DB_INT(notification_id), DB_INT(is_start));
    while (db_next(spool, row))
        add_delivery(totals, outcomes, row);
    if (totals->has_parked || totals->has_pending)
        totals->settled_on = format_settled_channels(outcomes);
    return totals;
}

static guint hash_totals(gconstpointer totals)
{
    return g_int64_hash(&((const DeliveryTotals *)totals)->notification_id);
}

static gboolean are_totals_equal(gconstpointer left, gconstpointer right)
{
    const DeliveryTotals *a = left, *b = right;
    return a->notification_id == b->notification_id && a->is_start == b->is_start;
}

/* The events of a run share their notification, so `cache` keeps each result. */
static const DeliveryTotals *get_totals(Spool *spool, GHashTable *cache, gint64 notification_id,
                                        bool is_start)
{
    const DeliveryTotals key = {.notification_id = notification_id, .is_start = is_start};
    DeliveryTotals *totals = g_hash_table_lookup(cache, &key);
    if (!totals) {
        totals = load_totals(spool, notification_id, is_start);
        g_hash_table_add(cache, totals);
    }
    return totals;
}

static const char *select_status(const DeliveryTotals *totals, bool is_quarantined)
{
    if (is_quarantined || totals->has_parked)
        return "failed";
    if (totals->notification_id == NO_NUMBER || totals->has_pending)
        return "claimed";
    return totals->has_delivered ? "delivered" : "withheld";
}

static char *copy_first_text(const char *preferred, const GString *alternative)
{
    return g_strdup(preferred ? preferred : alternative->len ? alternative->str : NULL);
}

static void clear_write_back(gpointer data)
{
    WriteBack *write_back = data;
    g_free(write_back->last_error);
    g_free(write_back->withheld);
    g_free(write_back->settled_on);
}

GArray *write_back_store_list_unreported(Spool *spool, const char *server, guint limit)
{
    GArray *write_backs = g_array_new(FALSE, FALSE, sizeof(WriteBack));
    g_array_set_clear_func(write_backs, clear_write_back);
    g_autoptr(GHashTable) cache =
        g_hash_table_new_full(hash_totals, are_totals_equal, free_totals, NULL);
    sqlite3_stmt *row =
        db_query(spool,
                 "SELECT id, unreported_count, outbox_id, notification_id, is_start,"
                 " quarantined_at IS NOT NULL, reason FROM event_receipts"
                 " WHERE server = ? AND unreported_count > 0 ORDER BY outbox_id LIMIT ?",
                 DB_TEXT(server), DB_INT(limit));
    while (db_next(spool, row)) {
        const DeliveryTotals *totals =
            get_totals(spool, cache, db_number(row, 3), sqlite3_column_int(row, 4));
        const bool is_quarantined = sqlite3_column_int(row, 5);
        const char *reason = db_text(row, 6);
        const WriteBack write_back = {
            .receipt_id = sqlite3_column_int64(row, 0),
            .unreported_count = sqlite3_column_int64(row, 1),
            .outbox_id = sqlite3_column_int64(row, 2),
            .status = select_status(totals, is_quarantined),
            .attempts = totals->attempts,
            .last_error = copy_first_text(is_quarantined ? reason : NULL, totals->errors),
            .withheld =
                is_quarantined ? NULL : copy_first_text(reason, totals->suppression_reasons),
            .settled_on = g_strdup(totals->settled_on),
            .has_recovery = totals->has_recovery};
        g_array_append_val(write_backs, write_back);
    }
    return write_backs;
}

void write_back_store_mark_reported(Spool *spool, const GArray *write_backs)
{
    for (guint i = 0; i < write_backs->len; i++) {
        const WriteBack *write_back = &g_array_index(write_backs, WriteBack, i);
        db_run(spool,
               "UPDATE OR FAIL event_receipts SET unreported_count = 0"
               " WHERE id = ? AND unreported_count = ?",
               DB_INT(write_back->receipt_id), DB_INT(write_back->unreported_count));
    }
}

gint64 write_back_store_drop_quarantined(Spool *spool, const char *server)
{
    return db_run(
        spool,
        "UPDATE event_receipts SET quarantined_at = NULL, notification_id = 0,"
        " reason = 'dropped by hand after: ' || reason,"
        " unreported_count = unreported_count + (server IS NOT NULL)"
        " WHERE quarantined_at IS NOT NULL AND (?1 IS NULL OR server = ?1 COLLATE NOCASE)",
        DB_TEXT(server));
}
