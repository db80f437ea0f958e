/* The relay's durable store. Each subject's *_store.c file holds the SQL of its tables.
 *
 * All work happens between spool_begin and spool_commit, which also keep threads apart. After a
 * failure the rest of the transaction does nothing and finds nothing, and spool_commit reports it;
 * so nothing may be acted on until the commit has returned true. */
#pragma once

#include <glib.h>

typedef struct Spool Spool;

/* Threads get the spool in the order in which they ask. Another process gets it if it is left alone
 * for this long. */
constexpr int SPOOL_TURN_US = 500;

typedef enum { SPOOL_READ, SPOOL_WRITE } SpoolAccess;

/* Creates the file and its directory, or upgrades its format, as needed. */
Spool *spool_open(const char *path, GError **error);

/* A further connection, for a long read that blocks nobody. NULL if the file is gone or changed. */
Spool *spool_open_reader(const Spool *spool);
void spool_close(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_close)

void spool_begin(Spool *spool, SpoolAccess access);
[[nodiscard]] bool spool_commit(Spool *spool, GError **error);

/* Small named values that outlive a restart. NULL stands for none. */
char *spool_get_state(Spool *spool, const char *name, const char *owner);
void spool_set_state(Spool *spool, const char *name, const char *owner, const char *value);

/* The same for a wall time; 0 stands for none. */
gint64 spool_get_state_time(Spool *spool, const char *name, const char *owner);
void spool_set_state_time(Spool *spool, const char *name, const char *owner, gint64 wall_ms);

/* The same for the end of a pause, given and returned on the monotonic clock; 0 if there is none.
 */
gint64 spool_get_state_pause(Spool *spool, const char *owner);
void spool_set_state_pause(Spool *spool, const char *owner, gint64 until_ms);

/* Stays the same as long as nothing is written, by any process. */
gint64 spool_changes(Spool *spool);

const char *spool_get_path(const Spool *spool);

/* Tells this spool from any other, also from a new one at the same path. Needs no transaction. */
const char *spool_identity(const Spool *spool);
