/* The entries of a report's lists. Each function appends one to `list`. */
#pragma once

#include "agent/incidents/incident.h"
#include "agent/report/report_failure.h"

/* For a job, adds the ids of the executions that its failed steps ran to `covered_ids`, a set that
 * owns its gint64 keys. */
void report_entry_add_failure(cJSON *list, Spool *spool, const ReportFailure *failure,
                              GHashTable *covered_ids);

void report_entry_add_incident(cJSON *list, Spool *spool, const Incident *incident,
                               const Notification *problem);
