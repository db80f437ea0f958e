/* The wording that a report's HTML and text share. Each text is one line, and new. */
#pragma once

#include "agent/report/report.h"
#include "agent/report/report_outcome.h"

constexpr int REPORT_COLUMNS = 3;

/* One of the two lists of failures. */
typedef struct {
    const char *key;
    const char *totals_label;
    const char *name_key;
    const char *columns[REPORT_COLUMNS];
    int percents[REPORT_COLUMNS]; /* of the width */
} ReportList;

extern const ReportList REPORT_LISTS[2];
extern const char *const REPORT_OUTCOME_LABELS[OUTCOME_COUNT];

/* A failed step of a job, a package, or a further cause of one. An unknown cell is NULL. */
typedef struct {
    char *cells[REPORT_COLUMNS];
    char *when; /* NULL where it is the entry's */
    char *cause;
} ReportRow;

/* An array of ReportRow for one entry of the list. */
GArray *report_list_rows(const ReportList *list, const cJSON *entry, GTimeZone *zone);

/* The `cause` of `item`, with where it arose: "Child › Load: ...". `child_key` is its field for the
 * package, which is omitted if it equals `own_package`. */
char *report_format_cause(const cJSON *item, const char *child_key, const char *own_package);

/* `name`, and the project and environment that `item` has: "Sales (project f/p)". */
char *report_format_qualified_name(const char *name, const cJSON *item);

const char *report_get_heading(const cJSON *report, const ReportList *list);

char *report_format_title(const cJSON *report);
char *report_format_period(const cJSON *report, GTimeZone *zone);

/* "12 runs: 9 succeeded, 3 failed" */
char *report_format_totals(const cJSON *report, const ReportList *list);

/* "Nightly on dwh", and "Failed 2031-03-03 02:01 UTC, after 1 min 0 s" */
char *report_format_entry_name(const ReportList *list, const cJSON *entry);
char *report_format_entry_outcome(const cJSON *entry, GTimeZone *zone);
char *report_format_entry_recovery(const cJSON *entry, GTimeZone *zone);

/* With its project and environment, which tell packages of one name apart. */
char *report_format_incident_title(const cJSON *incident);
char *report_format_incident_state(const cJSON *incident, GTimeZone *zone);

/* What the list `key` of `owner` leaves out; NULL if nothing. */
char *report_format_omitted_count(const cJSON *owner, const char *key);
