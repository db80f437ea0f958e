/* Stored notifications. A body is written once. */
#pragma once

#include "agent/notifications/notification.h"
#include "agent/store/spool.h"

/* What a notification is about. Each id may be 0. */
typedef struct {
    gint64 execution_id, load_id, incident_id;
} NotificationOwner;

/* `body` is notification_serialize of it. Returns the row's id. */
gint64 notification_store_insert(Spool *spool, const Notification *notification, const char *body,
                                 NotificationOwner owner);

/* NULL if there is none, or it is damaged. */
Notification *notification_store_get(Spool *spool, gint64 id);

/* As it is stored; NULL if there is none. */
char *notification_store_get_body(Spool *spool, gint64 id);

/* The id of the execution's latest notification of that kind; 0 if there is none. */
gint64 notification_store_find_latest(Spool *spool, gint64 execution_id, NotificationKind kind);

/* When two executions turn out to be one. */
void notification_store_reassign(Spool *spool, gint64 old_execution_id, gint64 new_execution_id);
