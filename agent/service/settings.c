#include "agent/service/settings.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/os.h"
#include "agent/base/text.h"
#include "agent/masking/mask.h"
#include "agent/service/retention_store.h"

#include <string.h>

typedef enum {
    SECTION_RELAY,
    SECTION_SUMMARY,
    SECTION_WEB,
    SECTION_SERVER,
    SECTION_CHANNEL,
    SECTION_WATCH,
    SECTION_REPORT,
    SECTION_MAINTENANCE
} SectionKind;

static const char *const SECTION_KINDS[] = {"relay", "summary", "web",         "server", "channel",
                                            "watch", "report",  "maintenance", NULL};

static const Setting RELAY_SETTINGS[] = {
    {"spool", SETTING_PATH, .fallback = OS_SPOOL_PATH},
    {"name", .type = SETTING_TEXT},
    {"settle", SETTING_DURATION, .fallback = "1s", .most = HOUR_MS},
    {"keep", SETTING_DURATION, .fallback = "30d", .least = SECOND_MS, .most = 3650 * DAY_MS},
    {"keep_audit", SETTING_DURATION, .least = DAY_MS, .most = 7300 * DAY_MS},
    {"outage_after", SETTING_DURATION, .fallback = "30s", .most = DAY_MS},
    {"heartbeat_url", SETTING_URL, .secret = true},
    {"heartbeat", SETTING_DURATION, .fallback = "1min", .least = SECOND_MS, .most = DAY_MS},
    {"mask", .type = SETTING_REGEX},
    {0},
};

static void read_relay(Settings *settings, Section *section, bool need_secrets)
{
    section_resolve(section, (const Setting *[]){RELAY_SETTINGS, NULL}, need_secrets);
    settings->name =
        section_text(section, "name") ? section_text(section, "name") : g_get_host_name();
    settings->spool_path = section_text(section, "spool");
    settings->settle_ms = section_integer(section, "settle");
    settings->keep_ms = section_integer(section, "keep");
    settings->keep_audit_ms = section_integer(section, "keep_audit");
    settings->outage_after_ms = section_integer(section, "outage_after");
    settings->heartbeat_url = section_text(section, "heartbeat_url");
    settings->heartbeat_ms = section_integer(section, "heartbeat");
    settings->masks = section_text(section, "mask") ? section_text(section, "mask") : "";
    g_auto(GStrv) patterns = g_strsplit(settings->masks, "\n", -1);
    for (char **pattern = patterns; *pattern; pattern++) {
        g_autoptr(GError) error = NULL;
        if (!mask_add_pattern(*pattern, &error))
            section_fault(section, "mask", "%s", error->message);
    }
}

static bool validate_header(const Section *section, SectionKind kind, GHashTable *seen)
{
    const bool takes_name = kind >= SECTION_SERVER;
    if (takes_name && !(section->name && strlen(section->name) <= 40)) {
        section_fault(section, NULL, "give the section a name of up to 40 bytes: [%s NAME]",
                      section->kind);
        return false;
    }
    if (!takes_name && section->name) {
        section_fault(section, NULL, "this section takes no name: write [%s]", section->kind);
        return false;
    }
    g_autofree char *header = g_strjoin(" ", section->kind, section->name, NULL);
    if (g_hash_table_add(seen, text_fold(header)))
        return true;
    section_fault(section, NULL, "there is an earlier [%s]; merge the two%s", header,
                  takes_name ? ", or rename one" : "");
    return false;
}

static void add_if_valid(GPtrArray *array, gpointer item)
{
    if (item)
        g_ptr_array_add(array, item);
}

