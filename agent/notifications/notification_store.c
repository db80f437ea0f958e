#include "agent/notifications/notification_store.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/store/db.h"

/* A report covers many servers, and bears the relay's name. */
static char *get_server_key(const Notification *notification)
{
    const bool has_server = notification->server && notification->kind != KIND_REPORT &&
                            !notification_is_about_relay(notification);
    return has_server ? text_fold(notification->server) : NULL;
}

gint64 notification_store_insert(Spool *spool, const Notification *notification, const char *body,
                                 NotificationOwner owner)
{
    g_autofree char *server_key = get_server_key(notification);
    db_run(spool,
           "INSERT OR FAIL INTO notifications (public_id, kind, severity, server_key, execution_id,"
           " load_id, incident_id, created_at, is_public_body, body)"
           " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           DB_TEXT(notification->id), DB_INT(notification->kind), DB_INT(notification->severity),
           DB_TEXT(server_key), DB_ID(owner.execution_id), DB_ID(owner.load_id),
           DB_ID(owner.incident_id), DB_INT(clock_wall_ms()),
           DB_INT(notification_is_prepared(notification)), DB_TEXT(body));
    return db_inserted_id(spool);
}

char *notification_store_get_body(Spool *spool, gint64 id)
{
    return db_string(spool, "SELECT body FROM notifications WHERE id = ?", DB_INT(id));
}

Notification *notification_store_get(Spool *spool, gint64 id)
{
    g_autofree char *body = notification_store_get_body(spool, id);
    return notification_parse(body);
}

gint64 notification_store_find_latest(Spool *spool, gint64 execution_id, NotificationKind kind)
{
    return db_int(spool, "SELECT max(id) FROM notifications WHERE execution_id = ? AND kind = ?",
                  DB_INT(execution_id), DB_INT(kind));
}

void notification_store_reassign(Spool *spool, gint64 old_execution_id, gint64 new_execution_id)
{
    db_run(spool, "UPDATE OR FAIL notifications SET execution_id = ? WHERE execution_id = ?",
           DB_INT(new_execution_id), DB_INT(old_execution_id));
}
