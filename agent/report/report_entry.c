#include "agent/report/report_entry.h"

#include "agent/base/text.h"
#include "agent/executions/execution_store.h"
#include "agent/executions/execution_view_store.h"
#include "agent/executions/summary_loader.h"
#include "agent/notifications/notification_text.h"
#include "agent/report/report.h"

constexpr int MAX_STEPS = 20;
constexpr guint MAX_CAUSES = 20;

static void add_cause_fields(cJSON *item, const Cause *cause, const char *step)
{
    json_add_text(item, "task", g_strcmp0(cause->task, step) == 0 ? NULL : cause->task);
    json_add_text(item, "child_package", cause->child_package);
    json_add_text(item, "category", cause->category);
    json_add_text(item, "cause", cause->text);
    json_add_text(item, CAUSE_WITH_VALUES, cause->with_values ? cause->with_values->text : NULL);
}

/* `causes` is an array of Cause, the main one first. A task that is named as `step` is omitted. */
static void add_causes(cJSON *item, const GPtrArray *causes, const char *step)
{
    if (causes->len)
        add_cause_fields(item, causes->pdata[0], step);
    cJSON *list = cJSON_AddArrayToObject(item, "causes");
    for (guint i = 0; i < MIN(causes->len, MAX_CAUSES); i++)
        add_cause_fields(json_append_object(list), causes->pdata[i], step);
    json_add_integer(item, "causes_left_out", causes->len - MIN(causes->len, MAX_CAUSES));
}

typedef struct {
    Spool *spool;
    const Execution *execution;
    const RunSummary *summary;
    const GPtrArray *packages; /* of Execution: all that the job ran */
} JobRun;

/* The errors in the job history of one step, or with NULL of the job as a whole. */
static GPtrArray *list_history_errors(const JobRun *job, const char *step)
{
    GPtrArray *errors = g_ptr_array_new();
    for (guint i = 0; i < job->summary->errors->len; i++) {
        Event *error = job->summary->errors->pdata[i];
        if (error->seen_by == SEEN_BY_AGENT && g_strcmp0(error->task, step) == 0)
            g_ptr_array_add(errors, error);
    }
    return errors;
}

static void add_history_causes(cJSON *item, const JobRun *job, const char *step)
{
    g_autoptr(GPtrArray) errors = list_history_errors(job, step);
    g_autoptr(GPtrArray) causes = causes_extract(errors, true);
    if (!causes->len)
        g_ptr_array_add(causes,
                        cause_from_status(job->execution->status, NULL, job->summary->stopped_by));
    causes_select_main(causes);
    add_causes(item, causes, step);
}

/* summary_load replaces a step's errors in the job history with those of its failed package. */
static bool is_explained_by(const JobRun *job, const StepAttempt *attempt, const Execution *package)
{
    g_autoptr(GPtrArray) errors = list_history_errors(job, attempt->step);
    return package && status_is_failure(package->status) && !errors->len;
}

/* The latest package that the step ran, a failed one if there is any; else NULL. */
static const Execution *find_step_package(const JobRun *job, const StepAttempt *attempt)
{
    const Execution *best = NULL;
    for (guint i = 0; i < job->packages->len; i++) {
        const Execution *package = job->packages->pdata[i];
        if (g_strcmp0(package->job_step, attempt->step) != 0 ||
            (package->job_attempt && package->job_attempt != attempt->attempt))
            continue;
        if (!best || (package->has_problem == best->has_problem ? package->last_ms > best->last_ms
                                                                : package->has_problem))
            best = package;
    }
    /* The child of a master that no source has seen stands for the step only if it failed it. */
    return best && (best->link_flags & LINK_INDIRECT) && !is_explained_by(job, attempt, best)
               ? NULL
               : best;
}

/* `package` is the execution that the step ran, or NULL. */
static void add_step(cJSON *steps, const JobRun *job, const StepAttempt *attempt,
                     const Execution *package)
{
    g_autoptr(ExecutionView) view = execution_view_get(job->spool, package ? package->id : 0);
    cJSON *item = json_append_object(steps);
    json_add_text(item, "step", attempt->step);
    json_add_text(item, "package", attempt->package || !view ? attempt->package : view->load->name);
    json_add_text(item, "server_execution_id",
                  attempt->catalog_id || !package ? attempt->catalog_id : package->catalog_id);
    json_add_text(item, "execution_id", package ? package->external_id : NULL);
    json_add_time(item, "at", attempt->until_ms);
    json_add_integer(item, "duration_ms", attempt->until_ms - attempt->from_ms);
    g_autoptr(RunSummary) summary =
        is_explained_by(job, attempt, package) ? summary_load(job->spool, package, true) : NULL;
    if (summary)
        add_causes(item, summary->causes, NULL);
    else
        add_history_causes(item, job, attempt->step);
}

static bool has_step_failed(const JobRun *job, guint index)
{
    const GPtrArray *attempts = job->summary->step_attempts;
    const guint32 link_flags = ((const StepAttempt *)attempts->pdata[index])->link_flags;
    /* A cancelled step logs no error. */
    return (link_flags & (LINK_STEP_FAILED | LINK_RETRIED)) == LINK_STEP_FAILED ||
           (job->execution->status == STATUS_CANCELLED && index + 1 == attempts->len);
}

