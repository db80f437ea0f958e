/* Runs libcurl's transfers on a thread of their own, so that they and the spool's transactions do
 * not wait for each other. Private to this directory. */
#pragma once

#include "agent/http/transfer.h"

typedef struct TransferThread TransferThread;

/* Pushes each transfer that ends to `ended`. */
TransferThread *transfer_thread_new(GAsyncQueue *ended);

/* Abandons the transfers that have not ended; the caller still has to free them. */
void transfer_thread_free(TransferThread *thread);

/* The transfer is the thread's until it appears in `ended`. */
void transfer_thread_start(TransferThread *thread, Transfer *transfer);
