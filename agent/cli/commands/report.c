#include "agent/report/report.h"
#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/text.h"
#include "agent/cli/command.h"
#include "agent/report/report_builder.h"
#include "agent/service/service_spool.h"
#include "agent/store/lock.h"

#include <stdio.h>

static char *days_text, *limit_text, *channel_names;
static GStrv patterns[SELECT_KINDS];
static gboolean as_json, as_text, show_values, sends;

static bool read_number(const char *option, const char *text, gint64 max, gint64 *number,
                        GError **error)
{
    return !text || g_ascii_string_to_signed(text, 10, 1, max, number, NULL) ||
           fail(error, "%s must be a whole number from 1 to %d", option, (int)max);
}

static bool validate_options(GError **error)
{
    if (as_json + as_text + sends > 1)
        return fail(error, "give only one of --text, --json and --send");
    if (channel_names && !sends)
        return fail(error, "--channels needs --send");
    return !(show_values && sends) ||
           fail(error, "--send goes by each channel's show_values; leave out --show-values");
}

static bool find_plan(const Settings *settings, const char *name, const ReportPlan **plan,
                      GError **error)
{
    for (guint i = 0; i < settings->reports->len; i++) {
        const ReportPlan *each = settings->reports->pdata[i];
        if (name ? text_equal_folded(each->section->name, name)
                 : sends && !channel_names && settings->reports->len == 1)
            *plan = each;
    }
    return *plan || !name ||
           fail(error,
                "there is no [report %s]; if this is part of a job's name, append_line the name in "
                "quotes",
                name);
}

static bool read_selection(Selection *selection, const ReportPlan *plan, GError **error)
{
    for (SelectKind kind = 0; kind < SELECT_KINDS; kind++) {
        const char *key = SCOPE_SETTINGS[kind].key;
        guint count = 0;
        for (char **list = patterns[kind]; list && *list; list++)
            count += selection_add(selection, kind, *list);
        if (patterns[kind] && !count)
            return fail(error, "--%s needs at least one name", key);
        if (!patterns[kind] && plan)
            selection_add(selection, kind, section_text(plan->section, key));
    }
    return true;
}

static bool read_period(Period *period, const ReportPlan *plan, gint64 now_ms, GError **error)
{
    gint64 days = plan ? section_integer(plan->section, "days") : 1;
    gint64 limit = plan ? section_integer(plan->section, "limit") : 0;
    if (!read_number("--days", days_text, REPORT_MAX_DAYS, &days, error) ||
        !read_number("--limit", limit_text, REPORT_MAX_LIMIT, &limit, error))
        return false;
    gint64 span_ms = days * DAY_MS;
    if (plan && !days) {
        const gint64 due_ms = schedule_previous(plan->schedule, now_ms);
        span_ms = MAX(now_ms - due_ms, due_ms - schedule_previous(plan->schedule, due_ms - 1));
    }
    period->after_ms = now_ms - span_ms;
    period->limit = limit ? limit : REPORT_DEFAULT_LIMIT;
    return read_selection(period->selection, plan, error);
}

static bool send_to(Channel *channel, const char *body, Http *http)
{
    g_autoptr(Notification) notification = notification_parse(body);
    notification_prepare_for_channel(notification, NULL, channel->show_values);
    Send send = {.channel = channel, .http = http, .notification = notification};
    channel->type->send(&send);
    send_await(&send);
    if (send.result == SEND_DELIVERED)
        command_print("Sent to %s", channel->name);
    else
        g_warning("channel %s: %s; the report was not sent", channel->name, send.problem);
    send_clear(&send);
    return send.result == SEND_DELIVERED;
}

static ExitCode send_report(const cJSON *report, GTimeZone *zone, const GPtrArray *channels)
{
    g_autoptr(Notification) notification = report_to_notification(report, zone, NULL);
    g_autofree char *body = notification_serialize(notification);
    g_autoptr(Http) http = http_new();
    bool sent = true;
    for (guint i = 0; i < channels->len; i++)
        sent &= send_to(channels->pdata[i], body, http);
    return sent ? EXIT_DONE : EXIT_FAILED;
}

