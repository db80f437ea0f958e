/* Packages and jobs. Call each function inside a transaction, except where it takes no spool. */
#pragma once

#include "agent/executions/load.h"
#include "agent/store/spool.h"

/* The scope of a pattern as for `mute`. With a NULL `pattern` or `server`, any matches. */
Scope *load_list_parse_scope(const char *pattern, const char *server);

/* An array of Load in order of name. With a NULL `scope`, all. */
GPtrArray *load_list_find(Spool *spool, const Scope *scope);

/* {load, package, server, project, is_job, job, schedule, succeeded_at, expected_at, retired_at,
 * problem}, where `problem` is the kind of its open incident, and failed if it has several. */
cJSON *load_to_json(Spool *spool, const Load *load);

/* Stops expecting the loads that `pattern` matches. Returns load_to_json of each. */
cJSON *load_list_retire(Spool *spool, const char *pattern, const char *server);
