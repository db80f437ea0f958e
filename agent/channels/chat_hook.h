/* What Slack and Teams share: the channel's `url` is its password, and replies are not JSON. */
#pragma once

#include "agent/channels/channel.h"

void chat_hook_post(Send *send, const cJSON *message, HttpDone done);

/* Neither service answers in HTML, so this is a proxy's. */
bool chat_hook_is_page(const HttpReply *reply);

/* For a reply that is not the one hoped for. A refusal parks the notification, with `advice`. */
void chat_hook_failed(Send *send, const HttpReply *reply, const char *advice);

/* Only connects, as any request to such an address would post. */
void chat_hook_probe(Send *send);
