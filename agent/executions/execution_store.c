#include "agent/executions/execution_store.h"

#include "agent/events/observation_store.h"
#include "agent/store/db_record.h"

DB_DEFINE_READER(read_columns, Execution, EXECUTION_COLUMNS)

static gpointer read_execution(sqlite3_stmt *row)
{
    Execution *execution = read_columns(row);
    execution->is_stored = true;
    return execution;
}

#define find_execution(spool, ...) db_one(spool, db_query(spool, __VA_ARGS__), read_execution)
#define list_ids(spool, ...) db_ids(spool, db_query(spool, __VA_ARGS__))

GPtrArray *execution_store_list(Spool *spool, sqlite3_stmt *query)
{
    return db_all(spool, query, read_execution, (GDestroyNotify)execution_free);
}

Execution *execution_store_get(Spool *spool, gint64 id)
{
    return id ? find_execution(spool, EXECUTION_SELECT " WHERE id = ?", DB_INT(id)) : NULL;
}

void execution_store_save(Spool *spool, Execution *record)
{
    if (record->is_stored)
        db_update_record(spool, "executions", stored_at, stored_ms, EXECUTION_UPDATED_COLUMNS);
    else
        db_insert_record(spool, "executions", EXECUTION_COLUMNS);
    record->is_stored = true;
}

gint64 execution_store_get_last_id(Spool *spool)
{
    return db_int(spool, "SELECT max(id) FROM executions");
}

void execution_store_merge(Spool *spool, gint64 id, gint64 merged_id)
{
    db_run(spool, "DELETE FROM executions WHERE id = ?", DB_INT(id));
    db_run(spool, "UPDATE executions SET parent_id = nullif(?2, id) WHERE parent_id = ?1",
           DB_INT(id), DB_INT(merged_id));
}

void execution_store_mark_due(Spool *spool, gint64 id)
{
    db_run(
        spool,
        "UPDATE OR FAIL executions SET evaluation_due = 0 WHERE id = ? AND evaluation_due IS NOT 0",
        DB_INT(id));
}

void execution_store_reset_due_times(Spool *spool)
{
    db_run(spool, "UPDATE executions SET evaluation_due = 0 WHERE evaluation_due > 0");
}

GArray *execution_store_list_due(Spool *spool, gint64 due_ms, guint limit)
{
    return list_ids(spool,
                    "SELECT id FROM executions WHERE evaluation_due <= ?"
                    " ORDER BY evaluation_due, last_at, id LIMIT ?",
                    DB_INT(due_ms), DB_INT(limit));
}

#define CHILDREN_WHERE(condition)                                                                  \
    "SELECT id, last_at FROM executions WHERE parent_id = ?1 AND " condition " UNION ALL"          \
    " SELECT id, last_at FROM executions WHERE job_execution_id = ?1 AND " condition               \
    " ORDER BY 2, 1"

GArray *execution_store_list_due_children(Spool *spool, gint64 id)
{
    return list_ids(spool, CHILDREN_WHERE("+evaluation_due IS NOT NULL"), DB_INT(id));
}

GArray *execution_store_list_open_children(Spool *spool, gint64 id)
{
    return list_ids(spool, CHILDREN_WHERE("+watch_at IS NOT NULL"), DB_INT(id));
}

GArray *execution_store_list_orphans(Spool *spool, gint64 parent_hash, gint64 from_ms,
                                     gint64 until_ms, guint limit)
{
    return list_ids(
        spool,
        "SELECT id FROM executions WHERE awaited_parent_hash = ? AND first_at BETWEEN ? AND ?"
        " ORDER BY first_at DESC LIMIT ?",
        DB_INT(parent_hash), DB_INT(from_ms), DB_INT(until_ms), DB_INT(limit));
}

GArray *execution_store_list_to_watch(Spool *spool, gint64 now_ms)
{
    return list_ids(spool, "SELECT id FROM executions WHERE watch_at <= ? ORDER BY watch_at",
                    DB_INT(now_ms));
}

#define WITH_DESCENDANTS                                                                           \
    "WITH RECURSIVE descendants (id) AS (SELECT id FROM executions WHERE parent_id = ?1"           \
    " UNION SELECT e.id FROM descendants AS d CROSS JOIN executions AS e ON e.parent_id = d.id)"

void execution_store_set_job_of_descendants(Spool *spool, const Execution *execution)
{
    db_run(spool, WITH_DESCENDANTS " UPDATE executions SET job = ?2 WHERE id IN descendants",
           DB_INT(execution->id), DB_TEXT(execution->job));
}

void execution_store_mark_descendants_due(Spool *spool, gint64 master_id, StatusFlag flag)
{
    db_run(spool,
           WITH_DESCENDANTS
           " UPDATE executions SET evaluation_due = 0 WHERE id IN descendants AND NOT flags & ?2",
           DB_INT(master_id), DB_INT(flag));
}

constexpr StatusFlags FLAGS_EXCLUDED = FLAG_INTERACTIVE | FLAG_IGNORED;

Execution *execution_store_find_later(Spool *spool, const Execution *execution, RunStatus status,
                                      bool includes_unevaluated)
{
    return find_execution(
        spool,
        EXECUTION_SELECT " WHERE load_id = ?1 AND last_at > ?2 AND first_at > ?2 AND status = ?3"
                         " AND NOT flags & ?4 AND environment_key IS ?5"
                         " AND (?6 OR evaluation_due IS NULL) ORDER BY last_at",
        DB_INT(execution->load_id), DB_INT(execution->last_ms), DB_INT(status),
        DB_INT(FLAGS_EXCLUDED), DB_TEXT(execution->environment_key), DB_INT(includes_unevaluated));
}

