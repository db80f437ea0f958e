/* How a report classifies an execution. */
#pragma once

#include "agent/events/status_flags.h"

typedef enum : guint8 {
    OUTCOME_SUCCEEDED,
    OUTCOME_FAILED,
    OUTCOME_STEP_FAILED, /* a job that continued after it */
    OUTCOME_CANCELLED,
    OUTCOME_ABANDONED,
    OUTCOME_UNFINISHED,
    OUTCOME_IGNORED, /* interactive or ignored, whatever its status */
    OUTCOME_COUNT,
} ReportOutcome;

extern const char *const REPORT_OUTCOME_NAMES[];

ReportOutcome report_outcome_from_status(RunStatus status, StatusFlags flags, bool is_job);
bool report_outcome_is_failure(ReportOutcome outcome);
