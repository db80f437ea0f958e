/* SSIS raises a child's error again in its master's handlers, with the same source_id. Outside the
 * catalog, that may be all that links the two. These functions are pure, and each array is of one
 * observation's Event in order of time. */
#pragma once

#include "agent/events/event.h"

/* Equal for an error and its propagated copies; 0 unless `event` is an error with a source_id. */
gint64 error_propagation_compute_hash(const char *server_key, const Event *event);

/* The hash of the last error that has one, or 0. */
gint64 error_propagation_compute_last_hash(const char *server_key, const GPtrArray *events);

/* Whether the master was running the child when both logged the child's last error. */
bool error_propagation_shows_master(const GPtrArray *master_events, const GPtrArray *child_events);
