/* Adds up the row counts of a run.
 *
 * A count belongs to a table, to one pass of a task, or to the whole run. A later count for the
 * same owner replaces the earlier one, so a repeated call changes nothing; counts of different
 * owners add up. The three kinds of owner describe the same rows, so only one is used: the whole
 * run's, else the tables', else the tasks'. */
#pragma once

#include "agent/events/event.h"
#include "agent/masking/mask.h"

typedef struct RowCounts RowCounts;

RowCounts *row_counts_new(void);
void row_counts_free(RowCounts *counts);
void row_counts_add(RowCounts *counts, const Event *event, guint task_pass);

/* Moves over from another source's counts those of read, loaded and rejected that `counts` lacks.
 */
void row_counts_merge(RowCounts *counts, RowCounts *other);

/* NO_NUMBER if no event gave that count. */
gint64 row_counts_get_total(const RowCounts *counts, RowsKind kind);

/* Rows read that were neither loaded nor rejected; negative if more came out than went in. */
gint64 row_counts_get_unaccounted(const RowCounts *counts);

/* Rejected rows over rows read, or else over loaded and rejected together; negative if unknown. */
double row_counts_get_reject_rate(const RowCounts *counts);

/* {read, loaded, rejected, reasons}: the commonest reasons first, then the sum of the rest. NULL if
 * the run gave no count. */
cJSON *row_counts_to_json(const RowCounts *counts, MaskLevel level);
