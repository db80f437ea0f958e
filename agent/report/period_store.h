/* The report's queries. Nothing here writes. */
#pragma once

#include "agent/events/status_flags.h"
#include "agent/store/spool.h"

/* The few columns that a report needs of every execution in its period. */
typedef struct {
    gint64 id, load_id;
    gint64 job_execution_id; /* 0 for none */
    gint64 parent_load_id;   /* 0 for none */
    RunStatus status, parent_status;
    StatusFlags flags;
    gint64 first_ms, last_ms;
    gint64 abandoned_ms; /* may be NO_NUMBER */
    gint64 stored_ms;
    const char *job, *environment_key; /* may be NULL; valid during the call */
    const char *first_step;            /* the same; only of a job's success */
} PeriodRow;

typedef void (*VisitPeriodRow)(void *context, const PeriodRow *row);

/* Visits the executions that ended after `ended_after_ms` or were stored after `stored_after_ms`,
 * which may be NO_NUMBER. */
void period_store_visit(Spool *spool, gint64 ended_after_ms, gint64 stored_after_ms,
                        VisitPeriodRow visit, void *context);

/* Visits a load's successes that began at or after `from_ms`, the latest start first. */
void period_store_visit_successes(Spool *spool, gint64 load_id, gint64 from_ms,
                                  VisitPeriodRow visit, void *context);

/* When the spool stored its first observation of `server`, or of any if NULL; else NO_NUMBER. */
gint64 period_store_get_first_stored_ms(Spool *spool, const char *server);

gint64 period_store_count_quarantined(Spool *spool, const char *server, gint64 after_ms);
