#include "agent/servers/handover_fields.h"

#include "agent/base/text.h"
#include "agent/executions/execution.h"
#include "agent/executions/load.h"
#include "agent/incidents/incident.h"

#include <string.h>

/* A number of any width is copied as the first bytes of a gint64. */
static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef enum : guint8 { FIELD_TEXT, FIELD_NUMBER, FIELD_TIME } FieldType;

struct HandoverField {
    const char *name; /* NULL ends a list */
    FieldType type;
    gsize offset, size;
};

#define MEMBER(Struct, member) offsetof(Struct, member), sizeof(((Struct *)nullptr)->member)

const HandoverField *const LOAD_IDENTITY_FIELDS = (const HandoverField[]){
    {"id", FIELD_NUMBER, MEMBER(Load, id)},
    {"is_job", FIELD_NUMBER, MEMBER(Load, is_job)},
    {"name", FIELD_TEXT, MEMBER(Load, name)},
    {"name_key", FIELD_TEXT, MEMBER(Load, name_key)},
    {"project", FIELD_TEXT, MEMBER(Load, project)},
    {"project_key", FIELD_TEXT, MEMBER(Load, project_key)},
    {"job_id", FIELD_TEXT, MEMBER(Load, job_id)},
    {},
};

const HandoverField *const LOAD_STATE_FIELDS = (const HandoverField[]){
    {"job", FIELD_TEXT, MEMBER(Load, job)},
    {"has_several_jobs", FIELD_NUMBER, MEMBER(Load, has_several_jobs)},
    {"baseline_steps", FIELD_TEXT, MEMBER(Load, baseline_steps)},
    {"agent_state", FIELD_NUMBER, MEMBER(Load, agent_state)},
    {"miss_count", FIELD_NUMBER, MEMBER(Load, miss_count)},
    {"missed_window", FIELD_TEXT, MEMBER(Load, missed_window)},
    {"recovered_at", FIELD_TIME, MEMBER(Load, recovered_ms)},
    {"relapse_count", FIELD_NUMBER, MEMBER(Load, relapse_count)},
    {"retired_at", FIELD_TIME, MEMBER(Load, retired_ms)},
    {},
};

/* These change with every run, and each change rewrites the whole record. */
const HandoverField *const LOAD_HISTORY_FIELDS = (const HandoverField[]){
    {"succeeded_at", FIELD_TIME, MEMBER(Load, succeeded_ms)},
    {"outcome_history", FIELD_NUMBER, MEMBER(Load, outcome_history)},
    {},
};

const HandoverField *const EXECUTION_FIELDS = (const HandoverField[]){
    {"id", FIELD_NUMBER, MEMBER(Execution, id)},
    {"load_id", FIELD_NUMBER, MEMBER(Execution, load_id)},
    {"incident_id", FIELD_NUMBER, MEMBER(Execution, incident_id)},
    {"flags", FIELD_NUMBER, MEMBER(Execution, flags)},
    {"abandoned_at", FIELD_TIME, MEMBER(Execution, abandoned_ms)},
    {"notified_kinds", FIELD_NUMBER, MEMBER(Execution, notified_kinds)},
    {"reported_problems", FIELD_TEXT, MEMBER(Execution, reported_problems)},
    {},
};

const HandoverField *const OBSERVATION_FIELDS = (const HandoverField[]){
    {"public_key", FIELD_TEXT, MEMBER(Observation, public_key)},
    {"source", FIELD_NUMBER, MEMBER(Observation, source)},
    {"package", FIELD_TEXT, MEMBER(Observation, package)},
    {"package_key", FIELD_TEXT, MEMBER(Observation, package_key)},
    {"external_id", FIELD_TEXT, MEMBER(Observation, external_id)},
    {"catalog_id", FIELD_TEXT, MEMBER(Observation, catalog_id)},
    {"project", FIELD_TEXT, MEMBER(Observation, project)},
    {"project_key", FIELD_TEXT, MEMBER(Observation, project_key)},
    {"environment", FIELD_TEXT, MEMBER(Observation, environment)},
    {"environment_key", FIELD_TEXT, MEMBER(Observation, environment_key)},
    {"job_id", FIELD_TEXT, MEMBER(Observation, job_id)},
    {"started_at", FIELD_TIME, MEMBER(Observation, started_ms)},
    {},
};

