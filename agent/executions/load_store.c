#include "agent/executions/load_store.h"

#include "agent/base/text.h"
#include "agent/store/db_record.h"

/* The stored form is four little-endian numbers a sample. */
static_assert(sizeof(Sample) == 4 * sizeof(gint64) && G_BYTE_ORDER == G_LITTLE_ENDIAN);

#define HISTORY_COLUMNS(X)                                                                         \
    X(TEXT, job, job)                                                                              \
    X(NUMBER, has_several_jobs, has_several_jobs)                                                  \
    X(NUMBER, source_mask, source_mask)                                                            \
    X(NUMBER, first_run_at, first_run_ms)                                                          \
    X(NUMBER, last_run_at, last_run_ms)                                                            \
    X(NUMBER, succeeded_at, succeeded_ms)                                                          \
    X(NUMBER, outcome_history, outcome_history)                                                    \
    X(NUMBER, recovered_at, recovered_ms)                                                          \
    X(NUMBER, relapse_count, relapse_count)                                                        \
    X(TEXT, baseline_steps, baseline_steps)                                                        \
    X(NUMBER, miss_count, miss_count)
#define UPDATED_COLUMNS(X)                                                                         \
    X(NUMBER, name_hash, name_hash)                                                                \
    X(NUMBER, is_job, is_job)                                                                      \
    X(TEXT, server, server)                                                                        \
    X(TEXT, server_key, server_key)                                                                \
    X(TEXT, name, name)                                                                            \
    X(TEXT, name_key, name_key)                                                                    \
    X(TEXT, project, project)                                                                      \
    X(TEXT, project_key, project_key)                                                              \
    X(TEXT, job_id, job_id)                                                                        \
    X(NUMBER, agent_state, agent_state)                                                            \
    X(NUMBER, agent_next_run_at, agent_next_run_ms)                                                \
    X(TEXT, schedule, schedule)                                                                    \
    X(NUMBER, expected_at, expected_ms)                                                            \
    X(NUMBER, check_at, check_ms)                                                                  \
    X(TEXT, missed_window, missed_window)                                                          \
    X(NUMBER, retired_at, retired_ms)                                                              \
    HISTORY_COLUMNS(X)
#define COLUMNS(X) UPDATED_COLUMNS(X) X(NUMBER, updated_at, updated_ms)
#define SELECT DB_SELECT("loads", COLUMNS)

DB_DEFINE_READER(read_load, Load, COLUMNS)

#define find_load(spool, ...) db_one(spool, db_query(spool, __VA_ARGS__), read_load)
#define list_loads(spool, ...)                                                                     \
    db_all(spool, db_query(spool, __VA_ARGS__), read_load, (GDestroyNotify)load_free)

Load *load_store_get(Spool *spool, gint64 id)
{
    return find_load(spool, SELECT " WHERE id = ?", DB_INT(id));
}

Load *load_store_find_job(Spool *spool, const char *server, const char *job_id)
{
    g_autofree char *server_key = text_fold(server);
    return find_load(spool, SELECT " WHERE server_key = ? AND job_id = ?", DB_TEXT(server_key),
                     DB_TEXT(job_id));
}

Load *load_store_find_in_project(Spool *spool, gint64 name_hash, const char *project_key)
{
    return find_load(spool, SELECT " WHERE name_hash = ? AND project_key = ?", DB_INT(name_hash),
                     DB_TEXT(project_key));
}

GPtrArray *load_store_list_all(Spool *spool)
{
    return list_loads(spool, SELECT);
}

GPtrArray *load_store_list_jobs(Spool *spool, const char *server)
{
    g_autofree char *server_key = text_fold(server);
    return list_loads(spool, SELECT " WHERE is_job AND server_key = ?", DB_TEXT(server_key));
}

GPtrArray *load_store_list_by_name_hash(Spool *spool, gint64 name_hash, guint limit)
{
    return list_loads(spool, SELECT " WHERE name_hash = ? ORDER BY project_key LIMIT ?",
                      DB_INT(name_hash), DB_INT(limit));
}

GPtrArray *load_store_list_by_name(Spool *spool, const char *name)
{
    g_autofree char *name_key = text_fold(name);
    return list_loads(spool, SELECT " WHERE name_key = ?", DB_TEXT(name_key));
}

GPtrArray *load_store_list_unplanned(Spool *spool)
{
    return list_loads(spool, SELECT " WHERE schedule IS NULL");
}

GPtrArray *load_store_list_to_check(Spool *spool, gint64 now_ms)
{
    return list_loads(spool, SELECT " WHERE check_at <= ?", DB_INT(now_ms));
}

GPtrArray *load_store_list_missed_in_window(Spool *spool)
{
    return list_loads(spool, SELECT " WHERE missed_window IS NOT NULL");
}

void load_store_save(Spool *spool, Load *record)
{
    if (record->id) {
        db_update_record(spool, "loads", updated_at, updated_ms, UPDATED_COLUMNS);
        return;
    }
    record->updated_ms = clock_wall_ms();
    db_insert_record(spool, "loads", COLUMNS);
    record->id = db_inserted_id(spool);
}

void load_store_save_history(Spool *spool, const Load *record)
{
    db_update_record(spool, "loads", updated_at, updated_ms, HISTORY_COLUMNS);
}

void load_store_rename_job_of_packages(Spool *spool, const Load *job, const char *new_name)
{
    db_run(spool, "UPDATE loads SET job = ? WHERE job = ? AND server_key = ?", DB_TEXT(new_name),
           DB_TEXT(job->name), DB_TEXT(job->server_key));
}

void load_store_delete_if_unused(Spool *spool, gint64 id)
{
    if (db_run(spool,
               "DELETE FROM loads WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM executions WHERE "
               "load_id = ?1)"
               " AND NOT EXISTS (SELECT 1 FROM incidents WHERE load_id = ?1)",
               DB_INT(id)))
        db_run(spool, "DELETE FROM baselines WHERE load_id = ?", DB_INT(id));
}

void load_store_get_baseline(Spool *spool, const Execution *execution, SeenBy source,
                             Baseline *baseline)
{
    sqlite3_stmt *row =
        db_query(spool,
                 "SELECT samples FROM baselines WHERE load_id = ? AND source = ?"
                 " AND environment_key = coalesce(?3, '') UNION ALL SELECT samples FROM baselines"
                 " WHERE load_id = ?1 AND source = ?2 AND environment_key = '*'",
                 DB_INT(execution->load_id), DB_INT(source), DB_TEXT(execution->environment_key));
    const gsize stored_count =
        db_next(spool, row) ? sqlite3_column_bytes(row, 0) / sizeof(Sample) : 0;
    baseline->count = MIN(stored_count, BASELINE_MOST_SAMPLES);
    if (baseline->count)
        memcpy(baseline->samples, sqlite3_column_blob(row, 0), baseline->count * sizeof(Sample));
    sqlite3_reset(row);
}

void load_store_save_baseline(Spool *spool, const Execution *execution, SeenBy source,
                              const Baseline *baseline)
{
    db_run(spool,
           "INSERT INTO baselines VALUES (?, ?, coalesce(?, ''), ?)"
           " ON CONFLICT DO UPDATE SET samples = excluded.samples",
           DB_INT(execution->load_id), DB_INT(source), DB_TEXT(execution->environment_key),
           DB_BLOB(baseline->samples, baseline->count * sizeof(Sample)));
}
