#include "agent/policy/suppression.h"

#include "agent/base/clock.h"
#include "agent/policy/mute_store.h"
#include "agent/policy/timetable.h"

struct Maintenance {
    const char *name;
    Scope *scope;
    Schedule *schedule;
    gint64 duration_ms;
};

typedef struct {
    const Scope *scope;
    Scope *owned_scope; /* NULL for a window, which keeps its own */
    char *reason;
} Suppression;

struct Suppressions {
    GArray *entries; /* of Suppression */
};

static const Setting SETTINGS[] = {
    {"schedule", .required = true, .expects = "when the window opens, such as sun 02:00"},
    {"duration", SETTING_DURATION, .required = true, .least = SECOND_MS, .most = 31 * DAY_MS,
     .expects = "such as 2h"},
    {"time_zone", .type = SETTING_TEXT},
    {0},
};

Maintenance *maintenance_new(Section *section)
{
    if (!section_resolve(section, (const Setting *[]){SCOPE_SETTINGS, SETTINGS, NULL}, false))
        return NULL;
    Schedule *schedule = timetable_of(section);
    if (!schedule)
        return NULL;
    Maintenance *maintenance = g_new(Maintenance, 1);
    *maintenance = (Maintenance){.name = section->name,
                                 .scope = scope_of_section(section),
                                 .schedule = schedule,
                                 .duration_ms = section_integer(section, "duration")};
    return maintenance;
}

void maintenance_free(Maintenance *maintenance)
{
    scope_free(maintenance->scope);
    schedule_free(maintenance->schedule);
    g_free(maintenance);
}

/* The end of the last occurrence that began at or before `at_ms`. */
static gint64 get_window_end_ms(const Maintenance *window, gint64 at_ms)
{
    return schedule_previous(window->schedule, at_ms) + window->duration_ms;
}

const char *maintenance_find_window(const GPtrArray *windows, const Target *target, gint64 at_ms)
{
    for (guint i = 0; i < windows->len; i++) {
        const Maintenance *window = windows->pdata[i];
        if (scope_concerns(window->scope, target) && at_ms < get_window_end_ms(window, at_ms))
            return window->name;
    }
    return NULL;
}

static void add_window_if_open(GArray *entries, const Maintenance *window)
{
    const gint64 now_ms = clock_wall_ms();
    const gint64 end_ms = get_window_end_ms(window, now_ms);
    if (end_ms <= now_ms)
        return;
    g_autofree char *until = clock_format_local(end_ms);
    const Suppression entry = {
        .scope = window->scope,
        .reason = g_strdup_printf("maintenance window %s, until %s", window->name, until)};
    g_array_append_val(entries, entry);
}

static char *describe_mute(const cJSON *mute)
{
    const char *server = json_text(mute, "server"), *reason = json_text(mute, "reason");
    g_autofree char *until = json_local_time(mute, "until");
    return g_strdup_printf("muted as %s%s%s, until %s%s%s", json_text(mute, "pattern"),
                           server ? " on " : "", server ? server : "", until, reason ? ": " : "",
                           reason ? reason : "");
}

static void add_mute(GArray *entries, const cJSON *mute)
{
    Scope *scope = scope_of_pattern(json_text(mute, "pattern"), json_text(mute, "server"));
    const Suppression entry = {.scope = scope, .owned_scope = scope, .reason = describe_mute(mute)};
    g_array_append_val(entries, entry);
}

static void clear_entry(gpointer data)
{
    Suppression *entry = data;
    g_clear_pointer(&entry->owned_scope, scope_free);
    g_free(entry->reason);
}

Suppressions *suppressions_load(const GPtrArray *windows, Spool *spool)
{
    Suppressions *suppressions = g_new(Suppressions, 1);
    suppressions->entries = g_array_new(FALSE, FALSE, sizeof(Suppression));
    g_array_set_clear_func(suppressions->entries, clear_entry);
    g_autoptr(cJSON) mutes = mute_store_list(spool);
    for (const cJSON *mute = mutes->child; mute; mute = mute->next)
        add_mute(suppressions->entries, mute);
    for (guint i = 0; i < windows->len; i++)
        add_window_if_open(suppressions->entries, windows->pdata[i]);
    return suppressions;
}

void suppressions_free(Suppressions *suppressions)
{
    g_array_unref(suppressions->entries);
    g_free(suppressions);
}

const char *suppressions_get_reason(const Suppressions *suppressions, const Target *target)
{
    for (guint i = 0; i < suppressions->entries->len; i++) {
        const Suppression *entry = &g_array_index(suppressions->entries, Suppression, i);
        if (scope_concerns(entry->scope, target))
            return entry->reason;
    }
    return NULL;
}

cJSON *suppressions_list_reasons(const Suppressions *suppressions)
{
    cJSON *reasons = cJSON_CreateArray();
    for (guint i = 0; i < suppressions->entries->len; i++) {
        const Suppression *entry = &g_array_index(suppressions->entries, Suppression, i);
        cJSON_AddItemToArray(reasons, cJSON_CreateString(entry->reason));
    }
    return reasons;
}
