#include "agent/incidents/lateness.h"

#include "agent/base/text.h"
#include "agent/events/observation_store.h"
#include "agent/executions/execution_store.h"
#include "agent/incidents/expected_loads.h"
#include "agent/notifications/notification_factory.h"

/* A load that only a pattern names is no longer expected after so many missed starts in a row. */
constexpr gint64 MAX_MISSED_STARTS = 3;
constexpr guint MAX_NAMES_IN_WARNING = 20;

static GPtrArray *intern_loads(Transaction *transaction, GPtrArray *loads)
{
    g_ptr_array_set_free_func(loads, NULL);
    for (guint i = 0; i < loads->len; i++)
        loads->pdata[i] = load_cache_intern(transaction->loads, loads->pdata[i]);
    return loads;
}

static void plan_loads(Transaction *transaction, GPtrArray *stored_loads)
{
    g_autoptr(GPtrArray) loads = intern_loads(transaction, stored_loads);
    for (guint i = 0; i < loads->len; i++)
        expected_loads_plan(transaction, loads->pdata[i]);
}

void lateness_prepare(Transaction *transaction)
{
    expected_loads_create_named(transaction);
    plan_loads(transaction, load_store_list_all(transaction->spool));
}

/* Closes the load's warning that it is disabled, or else its lateness. One that has started late
 * will report its own end. */
static void close_late_incidents(Transaction *transaction, const Load *load,
                                 bool is_disabled_warning, const char *title)
{
    g_autoptr(GPtrArray) incidents = g_ptr_array_copy(
        (GPtrArray *)transaction_list_open_incidents(transaction, load->id), NULL, NULL);
    for (guint i = 0; i < incidents->len; i++) {
        Incident *incident = incidents->pdata[i];
        if (incident->kind == KIND_LATE && incident->closed_ms == NO_NUMBER &&
            incident->started_late_ms == NO_NUMBER && !(incident->flags & INCIDENT_SUPERSEDED) &&
            ((incident->flags & INCIDENT_SENT_ONCE) != 0) == is_disabled_warning)
            transaction_close_incident(transaction, incident, title);
    }
}

static void stop_expecting(Transaction *transaction, Load *load)
{
    g_autofree char *title =
        g_strdup_printf("%s is no longer expected on %s", load->name, load->server);
    close_late_incidents(transaction, load, false, title);
    load->expected_ms = load->check_ms = NO_NUMBER;
    load_store_save(transaction->spool, load);
}

static void raise_lateness(Transaction *transaction, Load *load, Problem problem)
{
    const Target target = load_get_target(load);
    g_auto(AlertPlan) plan = transaction_make_plan(transaction, load, &target);
    problem.notification->severity =
        problem.flags & INCIDENT_SENT_ONCE ? SEVERITY_WARNING : plan.policy.severity;
    alert_plan_raise(&plan, &problem);
    transaction_apply_plan(transaction, &plan);
}

static void check_agent_state(Transaction *transaction, Load *load, const Policy *policy)
{
    if (load->agent_state == AGENT_JOB_ENABLED) {
        g_autofree char *title =
            g_strdup_printf("Job %s is enabled again on %s", load->name, load->server);
        close_late_incidents(transaction, load, true, title);
    }
    if (load->agent_state != AGENT_JOB_NEWLY_DISABLED)
        return;
    load->agent_state = AGENT_JOB_DISABLED;
    if (load->last_run_ms == NO_NUMBER || load->retired_ms != NO_NUMBER || policy->is_ignored ||
        !policy->follows_agent)
        return;
    g_autofree char *last_run = clock_format_local(load->last_run_ms);
    Notification *warning =
        notification_from_lateness(load, transaction->now_ms, transaction->now_ms);
    warning->due_ms = NO_NUMBER;
    warning->title = g_strdup_printf("Job %s is disabled on %s", load->name, load->server);
    text_replace(&warning->summary, g_strdup_printf("The job or its schedule has been disabled, so "
                                                    "Agent will not start it. It last ran at %s.",
                                                    last_run));
    raise_lateness(transaction, load,
                   (Problem){.notification = warning,
                             .signature = "disabled",
                             .at_ms = transaction->now_ms,
                             .flags = INCIDENT_SENT_ONCE});
}

