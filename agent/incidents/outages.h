/* Opens and closes the incidents of servers, sources and channels that do not work, from what
 * outage_store_record has stored. Call each function inside a write transaction. */
#pragma once

#include "agent/incidents/evaluator.h"

/* It owns nothing. */
typedef struct {
    const char *relay_name;
    const char *const *server_names; /* of the [server] sections; ends in NULL */
    const GPtrArray *channels;       /* of Channel */
    gint64 outage_after_ms;
    bool once;
} OutageSettings;

/* A ReportChannelHealth. */
void outages_record_channel_health(Spool *spool, const char *relay_name, const Channel *channel,
                                   const char *error, bool is_permanent);

/* At the start and after a reload: ends the outages of components that are no longer configured. */
void outages_clear_unconfigured(Spool *spool, const OutageSettings *settings);

void outages_update_incidents(Spool *spool, const OutageSettings *settings, Evaluator *evaluator,
                              Dispatcher *dispatcher);

/* Queues for each channel's fallback what the channel cannot deliver. */
void outages_dispatch_to_fallbacks(Spool *spool, const OutageSettings *settings,
                                   Evaluator *evaluator, Dispatcher *dispatcher);

/* At the start: sends a notification if the previous spool was lost. */
void outages_notify_spool_loss(Spool *spool, const OutageSettings *settings,
                               Dispatcher *dispatcher);
