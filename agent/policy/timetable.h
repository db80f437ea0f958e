#pragma once

#include "agent/config/settings.h"
#include "agent/schedule/schedule.h"

/* From a resolved section's `schedule` and `time_zone`. NULL if it has none, or on an error. */
Schedule *timetable_of(const Section *section);
