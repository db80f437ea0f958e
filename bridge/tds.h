/* A connection to a server. One thread uses it at a time; after an error, close or revive it. */
#pragma once

#include "agent/base/json.h"
#include "bridge/server.h"

/* In a deadlock with a package, this session is to be the victim. */
#define TDS_GIVE_WAY "IF SERVERPROPERTY('Babelfish') IS NULL SET DEADLOCK_PRIORITY LOW;"

typedef struct Tds Tds;

/* A list of these ends with a NULL name. */
typedef struct {
    const char *name;
    bool is_number;
    gint64 number; /* NO_NUMBER for NULL */
    const char *text;
} TdsParameter;

#define TDS_NUMBER(name, value) {name, .is_number = true, .number = (value)}
#define TDS_TEXT(name, value) {name, .text = (value)}

/* Call with every Server before any connects, and again on the same thread after a reload. */
bool tds_init(GPtrArray *servers, GError **error);

Tds *tds_connect(const Server *server, GError **error);

/* Logs in again if an error has ended the connection. If that fails, close it. */
bool tds_revive(Tds *tds, GError **error);

void tds_close(Tds *tds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tds, tds_close)

/* Raises the time that each later call may take. */
void tds_allow(Tds *tds, gint64 timeout_ms);

/* Both return an array with an object for each row. Values are valid UTF-8 text, and NULLs are
 * absent. To bound memory, rows past the first 8 MiB are left out. */
cJSON *tds_call(Tds *tds, const char *procedure, const TdsParameter *parameters, GError **error);
cJSON *tds_run(Tds *tds, const char *batch, GError **error);
bool tds_left_rows_out(const Tds *tds);

/* After an error: true if it was the server that refused the call. */
bool tds_is_alive(const Tds *tds);

/* After an error: whether it was for want of a permission, or of an answer within `timeout`. */
bool tds_was_denied(const Tds *tds);
bool tds_timed_out(const Tds *tds);

/* A column of a row as a number; 0 if absent. */
gint64 tds_number(const cJSON *rows, const char *path);
