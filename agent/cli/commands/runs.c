#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/cli/command.h"
#include "agent/cli/table.h"
#include "agent/config/value.h"
#include "agent/operations/execution_list.h"
#include "agent/operations/load_list.h"
#include "agent/report/report_wording.h"

static gboolean as_json;
static char *server, *status, *since;
static int limit = 30;

static const GOptionEntry OPTIONS[] = {
    {"server", 0, 0, G_OPTION_ARG_STRING, &server, "Only on this server", "NAME"},
    {"status", 0, 0, G_OPTION_ARG_STRING, &status,
     "running, succeeded, problems, failed, cancelled, abandoned, hung or unusual", "STATUS"},
    {"since", 0, 0, G_OPTION_ARG_STRING, &since, "Only of the last 12h, 7d and so on", "TIME"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "List at most this many (default: 30)", "N"},
    JSON_OPTION(as_json),
    {0},
};

static bool read_query(const char *pattern, ExecutionQuery *query, GError **error)
{
    static const Setting SINCE = {"--since", SETTING_DURATION, .most = 3650 * DAY_MS};
    if (limit < 1)
        return fail(error, "--limit must be at least 1, got %d", limit);
    if (pattern && !g_utf8_validate(pattern, -1, NULL))
        return fail(error, "the pattern must be in UTF-8");
    g_autofree char *span_ms = since ? value_check(&SINCE, since, NULL, error) : NULL;
    *query = (ExecutionQuery){
        .before = POSITION_LATEST,
        .since_ms = span_ms ? clock_wall_ms() - g_ascii_strtoll(span_ms, NULL, 10) : 0,
        .limit = limit,
        /* A job that is named in full is listed with all of its executions. */
        .includes_jobs_failed_by_child = pattern && !strpbrk(pattern, "*?")};
    return (!since || span_ms) && execution_filter_parse(status, &query->filter, error);
}

static void add_status(Table *table, const cJSON *run)
{
    const char *name = json_text(run, "status");
    const char *exclusion = json_at(run, "is_interactive") ? "interactive"
                            : json_at(run, "is_ignored")   ? "ignored"
                                                           : NULL;
    if (exclusion)
        table_take(table, TONE_FAINT, g_strdup_printf("%s (%s)", name, exclusion));
    else if (json_at(run, "has_failed_step"))
        table_text(table, TONE_WARNING, "step failed");
    else if (g_str_equal(name, "succeeded"))
        table_text(table, json_at(run, "is_unusual") ? TONE_WARNING : TONE_GOOD,
                   json_at(run, "is_unusual") ? "unusual" : name);
    else if (g_str_equal(name, "running") || g_str_equal(name, "unfinished"))
        table_text(table, json_at(run, "is_hung") ? TONE_WARNING : TONE_PLAIN,
                   json_at(run, "is_hung") ? "hung" : name);
    else
        table_text(table, TONE_BAD, name);
}

static void print_runs(const cJSON *runs)
{
    g_autoptr(Table) table = table_new("STATUS", "NAME", "SERVER", "LAST EVENT", ">DURATION",
                                       ">LOADED", ">REJECTED", "EXECUTION", NULL);
    for (const cJSON *run = runs->child; run; run = run->next) {
        const bool is_job = g_strcmp0(json_text(run, "seen_by"), SEEN_BY_NAMES[SEEN_BY_AGENT]) == 0;
        const gint64 duration_ms = json_integer(run, "duration_ms");
        add_status(table, run);
        g_autofree char *name = g_strconcat(is_job ? "Job " : "", json_text(run, "package"), NULL);
        table_take(table, TONE_PLAIN, report_format_qualified_name(name, run));
        table_text(table, TONE_PLAIN, json_text(run, "server"));
        table_take(table, TONE_PLAIN, json_local_time(run, "last_at"));
        table_take(table, TONE_PLAIN,
                   duration_ms == NO_NUMBER ? NULL : clock_format_span(duration_ms));
        table_count(table, TONE_PLAIN, json_integer(run, "rows.loaded"));
        table_count(table, TONE_PLAIN, json_integer(run, "rows.rejected"));
        table_text(table, TONE_FAINT, json_text(run, "execution_id"));
        table_note(table, json_text(run, "cause"));
    }
    table_print(table);
    if (!runs->child)
        command_print("No stored run matches.");
    else if (cJSON_GetArraySize(runs) == limit)
        command_print("There may be more; raise --limit.");
}

static ExitCode run(const Invocation *invocation)
{
    g_autoptr(GError) error = NULL;
    ExecutionQuery query;
    if (!read_query(invocation->argument, &query, &error))
        return command_refuse(error);
    ExitCode code = EXIT_DONE;
    g_autoptr(Spool) spool = command_open_spool(invocation, NULL, &code);
    if (!spool)
        return code;
    spool_begin(spool, SPOOL_READ);
    g_autoptr(Scope) scope = load_list_parse_scope(invocation->argument, server);
    g_autoptr(GPtrArray) loads = load_list_find(spool, scope);
    query.scope = scope;
    query.loads = loads;
    g_autoptr(GPtrArray) found = execution_list_find(spool, &query);
    g_autoptr(cJSON) runs = execution_list_to_json(found);
    if (!spool_commit(spool, &error))
        return command_failed(error);
    (as_json ? command_print_json : print_runs)(runs);
    return EXIT_DONE;
}

const Command runs_command = {
    .name = "runs",
    .summary = "List the latest runs of all packages and jobs, or of some",
    .argument = "[PATTERN]",
    .options = OPTIONS,
    .examples = EXAMPLES(
        {"See what went wrong in the night", "etlrelay runs --status problems --since 12h"},
        {"Hand the runs of some packages to a script",
         "etlrelay runs 'Sales*' --limit 1000 --json"}),
    .run = run,
};
