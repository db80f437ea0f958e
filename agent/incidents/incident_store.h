/* Stored incidents. Every array is of Incident, in the order of their ids. */
#pragma once

#include "agent/executions/load.h"
#include "agent/incidents/incident.h"
#include "agent/store/spool.h"

/* NULL if there is none, as for id 0. */
Incident *incident_store_get(Spool *spool, gint64 id);
Incident *incident_store_find_latest(Spool *spool, const char *public_id);
Incident *incident_store_find_open_outage(Spool *spool, gint64 outage_id);

GPtrArray *incident_store_list_open(Spool *spool);

/* Also those that name it as their outermost package or as their job. */
GPtrArray *incident_store_list_open_of_load(Spool *spool, gint64 load_id);

/* The open ones in which the execution has had a notification. */
GPtrArray *incident_store_list_open_of_execution(Spool *spool, gint64 execution_id);

GPtrArray *incident_store_list_closed_at(Spool *spool, gint64 load_id, gint64 closed_ms);
GPtrArray *incident_store_list_to_remind(Spool *spool, gint64 until_ms);
GPtrArray *incident_store_list_stable(Spool *spool, gint64 now_ms);
GPtrArray *incident_store_list_to_resolve(Spool *spool);

/* The id of the load's latest closed incident in the same environment; 0 without one. */
gint64 incident_store_get_previous_id(Spool *spool, const Incident *incident);

/* The id of its last late or anomaly notification that is not of its latest execution, or 0. Sets
 * `execution_id` to that notification's. It scans all notifications. */
gint64 incident_store_find_continued_problem(Spool *spool, const Incident *incident,
                                             gint64 *execution_id);

/* Inserts or updates it. */
void incident_store_save(Spool *spool, Incident *incident);

/* Updates only what a further problem changes. */
void incident_store_save_problem(Spool *spool, const Incident *incident);

/* Its latest problem, after incident_update_notification. Never NULL: a damaged one is replaced by
 * one with only the incident's own fields. */
Notification *incident_store_get_notification(Spool *spool, const Incident *incident);

/* Counts one more of this failure, and returns how many there were in the seven days to `at_ms`. */
gint64 incident_store_count_recurrence(Spool *spool, const char *failure_key, gint64 at_ms);

/* Stops expecting the load until it runs again: resolves its incidents with "NAME on SERVER
 * `reason`", and stops waiting for its open executions. Saves it. */
void incident_store_retire_load(Spool *spool, Load *load, const char *reason);
