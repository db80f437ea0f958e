/* A report is the JSON that docs/report.md describes. These functions format it. */
#pragma once

#include "agent/notifications/notification.h"

/* Beside a `cause` in which values are masked, until report_copy_for_reader removes it. */
#define CAUSE_WITH_VALUES "cause_with_values"

cJSON *report_copy_for_reader(const cJSON *report, bool show_values);

/* Adds `verdict` and `headline`, from the totals and the warnings. */
void report_add_headline(cJSON *report);

/* "2031-03-03 07:00 CET" */
char *report_format_time(GTimeZone *zone, gint64 wall_ms);

/* These take a reader's copy. The HTML is a whole document. */
char *report_format_html(const cJSON *report, GTimeZone *zone);
char *report_format_text(const cJSON *report, GTimeZone *zone);

/* Its id depends on `id_seed` alone; with NULL it is random. */
Notification *report_to_notification(const cJSON *report, GTimeZone *zone, const char *id_seed);
