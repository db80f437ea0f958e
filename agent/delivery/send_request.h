/* One message on its way to a channel: a single notification, or a digest of several. */
#pragma once

#include "agent/delivery/send_queue_store.h"

typedef struct {
    Send send;                  /* first, so that its address is the request's */
    GPtrArray *queued_sends;    /* of QueuedSend; never empty */
    Notification *notification; /* most are parsed at the start, or never; NULL if damaged */
    char *url;                  /* in the dashboard; may be NULL */
    bool is_started;
    bool is_recorded; /* in the latest plan, which may have failed to commit */
} SendRequest;

/* Call inside a transaction. Takes `first`, and whatever goes into one digest with it. Adds their
 * ids to filter->selected_ids. */
SendRequest *send_request_new(Spool *spool, const Channel *channel, QueuedSend *first,
                              const SendFilter *filter);
void send_request_free(SendRequest *request);

void send_request_add_ids(const SendRequest *request, GHashTable *selected_ids);
void send_request_start(SendRequest *request, Channel *channel, Http *http, HttpQueue *queue);
