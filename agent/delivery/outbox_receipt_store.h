/* Marks for write-back the outbox receipts whose status derives from a notification's sends; see
 * agent/servers/write_back_store.h. */
#pragma once

#include "agent/store/spool.h"

/* Whether any event in the spool came from an outbox. If not, nothing needs marking. */
bool outbox_receipt_store_has_any(Spool *spool);

void outbox_receipt_store_mark_all(Spool *spool, gint64 notification_id);

/* For a retry, which changes no status: only the first few, so that its cost is bounded. */
void outbox_receipt_store_mark_sample(Spool *spool, gint64 notification_id);
