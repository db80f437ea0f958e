#include "agent/delivery/delivery_journal.h"

#include "agent/base/os.h"
#include "agent/base/text.h"

#include <glib/gstdio.h>

/* The file is a ring of this size, as a sync is much slower if the file grows. An entry reaches the
 * spool before two further rounds of sends have ended. */
constexpr gsize ENTRY_COUNT = 2 * (gsize)MAX_JOURNALED_SENDS;

/* Little-endian. The spool reuses ids, so an entry counts only if both fields match a send; that
 * also rejects one that a crash has torn. */
typedef struct {
    gint64 notification_id, public_id_hash;
} JournalEntry;

struct DeliveryJournal {
    FILE *file;
    gsize next_index;
};

static char *build_path(const Spool *spool, const char *channel)
{
    g_autofree char *digest = text_digest(channel, nullptr);
    return g_strconcat(spool_get_path(spool), "-sent-", digest, nullptr);
}

static JournalEntry make_entry(const QueuedSend *send)
{
    return (JournalEntry){GINT64_TO_LE(send->notification_id),
                          GINT64_TO_LE(text_hash(send->public_id, nullptr))};
}

DeliveryJournal *delivery_journal_create(const Spool *spool, const char *channel)
{
    g_autofree char *path = build_path(spool, channel);
    FILE *file = os_create_preallocated_file(path, ENTRY_COUNT * sizeof(JournalEntry));
    return file ? g_memdup2(&(DeliveryJournal){.file = file}, sizeof(DeliveryJournal)) : nullptr;
}

void delivery_journal_close(DeliveryJournal *journal)
{
    fclose(journal->file);
    g_free(journal);
}

void delivery_journal_remove(const Spool *spool, const char *channel)
{
    g_autofree char *path = build_path(spool, channel);
    g_remove(path);
}

bool delivery_journal_append(void *data, void *const *contexts, guint count)
{
    DeliveryJournal *journal = data;
    for (guint i = 0; i < count; i++) {
        const SendRequest *request = contexts[i];
        const JournalEntry entry = make_entry(request->queued_sends->pdata[0]);
        if (fwrite(&entry, sizeof entry, 1, journal->file) != 1)
            return false;
        journal->next_index = (journal->next_index + 1) % ENTRY_COUNT;
        if (!journal->next_index && fseek(journal->file, 0, SEEK_SET) != 0)
            return false;
    }
    return os_sync_file_data(journal->file);
}

GPtrArray *delivery_journal_list_pending(Spool *spool, const char *channel)
{
    GPtrArray *sends = g_ptr_array_new_with_free_func((GDestroyNotify)queued_send_free);
    g_autofree char *path = build_path(spool, channel);
    g_autofree JournalEntry *entries = nullptr;
    gsize byte_count = 0;
    g_file_get_contents(path, (char **)&entries, &byte_count, nullptr);
    for (gsize i = 0; i < MIN(byte_count / sizeof(JournalEntry), ENTRY_COUNT); i++) {
        QueuedSend *send =
            send_queue_get(spool, GINT64_FROM_LE(entries[i].notification_id), channel);
        if (send && make_entry(send).public_id_hash == entries[i].public_id_hash)
            g_ptr_array_add(sends, send);
        else
            queued_send_free(send);
    }
    return sends;
}
