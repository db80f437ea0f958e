/* A file beside the spool that lists a channel's delivered sends during a burst. The HTTP thread
 * syncs it, so sending continues while a long transaction has the spool. After a crash, the sends
 * that it lists are recorded as delivered, and not repeated. */
#pragma once

#include "agent/delivery/send_request.h"

/* The most sends that may be started and not yet recorded in the spool. */
constexpr guint MAX_JOURNALED_SENDS = 1024;

typedef struct DeliveryJournal DeliveryJournal;

/* Replaces any earlier file. NULL if it cannot be written. */
DeliveryJournal *delivery_journal_create(const Spool *spool, const char *channel);

/* Keeps the file. */
void delivery_journal_close(DeliveryJournal *journal);

/* Call once the spool has committed all that the file lists. */
void delivery_journal_remove(const Spool *spool, const char *channel);

/* An HttpRecorder's function, for a DeliveryJournal. Each context is the Send of a SendRequest. */
bool delivery_journal_append(void *data, void *const *contexts, guint count);

/* The pending QueuedSend that the file lists; empty without a file. Call inside a transaction. */
GPtrArray *delivery_journal_list_pending(Spool *spool, const char *channel);
