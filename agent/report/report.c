#include "agent/report/report.h"

#include "agent/base/text.h"
#include "agent/report/report_wording.h"

constexpr guint NAMES_IN_SUMMARY = 5;

/* The recursion is as deep as the report's fixed structure. */
// NOLINTNEXTLINE(misc-no-recursion)
static void select_causes(cJSON *node, bool show_values)
{
    g_autoptr(cJSON) with_values = cJSON_DetachItemFromObjectCaseSensitive(node, CAUSE_WITH_VALUES);
    if (show_values && cJSON_IsString(with_values))
        cJSON_SetValuestring(json_at(node, "cause"), with_values->valuestring);
    for (cJSON *child = node->child; child; child = child->next)
        select_causes(child, show_values);
}

cJSON *report_copy_for_reader(const cJSON *report, bool show_values)
{
    cJSON *copy = cJSON_Duplicate(report, true);
    select_causes(copy, show_values);
    return copy;
}

static void append_count(GString *text, const char *before, gint64 count, const char *noun)
{
    g_autofree char *number = text_of_count(count);
    if (count)
        g_string_append_printf(text, "%s%s %s%s", text->len ? before : "", number, noun,
                               count == 1 ? "" : "s");
}

void report_add_headline(cJSON *report)
{
    g_autoptr(GString) headline = g_string_new(NULL);
    append_count(headline, "", json_integer(report, "totals.jobs.went_wrong"), "job run");
    append_count(headline, " and ", json_integer(report, "totals.packages.went_wrong"),
                 "package run");
    g_string_append(headline, headline->len ? " failed" : "");
    append_count(headline, ", ", json_integer(report, "totals.incidents"), "open incident");
    const bool has_problems = headline->len, has_gaps = json_at(report, "warnings.0");
    const bool has_runs =
        json_integer(report, "totals.jobs.runs") > json_integer(report, "totals.jobs.ignored") ||
        json_integer(report, "totals.packages.runs") >
            json_integer(report, "totals.packages.ignored");
    if (has_problems)
        g_string_append(headline, has_gaps ? "; this report is incomplete" : "");
    else if (has_gaps)
        g_string_append(headline, "No failure is known, but this report is incomplete");
    else
        g_string_append(headline, has_runs ? "All is well" : "Nothing ran");
    json_add_text(report, "verdict",
                  has_problems ? "problems"
                  : has_gaps   ? "incomplete"
                  : has_runs   ? "well"
                               : "idle");
    json_add_text(report, "headline", headline->str);
}

static void append_failed_names(GString *summary, const cJSON *report)
{
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const ReportList *list = REPORT_LISTS; list < REPORT_LISTS + 2; list++)
        for (const cJSON *entry = json_at(report, list->key)->child; entry; entry = entry->next) {
            g_autofree char *name = report_format_entry_name(list, entry);
            const guint index = g_hash_table_size(named);
            if (index <= NAMES_IN_SUMMARY && g_hash_table_add(named, g_strdup(name)))
                g_string_append_printf(summary, "%s%s", index ? ", " : " Failed: ",
                                       index < NAMES_IN_SUMMARY ? name : "and more");
        }
    g_string_append(summary, g_hash_table_size(named) ? "." : "");
}

static char *format_summary(const cJSON *report, GTimeZone *zone)
{
    g_autofree char *period = report_format_period(report, zone);
    GString *summary = g_string_new(period);
    for (const ReportList *list = REPORT_LISTS; list < REPORT_LISTS + 2; list++) {
        g_autofree char *totals = report_format_totals(report, list);
        g_string_append_printf(summary, ". %s, %s", list->totals_label, totals);
    }
    g_string_append_c(summary, '.');
    append_failed_names(summary, report);
    if (json_at(report, "incidents.0")) {
        g_autofree char *title = report_format_incident_title(json_at(report, "incidents.0"));
        g_string_append_printf(summary, " Open: %s%s.", title,
                               json_integer(report, "totals.incidents") > 1 ? ", and more" : "");
    }
    if (json_at(report, "warnings.0"))
        g_string_append_printf(summary, " %s", json_text(report, "warnings.0"));
    return g_string_free(summary, FALSE);
}

static cJSON *format_fields_with_values(cJSON *report, GTimeZone *zone)
{
    g_autofree char *html = report_format_html(report, zone);
    g_autofree char *text = report_format_text(report, zone);
    cJSON *fields = cJSON_CreateObject();
    json_add_text(fields, "html", html);
    json_add_text(fields, "text", text);
    cJSON_AddItemToObject(fields, "report", report);
    return fields;
}

Notification *report_to_notification(const cJSON *report, GTimeZone *zone, const char *id_seed)
{
    cJSON *masked = report_copy_for_reader(report, false);
    g_autoptr(cJSON) with_values = report_copy_for_reader(report, true);
    Notification *notification = notification_new(KIND_REPORT, id_seed, json_text(report, "relay"),
                                                  json_time(report, "until"));
    notification->title = report_format_title(masked);
    notification->summary = format_summary(masked, zone);
    notification->html = report_format_html(masked, zone);
    notification->text = report_format_text(masked, zone);
    notification->report = masked;
    if (!cJSON_Compare(masked, with_values, true))
        notification->with_values = format_fields_with_values(g_steal_pointer(&with_values), zone);
    return notification;
}
