#include "agent/executions/job_step_store.h"

#include "agent/executions/correlation.h"
#include "agent/store/db.h"

constexpr int MAX_CANDIDATES = 16;

#define SELECT_ATTEMPT                                                                             \
    "SELECT a.execution_id, a.step, a.attempt, a.package, a.package_key, a.catalog_id, a.from_at," \
    " a.until_at, a.link_flags, a.next_steps FROM step_attempts AS a"

static gpointer read_attempt(sqlite3_stmt *row)
{
    StepAttempt *attempt = g_new(StepAttempt, 1);
    *attempt = (StepAttempt){.execution_id = db_number(row, 0),
                             .step = g_strdup(db_text(row, 1)),
                             .attempt = db_number(row, 2),
                             .package = g_strdup(db_text(row, 3)),
                             .package_key = g_strdup(db_text(row, 4)),
                             .catalog_id = g_strdup(db_text(row, 5)),
                             .from_ms = db_number(row, 6),
                             .until_ms = db_number(row, 7),
                             .link_flags = db_number(row, 8),
                             .next_steps = g_strdup(db_text(row, 9))};
    return attempt;
}

#define list_attempts(spool, ...)                                                                  \
    db_all(spool, db_query(spool, __VA_ARGS__), read_attempt, (GDestroyNotify)step_attempt_free)

GPtrArray *job_step_store_list_attempts(Spool *spool, gint64 job_execution_id)
{
    return list_attempts(spool, SELECT_ATTEMPT " WHERE execution_id = ? ORDER BY position",
                         DB_INT(job_execution_id));
}

void job_step_store_save_attempts(Spool *spool, const Execution *job, const GPtrArray *attempts)
{
    db_run(spool, "DELETE FROM step_attempts WHERE execution_id = ?", DB_INT(job->id));
    for (guint i = 0; i < attempts->len; i++) {
        const StepAttempt *attempt = attempts->pdata[i];
        db_run(spool, "INSERT OR FAIL INTO step_attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               DB_INT(job->id), DB_INT(i), DB_TEXT(attempt->step), DB_INT(attempt->attempt),
               DB_TEXT(attempt->package), DB_TEXT(attempt->package_key),
               DB_TEXT(attempt->catalog_id), DB_INT(attempt->from_ms), DB_INT(attempt->until_ms),
               DB_INT(attempt->link_flags), DB_TEXT(attempt->next_steps));
    }
}

#define IS_ON_SERVER                                                                               \
    " ?1 = (SELECT l.server_key FROM executions AS e CROSS JOIN loads AS l ON l.id = e.load_id"    \
    " WHERE e.id = a.execution_id)"
#define FIRST_ENDING(condition)                                                                    \
    "SELECT * FROM (" SELECT_ATTEMPT " WHERE " condition " AND a.until_at BETWEEN ?4 AND ?5"       \
    " ORDER BY a.until_at LIMIT ?6)"

GPtrArray *job_step_store_list_candidates(Spool *spool, const Execution *execution,
                                          const Load *load)
{
    /* Without the catalog's end, a step may outlast its package's last event by any time. */
    const gint64 until_ms =
        execution->last_ms + (execution->flags & FLAG_CATALOG_FINISHED ? HOUR_MS : 7 * DAY_MS);
    return list_attempts(
        spool,
        FIRST_ENDING("a.package_key = ?2 AND" IS_ON_SERVER) " UNION ALL " FIRST_ENDING(
            "a.catalog_id = ?3 AND (a.package_key = ?2 OR" IS_ON_SERVER ")"),
        DB_TEXT(load->server_key), DB_TEXT(load->name_key), DB_TEXT(execution->catalog_id),
        DB_INT(execution->first_ms -
               (execution->catalog_id ? MAX_GAP_WITH_ID_MS : SOURCE_TIME_TOLERANCE_MS)),
        DB_INT(until_ms), DB_INT(MAX_CANDIDATES));
}

void job_step_store_reset_definition(Spool *spool, gint64 job_load_id)
{
    db_run(spool,
           "UPDATE job_steps SET retry_attempts = 0, is_tolerated = 0"
           " WHERE job_load_id = ? AND (retry_attempts OR is_tolerated)",
           DB_INT(job_load_id));
}

