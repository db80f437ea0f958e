#include "agent/operations/history_store.h"

#include "agent/notifications/notification_kind.h"
#include "agent/store/db.h"

/* What a filter requires besides its index's condition. */
typedef struct {
    gint64 status; /* NO_NUMBER for any */
    NotificationKinds notified_kinds;
} FilterCondition;

static const FilterCondition CONDITIONS[] = {
    [FILTER_ALL] = {NO_NUMBER},
    [FILTER_RUNNING] = {NO_NUMBER},
    [FILTER_SUCCEEDED] = {STATUS_SUCCEEDED},
    [FILTER_PROBLEMS] = {NO_NUMBER},
    [FILTER_FAILED] = {STATUS_FAILED},
    [FILTER_CANCELLED] = {STATUS_CANCELLED},
    [FILTER_ABANDONED] = {STATUS_ABANDONED},
    [FILTER_HUNG] = {NO_NUMBER, KIND_BIT(KIND_HUNG)},
    [FILTER_UNUSUAL] = {NO_NUMBER, KIND_BIT(KIND_ANOMALY)},
};

int execution_position_compare(ExecutionPosition left, ExecutionPosition right)
{
    if (left.last_ms != right.last_ms)
        return left.last_ms > right.last_ms ? -1 : 1;
    return (left.id < right.id) - (left.id > right.id);
}

bool history_filter_matches(ExecutionFilter filter, const Execution *execution)
{
    const FilterCondition *condition = &CONDITIONS[filter];
    return (filter != FILTER_RUNNING || execution->watch_ms != NO_NUMBER) &&
           (filter < FILTER_PROBLEMS || execution->has_problem) &&
           (condition->status == NO_NUMBER || condition->status == execution->status) &&
           (execution->notified_kinds & condition->notified_kinds) == condition->notified_kinds;
}

#define SELECT_PREVIOUS(condition)                                                                 \
    "SELECT last_at, id FROM executions WHERE load_id = ?1" condition                              \
    " AND last_at <= ?2 AND (last_at < ?2 OR id < ?3) ORDER BY last_at DESC, id DESC LIMIT 1"

ExecutionPosition history_store_find_previous(Spool *spool, gint64 load_id, ExecutionFilter filter,
                                              ExecutionPosition position)
{
    static const char *const QUERIES[] = {
        [FILTER_ALL] = SELECT_PREVIOUS(""),
        [FILTER_RUNNING] = SELECT_PREVIOUS(" AND watch_at IS NOT NULL"),
        [FILTER_SUCCEEDED] = SELECT_PREVIOUS(" AND status = ?4"),
        [FILTER_PROBLEMS] = SELECT_PREVIOUS(" AND has_problem AND (?4 IS NULL OR status = ?4)"
                                            " AND (?5 = 0 OR notified_kinds & ?5)"),
    };
    sqlite3_stmt *row =
        db_query(spool, QUERIES[MIN(filter, FILTER_PROBLEMS)], DB_INT(load_id),
                 DB_INT(position.last_ms), DB_INT(position.id), DB_INT(CONDITIONS[filter].status),
                 DB_INT(CONDITIONS[filter].notified_kinds));
    ExecutionPosition previous = {};
    while (db_next(spool, row))
        previous = (ExecutionPosition){db_number(row, 0), db_number(row, 1)};
    return previous;
}

static gpointer read_outline(sqlite3_stmt *row)
{
    Execution *execution = execution_new(sqlite3_column_int64(row, 0));
    execution->public_key = g_strdup(db_text(row, 1));
    execution->source = sqlite3_column_int(row, 2);
    execution->flags = sqlite3_column_int(row, 3);
    execution->status = sqlite3_column_int(row, 4);
    execution->has_problem = sqlite3_column_int(row, 5);
    execution->started_ms = db_number(row, 6);
    execution->last_ms = db_number(row, 7);
    execution->notified_kinds = sqlite3_column_int(row, 8);
    execution->watch_ms = db_number(row, 9);
    return execution;
}

GPtrArray *history_store_list_outlines(Spool *spool, gint64 load_id, gint64 from_ms, gint64 to_ms,
                                       guint limit)
{
    static const char SQL[] =
        "SELECT id, public_key, source, flags, status, has_problem, started_at, last_at,"
        " notified_kinds, watch_at FROM executions WHERE load_id = ? AND last_at BETWEEN ? AND ?"
        " ORDER BY last_at DESC, id DESC LIMIT ?";
    return db_all(
        spool, db_query(spool, SQL, DB_INT(load_id), DB_INT(from_ms), DB_INT(to_ms), DB_INT(limit)),
        read_outline, (GDestroyNotify)execution_free);
}

GPtrArray *history_store_list_running_at(Spool *spool, gint64 load_id, gint64 at_ms, guint limit)
{
    static const char SQL[] = EXECUTION_SELECT
        " WHERE load_id = ?1 AND watch_at IS NOT NULL AND first_at <= ?2"
        " UNION ALL " EXECUTION_SELECT " WHERE first_at <= ?2 AND watch_at IS NULL AND id ="
        " (SELECT id FROM executions WHERE load_id = ?1 AND last_at > ?2 ORDER BY last_at LIMIT 1)"
        " LIMIT ?3";
    return execution_store_list(
        spool, db_query(spool, SQL, DB_INT(load_id), DB_INT(at_ms), DB_INT(limit)));
}

gint64 history_store_count_children(Spool *spool, gint64 execution_id)
{
    return db_int(spool,
                  "SELECT (SELECT count(*) FROM executions WHERE parent_id = ?1)"
                  " + (SELECT count(*) FROM executions WHERE job_execution_id = ?1)",
                  DB_INT(execution_id));
}

gint64 history_store_count_open(Spool *spool)
{
    return db_int(spool,
                  "SELECT count(*) FROM executions WHERE watch_at IS NOT NULL"
                  " AND notified_kinds & ? = 0 AND evaluation_due IS NULL",
                  DB_INT(KINDS_OUTCOME));
}

gint64 history_store_count_quarantined_events(Spool *spool)
{
    return db_int(spool, "SELECT count(*) FROM event_receipts WHERE quarantined_at IS NOT NULL");
}
