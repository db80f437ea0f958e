/* A channel formats a notification, sends it and classifies the reply. Retries, order and pace
 * belong to the ChannelSender. To add a type, put NAME.c in types/ and define NAME_channel in it.
 */
#pragma once

#include "agent/config/components.h"
#include "agent/config/scope.h"
#include "agent/http/http.h"
#include "agent/notifications/notification.h"

typedef struct Channel Channel;

typedef enum {
    SEND_UNFINISHED,
    SEND_DELIVERED,
    SEND_RETRY,   /* may work later */
    SEND_REFUSED, /* will not work until someone changes something */
} SendResult;

/* One attempt. */
typedef struct {
    Channel *channel;
    Http *http;
    const Notification *notification;
    /* For a type with takes_json, these may replace `notification`: its public JSON, and its id. */
    const char *json, *json_id;
    HttpQueue *queue; /* with it, a send of one request may be withdrawn; may be NULL */
    bool tried_before;
    const char *edits; /* an earlier `editable_as`: change that message, don't send a new one */

    bool is_withdrawn; /* nothing was sent, and no result will come */
    SendResult result;
    char *problem;
    gint64 wait_ms;    /* with SEND_RETRY: the pause that the service asked for */
    bool reached_some; /* it failed for only some of its readers, so the channel works */
    char *editable_as; /* with SEND_DELIVERED */
} Send;

typedef struct {
    const char *name;
    const Setting *settings;
    NotificationKinds kinds; /* all that it can carry */
    bool is_pager;           /* its alerts stay open, so it gets recoveries whatever notify says */
    bool wants_errors;       /* a failure then has `errors`: all of its master package's run */
    /* For a channel that people read: how many characters of names one message can list. */
    gsize digest_room;
    bool takes_json; /* it sends the public JSON as it is, so a stored body need not be parsed */
    bool can_edit;   /* so a notification need not wait for its summary */
    bool is_delivered_on_2xx; /* whatever the body, and a send is one request */
    guint at_once;

    /* Sets the channel's state and pace, or adds a fault to its section. May be NULL. */
    void (*open)(Channel *channel);
    GDestroyNotify free_state;

    /* Whether a send could start now without blocking the relay. NULL if always. */
    bool (*is_ready)(void);

    /* Both end in send_finish, at once or from a reply. A probe shows nothing to anyone. */
    void (*send)(Send *send);
    void (*probe)(Send *send);
} ChannelType;

struct Channel {
    const ChannelType *type;
    const char *name;
    const Section *section;
    NotificationKinds kinds;
    Scope *scope;
    const Channel *fallback; /* may be NULL */
    bool only_fallback;      /* it gets nothing but what another cannot deliver */
    char *component;         /* its name among those that can have an outage */
    bool show_values;
    const char *dashboard_url; /* ends in a slash; may be NULL */

    void *state;
    gint64 gap_ms;    /* from one reply to the next request */
    guint per_minute; /* 0 for no limit */
    char *memory;     /* the type's own text; the ChannelSender keeps it across restarts */
};

/* NULL if the section has faults. Without `for_sending`, secrets may be missing. */
Channel *channel_new(Section *section, bool for_sending);
void channel_free(Channel *channel);

/* Resolves `fallback` among an array of Channel, or adds faults to their sections. */
void channels_link(GPtrArray *channels);

/* NULL if the array has none of that name. */
Channel *channel_named(const GPtrArray *channels, const char *name);

/* It is spared repeats, and gets reminders and digests. Any other gets each notification. */
bool channel_is_for_people(const Channel *channel);

bool channel_wants(const Channel *channel, NotificationKind kind, const Target *target);

void send_finish(Send *send, SendResult result, const char *format, ...) G_GNUC_PRINTF(3, 4);
void send_delivered(Send *send);

/* For a JSON API's reply that is not the one hoped for. A refusal parks the notification, with
 * `advice`. An outage may pass, and so may a redirect or a proxy's page: those are retried. */
void send_failed(Send *send, const HttpReply *reply, const char *advice);

/* For a command: returns when the attempt has ended. */
void send_await(Send *send);

/* Frees what the attempt produced. */
void send_clear(Send *send);

/* Starts a request with the channel's authorities; `done` gets the Send. */
void send_request(Send *send, HttpRequest request, HttpDone done);
