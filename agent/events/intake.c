#include "agent/events/intake.h"

#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/events/receipt_store.h"

#include <string.h>

/* A log table's row that is this old when it is inserted comes from an archive. */
constexpr gint64 MAX_TABLE_ROW_AGE_MS = 7 * DAY_MS;
constexpr gint64 ZONE_STEP_MS = 30 * MINUTE_MS;
constexpr gint64 MAX_ZONE_OFFSET_MS = 14 * HOUR_MS;

/* An arrival, with all that can be computed before the spool is locked. */
typedef struct {
    Arrival arrival;
    Event event; /* a shallow copy, with its time corrected */
    char *body;
} Entry;

/* The events that one transaction adds to one observation. */
typedef struct {
    Observation *observation;
    bool is_new;
    GString *bodies;
} Chunk;

typedef struct {
    Spool *spool;
    const char *server;
    gint64 now_ms, next_observation_id, next_event_id;
    GPtrArray *generations; /* of the id that the last event has */
    Chunk chunk;
    GHashTable *server_sources;
} Intake;

/* A trigger records a row at once, so a difference of whole half hours is the writer's time zone.
 */
static void correct_table_time(Event *event, gint64 now_ms)
{
    const bool is_from_outbox = event->recorded_ms != NO_NUMBER;
    const gint64 age_ms = (is_from_outbox ? event->recorded_ms : now_ms) - event->at_ms;
    const gint64 offset_ms = (ABS(age_ms) + ZONE_STEP_MS / 2) / ZONE_STEP_MS * ZONE_STEP_MS;
    if (age_ms > MAX_TABLE_ROW_AGE_MS)
        event->is_history = true;
    else if (is_from_outbox && offset_ms <= MAX_ZONE_OFFSET_MS &&
             ABS(ABS(age_ms) - offset_ms) <= 10 * SECOND_MS)
        event->at_ms += age_ms < 0 ? -offset_ms : offset_ms;
}

static void clear_entry(gpointer entry)
{
    g_free(((Entry *)entry)->body);
}

static GArray *prepare_entries(const GArray *arrivals, gint64 now_ms)
{
    GArray *entries = g_array_sized_new(FALSE, FALSE, sizeof(Entry), arrivals->len);
    g_array_set_clear_func(entries, clear_entry);
    for (guint i = 0; i < arrivals->len; i++) {
        Entry entry = {.arrival = g_array_index(arrivals, Arrival, i)};
        if (entry.arrival.event) {
            entry.event = *entry.arrival.event;
            if (entry.event.seen_by == SEEN_BY_TABLE)
                correct_table_time(&entry.event, now_ms);
            entry.body = event_store(&entry.event);
        }
        g_array_append_val(entries, entry);
    }
    return entries;
}

static void flush_chunk(Intake *intake)
{
    Chunk *chunk = &intake->chunk;
    const Observation *observation = g_steal_pointer(&chunk->observation);
    if (!observation)
        return;
    observation_store_save(intake->spool, observation, chunk->is_new);
    observation_store_append_events(intake->spool, observation, chunk->bodies->str);
    g_string_truncate(chunk->bodies, 0);
    const bool has_links =
        observation->catalog_id || observation->parent_external_id ||
        ((observation->flags & FLAG_STARTED) && (observation->flags & FLAG_HAS_ERROR_SOURCE));
    const guint mask = SOURCE_BIT(observation->source) | (has_links ? SOURCE_MASK_HAS_LINKS : 0);
    const guint known_mask =
        GPOINTER_TO_UINT(g_hash_table_lookup(intake->server_sources, observation->server));
    if (!(mask & ~known_mask))
        return;
    observation_store_add_server_sources(intake->spool, observation->server, mask);
    g_hash_table_insert(intake->server_sources, g_strdup(observation->server),
                        GUINT_TO_POINTER(mask | known_mask));
}

static void begin_chunk(Intake *intake, Observation *observation, const Event *event)
{
    flush_chunk(intake);
    intake->chunk.is_new = !observation;
    if (!observation) {
        observation = observation_new(event, intake->generations);
        observation->id = observation->execution_id = intake->next_observation_id++;
        g_ptr_array_insert(intake->generations, 0, observation);
    }
    observation->last_event_id = intake->next_event_id++;
    intake->chunk.observation = observation;
}

