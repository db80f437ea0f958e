#include "agent/operations/search_result.h"

#include "agent/delivery/delivery_store.h"
#include "agent/executions/execution_view_store.h"
#include "agent/notifications/notification_store.h"
#include "agent/notifications/notification_text.h"

static void add_wording(cJSON *item, const Notification *notification, NotificationWording wording)
{
    if (wording == WORDING_TITLE) {
        g_autofree char *title = notification_format_title(notification);
        cJSON_DeleteItemFromObjectCaseSensitive(item, "title");
        json_add_text(item, "title", title);
    } else if (wording == WORDING_LINES) {
        g_autoptr(GArray) lines = notification_format_lines(notification);
        cJSON *list = cJSON_AddArrayToObject(item, "lines");
        for (guint i = 0; i < lines->len; i++) {
            g_autofree char *line =
                notification_line_format_plain(&g_array_index(lines, NotificationLine, i));
            cJSON_AddItemToArray(list, cJSON_CreateString(line));
        }
    }
}

static cJSON *notification_row_to_json(Spool *spool, const NotificationRow *row,
                                       NotificationWording wording)
{
    g_autoptr(Notification) notification = notification_store_get(spool, row->id);
    if (notification)
        notification_prepare_for_channel(notification, row->summary, false);
    cJSON *item = notification ? notification_to_json(notification) : cJSON_CreateObject();
    if (notification)
        add_wording(item, notification, wording);
    else
        json_add_text(item, "id", row->public_id);
    cJSON_AddItemToObject(item, "deliveries", delivery_store_list_deliveries(spool, row->id));
    return item;
}

static void add_execution_fields(cJSON *entry, const ExecutionView *view)
{
    const Execution *execution = view->execution;
    json_add_text(entry, "server", view->load->server);
    json_add_text(entry, "package", view->load->name);
    json_add_text(entry, "project", view->load->project);
    json_add_text(entry, "environment", execution->environment);
    json_add_integer(entry, "load", view->load->id ? view->load->id : NO_NUMBER);
    json_add_text(entry, "execution_id", execution->external_id);
    json_add_text(entry, "run", execution->public_key);
    json_add_time(entry, "at", execution->first_ms);
    json_add_text(entry, "status", execution_get_status_name(execution));
    json_add_text(entry, "seen_by", SEEN_BY_NAMES[execution->source]);
}

static void add_notification_fields(cJSON *entry, const NotificationRow *row, const cJSON *json)
{
    json_add_text(entry, "server", json_text(json, "server"));
    json_add_text(entry, "package", json_text(json, json_text(json, "part") ? "part" : "package"));
    json_add_text(entry, "project", json_text(json, "project"));
    json_add_text(entry, "environment", json_text(json, "environment"));
    json_add_integer(entry, "load", row->load_id ? row->load_id : NO_NUMBER);
    cJSON_AddNullToObject(entry, "execution_id");
    json_add_text(entry, "run", row->public_id);
    json_add_time(entry, "at", row->created_ms);
    cJSON_AddNullToObject(entry, "status");
    cJSON_AddNullToObject(entry, "seen_by");
}

cJSON *search_result_to_json(Spool *spool, const SearchResult *result, NotificationWording wording)
{
    g_autoptr(ExecutionView) view = execution_view_get(spool, result->execution_id);
    g_autoptr(GPtrArray) rows = search_store_list_notifications(spool, result);
    cJSON *notifications = cJSON_CreateArray();
    for (guint i = 0; i < rows->len; i++)
        cJSON_AddItemToArray(notifications,
                             notification_row_to_json(spool, rows->pdata[i], wording));
    cJSON *entry = cJSON_CreateObject();
    if (view)
        add_execution_fields(entry, view);
    else if (rows->len)
        add_notification_fields(entry, rows->pdata[0], notifications->child);
    cJSON *reasons = cJSON_AddArrayToObject(entry, "withheld");
    if (view && view->execution->suppression_reason)
        cJSON_AddItemToArray(reasons, cJSON_CreateString(view->execution->suppression_reason));
    cJSON_AddItemToObject(entry, "notices", notifications);
    return entry;
}
