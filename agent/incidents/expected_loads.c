#include "agent/incidents/expected_loads.h"

#include "agent/base/text.h"

#include <string.h>

static bool is_pattern(const char *text)
{
    return strpbrk(text, "*?") || *text == '!';
}

static bool has_run_in_scope(Spool *spool, const Watch *watch, bool is_job, const char *name)
{
    g_autoptr(GPtrArray) loads = load_store_list_by_name(spool, name);
    for (guint i = 0; i < loads->len; i++) {
        const Load *load = loads->pdata[i];
        if (load->is_job == is_job && scope_has_server(watch->scope, load->server) &&
            (load->last_run_ms != NO_NUMBER || load->succeeded_ms != NO_NUMBER))
            return true;
    }
    return false;
}

static void create_if_absent(Spool *spool, const char *server, const char *name, bool is_job)
{
    g_autoptr(Load) load = load_new(server, name, NULL, is_job);
    g_autoptr(GPtrArray) existing = load_store_list_by_name_hash(spool, load->name_hash, 1);
    if (!existing->len)
        load_store_save(spool, load);
}

/* Where the section does not say on which server, the first that it covers stands in until the load
 * has run somewhere. */
static void create_named_load(const Transaction *transaction, const Watch *watch, const char *name,
                              bool is_job)
{
    g_auto(GStrv) servers = section_list(watch->section, "servers");
    bool has_named_server = false;
    for (char **server = servers; *server; server++)
        if (!is_pattern(*server)) {
            create_if_absent(transaction->spool, *server, name, is_job);
            has_named_server = true;
        }
    if (has_named_server || has_run_in_scope(transaction->spool, watch, is_job, name))
        return;
    const char *const *server = transaction->settings->server_names;
    while (*server && !scope_has_server(watch->scope, *server))
        server++;
    create_if_absent(transaction->spool, *server ? *server : transaction->settings->relay_name,
                     name, is_job);
}

void expected_loads_create_named(Transaction *transaction)
{
    const GPtrArray *watches = watches_list(transaction->settings->watches);
    for (guint i = 0; i < watches->len; i++) {
        const Watch *watch = watches->pdata[i];
        for (int is_job = 0; watch->schedule && is_job <= 1; is_job++) {
            g_auto(GStrv) names = section_list(watch->section, is_job ? "jobs" : "packages");
            for (char **typed = names; *typed; typed++) {
                g_autofree char *name = is_job ? g_strdup(*typed) : scope_package_name(*typed);
                if (!is_pattern(name))
                    create_named_load(transaction, watch, name, is_job);
            }
        }
    }
}

bool expected_loads_is_obsolete(Transaction *transaction, const Load *load, const Watch *watch)
{
    const char *servers = section_text(watch->section, "servers");
    return (!servers || is_pattern(servers)) && load->last_run_ms == NO_NUMBER &&
           load->succeeded_ms == NO_NUMBER &&
           has_run_in_scope(transaction->spool, watch, load->is_job, load->name);
}

/* A check with no expected time ends a late incident, as its schedule is gone. */
void expected_loads_set_time(Transaction *transaction, Load *load, const Policy *policy,
                             gint64 expected_ms)
{
    const bool is_expected = load->retired_ms == NO_NUMBER && !policy->is_ignored &&
                             (policy->scheduled_by || policy->follows_agent);
    const bool has_schedule =
        is_expected && (policy->scheduled_by || load->agent_next_run_ms != NO_NUMBER);
    load->expected_ms = is_expected ? expected_ms : NO_NUMBER;
    if (load->agent_state == AGENT_JOB_NEWLY_DISABLED)
        load->check_ms = 0;
    else if (load->expected_ms != NO_NUMBER)
        load->check_ms = load->expected_ms + policy->grace_ms;
    else
        load->check_ms = has_schedule ? NO_NUMBER : 0;
    load_store_save(transaction->spool, load);
}

/* A schedule that has not changed keeps its time, so a start missed while the relay was down
 * counts. */
void expected_loads_plan(Transaction *transaction, Load *load)
{
    const Target target = load_get_target(load);
    const Policy policy = watches_get_policy(transaction->settings->watches, &target);
    const Watch *watch = policy.scheduled_by;
    char *schedule = watch ? g_strjoin(" ", section_text(watch->section, "schedule"),
                                       section_text(watch->section, "time_zone"), NULL)
                           : g_strdup("");
    gint64 expected_ms = load->expected_ms;
    if (g_strcmp0(schedule, load->schedule) != 0)
        expected_ms =
            watch ? schedule_next(watch->schedule, transaction->now_ms) : load->agent_next_run_ms;
    text_replace(&load->schedule, schedule);
    expected_loads_set_time(transaction, load, &policy, expected_ms);
}
