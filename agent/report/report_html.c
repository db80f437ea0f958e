/* Outlook lays out only tables, ignores max-width and margins, and passes no font into a table.
 * Gmail hides what follows 100 KB, so the styles of a row are short. */
#include "agent/base/text.h"
#include "agent/report/report_wording.h"

#define FONT "font-family:Segoe UI,Arial,sans-serif;"
#define BLACK "#1f2328"
#define RED "#b42318"
#define AMBER "#8a5300"
#define GREEN "#1a7f37"
#define GREY "#59636e"
#define RULE "1px solid #d0d7de"
#define TABLE                                                                                      \
    "<table width=\"100%\" cellpadding=\"0\" cellspacing=\"0\" style=\"table-layout:fixed;"        \
    "border-collapse:collapse;word-wrap:break-word;font-size:14px;line-height:20px;" FONT "\""
#define LAYOUT TABLE " role=\"presentation\">\n"
#define END_TABLE "</table>\n"
#define ACROSS "<tr><td colspan=\"3\" style=\""
#define TOTAL "padding:4px 8px;border-top:" RULE
#define SECONDARY "font-size:12px;color:" GREY

static const char PAGE_HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
    "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">"
    "<meta name=\"format-detection\" content=\"telephone=no,date=no,address=no\">";
static const char PAGE_START[] =
    "</head>\n<body style=\"margin:0;padding:12px;background:#ffffff;color:" BLACK "\">\n"
    "<!--[if mso]><table width=\"760\" align=\"center\"><tr><td><![endif]-->\n"
    "<div style=\"max-width:760px;margin:0 auto\">\n";
static const char PAGE_END[] =
    "</div>\n<!--[if mso]></td></tr></table><![endif]-->\n</body></html>\n";

typedef struct {
    const char *color;
    const char *background;
} TextStyle;

static const TextStyle BAD = {RED, "#fef3f2"}, UNCERTAIN = {AMBER, "#fff8e6"},
                       GOOD = {GREEN, "#effaf1"};

/* The only way for text into the page. Takes ownership of it; with NULL, nothing is written. */
static void append_escaped(GString *html, const char *before, char *text, const char *after)
{
    g_autofree char *line = text ? text_one_line(text) : NULL;
    g_autofree char *escaped = line ? g_markup_escape_text(line, -1) : NULL;
    if (escaped)
        g_string_append_printf(html, "%s%s%s", before, escaped, after);
    g_free(text);
}

static void append_banner(GString *html, const cJSON *report, GTimeZone *zone)
{
    const char *verdict = json_text(report, "verdict");
    const TextStyle style = g_str_equal(verdict, "problems") ? BAD
                            : g_str_equal(verdict, "well")   ? GOOD
                                                             : UNCERTAIN;
    g_string_append(html, LAYOUT);
    g_string_append_printf(html,
                           "<tr><td style=\"padding:14px;background:%s;border-left:5px solid %s\">",
                           style.background, style.color);
    append_escaped(
        html, "<div style=\"" SECONDARY "\">",
        g_strjoin(" · ", "ETL report", json_text(report, "relay"), json_text(report, "name"), NULL),
        "</div>");
    g_string_append_printf(
        html, "<h1 style=\"margin:2px 0 4px;font-size:19px;line-height:25px;color:%s\">",
        style.color);
    append_escaped(html, "", g_strdup(json_text(report, "headline")), "</h1>");
    append_escaped(html, "", report_format_period(report, zone), "</td></tr>\n" END_TABLE);
}

static void append_heading(GString *html, const char *heading, char *left_out)
{
    append_escaped(
        html, LAYOUT "<tr><td style=\"padding:22px 0 6px\"><h2 style=\"margin:0;font-size:17px\">",
        g_strdup(heading), "</h2>");
    append_escaped(html, "<div style=\"color:" AMBER "\">", left_out, "</div>");
    g_string_append(html, "</td></tr>\n" END_TABLE);
}

static gint64 get_total(const cJSON *report, const ReportList *list, const char *key)
{
    return json_integer(json_at(json_at(report, "totals"), list->key), key);
}

/* A line of zeros is left out, but for the first. */
static void append_total(GString *html, const cJSON *report, const char *key, const char *label,
                         const char *color)
{
    if (!g_str_equal(key, "runs") && !get_total(report, &REPORT_LISTS[0], key) &&
        !get_total(report, &REPORT_LISTS[1], key))
        return;
    g_string_append_printf(html, "<tr><td style=\"" TOTAL "\">%c%s</td>", g_ascii_toupper(*label),
                           label + 1);
    for (const ReportList *list = REPORT_LISTS; list < REPORT_LISTS + 2; list++) {
        const gint64 count = get_total(report, list, key);
        g_string_append_printf(html, "<td align=\"right\" style=\"" TOTAL ";color:%s\">",
                               count ? color : GREY);
        append_escaped(html, count ? "<b>" : "", text_of_count(count),
                       count ? "</b></td>" : "</td>");
    }
    g_string_append(html, "</tr>\n");
}

