#include "agent/summary/summary_store.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/store/db.h"

#define SELECT_SUMMARY                                                                             \
    "SELECT summary_key, state, notification, summary, attempts, updated_at FROM summaries"

static const char *const STATE_NAMES[] = {"pending", "written", "refused", NULL};

void cached_summary_free(CachedSummary *summary)
{
    g_free(summary->key);
    g_free(summary->notification_body);
    g_free(summary->text);
    g_free(summary);
}

static gpointer read_summary(sqlite3_stmt *row)
{
    CachedSummary *summary = g_new(CachedSummary, 1);
    *summary = (CachedSummary){.key = g_strdup(db_text(row, 0)),
                               .state = text_index(db_text(row, 1), STATE_NAMES),
                               .notification_body = g_strdup(db_text(row, 2)),
                               .text = g_strdup(db_text(row, 3)),
                               .attempts = sqlite3_column_int64(row, 4),
                               .updated_ms = sqlite3_column_int64(row, 5)};
    return summary;
}

CachedSummary *summary_store_get(Spool *spool, const char *key)
{
    sqlite3_stmt *row = db_query(spool, SELECT_SUMMARY " WHERE summary_key = ?", DB_TEXT(key));
    return db_one(spool, row, read_summary);
}

GPtrArray *summary_store_list_pending(Spool *spool, gint64 due_by_ms, guint limit)
{
    sqlite3_stmt *row = db_query(
        spool,
        SELECT_SUMMARY " WHERE state = 'pending' AND request_due <= ? ORDER BY request_due LIMIT ?",
        DB_INT(due_by_ms), DB_INT(limit));
    return db_all(spool, row, read_summary, (GDestroyNotify)cached_summary_free);
}

void summary_store_add_pending(Spool *spool, const char *key, const char *notification_body)
{
    db_run(spool,
           "REPLACE INTO summaries (summary_key, state, notification, updated_at)"
           " VALUES (?, 'pending', ?, ?)",
           DB_TEXT(key), DB_TEXT(notification_body), DB_INT(clock_wall_ms()));
}

void summary_store_postpone(Spool *spool, const char *key, gint64 due_ms)
{
    db_run(spool,
           "UPDATE summaries SET attempts = attempts + 1, request_due = ? WHERE summary_key = ?",
           DB_INT(due_ms), DB_TEXT(key));
}

void summary_store_finish(Spool *spool, const char *key, const char *text)
{
    db_run(spool,
           "UPDATE summaries SET state = ?, summary = ?, updated_at = ? WHERE summary_key = ?",
           DB_TEXT(STATE_NAMES[text ? SUMMARY_WRITTEN : SUMMARY_REFUSED]), DB_TEXT(text),
           DB_INT(clock_wall_ms()), DB_TEXT(key));
}

void summary_store_delete(Spool *spool, const char *key)
{
    db_run(spool, "DELETE FROM summaries WHERE summary_key = ?", DB_TEXT(key));
    db_run(spool, "UPDATE notifications SET awaited_summary = NULL WHERE awaited_summary = ?",
           DB_TEXT(key));
}

void summary_store_assign(Spool *spool, gint64 notification_id, const char *text,
                          const char *awaited_key)
{
    db_run(spool, "UPDATE notifications SET summary = ?, awaited_summary = ? WHERE id = ?",
           DB_TEXT(text), DB_TEXT(awaited_key), DB_INT(notification_id));
}

GArray *summary_store_list_awaiting(Spool *spool, const char *key)
{
    return db_ids(spool, db_query(spool,
                                  key ? "SELECT id FROM notifications WHERE awaited_summary = ?"
                                      : "SELECT id FROM notifications WHERE awaited_summary > ''",
                                  DB_TEXT(key)));
}

void summary_store_reset_due_times(Spool *spool)
{
    db_run(spool, "UPDATE summaries SET request_due = 0 WHERE state = 'pending'");
}
