/* The [watch] sections: what is expected of packages and jobs. */
#pragma once

#include "agent/baseline/baseline.h"
#include "agent/config/scope.h"
#include "agent/config/severity.h"
#include "agent/schedule/schedule.h"

typedef struct {
    const Section *section;
    Scope *scope;
    Schedule *schedule; /* may be NULL */
} Watch;

/* All of the sections, indexed so that a lookup does not visit those that name other loads. */
typedef struct Watches Watches;

Watches *watches_new(void);
void watches_free(Watches *watches);

/* Adds nothing if the section has errors. */
void watches_add(Watches *watches, Section *section);

/* An array of Watch in the order of the file. */
const GPtrArray *watches_list(const Watches *watches);

/* What holds for one load. Each value is from the first section that names the load and sets it. */
typedef struct {
    const Watch *scheduled_by; /* may be NULL */
    bool is_named_in_full;     /* scheduled_by names it without a wildcard */
    bool follows_agent;
    gint64 grace_ms;
    gint64 abandon_after_ms;
    Limits limits;
    gint64 alert_after;
    gint64 remind_ms; /* 0 for never */
    Severity severity;
    bool is_ignored;
    const char *allowed_failures; /* a list of patterns; may be NULL */
} Policy;

Policy watches_get_policy(const Watches *watches, const Target *target);
