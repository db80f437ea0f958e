/* The table that maps a Notification's members to JSON keys. Private to this directory. */
#pragma once

#include "agent/notifications/notification.h"

typedef enum : guint8 {
    FIELD_TEXT,
    FIELD_LINES, /* a text with one item a line; an array in JSON */
    FIELD_JSON,
    FIELD_TIME,
    FIELD_INTEGER,
    FIELD_FRACTION,
    FIELD_FLAG,
    FIELD_KIND,
    FIELD_SEVERITY,
    FIELD_FOLLOW_UP,
} FieldType;

/* Which notifications have the key even when the member is unset: as null, false or []. */
typedef enum : guint8 {
    GROUP_NONE,
    GROUP_ALL,
    GROUP_LOAD,
    GROUP_PROJECT,
    GROUP_RUN,
    GROUP_STATISTICS,
    GROUP_CHILD_PACKAGE,
    GROUP_FAILURE,
    GROUP_SEVERITY,
    GROUP_INCIDENT_PROBLEM,
    GROUP_LATENESS,
    GROUP_OUTAGE,
} FieldGroup;

typedef struct {
    const char *name;
    FieldType type;
    FieldGroup group;
    gsize offset;
} Field;

/* Ends in a field without a name. */
extern const Field NOTIFICATION_FIELDS[];

static inline void *field_get_member(const Field *field, const Notification *notification)
{
    return (char *)notification + field->offset;
}

/* Frees what the member holds, and leaves it unset. */
void field_reset(const Field *field, Notification *notification);

/* With every member unset. */
Notification *notification_allocate(void);

typedef struct {
    const char *package, *task, *cause, *category, *fingerprint;
} CauseEntry;

/* Adds an item to the array that a failure has as `causes`. */
void notification_append_cause(cJSON *causes, const CauseEntry *entry);
