#include "agent/report/period_store.h"

#include "agent/store/db.h"

#define SELECT_ROWS(first_step)                                                                    \
    "SELECT e.id, e.load_id, e.job_execution_id, p.load_id, e.status, p.status, e.flags,"          \
    " e.first_at, e.last_at, e.abandoned_at, e.stored_at, e.job, e.environment_key, " first_step   \
    " FROM executions AS e LEFT JOIN executions AS p ON p.id = e.parent_id"

#define FIRST_STEP "(SELECT step FROM step_attempts WHERE execution_id = e.id ORDER BY position)"

static void visit_rows(Spool *spool, sqlite3_stmt *row, VisitPeriodRow visit, void *context)
{
    while (db_next(spool, row))
        visit(context, &(PeriodRow){.id = sqlite3_column_int64(row, 0),
                                    .load_id = sqlite3_column_int64(row, 1),
                                    .job_execution_id = sqlite3_column_int64(row, 2),
                                    .parent_load_id = sqlite3_column_int64(row, 3),
                                    .status = sqlite3_column_int(row, 4),
                                    .parent_status = sqlite3_column_int(row, 5),
                                    .flags = sqlite3_column_int(row, 6),
                                    .first_ms = sqlite3_column_int64(row, 7),
                                    .last_ms = sqlite3_column_int64(row, 8),
                                    .abandoned_ms = db_number(row, 9),
                                    .stored_ms = sqlite3_column_int64(row, 10),
                                    .job = db_text(row, 11),
                                    .environment_key = db_text(row, 12),
                                    .first_step = db_text(row, 13)});
}

void period_store_visit(Spool *spool, gint64 ended_after_ms, gint64 stored_after_ms,
                        VisitPeriodRow visit, void *context)
{
    static const char SQL[] =
        SELECT_ROWS("NULL") " WHERE e.last_at > ?1 OR e.abandoned_at > ?1 OR e.stored_at > ?2";
    visit_rows(spool, db_query(spool, SQL, DB_INT(ended_after_ms), DB_INT(stored_after_ms)), visit,
               context);
}

void period_store_visit_successes(Spool *spool, gint64 load_id, gint64 from_ms,
                                  VisitPeriodRow visit, void *context)
{
    static const char SQL[] = SELECT_ROWS(FIRST_STEP) " WHERE e.load_id = ?1 AND e.last_at >= ?2"
                                                      " AND e.first_at >= ?2 AND e.status = ?3"
                                                      " ORDER BY e.first_at DESC, e.id DESC";
    visit_rows(spool,
               db_query(spool, SQL, DB_INT(load_id), DB_INT(from_ms), DB_INT(STATUS_SUCCEEDED)),
               visit, context);
}

gint64 period_store_get_first_stored_ms(Spool *spool, const char *server)
{
    /* Without the test of server_sources, an unknown server would cost a scan of the table. */
    const gint64 stored_ms =
        db_int(spool,
               "SELECT stored_at FROM observations WHERE (?1 IS NULL OR EXISTS"
               " (SELECT 1 FROM server_sources WHERE server_key = casefold(?1)))"
               " AND (?1 IS NULL OR casefold(server) = casefold(?1)) ORDER BY id LIMIT 1",
               DB_TEXT(server));
    return stored_ms ? stored_ms : NO_NUMBER;
}

gint64 period_store_count_quarantined(Spool *spool, const char *server, gint64 after_ms)
{
    return db_int(spool,
                  "SELECT count(*) FROM event_receipts WHERE quarantined_at > ?2"
                  " AND (?1 IS NULL OR server = ?1 COLLATE NOCASE)",
                  DB_TEXT(server), DB_INT(after_ms));
}
