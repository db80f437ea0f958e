#pragma once

#include <glib.h>

/* Stored in the spool, so a new kind goes at the end. */
typedef enum : guint8 {
    KIND_STARTED,
    KIND_SUCCEEDED,
    KIND_FAILED,
    KIND_RECOVERED,
    KIND_LATE,
    KIND_HUNG,
    KIND_ANOMALY,
    KIND_REPORT,
    KIND_RELAY,
} NotificationKind;

typedef guint NotificationKinds;

#define KIND_BIT(kind) (1U << (kind))

constexpr NotificationKinds KINDS_ALL = ~0U;
constexpr NotificationKinds KINDS_ROUTINE = KIND_BIT(KIND_STARTED) | KIND_BIT(KIND_SUCCEEDED);
constexpr NotificationKinds KINDS_OUTCOME = KIND_BIT(KIND_SUCCEEDED) | KIND_BIT(KIND_FAILED);

extern const char *const NOTIFICATION_KIND_NAMES[];
