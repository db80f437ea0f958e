/* The one owner of a channel's retries, order and rate limit. Each channel has its own, so none
 * waits for another. It plans inside a transaction, and acts once that has committed. */
#pragma once

#include "agent/channels/channel.h"
#include "agent/store/spool.h"

typedef struct ChannelSender ChannelSender;

/* Called inside channel_sender_plan's transaction. `error` is NULL when the channel works. A
 * permanent error lasts until someone changes something. */
typedef void (*ReportChannelHealth)(Spool *spool, const char *relay_name, const Channel *channel,
                                    const char *error, bool is_permanent);

/* Whatever it points to outlives the sender. */
typedef struct {
    Spool *spool;
    Http *http;
    const char *relay_name;
    ReportChannelHealth report_health;
    bool once; /* a send that fails is left for the next process */
} ChannelSenderSettings;

/* Call inside a transaction. */
ChannelSender *channel_sender_new(Channel *channel, const ChannelSenderSettings *settings);
void channel_sender_free(ChannelSender *sender);

/* Its next plan only reads what an earlier sender of the channel has stored. */
void channel_sender_hold(ChannelSender *sender);

/* Records the sends that have ended and, with `may_start`, selects the next. It skips the servers
 * in `fenced_server_keys`: NULL, or a NULL-terminated list of text_fold of their names. */
void channel_sender_plan(ChannelSender *sender, bool may_start,
                         const char *const *fenced_server_keys);

/* Call only after the plan's transaction has committed. With `may_start`, starts the selected
 * sends. Returns whether one has ended at once, so that there is more to plan. */
bool channel_sender_act(ChannelSender *sender, bool may_start);

/* Whether a send is selected, in flight or unrecorded. */
bool channel_sender_is_sending(const ChannelSender *sender);

/* With `once`: whether there is anything left that this process will try. */
bool channel_sender_is_busy(const ChannelSender *sender);
