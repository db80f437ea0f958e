/* One measure of a package over time, and what it leads one to expect of a run. */
#pragma once

#include "agent/base/calendar.h"
#include "agent/baseline/baseline.h"

/* Oldest first. Start from {0}. */
typedef struct {
    int count;
    int hours[BASELINE_MOST_SAMPLES];
    double values[BASELINE_MOST_SAMPLES];
} Series;

void series_append(Series *series, int hour, double value);

typedef struct {
    double usual;
    double margin; /* how far above the usual a value may lie by chance */
} Forecast;

/* For a series that is not empty, of logarithms in which higher is worse. */
Forecast series_forecast(const Series *series, int hour, double least_margin);

/* For a series of 1 for an empty run and 0 for any other: whether most runs at that hour of the
 * week are empty, and whether an empty one would be no surprise. */
bool series_mostly_empty(const Series *series, int hour);
bool series_may_be_empty(const Series *series, int hour);
