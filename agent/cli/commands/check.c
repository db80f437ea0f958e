#include "agent/base/clock.h"
#include "agent/base/os.h"
#include "agent/cli/command.h"
#include "agent/cli/log.h"
#include "agent/cli/progress.h"
#include "agent/cli/table.h"
#include "agent/cli/telegram_chats.h"
#include "agent/delivery/heartbeat.h"
#include "agent/store/spool.h"
#include "bridge/collect.h"
#include "bridge/outbox.h"

static gboolean send_test, offline, as_json;
static cJSON *findings;

static const GOptionEntry OPTIONS[] = {
    {"send", 0, 0, G_OPTION_ARG_NONE, &send_test, "Send a test notice to each channel", NULL},
    {"offline", 0, 0, G_OPTION_ARG_NONE, &offline, "Only read the configuration and its secrets",
     NULL},
    JSON_OPTION(as_json),
    {0},
};

static void add_finding(Tone tone, const char *kind, const char *name, const char *text)
{
    static const char *const MARKS[] = {
        [TONE_GOOD] = "ok     ", [TONE_WARNING] = "note   ", [TONE_BAD] = "FAILED "};
    g_autofree char *detail = log_safe_line(text);
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    g_autofree char *line = g_strdup_printf("%s %s: %s", kind, name, detail);
    cJSON *item = json_append_object(findings);
    json_add_text(item, "kind", kind);
    json_add_text(item, "name", valid_name);
    cJSON_AddBoolToObject(item, "ok", tone != TONE_BAD);
    json_add_text(item, "detail", detail);
    if (!as_json)
        table_print_marked(tone, MARKS[tone], line);
}

static bool report(const char *kind, const char *name, const char *fault, const char *finding)
{
    add_finding(fault ? TONE_BAD : TONE_GOOD, kind, name, fault ? fault : finding);
    return !fault;
}

/* Root reads any file, but the service is the user who owns the spool. */
static bool check_configuration(const Settings *settings)
{
    const char *path = settings->file->path;
    g_autofree char *owner = os_act_as_owner_of(settings->spool_path);
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) as_owner = owner ? settings_load(path, SECRETS_ALL, &error) : NULL;
    if (as_owner || !owner)
        return report("configuration", path, NULL, "valid");
    g_auto(GStrv) faults = g_strsplit(error->message, "\n", -1);
    for (char **fault = faults; *fault; fault++) {
        g_autofree char *advice = g_strdup_printf(
            "%s (the spool's owner must be able to read it: chown %s FILE)", *fault, owner);
        report("configuration", path, advice, NULL);
    }
    return false;
}

static bool matches_a_server(const Settings *settings, const char *pattern)
{
    g_autoptr(Scope) scope = scope_of_pattern("*", pattern);
    for (guint i = 0; i < settings->servers->len; i++)
        if (scope_has_server(scope, ((Server *)settings->servers->pdata[i])->name))
            return true;
    return scope_has_server(scope, settings->name);
}

/* No fault, as an event given to emit can name any server. */
static void note_unknown_servers(const Settings *settings, const Section *section)
{
    g_auto(GStrv) patterns = section_list(section, "servers");
    for (char **pattern = patterns; *pattern; pattern++) {
        if (matches_a_server(settings, *pattern + (**pattern == '!')))
            continue;
        g_autofree char *note = g_strdup_printf(
            "'%s' in servers matches no [server NAME] section, nor the relay's name; correct it, "
            "unless events given to emit name it",
            *pattern);
        add_finding(TONE_WARNING, section->kind, section->name, note);
    }
}

static bool check_spool(const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Spool) spool = spool_open(settings->spool_path, &error);
    return report("spool", settings->spool_path, spool ? NULL : error->message, "writable");
}

static const char *describe_encryption(const Section *section)
{
    if (!section_flag(section, "encrypt"))
        return "not encrypted";
    return section_flag(section, "trust_server_certificate") ? "encrypted, certificate not checked"
                                                             : "encrypted, certificate checked";
}

static bool check_source(const Server *server, const Source *source, Tds *tds)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *name = g_strdup_printf("%s on %s", source->name, server->name);
    g_autofree char *finding =
        tds_revive(tds, &error) ? collect_describe(tds, source, &error) : NULL;
    return report("source", name, finding ? NULL : error->message, finding);
}

/* No row lies after the highest id, and none is that old, so nothing is deleted. */
static bool check_purging(const Server *server, Tds *tds)
{
    g_autoptr(GError) error = NULL;
    gint64 after_id = G_MAXINT64;
    bool more = false;
    outbox_purge_audit(tds, G_MAXINT32 * SECOND_MS, &after_id, &more, &error);
    return report("audit", server->name, error ? error->message : NULL, "old runs can be deleted");
}

static bool check_server(const Settings *settings, const Server *server)
{
    g_autoptr(GError) error = NULL;
    progress_show("Checking server %s", server->name);
    g_autoptr(Tds) tds = tds_connect(server, &error);
    gint64 backlog = 0;
    g_autoptr(GArray) no_rows = tds && outbox_describe(tds, &backlog, &error)
                                    ? outbox_read(tds, server, 0, 0, &error)
                                    : NULL;
    g_autofree char *finding = g_strdup_printf("%s; schema installed; backlog %" G_GINT64_FORMAT,
                                               describe_encryption(server->section), backlog);
    if (!report("server", server->name, no_rows ? NULL : error->message, finding))
        return false;
    bool is_healthy = !settings->keep_audit_ms || check_purging(server, tds);
    for (int kind = 0; kind < SOURCE_KINDS; kind++)
        if (server->sources[kind].is_collected)
            is_healthy &= check_source(server, &server->sources[kind], tds);
    return is_healthy;
}

