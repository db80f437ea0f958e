#include "agent/servers/handover_writer.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/servers/handover.h"
#include "bridge/lease.h"

/* An export that took longer is made on a thread of its own next time. */
constexpr gint64 MAX_INLINE_EXPORT_MS = 3;

/* The interval between writes, as a multiple of the time that the last one took. */
constexpr gint64 INTERVAL_FACTOR = 50;

struct HandoverWriter {
    Spool *spool;
    const Server *server;
    const char *relay_id;
    char *written_digest; /* NULL if unknown */
    gint64 written_changes;
    gint64 due_ms;

    /* While there is an exporter, it alone touches export_ms. */
    GThread *exporter;
    gint has_exported;
    gint64 exported_changes;
    gint64 export_ms;
};

HandoverWriter *handover_writer_new(Spool *spool, const Server *server, const char *relay_id)
{
    HandoverWriter *writer = g_new(HandoverWriter, 1);
    *writer = (HandoverWriter){.spool = spool, .server = server, .relay_id = relay_id};
    return writer;
}

static void discard_export(HandoverWriter *writer)
{
    if (writer->exporter)
        g_free(g_thread_join(g_steal_pointer(&writer->exporter)));
}

void handover_writer_invalidate(HandoverWriter *writer)
{
    discard_export(writer);
    g_clear_pointer(&writer->written_digest, g_free);
}

void handover_writer_free(HandoverWriter *writer)
{
    handover_writer_invalidate(writer);
    g_free(writer);
}

static char *export_record(HandoverWriter *writer, Spool *spool, GError **error)
{
    spool_begin(spool, SPOOL_READ);
    const gint64 start_ms = clock_steady_ms();
    g_autofree char *record = handover_export(spool, writer->server->name,
                                              section_text(writer->server->section, "database"));
    writer->export_ms = clock_steady_ms() - start_ms;
    return spool_commit(spool, error) ? g_steal_pointer(&record) : NULL;
}

static gpointer export_in_background(gpointer data)
{
    HandoverWriter *writer = data;
    g_autoptr(Spool) reader = spool_open_reader(writer->spool);
    char *record = reader ? export_record(writer, reader, NULL) : NULL;
    g_atomic_int_set(&writer->has_exported, 1);
    return record;
}

static bool write_if_changed(HandoverWriter *writer, Tds *tds, const char *record, GError **error)
{
    const gint64 start_ms = clock_steady_ms();
    g_autofree char *digest = text_digest(record, NULL);
    if (g_strcmp0(digest, writer->written_digest) != 0 &&
        !lease_write_handover(tds, writer->relay_id, record, error))
        return false;
    text_replace(&writer->written_digest, g_steal_pointer(&digest));
    writer->written_changes = writer->exported_changes;
    const gint64 interval_ms = INTERVAL_FACTOR * (writer->export_ms + clock_steady_ms() - start_ms);
    writer->due_ms = clock_steady_ms() + CLAMP(interval_ms, SECOND_MS, 30 * SECOND_MS);
    return true;
}

static bool update_record(HandoverWriter *writer, Tds *tds, bool may_use_thread, GError **error)
{
    discard_export(writer);
    spool_begin(writer->spool, SPOOL_READ);
    writer->exported_changes = spool_changes(writer->spool);
    if (!spool_commit(writer->spool, error))
        return false;
    writer->due_ms = clock_steady_ms() + SECOND_MS;
    if (writer->written_digest && writer->exported_changes == writer->written_changes)
        return true;
    if (may_use_thread && writer->export_ms > MAX_INLINE_EXPORT_MS) {
        writer->has_exported = 0;
        writer->exporter = g_thread_new("export", export_in_background, writer);
        return true;
    }
    g_autofree char *record = export_record(writer, writer->spool, error);
    return record && write_if_changed(writer, tds, record, error);
}

bool handover_writer_write(HandoverWriter *writer, Tds *tds, GError **error)
{
    return update_record(writer, tds, false, error);
}

bool handover_writer_is_pending(const HandoverWriter *writer)
{
    return writer->exporter != NULL;
}

bool handover_writer_write_if_due(HandoverWriter *writer, Tds *tds, GError **error)
{
    if (!writer->exporter)
        return clock_steady_ms() < writer->due_ms || update_record(writer, tds, true, error);
    if (!g_atomic_int_get(&writer->has_exported))
        return true;
    g_autofree char *record = g_thread_join(g_steal_pointer(&writer->exporter));
    /* After a failure, the main connection reports the error. */
    return record ? write_if_changed(writer, tds, record, error)
                  : handover_writer_write(writer, tds, error);
}
