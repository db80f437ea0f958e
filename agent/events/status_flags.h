/* What events have said about a run. Flags only accumulate, so repeated, missing and out-of-order
 * events lead to the same status. */
#pragma once

#include "agent/events/event.h"

/* Stored in the spool: the values are part of its format. */
typedef enum : guint32 {
    FLAG_STARTED = 1 << 0,
    FLAG_FINISHED = 1 << 1,
    FLAG_HAS_ERROR = 1 << 2,
    FLAG_STATED_SUCCEEDED = 1 << 3,
    FLAG_STATED_FAILED = 1 << 4,
    FLAG_STATED_CANCELLED = 1 << 5,
    FLAG_STATED_ABANDONED = 1 << 6,
    FLAG_HISTORY_START = 1 << 7, /* these three are from before the first collection */
    FLAG_HISTORY_ERROR = 1 << 8,
    FLAG_HISTORY_END = 1 << 9,
    FLAG_STEP_FAILED = 1 << 12, /* with no error message */
    FLAG_INTERACTIVE = 1 << 13,
    FLAG_OUTSIDE_CATALOG = 1 << 14, /* its server_execution_id is 0 */
    FLAG_FROM_OUTBOX = 1 << 15,
    FLAG_HAS_RECEIPTS = 1 << 16,
    FLAG_REPLAYED_START = 1 << 17, /* another relay has settled the event */
    FLAG_REPLAYED_END = 1 << 18,
    FLAG_HAS_ERROR_SOURCE = 1 << 25, /* a handler's error has a source_id */
    FLAG_CATALOG_FINISHED = 1 << 22, /* on an execution: the catalog has reported its end */
    FLAG_IDENTIFIED = 1 << 26, /* on an execution: the catalog has reported it or its master */

    /* Evaluation sets these on an execution; no event does. */
    FLAG_EXPIRED = 1 << 10,         /* its end is no longer expected */
    FLAG_FAILED_BY_CHILD = 1 << 11, /* a job whose only failure is that of its packages */
    FLAG_IGNORED = 1 << 19,         /* by a [watch] */
    FLAG_FAILURE_ALLOWED = 1 << 20, /* allowed_failures covers every error */
    FLAG_COUNTED = 1 << 21,         /* in its load's outcome_history */
    FLAG_HAS_FINDING = 1 << 23,     /* it hung, or was an anomaly */
    FLAG_RAISED = 1 << 24,          /* its incident counts its failure, and not only a relative's */
} StatusFlag;

typedef guint32 StatusFlags;

constexpr StatusFlags FLAGS_ANY_ERROR = FLAG_HAS_ERROR | FLAG_HISTORY_ERROR;
constexpr StatusFlags FLAGS_OF_EVALUATION = FLAG_EXPIRED | FLAG_FAILED_BY_CHILD | FLAG_IGNORED |
                                            FLAG_FAILURE_ALLOWED | FLAG_COUNTED | FLAG_HAS_FINDING |
                                            FLAG_RAISED;

StatusFlags status_flags_from_event(const Event *event);

/* STATUS_UNSTATED while the run has neither an end nor an error. */
RunStatus status_from_flags(StatusFlags flags);

/* Failed, cancelled or abandoned. */
bool status_is_failure(RunStatus status);

/* It has started, and its end is still expected. */
bool status_flags_are_open(StatusFlags flags);
