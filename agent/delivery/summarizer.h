/* Gets summaries for failures: from the cache, or from one model request for each distinct failure.
 * Like a ChannelSender, it plans inside a transaction and acts after the commit. */
#pragma once

#include "agent/notifications/notification.h"
#include "agent/store/spool.h"
#include "agent/summary/model.h"

typedef struct Summarizer Summarizer;

/* Call inside a transaction. */
Summarizer *summarizer_new(Model *model, Spool *spool, Http *http);
void summarizer_free(Summarizer *summarizer);

/* For a stored notification and its body. Returns the monotonic time until which its sends should
 * wait for the summary; 0 if they need not. */
gint64 summarizer_request(Summarizer *summarizer, gint64 notification_id,
                          const Notification *notification, const char *body);

void summarizer_plan(Summarizer *summarizer);
void summarizer_act(Summarizer *summarizer);

/* Whether a summary may yet come within the time that a notification waits for one. */
bool summarizer_is_busy(const Summarizer *summarizer);
