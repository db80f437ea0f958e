/* All that the dashboard shows of one execution. */
#pragma once

#include "agent/operations/operation_settings.h"
#include "agent/operations/search_store.h"

/* Call inside a transaction. docs/dashboard.md has its fields. For a notification without an
 * execution, it has only load and sightings. */
cJSON *run_page_build(const OperationSettings *settings, Spool *spool, const SearchResult *result);
