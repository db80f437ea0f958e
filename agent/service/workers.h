/* The parts of the service that have calls in flight, for one version of the settings. */
#pragma once

#include "agent/delivery/channel_sender.h"
#include "agent/delivery/heartbeat.h"
#include "agent/delivery/summarizer.h"
#include "agent/incidents/outages.h"
#include "agent/servers/server_worker.h"
#include "agent/service/settings.h"

/* How long a stop waits for the calls in flight. */
constexpr gint64 STOP_TIMEOUT_MS = 3000;

typedef struct {
    const Settings *settings;
    Spool *spool;
    bool once;
    Http *http;
    Heartbeat *heartbeat;
    Summarizer *summarizer;
    GPtrArray *senders;        /* of ChannelSender, in the order of settings->channels */
    GPtrArray *server_workers; /* in the order of settings->servers; empty until started */
} Workers;

/* Call inside a transaction. `settings` must outlive the result. */
Workers *workers_new(const Settings *settings, Spool *spool, bool once);

/* Every server worker must have been joined. */
void workers_free(Workers *workers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workers, workers_free)

void workers_start_servers(Workers *workers);

/* Joins and removes the server workers that end by `deadline_ms`. Returns how many of them failed.
 */
guint workers_join_servers(Workers *workers, gint64 deadline_ms);

/* Whether a send is selected, in flight or unrecorded. */
bool workers_are_sending(const Workers *workers);

/* With `once`: whether events may still come from an outbox. */
bool workers_are_draining(const Workers *workers);

/* With `once`: whether this process will yet try a send or wait for a summary. */
bool workers_have_pending_sends(const Workers *workers);

/* Inside a transaction: records the sends that have ended and, with `may_start`, selects the next.
 * Returns the keys of the servers that it skipped because their lease is in doubt. */
GStrv workers_plan_sends(Workers *workers, bool may_start);

/* After that transaction has committed. Returns whether a send has ended. */
bool workers_start_sends(Workers *workers, GStrv fenced_server_keys);

OutageSettings workers_get_outage_settings(const Workers *workers);

/* Inside a transaction: parks the sends of channels that the settings no longer have, and ends the
 * outages of those and of such servers. */
void workers_clean_up_unconfigured(const Workers *workers);