static void read_section(Settings *settings, Section *section, Secrets secrets, GHashTable *seen)
{
    const int kind = text_index(section->kind, SECTION_KINDS);
    if (kind < 0)
        section_fault(section, NULL, "unknown section [%s]; did you mean [%s]?", section->kind,
                      text_nearest(section->kind, SECTION_KINDS));
    else if (!validate_header(section, kind, seen))
        return;
    else if (kind == SECTION_RELAY)
        read_relay(settings, section, secrets & SECRETS_OF_SERVICES);
    else if (kind == SECTION_SUMMARY)
        settings->model = model_new(section, secrets & SECRETS_OF_SERVICES);
    else if (kind == SECTION_WEB)
        settings->web = web_settings_new(section, secrets & SECRETS_OF_SERVICES);
    else if (kind == SECTION_SERVER)
        add_if_valid(settings->servers, server_new(section, secrets & SECRETS_OF_SERVERS));
    else if (kind == SECTION_WATCH)
        watches_add(settings->watches, section);
    else if (kind == SECTION_REPORT)
        add_if_valid(settings->reports, report_plan_new(section));
    else if (kind == SECTION_MAINTENANCE)
        add_if_valid(settings->windows, maintenance_new(section));
    else
        add_if_valid(settings->channels, channel_new(section, secrets & SECRETS_OF_SERVICES));
}

static void add_defaults(Settings *settings)
{
    if (!settings->spool_path)
        read_relay(settings, ini_add_section(settings->file, "relay", NULL, 0), false);
    if (!settings->model) {
        Section *section = ini_add_section(settings->file, "summary", NULL, 0);
        ini_add_entry(section, "provider", "none", 0);
        settings->model = model_new(section, false);
    }
    /* With no channel at all, every alert would be withheld. */
    if (settings->channels->len == 0) {
        Section *section = ini_add_section(settings->file, "channel", "console", 0);
        ini_add_entry(section, "type", "console", 0);
        ini_add_entry(section, "notify", "all", 0);
        g_ptr_array_add(settings->channels, channel_new(section, true));
    }
}

static void set_derived_fields(Settings *settings)
{
    for (guint i = 0; i < settings->channels->len; i++) {
        Channel *channel = settings->channels->pdata[i];
        channel->dashboard_url = settings->web ? settings->web->public_url : NULL;
        settings->shows_values |= channel->show_values;
    }
    settings->server_names = g_new0(const char *, settings->servers->len + 1);
    for (guint i = 0; i < settings->servers->len; i++)
        settings->server_names[i] = ((const Server *)settings->servers->pdata[i])->name;
}

Settings *settings_load(const char *path, Secrets secrets, GError **error)
{
    g_autoptr(Settings) settings = g_new0(Settings, 1);
    settings->file = ini_read(path);
    settings->servers = g_ptr_array_new_with_free_func((GDestroyNotify)server_free);
    settings->channels = g_ptr_array_new_with_free_func((GDestroyNotify)channel_free);
    settings->watches = watches_new();
    settings->reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_plan_free);
    settings->windows = g_ptr_array_new_with_free_func((GDestroyNotify)maintenance_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < settings->file->sections->len; i++)
        read_section(settings, settings->file->sections->pdata[i], secrets, seen);
    /* A channel with errors of its own would seem to be missing. */
    if (!settings->file->faults->len)
        channels_link(settings->channels);
    if (!settings->file->faults->len)
        report_plans_link(settings->reports, settings->channels);
    if (settings->file->faults->len) {
        fail(error, "%s", g_strchomp(settings->file->faults->str));
        return NULL;
    }
    add_defaults(settings);
    set_derived_fields(settings);
    return g_steal_pointer(&settings);
}

void settings_free(Settings *settings)
{
    g_ptr_array_unref(settings->servers);
    g_ptr_array_unref(settings->channels);
    watches_free(settings->watches);
    g_ptr_array_unref(settings->reports);
    g_ptr_array_unref(settings->windows);
    g_clear_pointer(&settings->model, model_free);
    g_clear_pointer(&settings->web, web_settings_free);
    g_free(settings->server_names);
    ini_free(settings->file);
    g_free(settings);
}

OperationSettings settings_for_operations(const Settings *settings)
{
    return (OperationSettings){.relay_name = settings->name,
                               .spool_path = settings->spool_path,
                               .servers = settings->servers,
                               .channels = settings->channels,
                               .windows = settings->windows,
                               .watches = settings->watches,
                               .language = settings->model->language};
}

ReportSettings settings_for_report(const Settings *settings)
{
    return (ReportSettings){.relay_name = settings->name,
                            .servers = settings->servers,
                            .keep_ms = settings->keep_ms,
                            .expiry_interval_ms = RETENTION_INTERVAL_MS};
}
