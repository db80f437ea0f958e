/* One source's record of one execution. */
#pragma once

#include "agent/base/clock.h"
#include "agent/events/status_flags.h"

/* How far apart two sources' times for one moment can be: the job history counts whole seconds. */
constexpr gint64 SOURCE_TIME_TOLERANCE_MS = 2 * SECOND_MS;

#define SOURCE_BIT(source) (1U << (source))

#define REASON_HISTORY "it happened before the first collection"

/* In a server's mask of sources: some observation may have a master. */
constexpr guint SOURCE_MASK_HAS_LINKS = SOURCE_BIT(SEEN_BY_AGENT + 1);

/* An absent text is NULL, and an absent time NO_NUMBER. */
typedef struct {
    gint64 id; /* 0 until stored */
    gint64 execution_id;
    char *public_key; /* names it in the dashboard's addresses, and seeds notification ids */
    SeenBy source;
    char *server;
    char *package; /* or the job */
    char *package_key;
    gint64 name_hash;
    char *external_id; /* the event's execution_id */
    gint64 external_id_hash;
    StatusFlags flags;
    gint64 first_ms, last_ms;       /* of its events */
    gint64 started_ms, finished_ms; /* the earliest start and the earliest end */
    gint64 recorded_ms; /* when the outbox, or else the spool, got the event at last_ms */
    gint64 stored_ms;   /* when the spool last got an event, by the relay's clock */
    gint64 event_count;
    gint64 last_event_id;
    char *catalog_id; /* server_execution_id; never that of a job's step, and never "0" */
    char *parent_external_id;
    char *project, *project_key;
    char *environment, *environment_key;
    char *job_id;
    gint64 last_error_ms;
} Observation;

/* `server` is in any letter case, and `name_key` is folded. */
gint64 compute_name_hash(const char *server, const char *name_key, bool is_job);
gint64 compute_external_id_hash(const char *external_id);

/* An observation with the event's identity and no events. Its public_key differs from those of
 * `generations`, the earlier observations of that id. */
Observation *observation_new(const Event *event, const GPtrArray *generations);
void observation_free(Observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)

void observation_add_event(Observation *observation, const Event *event, gint64 now_ms);

/* Of the observations that have the event's server, package and id, returns the one that
 * the event belongs to; NULL if it begins a new generation of that id. */
Observation *observation_select_generation(const GPtrArray *generations, const Event *event);
