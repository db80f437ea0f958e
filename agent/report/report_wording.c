#include "agent/report/report_wording.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"

constexpr gsize NAME_LIMIT = 200;

const ReportList REPORT_LISTS[2] = {
    {"jobs", "Jobs", "job", {"Step", "Package", "Execution ID"}, {28, 45, 27}},
    {"packages", "Packages", "package", {"Project", "Job", "Execution ID"}, {28, 28, 44}},
};

const char *const REPORT_OUTCOME_LABELS[OUTCOME_COUNT] = {
    "succeeded", "failed",     "had a failed step",     "cancelled",
    "abandoned", "unfinished", "interactive or ignored"};

char *report_format_time(GTimeZone *zone, gint64 wall_ms)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(wall_ms / SECOND_MS);
    g_autoptr(GDateTime) time = g_date_time_to_timezone(utc, zone);
    return g_date_time_format(time, "%Y-%m-%d %H:%M %Z");
}

static char *get_name(const cJSON *json, const char *key)
{
    const char *name = json_text(json, key);
    g_autofree char *line = name ? text_one_line(name) : NULL;
    return line ? text_cut(line, NAME_LIMIT) : NULL;
}

static char *format_time_and_duration(const cJSON *json, GTimeZone *zone)
{
    const gint64 span_ms = json_integer(json, "duration_ms");
    g_autofree char *time = report_format_time(zone, json_time(json, "at"));
    g_autofree char *span = span_ms > 0 ? clock_format_span(span_ms) : NULL;
    return g_strjoin(", after ", time, span, NULL);
}

char *report_format_cause(const cJSON *item, const char *child_key, const char *own_package)
{
    g_autofree char *child =
        g_strcmp0(json_text(item, child_key), own_package) != 0 ? get_name(item, child_key) : NULL;
    g_autofree char *task = get_name(item, "task");
    g_autofree char *location = child ? g_strjoin(" › ", child, task, NULL) : g_strdup(task);
    const char *cause = json_text(item, "cause");
    g_autofree char *line = text_one_line(cause ? cause : "");
    return location ? g_strjoin(": ", location, line, NULL) : g_steal_pointer(&line);
}

static void clear_row(gpointer data)
{
    ReportRow *row = data;
    for (int i = 0; i < REPORT_COLUMNS; i++)
        g_free(row->cells[i]);
    g_free(row->when);
    g_free(row->cause);
}

static void add_rows(GArray *rows, const cJSON *item, const char *first, const char *second,
                     char *when)
{
    const char *id =
        json_text(item, "server_execution_id") ? "server_execution_id" : "execution_id";
    const char *package = json_text(item, "package");
    const ReportRow row = {
        .cells = {get_name(item, first), get_name(item, second), get_name(item, id)},
        .when = when,
        .cause = report_format_cause(item, "child_package", package)};
    g_array_append_val(rows, row);
    const cJSON *main_cause = json_at(item, "causes.0");
    for (const cJSON *cause = main_cause ? main_cause->next : NULL; cause; cause = cause->next)
        g_array_append_vals(
            rows, &(ReportRow){.cause = report_format_cause(cause, "child_package", package)}, 1);
    char *omitted = report_format_omitted_count(item, "causes");
    if (omitted)
        g_array_append_vals(rows, &(ReportRow){.cause = omitted}, 1);
}

static bool has_own_time(const cJSON *step, const cJSON *job)
{
    return json_text(step, "at") &&
           (json_time(step, "at") != json_time(job, "at") ||
            json_integer(step, "duration_ms") != json_integer(job, "duration_ms"));
}

GArray *report_list_rows(const ReportList *list, const cJSON *entry, GTimeZone *zone)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(ReportRow));
    g_array_set_clear_func(rows, clear_row);
    if (list != REPORT_LISTS)
        add_rows(rows, entry, "project", "job", NULL);
    for (const cJSON *step = json_at(entry, "steps.0"); step; step = step->next)
        add_rows(rows, step, "step", "package",
                 has_own_time(step, entry) ? format_time_and_duration(step, zone) : NULL);
    return rows;
}

const char *report_get_heading(const cJSON *report, const ReportList *list)
{
    if (list == REPORT_LISTS)
        return "Failed jobs";
    return json_at(report, "jobs.0") ? "Other failed packages" : "Failed packages";
}

char *report_format_title(const cJSON *report)
{
    const char *name = json_text(report, "name");
    g_autofree char *title = g_strdup_printf("ETL report%s%s: %s", name ? " " : "",
                                             name ? name : "", json_text(report, "headline"));
    return text_one_line(title);
}