/* A name with a date in it matches a pattern, and runs only once. */
static bool has_recurred(const Load *load, const Schedule *schedule)
{
    if (load->first_run_ms == NO_NUMBER)
        return false;
    /* A handover record has the first run, and only of a load that has recurred. */
    if (load->last_run_ms == NO_NUMBER)
        return true;
    const gint64 next_ms = schedule_next(schedule, load->first_run_ms);
    return load->last_run_ms - load->first_run_ms >=
               (schedule_next(schedule, next_ms) - next_ms) / 2 &&
           load->last_run_ms >= next_ms - MIN(HOUR_MS * 2, (next_ms - load->first_run_ms) / 4);
}

/* Returns whether the load is still expected. */
static bool handle_missed_start(Transaction *transaction, Load *load, const Policy *policy,
                                gint64 due_ms)
{
    const Target target = load_get_target(load);
    const bool is_pattern_match = policy->scheduled_by && !policy->is_named_in_full;
    if (is_pattern_match && (!has_recurred(load, policy->scheduled_by->schedule) ||
                             load->miss_count >= MAX_MISSED_STARTS))
        return false;
    const char *window = maintenance_find_window(transaction->settings->windows, &target, due_ms);
    if (window) {
        text_replace(&load->missed_window, g_strdup(window));
        return true;
    }
    load->miss_count++;
    raise_lateness(
        transaction, load,
        (Problem){.notification = notification_from_lateness(load, due_ms, transaction->now_ms),
                  .signature = "late",
                  .at_ms = due_ms});
    return true;
}

static void check_expected_start(Transaction *transaction, Load *load, const Policy *policy,
                                 gint64 synced_ms)
{
    const Schedule *schedule = policy->scheduled_by ? policy->scheduled_by->schedule : NULL;
    gint64 due_ms = load->expected_ms, early_ms = SOURCE_TIME_TOLERANCE_MS;
    gint64 next_ms = load->agent_next_run_ms > due_ms ? load->agent_next_run_ms : NO_NUMBER;
    if (schedule) {
        /* Of several times that passed while the relay was down, the last one counts. */
        due_ms = schedule_previous(schedule, MAX(synced_ms - policy->grace_ms, due_ms));
        early_ms = MIN(policy->grace_ms, (due_ms - schedule_previous(schedule, due_ms - 1)) / 2);
        next_ms = schedule_next(schedule, due_ms);
    }
    g_autoptr(Execution) started =
        execution_store_find_start(transaction->spool, load->id, due_ms - early_ms, due_ms);
    if (!started &&
        observation_store_has_unread(transaction->spool, load->name_hash, due_ms - early_ms))
        return;
    if (started || handle_missed_start(transaction, load, policy, due_ms))
        expected_loads_set_time(transaction, load, policy, next_ms);
    else
        stop_expecting(transaction, load);
}

/* Returns whether its next check has changed. */
static bool check_load(Transaction *transaction, Load *load)
{
    const EvaluatorSettings *settings = transaction->settings;
    const SeenBy package_source =
        load->source_mask & SOURCE_BIT(SEEN_BY_CATALOG) ? SEEN_BY_CATALOG : SEEN_BY_PACKAGE;
    const gint64 synced_ms = settings->get_synced_until(
        settings->sync_context, load->server, load->is_job ? SEEN_BY_AGENT : package_source);
    const gint64 old_check_ms = load->check_ms;
    if (synced_ms <= old_check_ms)
        return false;
    const Target target = load_get_target(load);
    const Policy policy = watches_get_policy(settings->watches, &target);
    check_agent_state(transaction, load, &policy);
    /* The inventory asks for a check without knowing the policy. */
    if (!old_check_ms)
        expected_loads_set_time(transaction, load, &policy, load->expected_ms);
    if (load->check_ms != NO_NUMBER &&
        (load->expected_ms == NO_NUMBER ||
         (policy.scheduled_by &&
          expected_loads_is_obsolete(transaction, load, policy.scheduled_by))))
        stop_expecting(transaction, load);
    else if (load->check_ms != NO_NUMBER && synced_ms > load->check_ms)
        check_expected_start(transaction, load, &policy, synced_ms);
    return load->check_ms != old_check_ms;
}

