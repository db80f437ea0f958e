#include "agent/executions/row_counts.h"

#include "agent/base/text.h"

#include <string.h>

constexpr guint MAX_REASONS = 100;
constexpr char OTHER_REASONS[] = "(other reasons)";

typedef enum { OWNER_RUN, OWNER_TABLE, OWNER_TASK, OWNER_KINDS } OwnerKind;

typedef struct {
    gint64 rows;
    cJSON *reasons;
} Count;

typedef struct {
    char *text;
    gint64 rows;
} Reason;

struct RowCounts {
    GHashTable *by_owner[ROWS_KINDS][OWNER_KINDS]; /* owner to Count; NULL until the first */
};

static void free_count(gpointer data)
{
    cJSON_Delete(((Count *)data)->reasons);
    g_free(data);
}

RowCounts *row_counts_new(void)
{
    return g_new0(RowCounts, 1);
}

void row_counts_free(RowCounts *counts)
{
    for (int kind = 0; kind < ROWS_KINDS; kind++)
        for (int owner_kind = 0; owner_kind < OWNER_KINDS; owner_kind++)
            g_clear_pointer(&counts->by_owner[kind][owner_kind], g_hash_table_unref);
    g_free(counts);
}

static gint64 add_capped(gint64 total, gint64 rows)
{
    return MIN(total + rows, G_MAXINT64 / 4);
}

static Count *find_or_add_count(RowCounts *counts, const Event *event, RowsKind kind,
                                guint task_pass)
{
    OwnerKind owner_kind = OWNER_RUN;
    char *owner = NULL;
    if (event->tables[kind]) {
        owner_kind = OWNER_TABLE;
        owner = text_fold(event->tables[kind]);
    } else if (event->task) {
        owner_kind = OWNER_TASK;
        /* A count that comes before its task's start belongs to the first pass. */
        owner = g_strdup_printf("%u %s", MAX(task_pass, 1), event->task);
    } else {
        owner = g_strdup("");
    }
    GHashTable **by_owner = &counts->by_owner[kind][owner_kind];
    if (!*by_owner)
        *by_owner = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_count);
    Count *count = g_hash_table_lookup(*by_owner, owner);
    if (count) {
        g_free(owner);
    } else {
        count = g_new0(Count, 1);
        g_hash_table_insert(*by_owner, owner, count);
    }
    return count;
}

void row_counts_add(RowCounts *counts, const Event *event, guint task_pass)
{
    for (RowsKind kind = 0; kind < ROWS_KINDS; kind++) {
        const cJSON *reasons = kind == ROWS_REJECTED ? event->reasons : NULL;
        gint64 rows = event->rows[kind];
        if (rows == NO_NUMBER && reasons)
            for (const cJSON *reason = reasons->child; reason; reason = reason->next)
                rows = add_capped(MAX(rows, 0), (gint64)reason->valuedouble);
        if (rows == NO_NUMBER)
            continue;
        Count *count = find_or_add_count(counts, event, kind, task_pass);
        if (reasons || rows != count->rows) {
            cJSON_Delete(count->reasons);
            count->reasons = cJSON_Duplicate(reasons, true);
        }
        count->rows = rows;
    }
}

gint64 row_counts_get_total(const RowCounts *counts, RowsKind kind)
{
    for (int owner_kind = 0; owner_kind < OWNER_KINDS; owner_kind++) {
        if (!counts->by_owner[kind][owner_kind])
            continue;
        g_autoptr(GList) by_owner = g_hash_table_get_values(counts->by_owner[kind][owner_kind]);
        gint64 total = 0;
        for (const GList *item = by_owner; item; item = item->next)
            total = add_capped(total, ((Count *)item->data)->rows);
        return total;
    }
    return NO_NUMBER;
}

void row_counts_merge(RowCounts *counts, RowCounts *other)
{
    for (RowsKind kind = 0; kind < ROWS_KINDS; kind++) {
        if (row_counts_get_total(counts, kind) != NO_NUMBER)
            continue;
        for (int owner_kind = 0; owner_kind < OWNER_KINDS; owner_kind++)
            counts->by_owner[kind][owner_kind] =
                g_steal_pointer(&other->by_owner[kind][owner_kind]);
    }
}

