#include "agent/report/report_outcome.h"

#include "agent/executions/execution.h"

const char *const REPORT_OUTCOME_NAMES[] = {"succeeded", "failed",     "step_failed", "cancelled",
                                            "abandoned", "unfinished", "ignored",     NULL};

ReportOutcome report_outcome_from_status(RunStatus status, StatusFlags flags, bool is_job)
{
    static const ReportOutcome BY_STATUS[] = {[STATUS_SUCCEEDED] = OUTCOME_SUCCEEDED,
                                              [STATUS_FAILED] = OUTCOME_FAILED,
                                              [STATUS_CANCELLED] = OUTCOME_CANCELLED,
                                              [STATUS_ABANDONED] = OUTCOME_ABANDONED,
                                              [STATUS_UNSTATED] = OUTCOME_UNFINISHED};
    constexpr StatusFlags STATED_FAILURES =
        FLAG_STATED_FAILED | FLAG_STATED_CANCELLED | FLAG_STATED_ABANDONED;
    if (execution_is_excluded(&(Execution){.flags = flags}))
        return OUTCOME_IGNORED;
    if (is_job && (flags & FLAGS_ANY_ERROR) && !(flags & (STATED_FAILURES | FLAG_FAILURE_ALLOWED)))
        return OUTCOME_STEP_FAILED;
    /* An error from before the first collection raises no alert, but it did happen. */
    return status == STATUS_UNSTATED && (flags & FLAG_HISTORY_ERROR) ? OUTCOME_FAILED
                                                                     : BY_STATUS[status];
}

bool report_outcome_is_failure(ReportOutcome outcome)
{
    return outcome >= OUTCOME_FAILED && outcome <= OUTCOME_ABANDONED;
}
