#include "agent/base/text.h"
#include "agent/report/report_wording.h"

/* Takes ownership of `line`, which may be NULL. */
static void append_line(GString *text, const char *before, char *line)
{
    if (line)
        g_string_append_printf(text, "%s%s\n", before, line);
    g_free(line);
}

static void append_remarks(GString *text, const char *heading, const cJSON *remarks)
{
    if (remarks->child)
        append_line(text, "\n", g_strdup(heading));
    for (const cJSON *remark = remarks->child; remark; remark = remark->next)
        append_line(text, "  ", text_one_line(remark->valuestring));
}

static void append_incidents(GString *text, const cJSON *report, GTimeZone *zone)
{
    if (json_at(report, "incidents.0"))
        append_line(text, "\n", g_strdup("OPEN INCIDENTS"));
    append_line(text, "", report_format_omitted_count(report, "incidents"));
    for (const cJSON *item = json_at(report, "incidents.0"); item; item = item->next) {
        append_line(text, "\n", report_format_incident_title(item));
        append_line(text, "  ", report_format_incident_state(item, zone));
        if (json_text(item, "cause"))
            append_line(text, "  ", text_one_line(json_text(item, "cause")));
    }
}

static void append_entry(GString *text, const ReportList *list, const cJSON *entry, GTimeZone *zone)
{
    append_line(text, "\n", report_format_entry_name(list, entry));
    append_line(text, "  ", report_format_entry_outcome(entry, zone));
    append_line(text, "  ", report_format_entry_recovery(entry, zone));
    g_autoptr(GArray) rows = report_list_rows(list, entry, zone);
    for (guint i = 0; i < rows->len; i++) {
        const ReportRow *row = &g_array_index(rows, ReportRow, i);
        g_autoptr(GString) cells = g_string_new(NULL);
        for (int n = 0; n < REPORT_COLUMNS; n++)
            if (row->cells[n])
                g_string_append_printf(cells, "%s%s: %s", cells->len ? "; " : "", list->columns[n],
                                       row->cells[n]);
        if (cells->len)
            append_line(text, "  ", g_strjoin("; ", cells->str, row->when, NULL));
        append_line(text, "    ", g_strdup(row->cause));
    }
    append_line(text, "  ", report_format_omitted_count(entry, "steps"));
}

char *report_format_text(const cJSON *report, GTimeZone *zone)
{
    GString *text = g_string_new(NULL);
    append_line(text, "", report_format_title(report));
    append_line(text, "", report_format_period(report, zone));
    g_string_append_c(text, '\n');
    for (const ReportList *list = REPORT_LISTS; list < REPORT_LISTS + 2; list++) {
        g_string_append(text, list->totals_label);
        append_line(text, ", ", report_format_totals(report, list));
    }
    append_remarks(text, "WHAT THIS REPORT CANNOT SEE", json_at(report, "warnings"));
    append_incidents(text, report, zone);
    for (const ReportList *list = REPORT_LISTS; list < REPORT_LISTS + 2; list++) {
        const cJSON *first = json_at(report, list->key)->child;
        if (first)
            append_line(text, "\n", g_ascii_strup(report_get_heading(report, list), -1));
        append_line(text, "", report_format_omitted_count(report, list->key));
        for (const cJSON *entry = first; entry; entry = entry->next)
            append_entry(text, list, entry, zone);
    }
    append_remarks(text, "NOTES", json_at(report, "notes"));
    return g_string_free(text, FALSE);
}
