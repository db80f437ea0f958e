/* Whether a run drifts from its package's own history. docs/drift.md has the method. */
#pragma once

#include "agent/base/json.h"

#include <stdbool.h>

enum { BASELINE_MOST_SAMPLES = 250 };

/* A successful run. `rows` is rows loaded, else read less rejected. NO_NUMBER where unknown. */
typedef struct {
    gint64 started_ms, duration_ms, rows, rejected;
} Sample;

/* NO_NUMBER or negative where unset. A set limit replaces the learned one for that measure. */
typedef struct {
    gint64 max_duration_ms, min_rows, max_rejects;
    double max_reject_rate; /* from 0 to 1, of rows plus rejected */
    bool learn;             /* without it, only set limits count */
} Limits;

typedef enum { DRIFT_SLOW, DRIFT_FEW_ROWS, DRIFT_REJECTS, DRIFT_KINDS } DriftKind;

/* In milliseconds or rows; a limit on the reject rate is given in rows too. */
typedef struct {
    bool found;
    gint64 value;
    gint64 usual; /* NO_NUMBER without history */
    gint64 limit; /* the furthest value that is still fine; NO_NUMBER if there is none */
    bool fixed;
} Drift;

/* A history is oldest first, and does not hold the run that is judged. */
void baseline_judge(const Sample *history, gsize count, const Sample *today, const Limits *limits,
                    Drift drifts[DRIFT_KINDS]);

/* How long a run begun then may take before it counts as hung: `max_duration_ms` if that is set,
 * else well past the point where it is slow. NO_NUMBER if unknown. `usual_ms` may be NULL. */
gint64 baseline_hung_after(const Sample *history, gsize count, gint64 started_ms,
                           const Limits *limits, gint64 *usual_ms);

/* In place, in a buffer of BASELINE_MOST_SAMPLES + 1, and in order of time even if the sample is
 * late. A full history drops the sample that tells least. Returns the new count. */
gsize baseline_add(Sample *history, gsize count, const Sample *sample);