void job_step_store_define(Spool *spool, const JobStep *step)
{
    db_run(
        spool,
        "INSERT INTO job_steps VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET "
        "retry_attempts = ?4, is_tolerated = ?5 WHERE retry_attempts <> ?4 OR is_tolerated <> ?5",
        DB_TEXT(step->package_key), DB_INT(step->job_load_id), DB_TEXT(step->step),
        DB_INT(step->retry_attempts), DB_INT(step->is_tolerated));
}

void job_step_store_learn(Spool *spool, const JobStep *step)
{
    db_run(spool, "INSERT OR IGNORE INTO job_steps VALUES (?, ?, ?, 0, ?)",
           DB_TEXT(step->package_key), DB_INT(step->job_load_id), DB_TEXT(step->step),
           DB_INT(step->is_tolerated));
}

StepAttempt *job_step_store_infer_attempt(Spool *spool, const Execution *execution,
                                          const Load *load)
{
    /* The columns are those of SELECT_ATTEMPT. */
    g_autoptr(GPtrArray) attempts = list_attempts(
        spool,
        "SELECT id, step, attempt_count + 1, NULL, NULL, NULL, 0, 0,"
        " ?4 | iif(is_tolerated, ?5, 0) | iif(attempt_count < retry_attempts, ?6, 0), NULL"
        " FROM (SELECT e.id, s.step, s.is_tolerated, s.retry_attempts, (SELECT count(*)"
        "  FROM step_attempts WHERE execution_id = e.id AND step = s.step AND link_flags & ?7) AS "
        "attempt_count"
        " FROM job_steps AS s CROSS JOIN loads AS l ON l.id = s.job_load_id AND l.server_key = ?1"
        " CROSS JOIN executions AS e ON e.id = (SELECT id FROM executions WHERE load_id = l.id"
        "  AND watch_at IS NOT NULL ORDER BY last_at DESC)"
        " WHERE s.package_key = ?2 AND e.first_at <= ?3 AND NOT EXISTS (SELECT 1 FROM step_attempts"
        "  WHERE execution_id = e.id AND step = s.step AND link_flags & ?8 AND NOT link_flags & "
        "?7))",
        DB_TEXT(load->server_key), DB_TEXT(load->name_key),
        DB_INT(execution->first_ms + SOURCE_TIME_TOLERANCE_MS), DB_INT(LINK_INFERRED),
        DB_INT(LINK_TOLERATED), DB_INT(LINK_MAY_RETRY), DB_INT(LINK_RETRIED),
        DB_INT(LINK_STEP_ENDED));
    for (guint i = 1; i < attempts->len; i++) {
        StepAttempt *first = attempts->pdata[0];
        const StepAttempt *other = attempts->pdata[i];
        if (other->execution_id != first->execution_id)
            return NULL;
        /* A failure is tolerated only if it is so in every step that may be running. */
        first->link_flags &= other->link_flags;
    }
    return attempts->len ? g_ptr_array_steal_index(attempts, 0) : NULL;
}

#define MAY_TOLERATE                                                                               \
    "SELECT 1 FROM job_steps AS s CROSS JOIN loads AS l ON l.id = s.job_load_id"                   \
    " WHERE (s.retry_attempts OR s.is_tolerated) AND l.server_key = ?"

bool job_step_store_has_other_job(Spool *spool, const Load *job, const char *package_key)
{
    return db_int(spool,
                  "SELECT 1 FROM job_steps AS s CROSS JOIN loads AS l ON l.id = s.job_load_id"
                  " WHERE s.package_key = ? AND l.id <> ? AND l.server_key = ?",
                  DB_TEXT(package_key), DB_INT(job->id), DB_TEXT(job->server_key));
}

bool job_step_store_may_tolerate(Spool *spool, const char *server_key, const char *package_key)
{
    return db_int(spool, package_key ? MAY_TOLERATE " AND s.package_key = ?" : MAY_TOLERATE,
                  DB_TEXT(server_key), DB_TEXT(package_key));
}