bool execution_store_has_later_outcome(Spool *spool, const Execution *execution)
{
    g_autoptr(Execution) success =
        execution_store_find_later(spool, execution, STATUS_SUCCEEDED, true);
    g_autoptr(Execution) failure =
        success ? NULL : execution_store_find_later(spool, execution, STATUS_FAILED, true);
    return success || (failure && (failure->flags & FLAG_FINISHED));
}

Execution *execution_store_find_earlier_failure(Spool *spool, const Execution *success)
{
    return find_execution(
        spool,
        EXECUTION_SELECT " WHERE load_id = ?1 AND has_problem AND last_at <= ?2 AND status <> ?3"
                         " AND NOT flags & ?4 AND (environment_key IS NULL OR environment_key = ?5)"
                         " AND (?6 IS NULL OR job <> ?6) ORDER BY last_at DESC",
        DB_INT(success->load_id), DB_INT(success->last_ms), DB_INT(STATUS_SUCCEEDED),
        DB_INT(FLAGS_EXCLUDED), DB_TEXT(success->environment_key), DB_TEXT(success->job));
}

Execution *execution_store_find_other_failure(Spool *spool, const Execution *execution,
                                              gint64 incident_id, gint64 load_id, gint64 since_ms)
{
    return find_execution(spool,
                          EXECUTION_SELECT " WHERE load_id = ? AND last_at >= ? AND incident_id = ?"
                                           " AND status <> ? AND id <> ? AND NOT flags & ?"
                                           " ORDER BY last_at DESC",
                          DB_INT(load_id), DB_INT(since_ms), DB_INT(incident_id),
                          DB_INT(STATUS_SUCCEEDED), DB_INT(execution->id), DB_INT(FLAGS_EXCLUDED));
}

bool execution_store_is_in_incident_at(Spool *spool, gint64 incident_id, gint64 load_id,
                                       gint64 at_ms)
{
    return db_int(spool,
                  "SELECT 1 FROM executions"
                  " WHERE load_id = ?1 AND last_at >= ?2 AND first_at <= ?2 AND incident_id = ?3",
                  DB_INT(load_id), DB_INT(at_ms), DB_INT(incident_id));
}

Execution *execution_store_find_start(Spool *spool, gint64 load_id, gint64 since_ms, gint64 due_ms)
{
    Execution *found =
        find_execution(spool,
                       EXECUTION_SELECT
                       " WHERE load_id = ?1 AND last_at >= ?2"
                       " AND (first_at >= ?2 OR last_at >= ?3) AND NOT flags & ?4 ORDER BY last_at",
                       DB_INT(load_id), DB_INT(since_ms), DB_INT(due_ms), DB_INT(FLAGS_EXCLUDED));
    if (found)
        return found;
    g_autoptr(Execution) latest = find_execution(
        spool, EXECUTION_SELECT " WHERE load_id = ? AND NOT flags & ? ORDER BY last_at DESC",
        DB_INT(load_id), DB_INT(FLAGS_EXCLUDED));
    return latest && latest->watch_ms != NO_NUMBER ? g_steal_pointer(&latest) : NULL;
}

void execution_store_expire_open(Spool *spool, gint64 load_id)
{
    db_run(spool,
           "UPDATE executions SET flags = flags | ?, watch_at = NULL, evaluation_due = 0"
           " WHERE load_id = ? AND watch_at IS NOT NULL",
           DB_INT(FLAG_EXPIRED), DB_INT(load_id));
}

GPtrArray *execution_store_list_children(Spool *spool, const Execution *execution, guint limit)
{
    return execution_store_list(
        spool,
        db_query(spool,
                 execution->source == SEEN_BY_AGENT ? EXECUTION_SELECT
                     " WHERE job_execution_id = ? ORDER BY has_problem DESC, first_at LIMIT ?"
                                                    : EXECUTION_SELECT
                     " WHERE parent_id = ? ORDER BY has_problem DESC, first_at LIMIT ?",
                 DB_INT(execution->id), DB_INT(limit)));
}

GPtrArray *execution_store_list_problem_children(Spool *spool, const Execution *execution,
                                                 guint limit)
{
    return execution_store_list(
        spool,
        db_query(spool,
                 execution->source == SEEN_BY_AGENT ? EXECUTION_SELECT
                     " WHERE job_execution_id = ? AND has_problem = 1 ORDER BY last_at DESC LIMIT ?"
                                                    : EXECUTION_SELECT
                     " WHERE parent_id = ? AND has_problem = 1 ORDER BY last_at DESC LIMIT ?",
                 DB_INT(execution->id), DB_INT(limit)));
}

gint64 execution_store_count_unevaluated(Spool *spool)
{
    return db_int(spool,
                  "SELECT count(*) FROM (SELECT id FROM executions WHERE evaluation_due IS NOT NULL"
                  " UNION SELECT o.execution_id FROM events AS v CROSS JOIN observations AS o"
                  " ON o.id = v.observation_id WHERE v.id > ?)",
                  DB_INT(observation_store_get_cursor(spool)));
}

bool execution_store_is_unevaluated(Spool *spool, const Execution *execution)
{
    return !execution->is_stored || execution->evaluation_due_ms != NO_NUMBER ||
           db_int(spool,
                  "SELECT 1 FROM observations WHERE last_event_id > ?2"
                  " AND (id = ?1 OR (execution_id = ?1 AND execution_id <> id))",
                  DB_INT(execution->id), DB_INT(observation_store_get_cursor(spool)));
}

Execution *execution_from_observation(const Observation *observation)
{
    g_autoptr(GPtrArray) observations = g_ptr_array_new();
    g_ptr_array_add(observations, (gpointer)observation);
    Execution *execution = execution_new(observation->id);
    execution_merge_observations(execution, observations);
    return execution;
}
