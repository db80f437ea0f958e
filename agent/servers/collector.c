#include "agent/servers/collector.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"

constexpr guint BATCH_ROWS = 500;
constexpr gint64 BACKOFF_FACTOR = 4;
constexpr gint64 MAX_BACKOFF_MS = MINUTE_MS;
constexpr gint64 PASSES_PER_INVENTORY = 5;
constexpr gint64 MAX_INVENTORY_AGE_MS = 10 * SECOND_MS;

/* The state of one source across passes. */
typedef struct {
    const Source *source;
    guint limit;
    gint64 backoff_until_ms;
    bool is_active; /* in this pass: it is not excluded, backing off, waiting or failed */
    Survey survey;
    Left left;
} SourceReader;

struct Collector {
    const Server *server;
    bool once;
    gint64 interval_ms;
    gint64 due_ms;
    gint64 inventory_due_ms;
    SourceReader readers[SOURCE_KINDS];
    CollectionResult result;
};

typedef bool (*Step)(Collector *collector, SourceReader *reader, Tds *tds, GError **error);

Collector *collector_new(const Server *server, bool once)
{
    Collector *collector = g_new(Collector, 1);
    *collector = (Collector){.server = server,
                             .once = once,
                             .interval_ms = section_integer(server->section, "collect_every"),
                             .result.has_more = true};
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        collector->readers[kind] =
            (SourceReader){.source = &server->sources[kind], .limit = BATCH_ROWS};
    return collector;
}

void collector_free(Collector *collector)
{
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        g_free(collector->result.errors[kind]);
    cJSON_Delete(collector->result.job_inventory);
    g_free(collector);
}

const CollectionResult *collector_get_result(const Collector *collector)
{
    return &collector->result;
}

gint64 collector_get_due_ms(const Collector *collector)
{
    return collector->result.has_more ? 0 : collector->due_ms;
}

static void record_error(Collector *collector, const Source *source, const char *message)
{
    char **stored = &collector->result.errors[source->kind];
    if (g_strcmp0(message, *stored) == 0)
        return;
    g_message("server %s: source %s: %s", collector->server->name, source->name,
              message ? message : "readable again");
    text_replace(stored, g_strdup(message));
}

static bool survey_source(Collector *collector, SourceReader *reader, Tds *tds, GError **error)
{
    const bool done = collect_survey(tds, reader->source, &reader->survey, error);
    if (reader->source->kind == SOURCE_AGENT)
        collector->result.agent = reader->survey.agent;
    return done;
}

static bool read_catalog(Collector *, SourceReader *reader, Tds *tds, GError **error)
{
    return !reader->survey.is_readable ||
           collect_batch(tds, reader->source, reader->limit, &reader->survey, LEFT_NOTHING,
                         &reader->left, error);
}

static bool read_agent(Collector *collector, SourceReader *reader, Tds *tds, GError **error)
{
    if (!reader->survey.is_readable)
        return true;
    const Left in_catalog = collector->readers[SOURCE_CATALOG].left;
    reader->is_active = in_catalog != LEFT_NEWS;
    if (reader->is_active && !collect_batch(tds, reader->source, reader->limit, &reader->survey,
                                            in_catalog, &reader->left, error))
        return false;
    if (!collector->result.job_inventory) {
        collector->result.job_inventory = collect_job_inventory(tds, reader->source, error);
        collector->result.is_inventory_fresh = collector->result.job_inventory != NULL;
    }
    return collector->result.job_inventory != NULL;
}

/* A source that fails slowly backs off, so that it takes at most a fifth of the worker's time. */
static bool run_step(Collector *collector, SourceKind kind, Step step, Tds *tds, GError **error)
{
    SourceReader *reader = &collector->readers[kind];
    const gint64 start_ms = clock_steady_ms();
    g_autoptr(GError) step_error = NULL;
    if (!reader->is_active || step(collector, reader, tds, &step_error))
        return true;
    reader->is_active = false;
    const gint64 backoff_ms = MIN(BACKOFF_FACTOR * (clock_steady_ms() - start_ms), MAX_BACKOFF_MS);
    if (tds_timed_out(tds) && !tds_is_alive(tds))
        reader->limit = MAX(reader->limit / 10, 1);
    if (!tds_revive(tds, error))
        return false;
    reader->backoff_until_ms = clock_steady_ms() + backoff_ms;
    record_error(collector, reader->source, step_error->message);
    return true;
}

static void begin_pass(Collector *collector)
{
    collector->result.agent = AGENT_UNKNOWN;
    collector->result.is_inventory_fresh = false;
    /* Passes follow each other at once while more is left, and need not each read the inventory. */
    if (clock_steady_ms() >= collector->inventory_due_ms) {
        g_clear_pointer(&collector->result.job_inventory, cJSON_Delete);
        collector->inventory_due_ms =
            clock_steady_ms() +
            MIN(PASSES_PER_INVENTORY * collector->interval_ms, MAX_INVENTORY_AGE_MS);
    }
    for (int kind = 0; kind < SOURCE_KINDS; kind++) {
        SourceReader *reader = &collector->readers[kind];
        reader->is_active =
            reader->source->is_collected && clock_steady_ms() >= reader->backoff_until_ms;
        reader->left = LEFT_NOTHING;
    }
}

static void end_pass(Collector *collector, gint64 start_ms)
{
    collector->result.start_ms = start_ms;
    collector->result.pass_count++;
    collector->result.has_more = false;
    for (int kind = 0; kind < SOURCE_KINDS; kind++) {
        SourceReader *reader = &collector->readers[kind];
        collector->result.has_more |= reader->left != LEFT_NOTHING;
        if (!reader->is_active)
            continue;
        record_error(collector, reader->source, NULL);
        reader->limit = MIN(reader->limit + reader->limit / 4 + 1, BATCH_ROWS);
    }
    collector->due_ms = collector->once ? G_MAXINT64 : clock_steady_ms() + collector->interval_ms;
}

bool collector_run_pass(Collector *collector, Tds *tds, GError **error)
{
    if (clock_steady_ms() < collector_get_due_ms(collector))
        return true;
    const gint64 start_ms = clock_wall_ms();
    begin_pass(collector);
    /* The survey fixes how far the job history is read, before the catalog is. So an execution's
     * events precede those of the job step that names it. */
    const bool is_connected = run_step(collector, SOURCE_AGENT, survey_source, tds, error) &&
                              run_step(collector, SOURCE_CATALOG, survey_source, tds, error) &&
                              run_step(collector, SOURCE_CATALOG, read_catalog, tds, error) &&
                              run_step(collector, SOURCE_AGENT, read_agent, tds, error);
    if (is_connected)
        end_pass(collector, start_ms);
    return is_connected;
}
