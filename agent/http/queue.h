/* Decides when the transfers of an HttpQueue start, and when they are reported. Private to this
 * directory, and for the transfer thread unless stated otherwise. */
#pragma once

#include "agent/http/transfer.h"

/* For the owner's thread: before the transfer is submitted, and before its callback runs. */
void http_queue_note_request(const HttpQueue *queue, Transfer *transfer);
void http_queue_note_callback(HttpQueue *queue, const Transfer *transfer);

void http_queue_push(HttpQueue *queue, Transfer *transfer);

/* The next transfer to start, or NULL. Adds the transfers that are to be reported to `ended`. */
Transfer *http_queue_poll(HttpQueue *queue, GPtrArray *ended);

/* For each transfer from http_queue_poll, when it has its outcome. */
void http_queue_finish(HttpQueue *queue, Transfer *transfer, GPtrArray *ended);

/* The longest wait before the next http_queue_poll. */
int http_queue_get_timeout_ms(const HttpQueue *queue);
