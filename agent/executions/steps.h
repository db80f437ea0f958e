/* How long each task of a run took. A task in a loop counts with the sum of its passes. Tasks of
 * one name are distinguished by their source_id. */
#pragma once

#include "agent/events/event.h"

typedef struct Steps Steps;

Steps *steps_new(void);
void steps_free(Steps *steps);

/* Takes any event of the run, in order of time. */
void steps_add(Steps *steps, const Event *event);

guint steps_get_count(const Steps *steps);

/* How many times tasks of this name have begun so far. */
guint steps_get_pass_count(const Steps *steps, const char *task);

/* An array of {task, status, duration_ms}, in the order that the tasks first appeared. While the
 * run is open, `now_ms` is the time up to which an open pass counts, and its status is running;
 * else NO_NUMBER. With `has_start_times`, each also has started_at. */
cJSON *steps_to_json(const Steps *steps, gint64 now_ms, bool has_start_times);
