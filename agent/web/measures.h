/* How an execution compares with its baseline when it began. Call inside a transaction. */
#pragma once

#include "agent/executions/execution_view_store.h"
#include "agent/policy/watches.h"

/* Adds `measures` to the item: {duration_ms, rows, rejected}, each {value, usual, limit}. */
void measures_add(cJSON *item, const Watches *watches, Spool *spool, const ExecutionView *view);
