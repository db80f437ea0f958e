/* How far each channel has been notified of each incident. A cache reads an incident's rows once,
 * and writes those that changed when it is freed. */
#pragma once

#include "agent/store/spool.h"

typedef struct {
    gint64 problem_count;   /* 0 if it has had no problem of the incident */
    gint64 notification_id; /* the latest that was queued for it; 0 if none was */
    bool is_recovered;
} IncidentChannel;

/* For one write transaction. */
typedef struct IncidentChannelCache IncidentChannelCache;

IncidentChannelCache *incident_channel_cache_new(Spool *spool);
void incident_channel_cache_free(IncidentChannelCache *cache);

/* All zero for `incident_id` 0. */
IncidentChannel incident_channel_get(IncidentChannelCache *cache, gint64 incident_id,
                                     const char *channel);
void incident_channel_set(IncidentChannelCache *cache, gint64 incident_id, const char *channel,
                          IncidentChannel state);