char *report_format_period(const cJSON *report, GTimeZone *zone)
{
    g_autofree char *from = report_format_time(zone, json_time(report, "from"));
    g_autofree char *until = report_format_time(zone, json_time(report, "until"));
    const char *only = json_text(report, "only");
    g_autofree char *period =
        g_strdup_printf("%s to %s%s%s", from, until, only ? "; only " : "", only ? only : "");
    return text_one_line(period);
}

char *report_format_totals(const cJSON *report, const ReportList *list)
{
    const cJSON *totals = json_at(json_at(report, "totals"), list->key);
    const gint64 runs = json_integer(totals, "runs");
    g_autofree char *all = text_of_count(runs);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s run%s", all, runs == 1 ? "" : "s");
    const char *before = ": ";
    for (ReportOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        const gint64 count = json_integer(totals, REPORT_OUTCOME_NAMES[outcome]);
        g_autofree char *number = text_of_count(count);
        if (count) {
            g_string_append_printf(text, "%s%s %s", before, number, REPORT_OUTCOME_LABELS[outcome]);
            before = ", ";
        }
    }
    g_autofree char *recovered = text_of_count(json_integer(totals, "recovered"));
    if (json_integer(totals, "recovered"))
        g_string_append_printf(text, "; %s since recovered", recovered);
    return g_string_free(text, FALSE);
}

char *report_format_entry_name(const ReportList *list, const cJSON *entry)
{
    g_autofree char *name = get_name(entry, list->name_key), *server = get_name(entry, "server");
    g_autofree char *environment = get_name(entry, "environment");
    g_autofree char *located = g_strjoin(" on ", name, server, NULL);
    return g_strconcat(located, environment ? " (environment " : NULL, environment, ")", NULL);
}

char *report_format_entry_outcome(const cJSON *entry, GTimeZone *zone)
{
    g_autofree char *when = format_time_and_duration(entry, zone);
    const char *note = json_text(entry, "note");
    g_autofree char *outcome = g_strdup_printf(
        "%s %s%s%s",
        REPORT_OUTCOME_LABELS[text_index(json_text(entry, "status"), REPORT_OUTCOME_NAMES)], when,
        note ? ". " : "", note ? note : "");
    *outcome = g_ascii_toupper(*outcome);
    return text_one_line(outcome);
}

char *report_format_entry_recovery(const cJSON *entry, GTimeZone *zone)
{
    if (!json_text(entry, "recovered_at"))
        return g_strdup("Not recovered");
    g_autofree char *time = report_format_time(zone, json_time(entry, "recovered_at"));
    return g_strconcat("Recovered ", time, NULL);
}

char *report_format_qualified_name(const char *name, const cJSON *item)
{
    static const char *const KEYS[] = {"project", "environment"};
    g_autofree char *line = text_one_line(name);
    GString *text = g_string_new(line);
    bool has_qualifier = false;
    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        g_autofree char *value = get_name(item, KEYS[i]);
        if (value)
            g_string_append_printf(text, "%s%s %s", has_qualifier ? ", " : " (", KEYS[i], value);
        has_qualifier |= value != NULL;
    }
    return g_string_free(g_string_append(text, has_qualifier ? ")" : ""), FALSE);
}

char *report_format_incident_title(const cJSON *incident)
{
    return report_format_qualified_name(json_text(incident, "title"), incident);
}

char *report_format_incident_state(const cJSON *incident, GTimeZone *zone)
{
    g_autofree char *since = report_format_time(zone, json_time(incident, "since"));
    g_autofree char *latest = report_format_time(zone, json_time(incident, "last_at"));
    const bool has_recurred = !g_str_equal(since, latest);
    const char *muted = json_text(incident, "muted");
    g_autofree char *state = g_strdup_printf(
        "Open since %s%s%s%s%s%s", since, has_recurred ? "; latest " : "",
        has_recurred ? latest : "", json_text(incident, "acked_at") ? "; acknowledged" : "",
        muted ? "; " : "", muted ? muted : "");
    return text_one_line(state);
}

char *report_format_omitted_count(const cJSON *owner, const char *key)
{
    g_autofree char *count_key = g_strconcat(key, "_left_out", NULL);
    const gint64 count = json_integer(owner, count_key);
    if (count <= 0)
        return NULL;
    g_autofree char *number = text_of_count(count);
    return g_strdup_printf("%s more %s left out.", number, count == 1 ? "is" : "are");
}
