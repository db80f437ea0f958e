#include "agent/events/observation.h"

#include "agent/base/text.h"

/* An event this long after a run's end belongs to another run. */
constexpr gint64 MAX_DELAY_AFTER_END_MS = 10 * MINUTE_MS;
/* Handlers and a procedure call can both report one start. */
constexpr gint64 MAX_REPEATED_START_MS = MINUTE_MS;
/* A package logs errors while it is validated, before its start. */
constexpr gint64 MAX_VALIDATION_MS = HOUR_MS;
/* The longest gap in a run with no start, by whether its id is likely to be reused. */
constexpr gint64 MAX_GAP_MS = HOUR_MS;
constexpr gint64 MAX_GUID_GAP_MS = 12 * HOUR_MS;

gint64 compute_name_hash(const char *server, const char *name_key, bool is_job)
{
    g_autofree char *server_key = text_fold(server);
    return text_hash(is_job ? "job" : "package", server_key, name_key, NULL);
}

gint64 compute_external_id_hash(const char *external_id)
{
    g_autofree char *key = text_fold(external_id);
    return text_hash(key, NULL);
}

/* It depends on the events alone, so that a standby gives a notification the same id. */
static char *compute_public_key(const Event *event, const char *package_key,
                                const GPtrArray *generations)
{
    guint simultaneous_count = 0;
    for (guint i = 0; i < generations->len; i++)
        simultaneous_count += ((Observation *)generations->pdata[i])->first_ms == event->at_ms;
    g_autofree char *server_key = text_fold(event->server);
    g_autofree char *id_key = text_fold(event->execution_id);
    g_autofree char *generation =
        generations->len
            ? g_strdup_printf("%" G_GINT64_FORMAT " %u", event->at_ms, simultaneous_count)
            : NULL;
    return text_digest(server_key, id_key, package_key, generation, NULL);
}

Observation *observation_new(const Event *event, const GPtrArray *generations)
{
    char *package_key = event_compute_name_key(event->package, event->package_digest);
    Observation *observation = g_new(Observation, 1);
    *observation = (Observation){
        .public_key = compute_public_key(event, package_key, generations),
        .source = event->seen_by,
        .server = g_strdup(event->server),
        .package = g_strdup(event->package),
        .package_key = package_key,
        .name_hash = compute_name_hash(event->server, package_key, event->seen_by == SEEN_BY_AGENT),
        .external_id = g_strdup(event->execution_id),
        .external_id_hash = compute_external_id_hash(event->execution_id),
        .first_ms = event->at_ms,
        .last_ms = event->at_ms,
        .started_ms = NO_NUMBER,
        .finished_ms = NO_NUMBER,
        .last_error_ms = NO_NUMBER};
    return observation;
}

void observation_free(Observation *observation)
{
    char *texts[] = {
        observation->public_key,         observation->server,          observation->package,
        observation->package_key,        observation->external_id,     observation->catalog_id,
        observation->parent_external_id, observation->project,         observation->project_key,
        observation->environment,        observation->environment_key, observation->job_id};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(observation);
}

static void set_earliest(gint64 *time_ms, gint64 at_ms)
{
    if (*time_ms == NO_NUMBER || at_ms < *time_ms)
        *time_ms = at_ms;
}

static void add_identity(Observation *observation, const Event *event)
{
    if (event->seen_by != SEEN_BY_AGENT && g_strcmp0(event->server_execution_id, "0") != 0)
        text_set_if_absent(&observation->catalog_id, event->server_execution_id);
    text_set_if_absent(&observation->parent_external_id, event->parent_execution_id);
    text_set_if_absent(&observation->job_id, event->job_id);
    if (event->project && !observation->project) {
        observation->project = g_strdup(event->project);
        observation->project_key = event_compute_name_key(event->project, event->project_digest);
    }
    if (event->environment && !observation->environment) {
        observation->environment = g_strdup(event->environment);
        observation->environment_key =
            event_compute_name_key(event->environment, event->environment_digest);
    }
}

