#include "agent/report/report_plan.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/text.h"
#include "agent/policy/timetable.h"

static const Setting SETTINGS[] = {
    {"schedule", .fallback = "daily 07:00"},
    {"time_zone", .type = SETTING_TEXT},
    {"days", SETTING_INTEGER, .least = 1, .most = REPORT_MAX_DAYS},
    {"channels", .type = SETTING_TEXT},
    {"limit", SETTING_INTEGER, .least = 1, .most = REPORT_MAX_LIMIT},
    {"wait", SETTING_DURATION, .fallback = "10min", .most = DAY_MS},
    {0},
};

ReportPlan *report_plan_new(Section *section)
{
    if (!section_resolve(section, (const Setting *[]){SCOPE_SETTINGS, SETTINGS, NULL}, false))
        return NULL;
    Schedule *schedule = timetable_of(section);
    if (!schedule)
        return NULL;
    /* A schedule takes UTC in any letter case, which GLib does not. */
    GTimeZone *zone = section_text(section, "time_zone")
                          ? g_time_zone_new_identifier(section_text(section, "time_zone"))
                          : g_time_zone_new_local();
    ReportPlan *plan = g_new(ReportPlan, 1);
    *plan = (ReportPlan){
        .section = section, .schedule = schedule, .zone = zone ? zone : g_time_zone_new_utc()};
    return plan;
}

void report_plan_free(ReportPlan *plan)
{
    schedule_free(plan->schedule);
    g_time_zone_unref(plan->zone);
    g_clear_pointer(&plan->channels, g_ptr_array_unref);
    g_free(plan);
}

static bool add_channel(GPtrArray *selected, const GPtrArray *channels, const char *name,
                        GError **error)
{
    Channel *channel = channel_named(channels, name);
    if (!channel)
        return fail(error, "there is no [channel %s] to send the report to", name);
    if (!(channel->type->kinds & KIND_BIT(KIND_REPORT)))
        return fail(error, "%s is a %s channel, which cannot carry a report; name another",
                    channel->name, channel->type->name);
    if (!g_ptr_array_find(selected, channel, NULL))
        g_ptr_array_add(selected, channel);
    return true;
}

GPtrArray *report_select_channels(const GPtrArray *channels, const char *names, GError **error)
{
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    g_auto(GStrv) list = text_items(names);
    for (char **name = list; *name; name++)
        if (!add_channel(selected, channels, *name, error))
            return NULL;
    for (guint i = 0; !names && i < channels->len; i++) {
        Channel *channel = channels->pdata[i];
        if (g_str_equal(channel->type->name, "email") && (channel->kinds & KIND_BIT(KIND_REPORT)))
            g_ptr_array_add(selected, channel);
    }
    if (selected->len)
        return g_steal_pointer(&selected);
    fail(error, "no channel would get the report; name its channels, or add an email channel "
                "whose notify includes report");
    return NULL;
}

void report_plans_link(GPtrArray *plans, const GPtrArray *channels)
{
    for (guint i = 0; i < plans->len; i++) {
        ReportPlan *plan = plans->pdata[i];
        g_autoptr(GError) error = NULL;
        plan->channels =
            report_select_channels(channels, section_text(plan->section, "channels"), &error);
        if (error)
            section_fault(plan->section, "channels", "%s", error->message);
    }
}
