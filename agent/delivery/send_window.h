/* How many sends a channel with concurrent requests may have started and not recorded in the spool.
 * Above MAX_UNRECORDED_SENDS, the delivery journal keeps the bound on what a crash repeats. */
#pragma once

#include "agent/channels/channel.h"
#include "agent/store/spool.h"

typedef struct SendWindow SendWindow;

/* What a plan has found among the channel's requests. */
typedef struct {
    guint in_flight_count, delivered_count, withdrawn_count;
} RequestCounts;

SendWindow *send_window_new(const Spool *spool, const Channel *channel);

/* Call after http_free. */
void send_window_free(SendWindow *window);

/* For the channel's requests. */
HttpQueue *send_window_get_queue(const SendWindow *window);

/* Adapts the size, and returns how many further sends to select. */
guint send_window_count_free_slots(SendWindow *window, RequestCounts counts);

/* Call after each plan has committed, before its sends start. Returns whether they may. */
bool send_window_prepare(SendWindow *window, guint request_count);
