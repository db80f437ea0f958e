/* Keeps the handover record in a server's database current, for the relay that may take over. */
#pragma once

#include "agent/store/spool.h"
#include "bridge/tds.h"

typedef struct HandoverWriter HandoverWriter;

/* The arguments must outlive the result. */
HandoverWriter *handover_writer_new(Spool *spool, const Server *server, const char *relay_id);
void handover_writer_free(HandoverWriter *writer);

/* Writes the record now, if it has changed. */
[[nodiscard]] bool handover_writer_write(HandoverWriter *writer, Tds *tds, GError **error);

/* The same at intervals. A slow export runs on a thread, so that it delays no event. */
[[nodiscard]] bool handover_writer_write_if_due(HandoverWriter *writer, Tds *tds, GError **error);

/* An export is in progress, for handover_writer_write_if_due to write. */
bool handover_writer_is_pending(const HandoverWriter *writer);

/* The database may no longer have what was last written. */
void handover_writer_invalidate(HandoverWriter *writer);
