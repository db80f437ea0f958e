/* Mutes and maintenance windows. */
#pragma once

#include "agent/base/json.h"
#include "agent/config/scope.h"
#include "agent/schedule/schedule.h"
#include "agent/store/spool.h"

/* A [maintenance] section. */
typedef struct Maintenance Maintenance;

/* NULL if the section has errors. */
Maintenance *maintenance_new(Section *section);
void maintenance_free(Maintenance *maintenance);

/* The name of a window that covers `target` at `at_ms`, or NULL. `windows` is an array of
 * Maintenance. */
const char *maintenance_find_window(const GPtrArray *windows, const Target *target, gint64 at_ms);

/* The mutes and windows in force at one moment. */
typedef struct Suppressions Suppressions;

/* `windows` must outlive the result. */
Suppressions *suppressions_load(const GPtrArray *windows, Spool *spool);
void suppressions_free(Suppressions *suppressions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suppressions, suppressions_free)

/* Why nothing about this target is sent, or NULL. It reads neither the clock nor the spool. */
const char *suppressions_get_reason(const Suppressions *suppressions, const Target *target);

/* Every reason. They change whenever a mute or a window begins or ends. */
cJSON *suppressions_list_reasons(const Suppressions *suppressions);