static char *describe_channel(const Settings *settings, const Channel *channel, bool was_sent)
{
    GString *text =
        g_string_new(was_sent ? "test notice sent" : "reachable; --send proves delivery");
    const char *lead = "; it only stands behind ";
    for (guint i = 0; channel->only_fallback && i < settings->channels->len; i++) {
        const Channel *other = settings->channels->pdata[i];
        if (other->fallback != channel)
            continue;
        g_string_append_printf(text, "%s%s", lead, other->name);
        lead = " and ";
    }
    if (channel->only_fallback)
        g_string_append(text, " (add notify for notices of its own)");
    return g_string_free(text, FALSE);
}

static bool check_channel(const Settings *settings, Channel *channel, Http *http)
{
    g_autoptr(Notification) test =
        notification_new(KIND_RELAY, NULL, settings->name, clock_wall_ms());
    test->summary = g_strdup("This is a test from etlrelay check. The channel works.");
    test->is_test = true;
    Send send = {.channel = channel, .http = http, .notification = test};
    /* The console would write into the JSON, or into the line of progress. */
    const bool is_console = g_str_equal(channel->type->name, "console");
    const bool sends = send_test && !(is_console && as_json);
    if (!is_console)
        progress_show("Checking channel %s", channel->name);
    (sends ? channel->type->send : channel->type->probe)(&send);
    send_await(&send);
    g_autofree char *finding = describe_channel(settings, channel, sends);
    const bool works = report("channel", channel->name, send.problem, finding);
    if (!as_json)
        telegram_chats_after_problem(channel, send.problem, http);
    send_clear(&send);
    return works;
}

static Notification *create_sample_failure(void)
{
    Notification *failure = notification_new(KIND_FAILED, NULL, NULL, clock_wall_ms());
    failure->package = g_strdup("Sample");
    failure->task = g_strdup("Load");
    failure->category = g_strdup("null_violation");
    failure->cause = g_strdup("Cannot insert the value NULL into column 'name', table "
                              "'dbo.customer'; column does not allow nulls.");
    return failure;
}

static bool check_model(Model *model, Http *http)
{
    g_autoptr(Notification) failure = create_sample_failure();
    progress_show("Asking the model");
    g_autoptr(Question) question = question_ask(model, http, failure);
    while (question->answer == ANSWER_AWAITED)
        http_wait(http, SECOND_MS);
    const bool discarded = question->answer == ANSWER_USELESS;
    g_autofree char *finding = g_strconcat(
        discarded ? "answers, but this sample would be discarded: " : "answers: ", question->text,
        NULL);
    return report("summary", section_text(model->section, "model"),
                  discarded || question->answer == ANSWER_WRITTEN ? NULL : question->text, finding);
}

static bool check_heartbeat(const Settings *settings, Http *http)
{
    progress_show("Calling the watcher");
    g_autofree char *problem = heartbeat_try(settings->heartbeat_url, http);
    return report("heartbeat", settings->name, problem, "heard");
}

static bool check_components(const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    if (!tds_init(settings->servers, &error))
        return report("configuration", settings->file->path, error->message, NULL);
    g_autoptr(Http) http = http_new();
    bool is_healthy = check_spool(settings);
    for (guint i = 0; i < settings->servers->len; i++)
        is_healthy &= check_server(settings, settings->servers->pdata[i]);
    for (guint i = 0; i < settings->channels->len; i++)
        is_healthy &= check_channel(settings, settings->channels->pdata[i], http);
    if (settings->model->provider)
        is_healthy &= check_model(settings->model, http);
    if (settings->heartbeat_url)
        is_healthy &= check_heartbeat(settings, http);
    return is_healthy;
}

static ExitCode run(const Invocation *invocation)
{
    if (offline && send_test) {
        g_warning("--offline sends nothing; leave out one of the two");
        return EXIT_WRONG_INPUT;
    }
    g_autoptr(Settings) settings = command_read_settings(invocation, SECRETS_ALL);
    if (!settings) {
        if (!offline && !as_json)
            telegram_chats_where_missing(invocation->config_path);
        return EXIT_WRONG_INPUT;
    }
    findings = cJSON_CreateArray();
    bool is_healthy = check_configuration(settings);
    for (guint i = 0; i < settings->file->sections->len; i++)
        note_unknown_servers(settings, settings->file->sections->pdata[i]);
    is_healthy &= offline || check_components(settings);
    if (!settings->web && !as_json && os_is_terminal(stdout))
        add_finding(TONE_WARNING, "dashboard", "off", DASHBOARD_ADVICE);
    if (as_json)
        command_print_json(findings);
    cJSON_Delete(findings);
    return is_healthy ? EXIT_DONE : EXIT_FAILED;
}

const Command check_command = {
    .name = "check",
    .summary = "Test the configuration, servers, channels and model",
    .options = OPTIONS,
    .examples = EXAMPLES({"Test a changed file before a reload", "etlrelay check --offline"},
                         {"Prove that each channel delivers", "etlrelay check --send"}),
    .run = run,
};
