#include "agent/cli/incident_list.h"

#include "agent/cli/table.h"
#include "agent/report/report_wording.h"

static void add_state(Table *table, const cJSON *incident)
{
    if (json_text(incident, "closed_at"))
        table_text(table, TONE_GOOD, "resolved");
    else if (json_text(incident, "acked_at"))
        table_text(table, TONE_WARNING, "acknowledged");
    else if (json_text(incident, "muted"))
        table_text(table, TONE_WARNING, "muted");
    else if (cJSON_IsTrue(json_at(incident, "is_flapping")))
        table_text(table, TONE_BAD, "flapping");
    else if (g_str_equal(json_text(incident, "severity"), SEVERITY_NAMES[SEVERITY_WARNING]))
        table_text(table, TONE_WARNING, "warning");
    else
        table_text(table, TONE_BAD, "open");
}

static void add_causes(Table *table, const cJSON *incident)
{
    const char *cause = json_text(incident, "cause");
    g_autofree char *latest = json_local_time(incident, "last_at");
    g_autofree char *dated = cause && json_integer(incident, "times") > 1
                                 ? g_strdup_printf("Latest, at %s: %s", latest, cause)
                                 : NULL;
    table_note(table, dated ? dated : cause);
    const cJSON *main_cause = json_at(incident, "causes.0");
    for (const cJSON *other = main_cause ? main_cause->next : NULL; other; other = other->next) {
        g_autofree char *line =
            report_format_cause(other, "package", json_text(incident, "package"));
        table_note(table, line);
    }
}

static void add_skipped_steps(Table *table, const cJSON *incident)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const cJSON *step = json_at(incident, "skipped_steps.0"); step; step = step->next)
        g_string_append_printf(text, "%s%s",
                               text->len ? ", " : "Steps that have not run: ", step->valuestring);
    table_note(table, text->len ? text->str : NULL);
}

void incident_list_print(const cJSON *list)
{
    g_autoptr(Table) table = table_new("INCIDENT", "STATE", "SINCE", ">TIMES", "WHAT", NULL);
    for (const cJSON *incident = list->child; incident; incident = incident->next) {
        table_text(table, TONE_PLAIN, json_text(incident, "id"));
        add_state(table, incident);
        table_take(table, TONE_PLAIN, json_local_time(incident, "since"));
        table_count(table, TONE_PLAIN, json_integer(incident, "times"));
        table_take(table, TONE_PLAIN, report_format_incident_title(incident));
        table_note(table, json_text(incident, "muted"));
        add_causes(table, incident);
        add_skipped_steps(table, incident);
    }
    table_print(table);
}

ExitCode incident_list_update(const Invocation *invocation, UpdateIncidents update, bool as_json,
                              const char *consequence)
{
    const char *selector = invocation->argument;
    if (!selector || !g_utf8_validate(selector, -1, NULL)) {
        g_warning("name an incident, a package, a job or a server, or '*'; see: etlrelay status");
        return EXIT_WRONG_INPUT;
    }
    ExitCode code = EXIT_DONE;
    g_autoptr(Settings) settings = NULL;
    g_autoptr(Spool) spool = command_open_spool(invocation, &settings, &code);
    if (!spool)
        return code;
    g_autoptr(GError) error = NULL;
    spool_begin(spool, SPOOL_WRITE);
    g_autoptr(cJSON) list = update(spool, selector);
    if (!spool_commit(spool, &error))
        return command_failed(error);
    if (!list->child) {
        g_warning("no open incident matches '%s'; see: etlrelay status", selector);
        return EXIT_FAILED;
    }
    (as_json ? command_print_json : incident_list_print)(list);
    if (consequence)
        command_warn_of_no_relay(invocation, settings, consequence);
    return EXIT_DONE;
}
