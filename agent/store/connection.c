#include "agent/base/fault.h"
#include "agent/store/db.h"
#include "agent/store/migration.h"
#include "agent/store/sql_functions.h"

#include <errno.h>

constexpr int LOCK_POLL_US = SPOOL_TURN_US / 2;
constexpr int LOCK_TIMEOUT_US = 30 * G_USEC_PER_SEC;

/* A ticket lock: with a plain mutex, a thread that never pauses would starve the others. */
void db_lock(Spool *spool)
{
    g_mutex_lock(&spool->mutex);
    for (const guint ticket = spool->next_ticket++; spool->current_ticket != ticket;)
        g_cond_wait(&spool->unlocked, &spool->mutex);
    g_mutex_unlock(&spool->mutex);
}

void db_unlock(Spool *spool)
{
    g_mutex_lock(&spool->mutex);
    spool->current_ticket++;
    g_cond_broadcast(&spool->unlocked);
    g_mutex_unlock(&spool->mutex);
}

void spool_begin(Spool *spool, SpoolAccess access)
{
    db_lock(spool);
    db_run(spool, access == SPOOL_WRITE ? "BEGIN IMMEDIATE" : "BEGIN");
}

bool spool_commit(Spool *spool, GError **error)
{
    for (sqlite3_stmt *open = NULL; (open = sqlite3_next_stmt(spool->db, open));)
        if (sqlite3_stmt_busy(open))
            sqlite3_reset(open);
    db_run(spool, "COMMIT");
    g_autofree char *message = g_steal_pointer(&spool->error);
    if (!sqlite3_get_autocommit(spool->db))
        sqlite3_exec(spool->db, "ROLLBACK", NULL, NULL, NULL);
    db_unlock(spool);
    return !message || fail(error, "spool %s: %s", spool->path, message);
}

/* SQLite's own busy handler sleeps up to 100 ms at a time, which would delay an alert. */
static int wait_for_lock(void *, int attempts)
{
    g_usleep(LOCK_POLL_US);
    return attempts < LOCK_TIMEOUT_US / LOCK_POLL_US;
}

/* The switch to WAL skips the busy handler, and two first commands can start together. */
static bool enable_write_ahead_log(Spool *spool)
{
    int result = SQLITE_BUSY;
    for (int i = 0; result == SQLITE_BUSY && (!i || wait_for_lock(NULL, i)); i++)
        result = sqlite3_exec(spool->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    return result == SQLITE_OK;
}

static void finalize_statement(gpointer statement)
{
    sqlite3_finalize(statement);
}

static Spool *open_connection(const char *path, int flags, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(path);
    g_autoptr(Spool) spool = g_new0(Spool, 1);
    spool->path = g_strdup(path);
    spool->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    g_mutex_init(&spool->mutex);
    g_cond_init(&spool->unlocked);
    /* Its statistics take a lock at each allocation. Only the first open can turn them off. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (((flags & SQLITE_OPEN_CREATE) && g_mkdir_with_parents(directory, 0700) != 0) ||
        sqlite3_open_v2(path, &spool->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        fail(error, "cannot open the spool %s: %s; set spool in [relay] to a path you can write",
             path, spool->db ? sqlite3_errmsg(spool->db) : g_strerror(errno));
        return NULL;
    }
    sqlite3_busy_handler(spool->db, wait_for_lock, NULL);
    sql_functions_register(spool->db);
    db_execute(spool, "PRAGMA temp_store = MEMORY");
    return g_steal_pointer(&spool);
}

static char *read_identity(Spool *spool)
{
    return db_string(spool, "SELECT value FROM state WHERE name = 'spool_id'");
}

Spool *spool_open_reader(const Spool *spool)
{
    g_autoptr(Spool) reader = open_connection(spool->path, SQLITE_OPEN_READONLY, NULL);
    if (reader)
        reader->identity = read_identity(reader);
    return reader && g_strcmp0(reader->identity, spool->identity) == 0 ? g_steal_pointer(&reader)
                                                                       : NULL;
}

Spool *db_open(const char *path, bool *is_damaged, GError **error)
{
    g_autoptr(Spool) spool =
        open_connection(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    if (!spool)
        return NULL;
    /* Notifications take about 2 KiB, and would leave a third of each default page empty. */
    db_execute(spool, "PRAGMA page_size = 16384; PRAGMA cache_size = -4000;"
                      " PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864");
    spool->checkpointer = checkpointer_new(spool->db);
    /* With a read transaction, a listing neither waits for the relay nor blocks it. */
    spool_begin(spool, migration_is_needed(spool) ? SPOOL_WRITE : SPOOL_READ);
    migration_apply(spool);
    spool->identity = read_identity(spool);
    *is_damaged = spool->is_damaged;
    if (!spool_commit(spool, error))
        return NULL;
    if (!enable_write_ahead_log(spool)) {
        fail(error, "spool %s: %s", path, sqlite3_errmsg(spool->db));
        return NULL;
    }
    return g_steal_pointer(&spool);
}

Spool *spool_open(const char *path, GError **error)
{
    bool is_damaged = false;
    return db_open(path, &is_damaged, error);
}

gint64 spool_changes(Spool *spool)
{
    return sqlite3_total_changes64(spool->db) + db_int(spool, "PRAGMA data_version");
}

const char *spool_get_path(const Spool *spool)
{
    return spool->path;
}

const char *spool_identity(const Spool *spool)
{
    return spool->identity;
}

void spool_close(Spool *spool)
{
    g_clear_pointer(&spool->checkpointer, checkpointer_free);
    g_hash_table_unref(spool->statements);
    sqlite3_close(spool->db);
    g_mutex_clear(&spool->mutex);
    g_cond_clear(&spool->unlocked);
    g_free(spool->path);
    g_free(spool->identity);
    g_free(spool->error);
    g_free(spool);
}
