/* The loads of the spool, and which of them a report's selection takes. */
#pragma once

#include "agent/executions/load.h"
#include "agent/report/selection.h"
#include "agent/store/spool.h"

typedef struct {
    Load *load;
    bool is_eligible; /* it is on a selected server, and no exclusion matches it */
    bool is_selected; /* by its own name, or for a job by the name of a package that it runs */
    bool has_run, has_failed; /* in the period */
} ReportLoad;

typedef struct ReportLoads ReportLoads;

/* `selection` must outlive the result. */
ReportLoads *report_loads_read(Spool *spool, Selection *selection);
void report_loads_free(ReportLoads *loads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportLoads, report_loads_free)

/* NULL if there is none, as for id 0. */
ReportLoad *report_loads_get(const ReportLoads *loads, gint64 id);

/* Takes ownership of `load`, whose id is 0 if it is that of an uncorrelated execution. */
ReportLoad *report_loads_add(ReportLoads *loads, Load *load);

/* Whether the report takes an execution of this load that `job`, which may be NULL, has run. */
bool report_loads_is_selected(const ReportLoads *loads, const ReportLoad *load, const char *job);

void report_loads_record_run(ReportLoads *loads, ReportLoad *load);
