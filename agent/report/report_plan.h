/* A [report] section. */
#pragma once

#include "agent/channels/channel.h"
#include "agent/schedule/schedule.h"

constexpr int REPORT_MAX_DAYS = 3650;
constexpr int REPORT_DEFAULT_LIMIT = 50;
constexpr int REPORT_MAX_LIMIT = 10000;

typedef struct {
    const Section *section;
    Schedule *schedule;
    GTimeZone *zone;
    GPtrArray *channels; /* of Channel, once linked */
} ReportPlan;

/* NULL if the section has errors. */
ReportPlan *report_plan_new(Section *section);
void report_plan_free(ReportPlan *plan);

/* Finds the channels for an array of ReportPlan, or adds errors to their sections. */
void report_plans_link(GPtrArray *plans, const GPtrArray *channels);

/* Those in `names`, with commas between them; with NULL, the email channels that take reports. */
GPtrArray *report_select_channels(const GPtrArray *channels, const char *names, GError **error);
