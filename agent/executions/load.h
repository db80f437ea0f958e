/* A package (server, project, name) or a job (server, job id). */
#pragma once

#include "agent/base/json.h"
#include "agent/config/scope.h"
#include "agent/executions/execution.h"

/* Stored in the spool. */
typedef enum : guint8 {
    AGENT_JOB_UNKNOWN,
    AGENT_JOB_ENABLED,
    AGENT_JOB_DISABLED,
    AGENT_JOB_NEWLY_DISABLED, /* its warning is yet to be sent */
} AgentJobState;

/* An absent text is NULL, and an absent time NO_NUMBER. */
typedef struct {
    gint64 id; /* 0 until stored */
    gint64 name_hash;
    bool is_job;
    char *server, *server_key;
    char *name, *name_key;
    char *project;
    char *project_key; /* empty while no project is known */
    char *job_id;
    char *job; /* that runs this package, unless several do */
    bool has_several_jobs;
    guint source_mask;
    gint64 first_run_ms, last_run_ms; /* interactive and ignored executions do not count */
    gint64 succeeded_ms;
    gint64 outcome_history; /* a bit for each execution, 1 for a failure, the latest lowest */
    gint64 recovered_ms;
    gint64 relapse_count; /* consecutive incidents that each began soon after a recovery */
    char *baseline_steps; /* of a job: the steps of its last complete success, one a line */
    AgentJobState agent_state;
    gint64 agent_next_run_ms;
    char *schedule; /* that expected_ms follows: empty for none, NULL until looked up */
    gint64 expected_ms, check_ms;
    gint64 miss_count;   /* consecutive scheduled starts that did not happen */
    char *missed_window; /* the [maintenance] section in which it missed a start */
    gint64 retired_ms;   /* it is not expected until it runs again */
    gint64 updated_ms;
} Load;

/* `name_key` may be NULL for the folded name. */
Load *load_new(const char *server, const char *name, const char *name_key, bool is_job);
void load_set_name(Load *load, const char *name, const char *name_key);
void load_free(Load *load);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Load, load_free)

/* Adds the sources and times of `execution` to source_mask, first_run_ms and last_run_ms. */
void load_record_execution(Load *load, const Execution *execution);

/* It points into the load. */
Target load_get_target(const Load *load);
