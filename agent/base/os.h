/* Every call that differs between operating systems. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#define OS_CONFIG_PATH "/etc/etlrelay/etlrelay.conf"
#define OS_SPOOL_PATH "/var/lib/etlrelay/spool.db"
#define OS_SERVICE_USER "etlrelay"

/* Makes a broken pipe an error to handle, and new files private to their owner. */
void os_init(void);

/* From this call on, SIGINT and SIGTERM only make os_stop_requested() true. */
void os_catch_stop(void);
bool os_stop_requested(void);

/* From this call on, SIGHUP only makes the next os_take_reload_request() true. */
void os_catch_reload(void);
bool os_take_reload_request(void);

/* Ends the process under threads that cannot be stopped, freeing nothing that they use. */
G_NORETURN void os_exit_now(int code);

/* These tell the service manager, if there is one. */
typedef enum { OS_READY, OS_RELOADING, OS_STOPPING } OsServiceState;
void os_announce(OsServiceState state, const char *status);
void os_feed_watchdog(void);
void os_extend_start_timeout(void);

/* If the process is root's, it becomes for good the owner of the file, or of the nearest folder
 * above that exists, so that all it makes there is that user's. Returns that user's name; NULL if
 * nothing changed. Call it before threads start. */
char *os_act_as_owner_of(const char *path);

/* Lets the service's user read OS_CONFIG_PATH and its folder, and makes the spool's folder. */
bool os_provide_for_service(GError **error);

/* A new file for its owner alone. False, with errno, if it fails or anything has that name. */
bool os_create_file(const char *path, const char *contents);

/* A file of `byte_count` zeros for its owner alone, which replaces any other of that name and is on
 * disk. Returns it open for writing at its start, or NULL. */
FILE *os_create_preallocated_file(const char *path, gsize byte_count);

/* Returns whether all that has been written to the stream is on disk. */
bool os_sync_file_data(FILE *stream);

/* Writes all or nothing, with the permissions of `model`. A copy replaces no file; anything else
 * gets the model's owner too. False, with errno, if it fails. */
bool os_write_like(const char *model, const char *path, GBytes *bytes, bool is_copy);

/* With every link followed. NULL, with errno, if it fails. */
char *os_real_path(const char *path);

/* Also for root, who could write all the same. */
bool os_is_read_only(const char *path);

bool os_is_same_file(const char *left, const char *right);

/* Starts this program anew in the same process, with the same arguments. Returns only on failure.
 */
bool os_restart(GError **error);

/* Locks the file until the process ends. Sets *taken to false if another process holds it. */
bool os_lock_file(const char *path, bool *taken, GError **error);
bool os_file_is_locked(const char *path);

/* A path that reads as `contents`, and is on no disk. A later call with the same name changes what
 * the same path reads as, in one step. For the main thread only. */
char *os_memory_file(const char *name, const char *contents, GError **error);

/* A socket that listens at this IP address, or -1. A port of 0 is replaced by the one chosen. */
int os_listen(const char *address, int *port, GError **error);

/* Reads what standard input has ready: the byte count, 0 at its end, -1 on failure. */
gssize os_read_input(char *buffer, gsize size);

/* Whether a short write to standard output would return without waiting for its reader. */
bool os_output_ready(void);

/* Whether the stream is a terminal that understands colour and cursor codes. */
bool os_is_terminal(FILE *stream);

/* Hands freed memory back to the system. For the main thread only. */
void os_release_memory(void);
