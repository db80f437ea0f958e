/* The mutes that `etlrelay mute` has stored. */
#pragma once

#include "agent/base/json.h"
#include "agent/store/spool.h"

/* Replaces an earlier mute of the same pattern and server. `server` and `reason` may be NULL. */
void mute_store_add(Spool *spool, const char *pattern, const char *server, gint64 until_ms,
                    const char *reason);

/* With no `server`, for every server. Returns how many were active. */
gint64 mute_store_remove(Spool *spool, const char *pattern, const char *server);

/* The active ones: [{pattern, server, until, reason}] */
cJSON *mute_store_list(Spool *spool);
