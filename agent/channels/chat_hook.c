#include "agent/channels/chat_hook.h"

#include <string.h>

void chat_hook_post(Send *send, const cJSON *message, HttpDone done)
{
    g_autofree char *body = cJSON_PrintUnformatted(message);
    send_request(send,
                 (HttpRequest){.url = section_text(send->channel->section, "url"),
                               .secret_url = true,
                               .body = body,
                               .headers = {HTTP_JSON}},
                 done);
}

bool chat_hook_is_page(const HttpReply *reply)
{
    return reply->body[strspn(reply->body, " \t\r\n")] == '<';
}

void chat_hook_failed(Send *send, const HttpReply *reply, const char *advice)
{
    if (reply->status >= 400 && !http_worth_retrying(reply) && !chat_hook_is_page(reply))
        send_finish(send, SEND_REFUSED, "%s (%s)", reply->problem, advice);
    else
        send_failed(send, reply, advice);
}

static void on_connected(void *context, const HttpReply *reply)
{
    if (http_succeeded(reply))
        send_delivered(context);
    else
        send_finish(context, SEND_RETRY, "%s", reply->problem);
}

void chat_hook_probe(Send *send)
{
    send_request(
        send,
        (HttpRequest){.url = section_text(send->channel->section, "url"), .connect_only = true},
        on_connected);
}
