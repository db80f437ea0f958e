/* Prints a notification as JSON. It builds no cJSON tree, as each alert of a burst passes here. */
#include "agent/base/clock.h"
#include "agent/config/components.h"
#include "agent/notifications/notification_fields.h"

#include <string.h>

constexpr gsize INITIAL_BUFFER_BYTES = 4000;

static bool is_recovery_from(const Notification *notification, NotificationKind kind)
{
    return g_strcmp0(notification->recovered_from, NOTIFICATION_KIND_NAMES[kind]) == 0;
}

/* A bit for each FieldGroup. A recovery that is no run's has the keys that its problem had. */
static guint select_groups(const Notification *notification)
{
    const NotificationKind kind = notification->kind;
    const bool is_run = notification->execution_id;
    const bool is_failure = kind == KIND_FAILED;
    const bool is_recovery_of_load = kind == KIND_RECOVERED && notification->package && !is_run;
    const bool has_severity = !(KIND_BIT(kind) & (KINDS_ROUTINE | KIND_BIT(KIND_REPORT)));
    const bool is_member[] = {
        [GROUP_ALL] = true,
        [GROUP_LOAD] = notification->package,
        [GROUP_PROJECT] =
            is_run || (is_recovery_of_load && !is_recovery_from(notification, KIND_LATE)),
        [GROUP_RUN] = is_run,
        [GROUP_STATISTICS] = notification->has_statistics,
        [GROUP_CHILD_PACKAGE] =
            is_failure || (is_recovery_of_load && is_recovery_from(notification, KIND_FAILED)),
        [GROUP_FAILURE] = is_failure,
        [GROUP_SEVERITY] = has_severity && !notification->is_test,
        [GROUP_INCIDENT_PROBLEM] = notification->incident && kind != KIND_RECOVERED,
        [GROUP_LATENESS] = notification->due_ms != NO_NUMBER,
        [GROUP_OUTAGE] = notification->part && !g_str_equal(notification->part, COMPONENT_SPOOL),
    };
    guint groups = 0;
    for (guint group = 0; group < G_N_ELEMENTS(is_member); group++)
        groups |= (guint)is_member[group] << group;
    return groups;
}

static bool is_set(const Field *field, const void *member)
{
    switch (field->type) {
    case FIELD_TEXT:
        return *(char *const *)member;
    case FIELD_LINES:
        return *(char *const *)member && **(char *const *)member;
    case FIELD_JSON:
        return *(cJSON *const *)member;
    case FIELD_TIME:
    case FIELD_INTEGER:
        return *(const gint64 *)member != NO_NUMBER;
    case FIELD_FRACTION:
        return *(const double *)member >= 0;
    case FIELD_FLAG:
        return *(const bool *)member;
    case FIELD_FOLLOW_UP:
        return *(const FollowUp *)member != FOLLOW_UP_NONE;
    default:
        return false; /* the group decides */
    }
}

/* A body has about 200 pieces, and GLib's append is not inlined. */
static inline void append_bytes(GString *json, const char *bytes, gsize length)
{
    if (json->len + length >= json->allocated_len) {
        g_string_append_len(json, bytes, (gssize)length);
        return;
    }
    memcpy(json->str + json->len, bytes, length);
    json->str[json->len += length] = '\0';
}

static inline void append_text(GString *json, const char *text)
{
    append_bytes(json, text, strlen(text));
}

static void append_escape(GString *json, guchar character)
{
    static const char ESCAPED[] = "\"\\\b\f\n\r\t", LETTERS[] = "\"\\bfnrt";
    const char *found = strchr(ESCAPED, character);
    if (found)
        g_string_append_c(g_string_append_c(json, '\\'), LETTERS[found - ESCAPED]);
    else
        g_string_append_printf(json, "\\u%04x", character);
}

static void append_string(GString *json, const char *text)
{
    g_string_append_c(json, '"');
    while (*text) {
        const char *end = text;
        while ((guchar)*end >= ' ' && *end != '"' && *end != '\\')
            end++;
        append_bytes(json, text, end - text);
        if (*end)
            append_escape(json, (guchar)*end++);
        text = end;
    }
    g_string_append_c(json, '"');
}

static void append_lines(GString *json, const char *text)
{
    g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;
    const char *separator = "";
    g_string_append_c(json, '[');
    for (char **line = lines; line && *line; line++) {
        if (!**line)
            continue;
        append_string(g_string_append(json, separator), *line);
        separator = ",";
    }
    g_string_append_c(json, ']');
}

static void append_tree(GString *json, const cJSON *tree)
{
    g_autofree char *text =
        cJSON_IsArray(tree) && !tree->child ? NULL : cJSON_PrintUnformatted(tree);
    append_text(json, text ? text : "[]");
}

static void append_time(GString *json, gint64 wall_ms)
{
    g_autofree char *text = clock_format_rfc3339(wall_ms);
    append_string(json, text);
}

static void append_integer(GString *json, gint64 number)
{
    char text[sizeof "-9223372036854775808"];
    g_string_append_len(json, text, g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT, number));
}

static void append_fraction(GString *json, double fraction)
{
    g_autoptr(cJSON) number = cJSON_CreateNumber(fraction);
    append_tree(json, number);
}

static void append_value(GString *json, const Field *field, const void *member)
{
    if (field->type == FIELD_KIND)
        append_string(json, NOTIFICATION_KIND_NAMES[*(const NotificationKind *)member]);
    else if (field->type == FIELD_SEVERITY)
        append_string(json, SEVERITY_NAMES[*(const Severity *)member]);
    else if (field->type == FIELD_FOLLOW_UP)
        append_string(json, FOLLOW_UP_NAMES[*(const FollowUp *)member]);
    else if (field->type == FIELD_FLAG)
        append_text(json, *(const bool *)member ? "true" : "false");
    else if (field->type == FIELD_LINES)
        append_lines(json, *(char *const *)member);
    else if (!is_set(field, member))
        append_text(json, "null");
    else if (field->type == FIELD_TEXT)
        append_string(json, *(char *const *)member);
    else if (field->type == FIELD_JSON)
        append_tree(json, *(cJSON *const *)member);
    else if (field->type == FIELD_TIME)
        append_time(json, *(const gint64 *)member);
    else if (field->type == FIELD_INTEGER)
        append_integer(json, *(const gint64 *)member);
    else
        append_fraction(json, *(const double *)member);
}

char *notification_serialize(const Notification *notification)
{
    const guint groups = select_groups(notification);
    GString *json = g_string_sized_new(INITIAL_BUFFER_BYTES);
    for (const Field *field = NOTIFICATION_FIELDS; field->name; field++) {
        const void *member = field_get_member(field, notification);
        if (!(groups & 1U << field->group) && !is_set(field, member))
            continue;
        append_text(json, json->len ? ",\"" : "{\"");
        append_text(json, field->name);
        append_text(json, "\":");
        append_value(json, field, member);
    }
    return g_string_free(g_string_append_c(json, '}'), FALSE);
}

char *notification_format_json(const Notification *notification)
{
    Notification public_fields = *notification;
    public_fields.with_values = NULL;
    return notification_serialize(&public_fields);
}

cJSON *notification_to_json(const Notification *notification)
{
    g_autofree char *json = notification_format_json(notification);
    return cJSON_Parse(json);
}