void observation_add_event(Observation *observation, const Event *event, gint64 now_ms)
{
    add_identity(observation, event);
    observation->flags |= status_flags_from_event(event);
    if (event->kind == EVENT_ERROR && event->source_id && event->seen_by == SEEN_BY_PACKAGE)
        observation->flags |= FLAG_HAS_ERROR_SOURCE;
    if (event->kind == EVENT_RUN_STARTED)
        set_earliest(&observation->started_ms, event->at_ms);
    if (event->kind == EVENT_RUN_FINISHED)
        set_earliest(&observation->finished_ms, event->at_ms);
    if (event->kind == EVENT_ERROR)
        observation->last_error_ms = MAX(observation->last_error_ms, event->at_ms);
    if (event->at_ms >= observation->last_ms)
        observation->recorded_ms = event->recorded_ms == NO_NUMBER ? now_ms : event->recorded_ms;
    observation->first_ms = MIN(observation->first_ms, event->at_ms);
    observation->last_ms = MAX(observation->last_ms, event->at_ms);
    observation->stored_ms = now_ms;
    observation->event_count++;
}

static gint64 get_max_gap_ms(const Event *event)
{
    return event->seen_by >= SEEN_BY_CATALOG || g_uuid_string_is_valid(event->execution_id)
               ? MAX_GUID_GAP_MS
               : MAX_GAP_MS;
}

static bool is_after_run(const Observation *run, const Event *event)
{
    const bool is_start = event->kind == EVENT_RUN_STARTED;
    const bool has_start = run->started_ms != NO_NUMBER;
    if (run->finished_ms != NO_NUMBER && is_start && has_start)
        return event->at_ms >= run->finished_ms &&
               (event->at_ms > run->started_ms || event->has_default_time);
    /* A first start may arrive late, with the time of its arrival. */
    if (run->finished_ms != NO_NUMBER)
        return event->at_ms - run->finished_ms >
               (is_start ? SOURCE_TIME_TOLERANCE_MS : MAX_DELAY_AFTER_END_MS);
    if (has_start)
        return is_start && event->at_ms - run->last_ms > MAX_REPEATED_START_MS;
    /* A script may report nothing but its errors. */
    return run->last_error_ms != NO_NUMBER &&
           event->at_ms - run->last_ms >
               (is_start ? MAX_DELAY_AFTER_END_MS : get_max_gap_ms(event));
}

static bool is_before_run(const Observation *run, const Event *event)
{
    if (run->started_ms == NO_NUMBER)
        return event->kind != EVENT_RUN_STARTED &&
               run->first_ms - event->at_ms > get_max_gap_ms(event);
    const bool is_boundary = event->kind <= EVENT_RUN_FINISHED;
    return run->started_ms - event->at_ms >
           (is_boundary ? MAX_DELAY_AFTER_END_MS : MAX_VALIDATION_MS);
}

/* Prefers the last generation that began by `at_ms`, and else the first that began after it. */
static bool is_nearer(const Observation *candidate, const Observation *best, gint64 at_ms)
{
    if ((candidate->first_ms <= at_ms) != (best->first_ms <= at_ms))
        return candidate->first_ms <= at_ms;
    return ABS(candidate->first_ms - at_ms) < ABS(best->first_ms - at_ms);
}

Observation *observation_select_generation(const GPtrArray *generations, const Event *event)
{
    Observation *best = NULL;
    gint64 latest_start_ms = NO_NUMBER;
    for (guint i = 0; i < generations->len; i++) {
        Observation *candidate = generations->pdata[i];
        if (candidate->source != event->seen_by)
            continue;
        if (candidate->first_ms <= event->at_ms)
            latest_start_ms = MAX(latest_start_ms, candidate->first_ms);
        if (!is_after_run(candidate, event) && !is_before_run(candidate, event) &&
            (!best || is_nearer(candidate, best, event->at_ms)))
            best = candidate;
    }
    /* A run that never ended is over once a later generation has begun. */
    return best && best->first_ms >= latest_start_ms ? best : NULL;
}