static void add_steps(cJSON *entry, const JobRun *job, GHashTable *covered_ids)
{
    cJSON *steps = cJSON_AddArrayToObject(entry, "steps");
    gint64 failed_count = 0;
    for (guint i = 0; i < job->summary->step_attempts->len; i++) {
        if (!has_step_failed(job, i))
            continue;
        const StepAttempt *attempt = job->summary->step_attempts->pdata[i];
        const Execution *package = find_step_package(job, attempt);
        if (package)
            g_hash_table_add(covered_ids, g_memdup2(&package->id, sizeof package->id));
        if (++failed_count <= MAX_STEPS)
            add_step(steps, job, attempt, package);
    }
    g_autoptr(GPtrArray) job_errors = list_history_errors(job, NULL);
    if (!failed_count || job_errors->len)
        add_history_causes(json_append_object(steps), job, NULL);
    json_add_integer(entry, "steps_left_out", MAX(failed_count - MAX_STEPS, 0));
}

static void add_common_fields(cJSON *entry, const ReportFailure *failure,
                              const Execution *execution, const RunSummary *summary)
{
    const Load *load = failure->load->load;
    json_add_text(entry, "server", load->server);
    json_add_text(entry, load->is_job ? "job" : "package", load->name);
    json_add_text(entry, "run", execution->public_key);
    json_add_text(entry, "status", REPORT_OUTCOME_NAMES[failure->outcome]);
    json_add_time(entry, "at", failure->ended_ms);
    json_add_integer(entry, "duration_ms",
                     execution->flags & FLAG_STARTED ? summary->duration_ms : NO_NUMBER);
    json_add_time(entry, "recovered_at", failure->recovered_ms);
    g_autoptr(GString) notes = g_string_new(NULL);
    for (guint i = 0; i < summary->notes->len; i++)
        g_string_append_printf(notes, "%s%s", i ? " " : "", (char *)summary->notes->pdata[i]);
    g_autofree char *note = notes->len ? mask_text(notes->str, MASK_VALUES) : NULL;
    json_add_text(entry, "note", note);
}

void report_entry_add_failure(cJSON *list, Spool *spool, const ReportFailure *failure,
                              GHashTable *covered_ids)
{
    g_autoptr(ExecutionView) view = execution_view_get(spool, failure->execution_id);
    if (!view)
        return;
    const Execution *execution = view->execution;
    g_autoptr(RunSummary) summary = summary_load(spool, execution, true);
    cJSON *entry = json_append_object(list);
    add_common_fields(entry, failure, execution, summary);
    if (view->load->is_job) {
        g_autoptr(GPtrArray) packages = execution_store_list_children(spool, execution, G_MAXINT);
        add_steps(entry, &(JobRun){spool, execution, summary, packages}, covered_ids);
        return;
    }
    json_add_text(entry, "project", view->load->project);
    json_add_text(entry, "environment", execution->environment);
    json_add_text(entry, "job", execution->job);
    json_add_text(entry, "server_execution_id", execution->catalog_id);
    json_add_text(entry, "execution_id", execution->external_id);
    add_causes(entry, summary->causes, NULL);
}

/* A notification keeps row values only if a channel shows them, so this may read the execution.
 * NULL if the cause hides none, or the execution is gone or has another cause. */
static char *get_cause_with_values(Spool *spool, const Incident *incident,
                                   const Notification *problem)
{
    if (json_text(problem->with_values, "cause"))
        return g_strdup(json_text(problem->with_values, "cause"));
    g_autoptr(Execution) execution = text_contains(problem->cause, MASK_MARK)
                                         ? execution_store_get(spool, incident->execution_id)
                                         : NULL;
    g_autoptr(RunSummary) summary = execution ? summary_load(spool, execution, true) : NULL;
    const Cause *cause = summary ? run_summary_get_cause(summary) : NULL;
    return cause && cause->with_values && g_str_equal(cause->text, problem->cause)
               ? g_strdup(cause->with_values->text)
               : NULL;
}

void report_entry_add_incident(cJSON *list, Spool *spool, const Incident *incident,
                               const Notification *problem)
{
    g_autofree char *title = notification_format_title(problem);
    g_autofree char *cause_with_values = get_cause_with_values(spool, incident, problem);
    cJSON *item = json_append_object(list);
    json_add_text(item, "id", incident->public_id);
    json_add_text(item, "kind", NOTIFICATION_KIND_NAMES[incident->kind]);
    json_add_text(item, "severity", SEVERITY_NAMES[incident->severity]);
    json_add_text(item, "title", title);
    json_add_text(item, "project", problem->project);
    json_add_text(item, "environment", problem->environment);
    json_add_time(item, "since", incident->opened_ms);
    json_add_time(item, "last_at", incident->last_ms);
    json_add_time(item, "acked_at", incident->acked_ms);
    json_add_text(item, "muted", incident->suppression_reason);
    json_add_text(item, "cause", problem->cause ? problem->cause : problem->summary);
    json_add_text(item, CAUSE_WITH_VALUES, cause_with_values);
}