/* A repeated start with no time of its own looks like a new run, so a recent generation counts. */
static bool is_repeat(const Intake *intake, const Event *event, const Observation *selected)
{
    for (guint i = 0; event->id && i < intake->generations->len; i++) {
        const Observation *generation = intake->generations->pdata[i];
        const gint64 until_ms = generation->last_ms + (event->has_default_time ? HOUR_MS : 0);
        if ((generation == selected ||
             (event->at_ms >= generation->first_ms && event->at_ms <= until_ms)) &&
            receipt_store_note_repeat(intake->spool, generation->id, event->id))
            return true;
    }
    return false;
}

static void add_receipt(const Intake *intake, const Entry *entry)
{
    const Event *event = &entry->event;
    Observation *observation = intake->chunk.observation;
    observation->flags |= FLAG_HAS_RECEIPTS | (intake->server ? FLAG_FROM_OUTBOX : 0);
    const char *history_reason = event->is_history ? REASON_HISTORY : NULL;
    receipt_store_insert(
        intake->spool,
        &(Receipt){.observation_id = observation->id,
                   .event_id = observation->last_event_id,
                   .deduplication_key = event->id,
                   .is_start = event->kind == EVENT_RUN_STARTED,
                   .reason = event->replay_of ? "another relay had dealt with it" : history_reason,
                   .server = event->replay_of ? NULL : intake->server,
                   .outbox_id = entry->arrival.outbox_id});
}

static bool has_same_identity(const Event *a, const Event *b)
{
    return a && a->seen_by == b->seen_by && strcmp(a->execution_id, b->execution_id) == 0 &&
           strcmp(a->package, b->package) == 0 && strcmp(a->server, b->server) == 0 &&
           g_strcmp0(a->package_digest, b->package_digest) == 0;
}

static void add_event(Intake *intake, const Entry *entry, const Event *previous)
{
    const Event *event = &entry->event;
    if (!has_same_identity(previous, event)) {
        flush_chunk(intake);
        g_clear_pointer(&intake->generations, g_ptr_array_unref);
        intake->generations = observation_store_list_generations(intake->spool, event);
    }
    Observation *observation = observation_select_generation(intake->generations, event);
    if (is_repeat(intake, event, observation))
        return;
    if (!observation || observation != intake->chunk.observation)
        begin_chunk(intake, observation, event);
    observation_add_event(intake->chunk.observation, event, intake->now_ms);
    if (intake->chunk.bodies->len)
        g_string_append_c(intake->chunk.bodies, '\n');
    g_string_append(intake->chunk.bodies, entry->body);
    if (event->id)
        add_receipt(intake, entry);
}

static void quarantine_row(const Intake *intake, const Arrival *arrival)
{
    g_autofree char *key = text_digest(intake->server, arrival->deduplication_key, NULL);
    receipt_store_quarantine(intake->spool, &(Receipt){.deduplication_key = key,
                                                       .reason = arrival->error,
                                                       .server = intake->server,
                                                       .outbox_id = arrival->outbox_id});
}

bool intake_append(Spool *spool, const char *server, const GArray *arrivals, GError **error)
{
    const gint64 now_ms = clock_wall_ms();
    g_autoptr(GArray) entries = prepare_entries(arrivals, now_ms);
    g_autoptr(GString) bodies = g_string_new(NULL);
    g_autoptr(GHashTable) server_sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    spool_begin(spool, SPOOL_WRITE);
    Intake intake = {.spool = spool,
                     .server = server,
                     .now_ms = now_ms,
                     .next_observation_id = observation_store_get_next_id(spool),
                     .next_event_id = observation_store_get_next_event_id(spool),
                     .chunk.bodies = bodies,
                     .server_sources = server_sources};
    const Event *previous = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        if (!entry->arrival.event) {
            quarantine_row(&intake, &entry->arrival);
            continue;
        }
        add_event(&intake, entry, previous);
        previous = &entry->event;
    }
    flush_chunk(&intake);
    g_clear_pointer(&intake.generations, g_ptr_array_unref);
    return spool_commit(spool, error);
}
