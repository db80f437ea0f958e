/* What ran in a span of time, and what failed, for a report. */
#pragma once

#include "agent/base/json.h"
#include "agent/report/selection.h"
#include "agent/store/spool.h"

typedef struct {
    gint64 after_ms; /* an execution belongs to the time of its end, or of its latest event */
    gint64 until_ms;
    /* An earlier one counts too if the spool got it after this. NO_NUMBER for none. */
    gint64 arrived_after_ms;
    Selection *selection;
    guint limit; /* for each list */
} Period;

/* {totals, jobs, packages, incidents}, and for each list NAME_left_out; see docs/report.md. */
cJSON *period_summarize(Spool *spool, const Period *period);
