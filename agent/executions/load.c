#include "agent/executions/load.h"

#include "agent/base/text.h"
#include "agent/events/observation.h"

Load *load_new(const char *server, const char *name, const char *name_key, bool is_job)
{
    Load *load = g_new(Load, 1);
    *load = (Load){.is_job = is_job,
                   .server = g_strdup(server),
                   .server_key = text_fold(server),
                   .project_key = g_strdup(""),
                   .first_run_ms = NO_NUMBER,
                   .last_run_ms = NO_NUMBER,
                   .succeeded_ms = NO_NUMBER,
                   .recovered_ms = NO_NUMBER,
                   .agent_next_run_ms = NO_NUMBER,
                   .expected_ms = NO_NUMBER,
                   .check_ms = NO_NUMBER,
                   .retired_ms = NO_NUMBER};
    load_set_name(load, name, name_key);
    return load;
}

void load_set_name(Load *load, const char *name, const char *name_key)
{
    text_replace(&load->name, g_strdup(name));
    text_replace(&load->name_key, event_compute_name_key(name, name_key));
    load->name_hash = compute_name_hash(load->server, load->name_key, load->is_job);
    /* Other [watch] sections may match the new name. */
    g_clear_pointer(&load->schedule, g_free);
}

void load_free(Load *load)
{
    char *texts[] = {load->server,         load->server_key,  load->name,         load->name_key,
                     load->project,        load->project_key, load->job_id,       load->job,
                     load->baseline_steps, load->schedule,    load->missed_window};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(load);
}

void load_record_execution(Load *load, const Execution *execution)
{
    load->source_mask |= execution->source_mask;
    load->first_run_ms = load->first_run_ms == NO_NUMBER
                             ? execution->first_ms
                             : MIN(load->first_run_ms, execution->first_ms);
    load->last_run_ms = MAX(load->last_run_ms, execution->last_ms);
}

Target load_get_target(const Load *load)
{
    return (Target){.server = load->server,
                    .package = load->name,
                    .job = load->is_job ? load->name : load->job,
                    .is_job = load->is_job};
}
