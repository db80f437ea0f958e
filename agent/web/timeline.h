/* The executions of a span of time, a lane for each load. */
#pragma once

#include "agent/base/json.h"
#include "agent/store/spool.h"

typedef struct {
    const GPtrArray *loads; /* of Load */
    gint64 from_ms;
    gint64 to_ms;
    guint offset;
    guint limit;
} TimelineQuery;

/* Call inside a transaction. {from, to, total, lanes: [load_to_json, and {is_sampled, runs:
 * [execution_to_outline_json]}]}. Loads with a problem come first, and the others in the order in
 * which they last ran. */
cJSON *timeline_build(Spool *spool, const TimelineQuery *query);
