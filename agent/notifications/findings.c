/* Puts the drift of a run into figures and text. */
#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/notifications/notification_factory.h"

static const struct {
    const char *name;
    const char *before, *after, *limit;
    char *(*format)(gint64 value);
} MEASURES[] = {
    [DRIFT_SLOW] = {"duration_ms", "It took", "", "limit", clock_format_span},
    [DRIFT_FEW_ROWS] = {"rows", "It loaded", " rows", "minimum", text_of_count},
    [DRIFT_REJECTS] = {"rejected", "It rejected", " rows", "limit", text_of_count},
};

static void add_finding(GString *text, cJSON *findings, DriftKind kind, const Drift *drift,
                        const char *opening)
{
    cJSON *finding = json_append_object(findings);
    json_add_text(finding, "measure", MEASURES[kind].name);
    json_add_integer(finding, "value", drift->value);
    json_add_integer(finding, "usual", drift->usual);
    json_add_integer(finding, "limit", drift->limit);

    g_autofree char *value = MEASURES[kind].format(drift->value);
    g_string_append_printf(text, "%s%s %s%s", text->len ? " " : "", opening, value,
                           MEASURES[kind].after);
    if (drift->usual != NO_NUMBER) {
        g_autofree char *baseline = MEASURES[kind].format(drift->usual);
        g_string_append_printf(text, "; the usual is %s", baseline);
    }
    if (drift->fixed) {
        g_autofree char *limit = MEASURES[kind].format(drift->limit);
        g_string_append_printf(text, "; the %s is %s", MEASURES[kind].limit, limit);
    }
    g_string_append_c(text, '.');
}

static cJSON *replace_findings(Notification *notification)
{
    cJSON_Delete(notification->findings);
    return notification->findings = cJSON_CreateArray();
}

char *notification_add_findings(Notification *notification, const Drift drifts[DRIFT_KINDS])
{
    g_autoptr(GString) summary = g_string_new(NULL);
    GString *names = g_string_new(NULL);
    cJSON *findings = replace_findings(notification);
    for (DriftKind kind = 0; kind < DRIFT_KINDS; kind++) {
        if (!drifts[kind].found)
            continue;
        add_finding(summary, findings, kind, &drifts[kind], MEASURES[kind].before);
        g_string_append_printf(names, "%s ", MEASURES[kind].name);
    }
    text_replace(&notification->summary, g_strdup(summary->str));
    return g_string_free(names, FALSE);
}

void notification_add_lasting_findings(Notification *recovery, const Notification *anomaly,
                                       const Drift drifts[DRIFT_KINDS])
{
    g_autoptr(GString) summary = g_string_new(NULL);
    for (const cJSON *old = anomaly ? json_at(anomaly->findings, "0") : NULL; old;
         old = old->next) {
        DriftKind kind = 0;
        while (kind < DRIFT_REJECTS &&
               g_strcmp0(json_text(old, "measure"), MEASURES[kind].name) != 0)
            kind++;
        const gint64 value = drifts[kind].value, limit = json_integer(old, "limit");
        const gint64 baseline = json_integer(old, "usual");
        if (value == NO_NUMBER || baseline == NO_NUMBER || drifts[kind].fixed ||
            (kind == DRIFT_FEW_ROWS ? value >= limit : value <= limit))
            continue;
        g_autofree char *now = MEASURES[kind].format(value);
        g_autofree char *before = MEASURES[kind].format(baseline);
        g_string_append_printf(summary, "%s %s%s; the usual was %s. ", MEASURES[kind].before, now,
                               MEASURES[kind].after, before);
    }
    if (summary->len == 0)
        return;
    g_string_append(summary, "That has lasted so long that it no longer gives an alert.");
    text_replace(&recovery->summary, g_strdup(summary->str));
    recovery->is_new_usual = true;
}

void notification_add_hung_finding(Notification *notification, gint64 running_ms,
                                   gint64 baseline_ms, gint64 limit_ms)
{
    g_autoptr(GString) summary = g_string_new(NULL);
    const Drift drift = {
        .value = running_ms, .usual = baseline_ms, .limit = limit_ms, .fixed = true};
    add_finding(summary, replace_findings(notification), DRIFT_SLOW, &drift,
                "It has not ended after");
    text_replace(&notification->summary, g_strdup(summary->str));
    notification->duration_ms = running_ms;
}
