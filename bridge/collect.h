/* The relay's side of the procedures in tsql/collectors/, which copy Agent's and the catalog's
 * history into the outbox. An error's text names the fix where there is one. */
#pragma once

#include "bridge/tds.h"

typedef enum { AGENT_UNKNOWN, AGENT_RUNNING, AGENT_STOPPED } AgentState;

typedef struct {
    bool is_readable;
    gint64 newest_id; /* of the job history; NO_NUMBER if it is empty */
    AgentState agent; /* may be known although the survey fails */
} Survey;

/* An absent source is no error, unless its database is named in the settings. */
bool collect_survey(Tds *tds, const Source *source, Survey *survey, GError **error);

/* What a source has left to collect. */
typedef enum { LEFT_NOTHING, LEFT_HISTORY, LEFT_NEWS } Left;

/* Takes at most `limit` new rows, and as many from before the first start. The job history is read
 * up to the survey's newest row, and its old rows wait while `in_catalog` says that some are left.
 */
bool collect_batch(Tds *tds, const Source *source, guint limit, const Survey *survey,
                   Left in_catalog, Left *left, GError **error);

/* Every job of the server, or an error; never a partial list:
 * [{job_id, job, is_enabled, has_disabled_schedule, next_run_ms, steps}].
 * next_run_ms is absent unless the job is enabled and scheduled. `steps` has those that run a
 * package and have retries or are tolerated: [{step, package, retry_attempts, is_tolerated}]. */
cJSON *collect_job_inventory(Tds *tds, const Source *source, GError **error);

/* Builds that list from the rows of relay_list_jobs, which are ordered by job_id. */
cJSON *collect_parse_job_rows(const cJSON *rows);

/* For `check`: tries every table, changes nothing, and says what it sees. */
char *collect_describe(Tds *tds, const Source *source, GError **error);
