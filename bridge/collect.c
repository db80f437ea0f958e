#include "bridge/collect.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/text.h"

static const char *const AGENT_STATES[] = {"unknown", "running", "stopped", NULL};
static const char *const LEFT_NAMES[] = {"nothing", "history", "news", NULL};

static const char *const CONTENTS[] = {"SQL Server Agent history", "SSIS catalog"};
static const char *const GRANTS[] = {
    "give the login a user there, with SELECT on sysjobs, sysjobsteps, sysjobhistory, "
    "sysjobactivity, syssessions, sysjobschedules and sysschedules",
    "give the login a user there, in the role ssis_logreader, or before SQL Server 2016 in "
    "ssis_admin"};

static bool fail_for_rights(const Source *source, const char *cause, GError **error)
{
    return fail(error, "%s: %s (%s; or leave %s out of collect)", source->database, cause,
                GRANTS[source->kind], source->name);
}

static bool fail_as_absent(const Source *source, GError **error)
{
    return fail(error,
                "this server has no %s in a database %s (check %s, or leave %s out of collect)",
                CONTENTS[source->kind], source->database, source->database_key, source->name);
}

static cJSON *call(Tds *tds, const Source *source, const char *procedure,
                   const TdsParameter *parameters, GError **error)
{
    g_autoptr(GError) fault = NULL;
    cJSON *rows = tds_call(tds, procedure, parameters, &fault);
    /* Babelfish has no number for it. */
    if (!rows && (tds_was_denied(tds) || text_contains(fault->message, "permission denied")))
        fail_for_rights(source, fault->message, error);
    else if (!rows)
        fail(error, "%s: %s", source->database, fault->message);
    return rows;
}

static cJSON *ask(Tds *tds, const Source *source, const char *procedure, GError **error)
{
    const TdsParameter parameters[] = {
        TDS_TEXT("@source", source->name), TDS_TEXT("@database", source->database), {0}};
    return call(tds, source, procedure, parameters, error);
}

/* The first of the names stands for any other word. */
static int choice_at(const cJSON *rows, const char *path, const char *const *names)
{
    const int choice = json_text(rows, path) ? text_index(json_text(rows, path), names) : 0;
    return MAX(choice, 0);
}

bool collect_survey(Tds *tds, const Source *source, Survey *survey, GError **error)
{
    g_autoptr(cJSON) rows = ask(tds, source, "etlrelay.relay_survey_source", error);
    const char *access = json_text(rows, "0.access");
    *survey = (Survey){.is_readable = g_strcmp0(access, "readable") == 0,
                       .newest_id = json_text(rows, "0.newest_id") ? tds_number(rows, "0.newest_id")
                                                                   : NO_NUMBER,
                       .agent = choice_at(rows, "0.agent_state", AGENT_STATES)};
    if (g_strcmp0(access, "denied") == 0)
        return fail_for_rights(source, "the login may not read it", error);
    if (g_strcmp0(access, "hidden") == 0)
        return fail_for_rights(source, "permissions hide the catalog's rows", error);
    if (g_strcmp0(access, "offline") == 0)
        return fail(error, "%s: the database is not online", source->database);
    if (g_strcmp0(access, "absent") == 0 && source->is_database_named)
        return fail_as_absent(source, error);
    return rows != NULL;
}

bool collect_batch(Tds *tds, const Source *source, guint limit, const Survey *survey,
                   Left in_catalog, Left *left, GError **error)
{
    const TdsParameter parameters[] = {
        TDS_TEXT("@source", source->name),
        TDS_TEXT("@database", source->database),
        TDS_NUMBER("@limit", limit),
        TDS_NUMBER("@newest_id", survey->newest_id),
        TDS_NUMBER("@is_stopped", survey->agent == AGENT_STOPPED),
        TDS_NUMBER("@catalog_is_learning", in_catalog != LEFT_NOTHING),
        {0}};
    g_autoptr(cJSON) rows = call(tds, source, "etlrelay.relay_collect", parameters, error);
    *left = choice_at(rows, "0.is_left", LEFT_NAMES);
    return rows != NULL;
}

static cJSON *append_job(cJSON *jobs, const cJSON *row)
{
    cJSON *job = json_append_object(jobs);
    json_add_text(job, "job_id", json_text(row, "job_id"));
    json_add_text(job, "job", json_text(row, "job"));
    cJSON_AddBoolToObject(job, "is_enabled", tds_number(row, "is_enabled") != 0);
    cJSON_AddBoolToObject(job, "has_disabled_schedule",
                          tds_number(row, "has_disabled_schedule") != 0);
    const char *next_run_at = json_text(row, "next_run_at");
    gint64 next_run_ms = 0;
    if (next_run_at && clock_parse(next_run_at, &next_run_ms))
        json_add_integer(job, "next_run_ms", next_run_ms);
    cJSON_AddArrayToObject(job, "steps");
    return job;
}

static void append_step(cJSON *job, const cJSON *row)
{
    cJSON *step = json_append_object(json_at(job, "steps"));
    json_add_text(step, "step", json_text(row, "step"));
    json_add_text(step, "package", json_text(row, "package"));
    json_add_integer(step, "retry_attempts", tds_number(row, "retry_attempts"));
    cJSON_AddBoolToObject(step, "is_tolerated", tds_number(row, "is_tolerated") != 0);
}

cJSON *collect_parse_job_rows(const cJSON *rows)
{
    cJSON *jobs = cJSON_CreateArray(), *job = nullptr;
    for (const cJSON *row = rows->child; row; row = row->next) {
        if (!job || g_strcmp0(json_text(job, "job_id"), json_text(row, "job_id")) != 0)
            job = append_job(jobs, row);
        if (json_text(row, "package"))
            append_step(job, row);
    }
    return jobs;
}

cJSON *collect_job_inventory(Tds *tds, const Source *source, GError **error)
{
    const TdsParameter parameters[] = {TDS_TEXT("@database", source->database), {0}};
    g_autoptr(cJSON) rows = call(tds, source, "etlrelay.relay_list_jobs", parameters, error);
    if (rows && tds_left_rows_out(tds)) {
        fail(error, "%s: the list of jobs exceeds the result size limit after %d rows",
             source->database, cJSON_GetArraySize(rows));
        return nullptr;
    }
    return rows ? collect_parse_job_rows(rows) : nullptr;
}

char *collect_describe(Tds *tds, const Source *source, GError **error)
{
    static const char *const AGENT_FINDINGS[] = {
        "; whether Agent runs is unknown (that needs VIEW SERVER STATE)", "; Agent is running",
        "; Agent is stopped"};
    Survey survey;
    if (!collect_survey(tds, source, &survey, error))
        return NULL;
    if (!survey.is_readable && source->is_listed) {
        fail_as_absent(source, error);
        return NULL;
    }
    if (!survey.is_readable)
        return g_strdup_printf("this server has no %s", CONTENTS[source->kind]);
    g_autoptr(cJSON) rows = ask(tds, source, "etlrelay.relay_describe_source", error);
    if (!rows)
        return NULL;
    return g_strdup_printf("%s: %s%s", source->database, json_text(rows, "0.finding"),
                           source->kind == SOURCE_AGENT ? AGENT_FINDINGS[survey.agent] : "");
}