const HandoverField *const INCIDENT_FIELDS = (const HandoverField[]){
    {"id", FIELD_NUMBER, MEMBER(Incident, id)},
    {"public_id", FIELD_TEXT, MEMBER(Incident, public_id)},
    {"load_id", FIELD_NUMBER, MEMBER(Incident, load_id)},
    {"outage_id", FIELD_NUMBER, MEMBER(Incident, outage_id)},
    {"environment_key", FIELD_TEXT, MEMBER(Incident, environment_key)},
    {"root_load_id", FIELD_NUMBER, MEMBER(Incident, root_load_id)},
    {"job_load_id", FIELD_NUMBER, MEMBER(Incident, job_load_id)},
    {"job_step", FIELD_TEXT, MEMBER(Incident, job_step)},
    {"pending_steps", FIELD_TEXT, MEMBER(Incident, pending_steps)},
    {"skipped_steps", FIELD_TEXT, MEMBER(Incident, skipped_steps)},
    {"kind", FIELD_NUMBER, MEMBER(Incident, kind)},
    {"severity", FIELD_NUMBER, MEMBER(Incident, severity)},
    {"flags", FIELD_NUMBER, MEMBER(Incident, flags)},
    {"source", FIELD_NUMBER, MEMBER(Incident, source)},
    {"signature", FIELD_TEXT, MEMBER(Incident, signature)},
    {"execution_id", FIELD_NUMBER, MEMBER(Incident, execution_id)},
    {"problem_count", FIELD_NUMBER, MEMBER(Incident, problem_count)},
    {"alert_number", FIELD_NUMBER, MEMBER(Incident, alert_number)},
    {"opened_at", FIELD_TIME, MEMBER(Incident, opened_ms)},
    {"last_at", FIELD_TIME, MEMBER(Incident, last_ms)},
    {"previous_at", FIELD_TIME, MEMBER(Incident, previous_ms)},
    {"recorded_at", FIELD_TIME, MEMBER(Incident, recorded_ms)},
    {"previous_at", FIELD_TIME, MEMBER(Incident, previous_ms)},
    {"alerted_at", FIELD_TIME, MEMBER(Incident, alerted_ms)},
    {"started_late_at", FIELD_TIME, MEMBER(Incident, started_late_ms)},
    {"stable_at", FIELD_TIME, MEMBER(Incident, stable_ms)},
    {"closed_at", FIELD_TIME, MEMBER(Incident, closed_ms)},
    {"acked_at", FIELD_TIME, MEMBER(Incident, acked_ms)},
    {"remind_at", FIELD_TIME, MEMBER(Incident, remind_ms)},
    {"suppression_reason", FIELD_TEXT, MEMBER(Incident, suppression_reason)},
    {"pending_resolution", FIELD_TEXT, MEMBER(Incident, pending_resolution)},
    {"note", FIELD_TEXT, MEMBER(Incident, note)},
    {},
};

static gint64 get_absent_number(const HandoverField *field)
{
    return field->type == FIELD_TIME ? NO_NUMBER : 0;
}

void handover_fields_write(cJSON *object, const HandoverField *fields, const void *source)
{
    for (const HandoverField *field = fields; field->name; field++) {
        const void *member = (const char *)source + field->offset;
        if (field->type == FIELD_TEXT) {
            if (*(char *const *)member)
                json_add_text(object, field->name, *(char *const *)member);
            continue;
        }
        gint64 number = 0;
        memcpy(&number, member, field->size);
        if (number != get_absent_number(field))
            json_add_integer(object, field->name, number);
    }
}

void handover_fields_read(const cJSON *object, const HandoverField *fields, void *target)
{
    for (const HandoverField *field = fields; field->name; field++) {
        void *member = (char *)target + field->offset;
        if (field->type == FIELD_TEXT) {
            text_replace(member, g_strdup(json_text(object, field->name)));
            continue;
        }
        const gint64 stored = json_integer(object, field->name);
        const gint64 number = stored == NO_NUMBER ? get_absent_number(field) : stored;
        memcpy(member, &number, field->size);
    }
}