gint64 row_counts_get_unaccounted(const RowCounts *counts)
{
    const gint64 read = row_counts_get_total(counts, ROWS_READ);
    const gint64 loaded = row_counts_get_total(counts, ROWS_LOADED);
    const gint64 rejected = row_counts_get_total(counts, ROWS_REJECTED);
    return read == NO_NUMBER || loaded == NO_NUMBER ? NO_NUMBER : read - loaded - MAX(rejected, 0);
}

double row_counts_get_reject_rate(const RowCounts *counts)
{
    const gint64 rejected = row_counts_get_total(counts, ROWS_REJECTED);
    const gint64 loaded = row_counts_get_total(counts, ROWS_LOADED);
    gint64 seen = row_counts_get_total(counts, ROWS_READ);
    if (rejected == NO_NUMBER)
        return -1;
    if (seen == NO_NUMBER && loaded != NO_NUMBER)
        seen = loaded + rejected;
    return seen > 0 ? (double)rejected / (double)seen : -1;
}

/* Reasons that differ only in a masked value become one. */
static void merge_reasons(GHashTable *merged, GHashTable *by_owner, MaskLevel level)
{
    g_autoptr(GList) items = g_hash_table_get_values(by_owner);
    for (const GList *item = items; item; item = item->next) {
        const cJSON *reasons = ((Count *)item->data)->reasons;
        for (const cJSON *each = reasons ? reasons->child : NULL; each; each = each->next) {
            g_autofree char *text = mask_text(each->string, level);
            Reason *reason = g_hash_table_lookup(merged, text);
            if (!reason) {
                reason = g_new0(Reason, 1);
                reason->text = g_steal_pointer(&text);
                g_hash_table_insert(merged, reason->text, reason);
            }
            reason->rows = add_capped(reason->rows, (gint64)each->valuedouble);
        }
    }
}

static int compare_by_row_count(gconstpointer left, gconstpointer right)
{
    const Reason *a = left, *b = right;
    if (a->rows != b->rows)
        return a->rows > b->rows ? -1 : 1;
    return strcmp(a->text, b->text);
}

static cJSON *reasons_to_json(const RowCounts *counts, MaskLevel level)
{
    g_autoptr(GHashTable) merged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (int owner_kind = 0; owner_kind < OWNER_KINDS && !g_hash_table_size(merged); owner_kind++)
        if (counts->by_owner[ROWS_REJECTED][owner_kind])
            merge_reasons(merged, counts->by_owner[ROWS_REJECTED][owner_kind], level);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(merged), compare_by_row_count);
    cJSON *object = cJSON_CreateObject();
    gint64 other_rows = NO_NUMBER;
    guint reason_count = 0;
    for (const GList *item = sorted; item; item = item->next) {
        const Reason *reason = item->data;
        /* count_rows sums its own excess under the same name. */
        if (strcmp(reason->text, OTHER_REASONS) != 0 && reason_count++ < MAX_REASONS)
            json_add_integer(object, reason->text, reason->rows);
        else
            other_rows = add_capped(MAX(other_rows, 0), reason->rows);
    }
    if (other_rows != NO_NUMBER)
        json_add_integer(object, OTHER_REASONS, other_rows);
    return object;
}

cJSON *row_counts_to_json(const RowCounts *counts, MaskLevel level)
{
    static const char *const NAMES[] = {"read", "loaded", "rejected"};
    g_autoptr(cJSON) rows = cJSON_CreateObject();
    bool any = false;
    for (RowsKind kind = 0; kind < ROWS_KINDS; kind++) {
        const gint64 total = row_counts_get_total(counts, kind);
        json_add_integer(rows, NAMES[kind], total);
        any |= total != NO_NUMBER;
    }
    if (!any)
        return NULL;
    cJSON_AddItemToObject(rows, "reasons", reasons_to_json(counts, level));
    return g_steal_pointer(&rows);
}
