/* The named fields of a handover record. They are stored in users' databases: a new field must be
 * optional, and any other change needs a new HANDOVER_VERSION and a migration.
 *
 * The record has version, server and database, and these arrays of objects:
 *   loads       LOAD_IDENTITY_FIELDS, and for a load of this server LOAD_STATE_FIELDS,
 *               recurs_since (its first run, once it has had later ones) and history
 *   outages     id, component, error, started_at
 *   executions  EXECUTION_FIELDS, and observations, each with OBSERVATION_FIELDS
 *   incidents   INCIDENT_FIELDS, notification, and channels (channel, problem_count, is_recovered)
 *   mutes       pattern, server (empty for all), until_at, reason
 *   owed        incident_id and the public notification_id of what a closed incident has unsent
 * An id refers to another object of the same record. Times are milliseconds since 1970. */
#pragma once

#include "agent/base/json.h"

/* The record of 0.3.0, which has no version, counts as 1. */
constexpr int HANDOVER_VERSION = 2;

typedef struct HandoverField HandoverField;

extern const HandoverField *const LOAD_IDENTITY_FIELDS;
extern const HandoverField *const LOAD_STATE_FIELDS;
extern const HandoverField *const LOAD_HISTORY_FIELDS; /* only while the load has an incident */
extern const HandoverField *const EXECUTION_FIELDS;
extern const HandoverField *const OBSERVATION_FIELDS;
extern const HandoverField *const INCIDENT_FIELDS;

/* `source` and `target` are the struct that the list is named after. A member that is NULL, 0 or
 * an absent time has no field, and a missing field gives that value. */
void handover_fields_write(cJSON *object, const HandoverField *fields, const void *source);
void handover_fields_read(const cJSON *object, const HandoverField *fields, void *target);