static void warn_of_missed_starts(Transaction *transaction, const GPtrArray *loads)
{
    const Load *first = loads->pdata[0];
    g_autoptr(GString) summary = g_string_new("Did not run: ");
    for (guint i = 0; i < MIN(loads->len, MAX_NAMES_IN_WARNING); i++) {
        const Load *load = loads->pdata[i];
        g_autofree char *next = load->expected_ms == NO_NUMBER
                                    ? g_strdup("not known")
                                    : clock_format_local(load->expected_ms);
        g_string_append_printf(summary, "%s%s (next start %s)", i ? ", " : "", load->name, next);
    }
    if (loads->len > MAX_NAMES_IN_WARNING)
        g_string_append_printf(summary, ", and %u more", loads->len - MAX_NAMES_IN_WARNING);
    Notification *warning = notification_new(KIND_LATE, NULL, first->server, transaction->now_ms);
    warning->severity = SEVERITY_WARNING;
    warning->title =
        g_strdup_printf("%u %s did not run on %s during maintenance window %s", loads->len,
                        loads->len == 1 ? "load" : "loads", first->server, first->missed_window);
    warning->summary = g_strconcat(summary->str, ".", NULL);
    const Target target = notification_get_target(warning);
    g_auto(AlertPlan) plan = transaction_make_plan(transaction, NULL, &target);
    alert_plan_add(&plan, warning, NULL);
    transaction_apply_plan(transaction, &plan);
}

/* One warning for each server names the loads that did not run. */
static void review_ended_windows(Transaction *transaction)
{
    g_autoptr(GPtrArray) loads =
        intern_loads(transaction, load_store_list_missed_in_window(transaction->spool));
    g_autoptr(GHashTable) by_server =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < loads->len; i++) {
        Load *load = loads->pdata[i];
        const Target target = load_get_target(load);
        if (maintenance_find_window(transaction->settings->windows, &target, transaction->now_ms))
            continue;
        if (!g_hash_table_contains(by_server, load->server_key))
            g_hash_table_insert(by_server, load->server_key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(by_server, load->server_key), load);
    }
    g_autoptr(GList) groups = g_hash_table_get_values(by_server);
    for (const GList *item = groups; item; item = item->next) {
        const GPtrArray *group = item->data;
        warn_of_missed_starts(transaction, group);
        for (guint i = 0; i < group->len; i++) {
            g_clear_pointer(&((Load *)group->pdata[i])->missed_window, g_free);
            load_store_save(transaction->spool, group->pdata[i]);
        }
    }
}

bool lateness_check(Transaction *transaction, guint limit)
{
    plan_loads(transaction, load_store_list_unplanned(transaction->spool));
    g_autoptr(GPtrArray) due = intern_loads(
        transaction, load_store_list_to_check(transaction->spool, transaction->now_ms));
    /* Reading the list costs as much as a few checks for each hundred loads in it. */
    const guint max_count = MAX(limit, due->len / 8);
    guint checked_count = 0;
    for (guint i = 0; i < due->len && checked_count < max_count; i++)
        checked_count += check_load(transaction, due->pdata[i]);
    if (checked_count < max_count)
        review_ended_windows(transaction);
    return checked_count == max_count;
}
