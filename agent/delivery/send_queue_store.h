/* Pending sends, and their move to `deliveries` with a final result. A send is one notification on
 * its way to one channel. Only this directory uses these; the rest use delivery_store.h. */
#pragma once

#include "agent/delivery/dispatch.h"

/* New notifications are due at 0, so they go before an edit. */
constexpr gint64 EDIT_DUE_MS = 1;

/* A row of send_queue, with its notification. An absent text is NULL, and an absent id 0. */
typedef struct {
    gint64 notification_id, execution_id;
    gint64 attempts;
    char *public_id;
    char *body;
    bool is_public_body;
    char *summary;        /* that a model has written */
    char *edited_message; /* for a send that adds the summary: the message to edit */
    char *digest_key;
} QueuedSend;

/* Accepts NULL. */
void queued_send_free(QueuedSend *send);

typedef struct {
    gint64 notification_id;
    const char *channel;
    gint64 due_ms;
    gint64 after_notification_id; /* whose send on this channel must end first, or 0 */
    const char *digest_key;       /* NULL if it goes out alone */
    bool has_fallback;
} NewSend;

void send_queue_add(Spool *spool, const NewSend *send);

/* Records that a channel does not get a notification of a kind that it takes. */
void send_queue_add_withheld(Spool *spool, gint64 notification_id, const char *channel,
                             const char *reason);

/* Withholds a send if it is still pending. */
void send_queue_withdraw(Spool *spool, gint64 notification_id, const char *channel,
                         const char *reason);

/* NULL unless it is pending. */
QueuedSend *send_queue_get(Spool *spool, gint64 notification_id, const char *channel);

typedef struct {
    const char *channel;
    const char *const *fenced_server_keys; /* to skip; may be NULL */
    GHashTable *selected_ids;              /* a set of notification ids (gint64 *) to skip */
} SendFilter;

/* Up to `limit` QueuedSend due by `due_by_ms` that wait for no other send. */
GPtrArray *send_queue_list_due(Spool *spool, const SendFilter *filter, gint64 due_by_ms,
                               guint limit);

/* The same for those with this digest key, due or not, by notification_id. */
GPtrArray *send_queue_list_digest(Spool *spool, const SendFilter *filter, const char *digest_key,
                                  guint limit);
void send_queue_set_digest_key(Spool *spool, gint64 notification_id, const char *channel,
                               const char *digest_key);

/* What follows #/runs/ in the dashboard's address of its notification. */
char *send_queue_get_page_key(Spool *spool, const QueuedSend *send);

/* Each of these three records one attempt, and does nothing if the send has been withdrawn. This
 * one returns whether the channel's total should count it. `editable_message` may be NULL. */
[[nodiscard]] bool send_queue_record_delivered(Spool *spool, const QueuedSend *send,
                                               const char *channel, const char *editable_message);
void send_queue_record_retry(Spool *spool, const QueuedSend *send, const char *channel,
                             const char *error, gint64 due_ms);

/* Parks it. A refused edit is dropped instead, as its alert has been delivered. */
void send_queue_record_refused(Spool *spool, const QueuedSend *send, const char *channel,
                               const char *error);

void send_queue_count_delivered(Spool *spool, const char *channel, gint64 count);

/* Ends the wait for a summary of this notification's sends. If it has one, an edit is queued for
 * each message that went out without it. */
void send_queue_release(Spool *spool, gint64 notification_id);

typedef struct {
    gint64 notification_id;
    IncidentRouting incident; /* as it is now */
} FallbackSend;

/* An array of FallbackSend: a batch of what `channel` has refused or keeps failing, and with
 * `is_down` of all that waits, which `fallback` does not have. None is returned twice. */
GArray *send_queue_take_for_fallback(Spool *spool, const char *channel, const char *fallback,
                                     bool is_down);
