/* The whole configuration, validated. */
#pragma once

#include "agent/channels/channel.h"
#include "agent/operations/operation_settings.h"
#include "agent/policy/suppression.h"
#include "agent/policy/watches.h"
#include "agent/report/report_plan.h"
#include "agent/report/report_settings.h"
#include "agent/summary/model.h"
#include "agent/web/web_settings.h"
#include "bridge/server.h"

typedef struct {
    IniFile *file;
    const char *name;
    const char *spool_path;
    gint64 settle_ms;
    gint64 keep_ms;
    gint64 keep_audit_ms;      /* 0 for no limit */
    const char *heartbeat_url; /* may be NULL */
    gint64 heartbeat_ms;
    gint64 outage_after_ms;
    const char *masks; /* one pattern a line */
    Watches *watches;
    GPtrArray *reports;        /* of ReportPlan */
    GPtrArray *windows;        /* of Maintenance */
    GPtrArray *servers;        /* of Server */
    const char **server_names; /* of `servers`; ends in NULL */
    GPtrArray *channels;       /* of Channel; never empty */
    bool shows_values;         /* some channel has show_values */
    Model *model;              /* never NULL, but may have no provider */
    WebSettings *web;          /* NULL without that section */
} Settings;

/* The secrets that a command needs. The files and variables of the others may be unreadable. */
typedef enum : guint8 {
    SECRETS_NONE = 0,
    SECRETS_OF_SERVERS = 1,
    SECRETS_OF_SERVICES = 2,
    SECRETS_ALL = 3,
} Secrets;

/* The error's message has a line for each error in the file. */
[[nodiscard]] Settings *settings_load(const char *path, Secrets secrets, GError **error);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* These point into `settings`. */
OperationSettings settings_for_operations(const Settings *settings);
ReportSettings settings_for_report(const Settings *settings);
