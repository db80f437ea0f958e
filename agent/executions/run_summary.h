/* The details of a run, folded from its events. */
#pragma once

#include "agent/baseline/baseline.h"
#include "agent/executions/cause.h"
#include "agent/executions/execution.h"
#include "agent/executions/row_counts.h"
#include "agent/executions/steps.h"

typedef struct {
    const char *allowed_failures; /* patterns of tasks whose errors do not count; may be NULL */
    bool keeps_values;            /* sets Cause.with_values */
} SummaryOptions;

/* An absent text is NULL, and an absent number NO_NUMBER. */
typedef struct {
    char *user_name, *machine, *version_build;
    char *server_execution_id, *parent_execution_id; /* as the events gave them */
    char *stopped_by;
    char *handler_error; /* raised by a task that `instrument` added; values are masked */
    char *failed_task;   /* of the first failed step */
    char *start_settled_on, *outcome_settled_on; /* as in Event */
    gint64 duration_ms;                          /* to its end, or else to its latest event */
    gint64 first_error_ms;
    gint64 error_count, warning_count;
    GPtrArray *errors;        /* of Event: the first and the last distinct errors, up to a limit */
    GPtrArray *causes;        /* of Cause; see run_summary_get_cause */
    GPtrArray *notes;         /* of text: the distinct repairs, up to a limit */
    GPtrArray *step_attempts; /* of StepAttempt; only a job has any */
    Steps *steps;
    RowCounts *row_counts;
    Sample samples[SEEN_BY_AGENT + 1]; /* by source; started_ms is NO_NUMBER until it has ended */
    bool has_allowed_failure, has_other_failure;
} RunSummary;

/* Takes an array of Event in order of time, which are one observation's. */
RunSummary *run_summary_from_events(GPtrArray *events, gint64 observation_id,
                                    const SummaryOptions *options);
void run_summary_free(RunSummary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunSummary, run_summary_free)

/* Takes `other`, a further source's summary of the same execution, and fills the gaps with it. */
void run_summary_merge(RunSummary *summary, RunSummary *other);

/* Adds the causes of a failed child of a master, or of a package of a job. A job also takes its
 * errors. */
void run_summary_inherit(RunSummary *summary, RunSummary *child_summary, const Execution *child,
                         const char *child_package);

/* Call last. Puts the main cause first, and gives a failure with no errors a cause. */
void run_summary_finalize(RunSummary *summary, RunStatus status);

/* Copies the duration, the row counts and the cause of a finalized summary into the execution. */
void run_summary_store_totals(const RunSummary *summary, Execution *execution);

/* The cause that ended the run; NULL if it has none. A job that succeeded has those of its
 * failed steps. */
const Cause *run_summary_get_cause(const RunSummary *summary);

/* Every kept error, one a paragraph, masked at `level` and cut to fit a spreadsheet's cell. NULL
 * without errors. */
char *run_summary_join_errors(const RunSummary *summary, MaskLevel level);