static void append_totals(GString *html, const cJSON *report)
{
    g_string_append(html, TABLE ">\n<tr><td width=\"48%\"></td>");
    for (const ReportList *list = REPORT_LISTS; list < REPORT_LISTS + 2; list++)
        append_escaped(html, "<th align=\"right\" style=\"padding:14px 8px 4px;" SECONDARY "\">",
                       g_strdup(list->totals_label), "</th>");
    g_string_append(html, "</tr>\n");
    append_total(html, report, "runs", "runs", BLACK);
    for (ReportOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        append_total(html, report, REPORT_OUTCOME_NAMES[outcome], REPORT_OUTCOME_LABELS[outcome],
                     report_outcome_is_failure(outcome) ? RED : BLACK);
    append_total(html, report, "recovered", "since recovered", GREEN);
    g_string_append(html, END_TABLE);
}

static void append_remarks(GString *html, const char *heading, const cJSON *remarks,
                           const char *cell)
{
    if (!remarks->child)
        return;
    append_heading(html, heading, NULL);
    g_string_append(html, LAYOUT);
    for (const cJSON *remark = remarks->child; remark; remark = remark->next)
        append_escaped(html, cell, g_strdup(remark->valuestring), "</td></tr>\n");
    g_string_append(html, END_TABLE);
}

static void append_incidents(GString *html, const cJSON *report, GTimeZone *zone)
{
    if (!json_at(report, "incidents.0"))
        return;
    append_heading(html, "Open incidents", report_format_omitted_count(report, "incidents"));
    g_string_append(html, LAYOUT);
    for (const cJSON *item = json_at(report, "incidents.0"); item; item = item->next) {
        append_escaped(html, "<tr><td style=\"padding:8px;border-top:" RULE "\"><b>",
                       report_format_incident_title(item), "</b>");
        append_escaped(html, "<br>", g_strdup(json_text(item, "cause")), "");
        append_escaped(html, "<div style=\"" SECONDARY "\">",
                       report_format_incident_state(item, zone), "</div></td></tr>\n");
    }
    g_string_append(html, END_TABLE);
}

static void append_row(GString *html, const ReportRow *row)
{
    if (row->cells[0] || row->cells[1] || row->cells[2]) {
        g_string_append(html, "<tr valign=\"top\">");
        for (int i = 0; i < REPORT_COLUMNS; i++)
            append_escaped(html, "<td style=\"padding:6px 8px 0\">",
                           g_strdup(row->cells[i] ? row->cells[i] : "–"), "</td>");
        g_string_append(html, "</tr>\n");
    }
    append_escaped(
        html, ACROSS "padding:4px 8px 10px\"><div style=\"font:13px/19px Consolas,monospace\">",
        g_strdup(row->cause), "</div>");
    append_escaped(html, "<div style=\"" SECONDARY "\">", g_strdup(row->when), "</div>");
    g_string_append(html, "</td></tr>\n");
}

static void append_entry(GString *html, const ReportList *list, const cJSON *entry, GTimeZone *zone)
{
    const bool recovered = json_text(entry, "recovered_at");
    append_escaped(html, ACROSS "padding:8px;background:#f3f4f6;border-top:" RULE "\"><b>",
                   report_format_entry_name(list, entry), "</b>");
    append_escaped(html, "<br>", report_format_entry_outcome(entry, zone), "<br>");
    append_escaped(html,
                   recovered ? "<span style=\"color:" GREEN "\">" : "<b style=\"color:" RED "\">",
                   report_format_entry_recovery(entry, zone),
                   recovered ? "</span></td></tr>\n" : "</b></td></tr>\n");
    g_autoptr(GArray) rows = report_list_rows(list, entry, zone);
    for (guint i = 0; i < rows->len; i++)
        append_row(html, &g_array_index(rows, ReportRow, i));
    append_escaped(html, ACROSS "padding:0 8px 10px;color:" AMBER "\">",
                   report_format_omitted_count(entry, "steps"), "</td></tr>\n");
}

static void append_list(GString *html, const cJSON *report, const ReportList *list, GTimeZone *zone)
{
    const cJSON *first = json_at(report, list->key)->child;
    if (!first)
        return;
    append_heading(html, report_get_heading(report, list),
                   report_format_omitted_count(report, list->key));
    g_string_append(html, TABLE ">\n<tr>");
    for (int i = 0; i < REPORT_COLUMNS; i++)
        g_string_append_printf(
            html,
            "<th align=\"left\" width=\"%d%%\" style=\"padding:4px 8px;" SECONDARY "\">%s</th>",
            list->percents[i], list->columns[i]);
    g_string_append(html, "</tr>\n");
    for (const cJSON *entry = first; entry; entry = entry->next)
        append_entry(html, list, entry, zone);
    g_string_append(html, END_TABLE);
}

char *report_format_html(const cJSON *report, GTimeZone *zone)
{
    GString *html = g_string_new(PAGE_HEAD);
    append_escaped(html, "<title>", report_format_title(report), "</title>");
    g_string_append(html, PAGE_START);
    append_banner(html, report, zone);
    append_totals(html, report);
    append_remarks(html, "What this report cannot see", json_at(report, "warnings"),
                   "<tr><td style=\"padding:6px 8px;background:#fff8e6\">");
    append_incidents(html, report, zone);
    for (const ReportList *list = REPORT_LISTS; list < REPORT_LISTS + 2; list++)
        append_list(html, report, list, zone);
    append_remarks(html, "Notes", json_at(report, "notes"), "<tr><td style=\"padding:2px 8px\">");
    return g_string_free(g_string_append(html, PAGE_END), FALSE);
}
