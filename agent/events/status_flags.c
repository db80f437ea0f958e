#include "agent/events/status_flags.h"

static StatusFlags get_error_flag(const Event *event)
{
    return event->is_history ? FLAG_HISTORY_ERROR : FLAG_HAS_ERROR;
}

static StatusFlags get_end_flags(const Event *event)
{
    static const StatusFlags BY_STATUS[] = {[STATUS_SUCCEEDED] = FLAG_STATED_SUCCEEDED,
                                            [STATUS_FAILED] = FLAG_STATED_FAILED,
                                            [STATUS_CANCELLED] = FLAG_STATED_CANCELLED,
                                            [STATUS_ABANDONED] = FLAG_STATED_ABANDONED,
                                            [STATUS_UNSTATED] = 0};
    /* Outbox rows collected under schema 3 state this outcome in their note alone. */
    const bool is_noted_success =
        event->seen_by == SEEN_BY_AGENT && event->status == STATUS_UNSTATED && event->note &&
        g_str_has_prefix(event->note, "The job succeeded although a step failed");
    return FLAG_FINISHED | BY_STATUS[is_noted_success ? STATUS_SUCCEEDED : event->status] |
           (event->had_errors ? get_error_flag(event) : 0) |
           (event->is_history ? FLAG_HISTORY_END : 0) | (event->replay_of ? FLAG_REPLAYED_END : 0);
}

static StatusFlags get_kind_flags(const Event *event)
{
    const StatusFlags error = get_error_flag(event);
    switch (event->kind) {
    case EVENT_RUN_STARTED:
        return FLAG_STARTED | (event->is_history ? FLAG_HISTORY_START : 0) |
               (event->replay_of ? FLAG_REPLAYED_START : 0);
    case EVENT_RUN_FINISHED:
        return get_end_flags(event);
    case EVENT_ERROR:
        return error;
    case EVENT_STEP_FAILED:
        if (event->seen_by >= SEEN_BY_CATALOG || event->message)
            return error;
        /* OnTaskFailed, which names its source, also fires for an error that is tolerated. */
        return event->source_id || event->is_history ? 0 : FLAG_STEP_FAILED;
    default:
        return 0;
    }
}

StatusFlags status_flags_from_event(const Event *event)
{
    return get_kind_flags(event) | (event->is_interactive ? FLAG_INTERACTIVE : 0) |
           (g_strcmp0(event->server_execution_id, "0") == 0 ? FLAG_OUTSIDE_CATALOG : 0);
}

/* A failed step alone counts only where no start shows that handlers report the run. */
static bool has_failure(StatusFlags flags)
{
    if (flags & FLAG_FAILURE_ALLOWED)
        return false;
    return (flags & (flags & FLAG_FINISHED ? FLAGS_ANY_ERROR : FLAG_HAS_ERROR)) ||
           (flags & (FLAG_STEP_FAILED | FLAG_STARTED)) == FLAG_STEP_FAILED;
}

/* The audit view gives the same answer in T-SQL. */
RunStatus status_from_flags(StatusFlags flags)
{
    if (flags & FLAG_STATED_FAILED)
        return STATUS_FAILED;
    if (flags & FLAG_STATED_CANCELLED)
        return STATUS_CANCELLED;
    if (flags & FLAG_STATED_SUCCEEDED)
        return STATUS_SUCCEEDED;
    if (flags & FLAG_STATED_ABANDONED)
        return STATUS_ABANDONED;
    if (has_failure(flags))
        return STATUS_FAILED;
    if (flags & FLAG_FINISHED)
        return STATUS_SUCCEEDED;
    return flags & FLAG_EXPIRED ? STATUS_ABANDONED : STATUS_UNSTATED;
}

bool status_is_failure(RunStatus status)
{
    return status != STATUS_SUCCEEDED && status != STATUS_UNSTATED;
}

bool status_flags_are_open(StatusFlags flags)
{
    return (flags & (FLAG_STARTED | FLAG_FINISHED | FLAG_EXPIRED)) == FLAG_STARTED;
}
