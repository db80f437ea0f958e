/* Reads a stored notification, which etlrelay 0.3.0 or earlier may have written. */
#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/notifications/notification_fields.h"

#include <string.h>

static const Field *find_field(const char *name)
{
    for (const Field *field = NOTIFICATION_FIELDS; field->name; field++)
        if (*field->name == *name && strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

static char *join_lines(const cJSON *array)
{
    GString *lines = g_string_new(NULL);
    for (const cJSON *item = array->child; item; item = item->next)
        if (cJSON_IsString(item))
            g_string_append_printf(lines, "%s%s", lines->len ? "\n" : "", item->valuestring);
    return g_string_free(lines, lines->len == 0);
}

static guint8 parse_enum(const char *text, const char *const *names, guint8 default_value)
{
    const int index = text ? text_index(text, names) : -1;
    return index < 0 ? default_value : (guint8)index;
}

/* Takes the text or the tree out of `value`. One of the wrong type leaves the member unset. */
static void read_field(const Field *field, Notification *notification, cJSON *object, cJSON *value)
{
    void *member = field_get_member(field, notification);
    const char *text = cJSON_GetStringValue(value);
    field_reset(field, notification);
    switch (field->type) {
    case FIELD_TEXT:
        *(char **)member = text ? g_steal_pointer(&value->valuestring) : NULL;
        break;
    case FIELD_LINES:
        *(char **)member = join_lines(value);
        break;
    case FIELD_JSON:
        if (cJSON_IsArray(value) || cJSON_IsObject(value))
            *(cJSON **)member = cJSON_DetachItemViaPointer(object, value);
        break;
    case FIELD_TIME:
        if (text)
            clock_parse(text, member);
        break;
    case FIELD_INTEGER:
        if (cJSON_IsNumber(value) && ABS(value->valuedouble) < (double)G_MAXINT64)
            *(gint64 *)member = (gint64)value->valuedouble;
        break;
    case FIELD_FRACTION:
        *(double *)member = cJSON_IsNumber(value) ? value->valuedouble : -1;
        break;
    case FIELD_FLAG:
        *(bool *)member = cJSON_IsTrue(value);
        break;
    case FIELD_KIND:
        *(NotificationKind *)member = parse_enum(text, NOTIFICATION_KIND_NAMES, KIND_RELAY);
        break;
    case FIELD_SEVERITY:
        *(Severity *)member = parse_enum(text, SEVERITY_NAMES, SEVERITY_CRITICAL);
        break;
    case FIELD_FOLLOW_UP:
        *(FollowUp *)member = parse_enum(text, FOLLOW_UP_NAMES, FOLLOW_UP_NONE);
    }
}

static void read_fields(Notification *notification, cJSON *object)
{
    for (cJSON *value = object->child, *next; value; value = next) {
        next = value->next;
        const Field *field = find_field(value->string);
        if (!field)
            continue;
        notification->has_statistics |= field->group == GROUP_STATISTICS;
        read_field(field, notification, object, value);
    }
}

void notification_append_cause(cJSON *causes, const CauseEntry *entry)
{
    cJSON *object = json_append_object(causes);
    json_add_text(object, "package", entry->package);
    json_add_text(object, "task", entry->task);
    json_add_text(object, "cause", entry->cause);
    json_add_text(object, "category", entry->category);
    json_add_text(object, "fingerprint", entry->fingerprint);
}

/* A failure that 0.3.0 stored has only its main cause. */
static void add_missing_causes(Notification *failure)
{
    failure->causes = cJSON_CreateArray();
    if (failure->cause)
        notification_append_cause(failure->causes,
                                  &(CauseEntry){.package = failure->child_package
                                                               ? failure->child_package
                                                               : failure->package,
                                                .task = failure->task,
                                                .cause = failure->cause,
                                                .category = failure->category,
                                                .fingerprint = failure->fingerprint});
}

Notification *notification_parse(const char *body)
{
    g_autoptr(cJSON) object = cJSON_Parse(body);
    if (!json_text(object, "id") || !json_text(object, "kind"))
        return NULL;
    Notification *notification = notification_allocate();
    read_fields(notification, object);
    if (notification->kind == KIND_FAILED && !notification->causes)
        add_missing_causes(notification);
    return notification;
}

void notification_prepare_for_channel(Notification *notification, const char *model_summary,
                                      bool show_values)
{
    g_autoptr(cJSON) with_values = g_steal_pointer(&notification->with_values);
    if (show_values && cJSON_IsObject(with_values))
        read_fields(notification, with_values);
    if (!notification->explanation)
        return;
    text_replace(&notification->summary,
                 g_strdup(model_summary ? model_summary : notification->explanation));
    text_replace(&notification->summary_source, g_strdup(model_summary ? "model" : "built-in"));
}

bool notification_is_prepared(const Notification *notification)
{
    return !notification->with_values &&
           (!notification->explanation ||
            (notification->summary_source &&
             g_strcmp0(notification->summary, notification->explanation) == 0));
}
