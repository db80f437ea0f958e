#include "agent/delivery/send_request.h"

#include "agent/base/text.h"
#include "agent/executions/summary_loader.h"
#include "agent/notifications/digest.h"

#include <string.h>

constexpr guint MAX_DIGEST_SIZE = 1000;

static const QueuedSend *get_send(const SendRequest *request, guint index)
{
    return request->queued_sends->pdata[index];
}

/* NULL if the body is damaged. */
static Notification *parse_for_channel(const QueuedSend *send, const Channel *channel)
{
    Notification *notification = notification_parse(send->body);
    if (notification)
        notification_prepare_for_channel(notification, send->summary, channel->show_values);
    return notification;
}

/* Sealed, and in the order of their ids, they are retried as the same message under the same id,
 * whichever is due first and whatever has been queued since. */
static void seal_digest(const SendRequest *request, Spool *spool, const Channel *channel)
{
    g_autofree char *key =
        g_strdup_printf("sealed %" G_GINT64_FORMAT, get_send(request, 0)->notification_id);
    for (guint i = 0; i < request->queued_sends->len; i++)
        send_queue_set_digest_key(spool, get_send(request, i)->notification_id, channel->name, key);
}

static void collect_digest(SendRequest *request, Spool *spool, const Channel *channel,
                           const SendFilter *filter)
{
    const QueuedSend *first = get_send(request, 0);
    DigestSize size = {0};
    digest_size_add(&size, request->notification);
    g_autoptr(GPtrArray) candidates =
        send_queue_list_digest(spool, filter, first->digest_key, MAX_DIGEST_SIZE);
    g_autoptr(GPtrArray) notifications =
        g_ptr_array_new_with_free_func((GDestroyNotify)notification_free);
    int first_index = 0;
    for (guint i = 0; i < candidates->len; i++) {
        const QueuedSend *candidate = candidates->pdata[i];
        g_autoptr(Notification) notification = parse_for_channel(candidate, channel);
        if (!notification || digest_size_add(&size, notification) > channel->type->digest_room)
            break;
        first_index += candidate->notification_id < first->notification_id;
        g_ptr_array_add(notifications, g_steal_pointer(&notification));
        g_ptr_array_add(request->queued_sends, g_steal_pointer(&candidates->pdata[i]));
    }
    if (notifications->len) {
        g_ptr_array_insert(notifications, first_index, request->notification);
        request->notification = digest_build(notifications);
    }
    seal_digest(request, spool, channel);
}

static void attach_errors(const SendRequest *request, Spool *spool, const Channel *channel)
{
    Notification *failure = request->notification;
    g_autoptr(GArray) execution_ids = g_array_new(FALSE, FALSE, sizeof(gint64));
    for (guint i = 0; i < request->queued_sends->len; i++)
        if (get_send(request, i)->execution_id)
            g_array_append_vals(execution_ids, &get_send(request, i)->execution_id, 1);
    failure->omitted_error_count = 0;
    failure->errors = summary_list_tree_errors(spool, execution_ids, &failure->omitted_error_count);
    if (channel->show_values)
        return;
    for (cJSON *error = failure->errors->child; error; error = error->next) {
        cJSON *message = json_at(error, "message");
        if (cJSON_IsString(message))
            text_replace(&message->valuestring, mask_text(message->valuestring, MASK_VALUES));
    }
}

/* A digest has many runs, so it leads to the overview. */
static char *build_url(const SendRequest *request, Spool *spool, const Channel *channel)
{
    g_autofree char *key = request->queued_sends->len > 1
                               ? NULL
                               : send_queue_get_page_key(spool, get_send(request, 0));
    return g_strconcat(channel->dashboard_url, key ? "#/runs/" : NULL, key, NULL);
}

void send_request_add_ids(const SendRequest *request, GHashTable *selected_ids)
{
    for (guint i = 0; i < request->queued_sends->len; i++)
        g_hash_table_add(selected_ids, (gpointer)&get_send(request, i)->notification_id);
}

SendRequest *send_request_new(Spool *spool, const Channel *channel, QueuedSend *first,
                              const SendFilter *filter)
{
    SendRequest *request = g_new0(SendRequest, 1);
    request->queued_sends = g_ptr_array_new_full(1, (GDestroyNotify)queued_send_free);
    g_ptr_array_add(request->queued_sends, first);
    send_request_add_ids(request, filter->selected_ids);
    const bool may_be_digest = first->digest_key && channel_is_for_people(channel);
    if (may_be_digest || channel->type->wants_errors)
        request->notification = parse_for_channel(first, channel);
    if (request->notification && may_be_digest) {
        collect_digest(request, spool, channel, filter);
        send_request_add_ids(request, filter->selected_ids);
    }
    if (channel->dashboard_url)
        request->url = build_url(request, spool, channel);
    const Notification *notification = request->notification;
    if (channel->type->wants_errors && notification && notification->kind == KIND_FAILED &&
        !notification->errors)
        attach_errors(request, spool, channel);
    return request;
}

void send_request_free(SendRequest *request)
{
    g_ptr_array_unref(request->queued_sends);
    notification_free(request->notification);
    g_free(request->url);
    send_clear(&request->send);
    g_free(request);
}

/* Only the ends of the body are checked for damage. A retry parses all of it, so a body that the
 * receiver rejects for other damage is parked then. */
static bool can_send_stored_body(const SendRequest *request, const Channel *channel)
{
    static const char START[] = "{\"id\":\"";
    const QueuedSend *send = get_send(request, 0);
    return channel->type->takes_json && send->is_public_body && !send->summary && !request->url &&
           send->attempts == 0 && g_str_has_prefix(send->body, START) &&
           g_str_has_prefix(send->body + strlen(START), send->public_id) &&
           g_str_has_suffix(send->body, "}");
}

void send_request_start(SendRequest *request, Channel *channel, Http *http, HttpQueue *queue)
{
    const QueuedSend *first = get_send(request, 0);
    const bool sends_stored_body = can_send_stored_body(request, channel);
    if (!request->notification && !sends_stored_body)
        request->notification = parse_for_channel(first, channel);
    if (request->notification && request->url)
        text_replace(&request->notification->url, g_strdup(request->url));
    request->is_started = true;
    request->send = (Send){.channel = channel,
                           .http = http,
                           .queue = queue,
                           .notification = request->notification,
                           .json = sends_stored_body ? first->body : NULL,
                           .json_id = first->public_id,
                           .tried_before = first->attempts > 0,
                           .edits = first->edited_message};
    if (request->notification || sends_stored_body)
        channel->type->send(&request->send);
    else
        send_finish(&request->send, SEND_REFUSED, "the notice in the spool is damaged");
}
