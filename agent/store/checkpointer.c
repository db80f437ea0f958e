#include "agent/store/checkpointer.h"

#include <glib.h>

constexpr int BACKGROUND_FRAME_COUNT = 250;
/* The log restarts only if a write begins with all of it copied, which a busy writer must ensure
 * itself. By then little is left to copy. */
constexpr int RESTART_FRAME_COUNT = 3000;

struct Checkpointer {
    sqlite3 *connection; /* the thread's; NULL until needed */
    GThreadPool *pool;   /* of one thread, so that it keeps one malloc arena */
    gint is_running;
    int start_frame_count; /* the log's length when the last background checkpoint started */
};

/* A checkpoint that fails or finds another in progress is made up for by a later one. */
static void run_checkpoint(gpointer data, gpointer)
{
    Checkpointer *checkpointer = data;
    sqlite3_exec(checkpointer->connection, "PRAGMA wal_checkpoint", nullptr, nullptr, nullptr);
    g_atomic_int_set(&checkpointer->is_running, 0);
}

/* A file that has replaced the spool must not get the spool's log. */
static bool open_connection(Checkpointer *checkpointer, sqlite3 *db)
{
    int has_moved = 0;
    if (checkpointer->connection)
        return true;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (!has_moved &&
        sqlite3_open_v2(sqlite3_db_filename(db, "main"), &checkpointer->connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr) == SQLITE_OK &&
        sqlite3_exec(checkpointer->connection, "PRAGMA synchronous = FULL", nullptr, nullptr,
                     nullptr) == SQLITE_OK)
        return true;
    g_clear_pointer(&checkpointer->connection, sqlite3_close);
    return false;
}

static int on_commit(void *data, sqlite3 *db, const char *, int frame_count)
{
    Checkpointer *checkpointer = data;
    /* It is lower after a restart. A command that commits once starts no thread. */
    checkpointer->start_frame_count = MIN(checkpointer->start_frame_count, frame_count);
    if (g_atomic_int_get(&checkpointer->is_running))
        return SQLITE_OK;
    if (frame_count >= RESTART_FRAME_COUNT) {
        sqlite3_wal_checkpoint(db, "main");
    } else if (frame_count - checkpointer->start_frame_count >= BACKGROUND_FRAME_COUNT &&
               open_connection(checkpointer, db)) {
        if (!checkpointer->pool)
            checkpointer->pool = g_thread_pool_new(run_checkpoint, nullptr, 1, TRUE, nullptr);
        checkpointer->start_frame_count = frame_count;
        g_atomic_int_set(&checkpointer->is_running, 1);
        g_thread_pool_push(checkpointer->pool, checkpointer, nullptr);
    }
    return SQLITE_OK;
}

Checkpointer *checkpointer_new(sqlite3 *db)
{
    Checkpointer *checkpointer = g_new(Checkpointer, 1);
    *checkpointer = (Checkpointer){.start_frame_count = G_MAXINT};
    sqlite3_wal_hook(db, on_commit, checkpointer);
    return checkpointer;
}

void checkpointer_free(Checkpointer *checkpointer)
{
    if (checkpointer->pool)
        g_thread_pool_free(checkpointer->pool, FALSE, TRUE);
    sqlite3_close(checkpointer->connection);
    g_free(checkpointer);
}
