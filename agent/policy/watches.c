#include "agent/policy/watches.h"

#include "agent/base/clock.h"
#include "agent/base/json.h"
#include "agent/base/text.h"
#include "agent/policy/scope_index.h"
#include "agent/policy/timetable.h"

constexpr gint64 YEAR_MS = 366 * DAY_MS;

struct Watches {
    GPtrArray *list; /* of Watch */
    ScopeIndex *index;
};

/* None has a fallback, so that a later section can set what an earlier one omits. */
static const Setting SETTINGS[] = {
    {"machines", .type = SETTING_PATTERNS},
    {"schedule", .type = SETTING_TEXT},
    {"time_zone", .type = SETTING_TEXT},
    {"agent_schedule", .type = SETTING_FLAG},
    {"grace", SETTING_DURATION, .least = SECOND_MS, .most = 31 * DAY_MS},
    {"max_duration", SETTING_DURATION, .least = SECOND_MS, .most = YEAR_MS},
    {"abandon_after", SETTING_DURATION, .least = SECOND_MS, .most = YEAR_MS},
    {"min_rows", SETTING_INTEGER, .most = 1e15},
    {"max_rejects", SETTING_INTEGER, .most = 1e15},
    {"max_reject_percent", SETTING_DECIMAL, .most = 100},
    {"learn", .type = SETTING_FLAG},
    {"alert_after", SETTING_INTEGER, .least = 1, .most = 1000},
    {"remind", SETTING_DURATION, .most = YEAR_MS},
    {"severity", .pattern = "(?i)^(critical|warning)$", .expects = "critical or warning"},
    {"ignore", .type = SETTING_FLAG},
    {"allowed_failures", .type = SETTING_PATTERNS},
    {0},
};

static const Policy DEFAULT_POLICY = {.follows_agent = true,
                                      .grace_ms = 15 * MINUTE_MS,
                                      .abandon_after_ms = DAY_MS,
                                      .limits = {.max_duration_ms = NO_NUMBER,
                                                 .min_rows = NO_NUMBER,
                                                 .max_rejects = NO_NUMBER,
                                                 .max_reject_rate = -1,
                                                 .learn = true},
                                      .alert_after = 1,
                                      .remind_ms = 4 * HOUR_MS,
                                      .severity = SEVERITY_CRITICAL};

static void free_watch(gpointer data)
{
    Watch *watch = data;
    scope_free(watch->scope);
    g_clear_pointer(&watch->schedule, schedule_free);
    g_free(watch);
}

Watches *watches_new(void)
{
    Watches *watches = g_new(Watches, 1);
    *watches =
        (Watches){.list = g_ptr_array_new_with_free_func(free_watch), .index = scope_index_new()};
    return watches;
}

void watches_free(Watches *watches)
{
    g_ptr_array_unref(watches->list);
    scope_index_free(watches->index);
    g_free(watches);
}

static void check_schedule_selectors(const Section *section)
{
    if (!section_text(section, "schedule"))
        return;
    if (!section_text(section, "packages") && !section_text(section, "jobs"))
        section_fault(section, "schedule",
                      "say what runs on this schedule: add packages = … or jobs = …");
    if (section_text(section, "machines"))
        section_fault(section, "schedule",
                      "schedule cannot be combined with machines, as a run that has not started "
                      "has no machine; move it to another [watch] section");
}

void watches_add(Watches *watches, Section *section)
{
    const gsize previous_error_length = section->file->faults->len;
    if (!section_resolve(section, (const Setting *[]){SCOPE_SETTINGS, SETTINGS, NULL}, false))
        return;
    check_schedule_selectors(section);
    g_autoptr(Schedule) schedule = timetable_of(section);
    if (section->file->faults->len > previous_error_length)
        return;
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){.section = section,
                     .scope = scope_of_section(section),
                     .schedule = g_steal_pointer(&schedule)};
    scope_index_add(watches->index, section, watches->list->len);
    g_ptr_array_add(watches->list, watch);
}

const GPtrArray *watches_list(const Watches *watches)
{
    return watches->list;
}

static void override_integer(const Section *section, const char *key, gint64 *value)
{
    if (section_text(section, key))
        *value = section_integer(section, key);
}

static void override_flag(const Section *section, const char *key, bool *value)
{
    if (section_text(section, key))
        *value = section_flag(section, key);
}

static void apply_limits(Limits *limits, const Section *section)
{
    override_integer(section, "max_duration", &limits->max_duration_ms);
    override_integer(section, "min_rows", &limits->min_rows);
    override_integer(section, "max_rejects", &limits->max_rejects);
    override_flag(section, "learn", &limits->learn);
    const char *percent = section_text(section, "max_reject_percent");
    if (percent)
        limits->max_reject_rate = g_ascii_strtod(percent, NULL) / 100;
}

/* These hold only for the load that the section names. */
static void apply_load_settings(Policy *policy, const Watch *watch, const Target *target)
{
    const Section *section = watch->section;
    if (watch->schedule) {
        policy->scheduled_by = watch;
        policy->is_named_in_full = scope_has_literal_name(watch->scope, target);
    }
    override_flag(section, "agent_schedule", &policy->follows_agent);
    override_integer(section, "grace", &policy->grace_ms);
    override_integer(section, "abandon_after", &policy->abandon_after_ms);
    apply_limits(&policy->limits, section);
    const char *allowed_failures = section_text(section, "allowed_failures");
    if (allowed_failures)
        policy->allowed_failures = allowed_failures;
}

/* These also pass from a job to its packages. */
static void apply_alert_settings(Policy *policy, const Section *section)
{
    override_integer(section, "alert_after", &policy->alert_after);
    override_integer(section, "remind", &policy->remind_ms);
    override_flag(section, "ignore", &policy->is_ignored);
    const char *severity = section_text(section, "severity");
    if (severity)
        policy->severity = (Severity)text_index(severity, SEVERITY_NAMES);
}

Policy watches_get_policy(const Watches *watches, const Target *target)
{
    Policy policy = DEFAULT_POLICY;
    if (watches->list->len == 0)
        return policy;
    g_autoptr(GArray) candidates = scope_index_find_candidates(watches->index, target);
    /* In reverse, so that the first section to set a value wins. */
    for (guint i = candidates->len; i-- > 0;) {
        const Watch *watch = watches->list->pdata[g_array_index(candidates, guint, i)];
        if (scope_names(watch->scope, target))
            apply_load_settings(&policy, watch, target);
        if (scope_concerns(watch->scope, target))
            apply_alert_settings(&policy, watch->section);
    }
    return policy;
}
