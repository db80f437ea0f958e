#include "agent/store/rescue.h"

#include "agent/base/text.h"
#include "agent/store/db.h"

#include <glib/gstdio.h>

/* Beside the spool: its identity, or else what became of it. */
#define MARKER_ENDING "-id"
#define LOSS "The spool was"
#define AFTERMATH                                                                                  \
    " A new spool takes from each outbox all that was not delivered. Undelivered events from "     \
    "emit are not recovered, and usual durations and row counts are learned anew."

static char *aside_path(const char *path)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%dT%H%M%S.%fZ");
    return g_strconcat(path, ".lost-", stamp, NULL);
}

/* A log that outlives its database would be read into the next one. */
static void move_files(const char *path, const char *aside)
{
    static const char *const ENDINGS[] = {"-wal", "-shm", ""};
    for (gsize i = 0; i < G_N_ELEMENTS(ENDINGS); i++) {
        g_autofree char *from = g_strconcat(path, ENDINGS[i], NULL);
        g_autofree char *to = g_strconcat(aside, ENDINGS[i], NULL);
        g_rename(from, to);
    }
}

static char *put_damaged_aside(const char *path)
{
    g_autofree char *aside = aside_path(path);
    move_files(path, aside);
    return g_strdup_printf(LOSS " damaged, and is kept as %s." AFTERMATH, aside);
}

static bool has_moved(const Spool *spool)
{
    int moved = 0;
    sqlite3_file_control(spool->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved;
}

bool spool_is_lost(Spool *spool)
{
    db_lock(spool);
    const bool is_lost = spool->is_damaged || has_moved(spool);
    db_unlock(spool);
    return is_lost;
}

void spool_put_aside(Spool *spool)
{
    g_autofree char *path = g_strdup(spool->path);
    g_autofree char *marker = g_strconcat(path, MARKER_ENDING, NULL);
    g_autofree char *copy = aside_path(path);
    const bool is_damaged = spool->is_damaged && !has_moved(spool);
    /* A deleted file can still be read while it is open. */
    const bool is_copied =
        !is_damaged && (db_run(spool, "VACUUM INTO ?", DB_TEXT(copy)), !spool->error);
    spool_close(spool);
    g_autofree char *loss = is_damaged ? put_damaged_aside(path)
                                       : g_strdup_printf(LOSS " deleted%s%s." AFTERMATH,
                                                         is_copied ? "; a copy is kept as " : "",
                                                         is_copied ? copy : "");
    g_file_set_contents(marker, loss, -1, NULL);
}

Spool *spool_open_or_replace(const char *path, GError **error)
{
    g_autofree char *marker = g_strconcat(path, MARKER_ENDING, NULL);
    g_autofree char *known = NULL;
    g_file_get_contents(marker, &known, NULL, NULL);
    bool is_damaged = false;
    g_autoptr(Spool) spool = db_open(path, &is_damaged, error);
    /* Without the marker, the path may name some other file of the user's. */
    if (!spool && is_damaged && known) {
        g_clear_error(error);
        text_replace(&known, put_damaged_aside(path));
        spool = spool_open(path, error);
    }
    if (!spool || g_strcmp0(known, spool_identity(spool)) == 0)
        return g_steal_pointer(&spool);
    spool_begin(spool, SPOOL_WRITE);
    if (known)
        spool_set_state(spool, SPOOL_LOSS,
                        g_str_has_prefix(known, LOSS) ? known
                                                      : LOSS " deleted or replaced." AFTERMATH);
    return spool_commit(spool, error) &&
                   g_file_set_contents(marker, spool_identity(spool), -1, error)
               ? g_steal_pointer(&spool)
               : NULL;
}
