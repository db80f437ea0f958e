/* Why a run failed: one cause for each failed task or child package. */
#pragma once

#include "agent/diagnosis/diagnose.h"
#include "agent/events/event.h"

/* Row values are masked in it. An unknown text is NULL. */
typedef struct Cause {
    char *text; /* never NULL */
    const char *category;
    char *fingerprint;
    char *child_package; /* in which it arose, where that is not the execution's own */
    char *task, *component, *table, *column;
    bool is_business;
    struct Cause *with_values; /* the same with row values, if requested and different */

    Specificity specificity;
    gint64 at_ms;
    gint64 observation_id;
    char *job_step;    /* of a job's cause: the step that failed */
    char *aliases;     /* other signatures of this cause, each followed by a space */
    bool is_inherited; /* only a child has logged it */
    bool is_from_job_history;
    bool is_missing_from_package; /* of the job history: the step's package has only earlier errors
                                   */
    bool is_replayed;             /* another relay has alerted on it */
} Cause;

/* It says that the run failed, and not why. */
bool cause_is_placeholder(const Cause *cause);

/* The signature that stands for any cause in this step of a job. */
char *cause_format_step_signature(const char *job_step);

void cause_add_alias(Cause *cause, const char *signature);
Cause *cause_copy(const Cause *cause);
void cause_free(Cause *cause);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cause, cause_free)

/* From one observation's errors, an array of Event in order of time. Returns an array of Cause. */
GPtrArray *causes_extract(const GPtrArray *errors, bool keeps_values);

/* For a run that has no error message. `failed_task` and `stopped_by` may be NULL. */
Cause *cause_from_status(RunStatus status, const char *failed_task, const char *stopped_by);

/* Takes `cause` into an array of Cause, or merges it with another source's view of it. */
void causes_add(GPtrArray *causes, Cause *cause);

/* Drops those that only repeat another, and moves the one that ended the run to index 0. */
void causes_select_main(GPtrArray *causes);