static ExitCode print_report(const cJSON *report, GTimeZone *zone)
{
    g_autoptr(cJSON) readable = report_copy_for_reader(report, show_values);
    g_autofree char *page =
        as_json ? NULL : (as_text ? report_format_text : report_format_html)(readable, zone);
    if (page)
        fputs(page, stdout);
    else
        command_print_json(readable);
    return EXIT_DONE;
}

static ExitCode run(const Invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    if (!validate_options(&error))
        return command_refuse(error);
    g_autoptr(Settings) settings =
        command_load_settings(invocation, sends ? SECRETS_OF_SERVICES : SECRETS_NONE);
    if (!settings)
        return EXIT_WRONG_INPUT;
    const ReportPlan *plan = NULL;
    g_autoptr(Selection) selection = selection_new();
    /* The period is open at its end, as a server's clock may be ahead. */
    ReportRequest request = {
        .period = {.until_ms = G_MAXINT64, .arrived_after_ms = NO_NUMBER, .selection = selection},
        .until_ms = clock_wall_ms(),
        .is_service_stopped = !spool_is_locked(settings->spool_path)};
    if (!find_plan(settings, invocation->argument, &plan, &error) ||
        !read_period(&request.period, plan, request.until_ms, &error))
        return command_refuse(error);
    const char *names =
        channel_names || !plan ? channel_names : section_text(plan->section, "channels");
    g_autoptr(GPtrArray) channels =
        sends ? report_select_channels(settings->channels, names, &error) : NULL;
    if (error)
        return command_refuse(error);

    g_autoptr(GTimeZone) zone = plan ? g_time_zone_ref(plan->zone) : g_time_zone_new_local();
    request.name = plan ? plan->section->name : NULL;
    request.zone = zone;
    g_autoptr(Spool) spool = service_open_spool(settings, &error);
    if (!spool)
        return command_failed(error);
    const ReportSettings report_settings = settings_for_report(settings);
    spool_begin(spool, SPOOL_READ);
    g_autoptr(cJSON) report = report_build(&report_settings, spool, &request);
    if (!spool_commit(spool, &error))
        return command_failed(error);
    return channels ? send_report(report, zone, channels) : print_report(report, zone);
}

const Command report_command = {
    .name = "report",
    .summary = "Print or send a report of failed jobs and packages, as HTML",
    .argument = "[NAME]",
    .options =
        (const GOptionEntry[]){
            {"days", 0, 0, G_OPTION_ARG_STRING, &days_text, "How far back (default: 1)", "N"},
            {"jobs", 0, 0, G_OPTION_ARG_STRING_ARRAY, &patterns[SELECT_JOBS],
             "Only these jobs, by name or pattern", "A,B"},
            {"packages", 0, 0, G_OPTION_ARG_STRING_ARRAY, &patterns[SELECT_PACKAGES],
             "Only these packages, and their jobs", "A,B"},
            {"servers", 0, 0, G_OPTION_ARG_STRING_ARRAY, &patterns[SELECT_SERVERS],
             "Only these servers", "A,B"},
            {"limit", 0, 0, G_OPTION_ARG_STRING, &limit_text,
             "The most entries of each list (default: 50)", "N"},
            {"text", 0, 0, G_OPTION_ARG_NONE, &as_text, "Print plain text", NULL},
            JSON_OPTION(as_json),
            {"show-values", 0, 0, G_OPTION_ARG_NONE, &show_values,
             "Print the row values that errors quote", NULL},
            {"send", 0, 0, G_OPTION_ARG_NONE, &sends, "Send it to the report's channels", NULL},
            {"channels", 0, 0, G_OPTION_ARG_STRING, &channel_names, "Send it to these instead",
             "A,B"},
            {0}},
    .examples = EXAMPLES({"Save the last week as a page", "etlrelay report --days 7 >week.html"},
                         {"Read about some jobs", "etlrelay report --jobs 'Nightly*' --text"},
                         {"Send the section [report daily] now", "etlrelay report daily --send"}),
    .run = run,
};
