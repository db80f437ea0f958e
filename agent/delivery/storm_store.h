#pragma once

#include "agent/delivery/storm.h"
#include "agent/store/spool.h"

/* All zero if there is none. */
Storm storm_store_get(Spool *spool, const char *channel, const char *key);
void storm_store_save(Spool *spool, const char *channel, const char *key, const Storm *storm);
