#include "bridge/outbox.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"
#include "agent/base/text.h"
#include "bridge/script.h"

#include <string.h>

/* The sizes of relay_record_outcome's parameters. */
enum { WIDEST_SPAN = 4000, REMARK_LIMIT = 1000 };

bool outbox_describe(Tds *tds, gint64 *backlog, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(cJSON) rows = tds_call(tds, "etlrelay.relay_describe", NULL, &fault);
    if (!rows)
        return fail(error, "%s%s", fault->message,
                    tds_is_alive(tds)
                        ? " (run etlrelay install, and add the user to the role etlrelay_relay)"
                        : "");
    const gint64 version = tds_number(rows, "0.schema_version");
    *backlog = tds_number(rows, "0.backlog");
    return version == SCHEMA_VERSION ||
           fail(error, "the schema has version %d, and this relay needs %d (%s)", (int)version,
                SCHEMA_VERSION,
                version < SCHEMA_VERSION ? "run etlrelay install" : "upgrade etlrelay");
}

static void clear_row(gpointer data)
{
    OutboxRow *row = data;
    g_free(row->repeat_key);
    g_clear_pointer(&row->event, event_free);
    g_free(row->flaw);
}

/* From the outbox's lines of count, tab and reason. */
static cJSON *reasons_to_json(const char *text)
{
    cJSON *reasons = cJSON_CreateObject();
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *tab = strchr(*line, '\t');
        if (!tab)
            continue;
        *tab = '\0';
        json_add_text(reasons, g_strstrip(tab + 1), *line);
    }
    return reasons;
}

/* T-SQL takes only spaces for blank, and a line break must not cost an error its alert. */
static void fill_blanks(cJSON *row)
{
    static const char *const REQUIRED[] = {"execution_id", "package", "task"};
    for (gsize i = 0; i < G_N_ELEMENTS(REQUIRED); i++) {
        cJSON *field = json_at(row, REQUIRED[i]);
        if (field && !*g_strstrip(field->valuestring))
            cJSON_SetValuestring(field, "(blank)");
    }
}

static OutboxRow read_row(cJSON *json, const char *server_name)
{
    OutboxRow row = {.id = tds_number(json, "outbox_id")};
    cJSON_DeleteItemFromObject(json, "outbox_id");
    g_autoptr(cJSON) created_at = cJSON_DetachItemFromObject(json, "created_at");
    g_autoptr(cJSON) happened_at = cJSON_DetachItemFromObject(json, "happened_at");
    g_autoptr(cJSON) reasons = cJSON_DetachItemFromObject(json, "reasons");
    const char *at = cJSON_GetStringValue(created_at);
    /* With the time, an id that a restored database hands out again is not taken for a repeat. */
    row.repeat_key = g_strdup_printf("outbox %" G_GINT64_FORMAT " %s", row.id, at ? at : "");
    /* A collector's note says what is wrong with the history row. */
    if (g_strcmp0(json_text(json, "kind"), "malformed") == 0 && json_text(json, "note")) {
        row.flaw = g_strdup(json_text(json, "note"));
        return row;
    }
    fill_blanks(json);
    json_add_text(json, "id", row.repeat_key);
    json_add_text(json, "at", happened_at ? happened_at->valuestring : at);
    json_add_text(json, "server", server_name);
    if (reasons)
        cJSON_AddItemToObject(json, "reasons", reasons_to_json(reasons->valuestring));
    g_autoptr(GError) flaw = NULL;
    row.event = event_accept(json, &flaw);
    if (row.event && at)
        clock_parse(at, &row.event->recorded_ms);
    row.flaw = flaw ? g_strdup(flaw->message) : NULL;
    return row;
}

GArray *outbox_read(Tds *tds, const Server *server, guint limit, gint64 wait_ms, GError **error)
{
    const TdsParameter parameters[] = {
        TDS_NUMBER("@limit", limit),
        TDS_NUMBER("@schema_version", SCHEMA_VERSION),
        TDS_NUMBER("@wait_ms", wait_ms),
        TDS_NUMBER("@poll_ms", section_integer(server->section, "poll")),
        {0}};
    g_autoptr(cJSON) result = tds_call(tds, "etlrelay.relay_read_events", parameters, error);
    if (!result)
        return NULL;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(OutboxRow));
    g_array_set_clear_func(rows, clear_row);
    for (cJSON *json = result->child; json; json = json->next) {
        const OutboxRow row = read_row(json, server->name);
        g_array_append_val(rows, row);
    }
    return rows;
}

static int compare_outcomes(const OutboxMark *a, const OutboxMark *b)
{
    if (a->attempts != b->attempts)
        return a->attempts < b->attempts ? -1 : 1;
    const char *left[] = {a->status, a->remark, a->withheld, a->settled_on};
    const char *right[] = {b->status, b->remark, b->withheld, b->settled_on};
    int order = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(left) && !order; i++)
        order = g_strcmp0(left[i], right[i]);
    return order;
}

static int by_outcome_then_id(gconstpointer left, gconstpointer right)
{
    const OutboxMark *a = left, *b = right;
    const int by_outcome = compare_outcomes(a, b);
    return by_outcome ? by_outcome : (a->id > b->id) - (a->id < b->id);
}

static char *cut_remark(const char *text)
{
    return text ? text_cut(text, REMARK_LIMIT) : NULL;
}

bool outbox_mark(Tds *tds, const char *relay_id, GArray *marks, GError **error)
{
    g_array_sort(marks, by_outcome_then_id);
    for (guint next = 0; next < marks->len;) {
        const OutboxMark *first = &g_array_index(marks, OutboxMark, next);
        g_autoptr(GString) chosen = g_string_new(NULL);
        for (; next < marks->len; next++) {
            const OutboxMark *mark = &g_array_index(marks, OutboxMark, next);
            const guint64 offset = (guint64)mark->id - (guint64)first->id;
            if (compare_outcomes(mark, first) != 0 || offset >= WIDEST_SPAN)
                break;
            while (chosen->len <= offset)
                g_string_append_c(chosen, '0');
            chosen->str[offset] = '1';
        }
        const bool fits = first->settled_on && strlen(first->settled_on) <= EVENT_NAME_LIMIT;
        g_autofree char *remark = cut_remark(first->remark);
        g_autofree char *withheld = cut_remark(first->withheld);
        const TdsParameter parameters[] = {TDS_TEXT("@relay_id", relay_id),
                                           TDS_NUMBER("@first_id", first->id),
                                           TDS_TEXT("@chosen", chosen->str),
                                           TDS_TEXT("@status", first->status),
                                           TDS_NUMBER("@attempts", first->attempts),
                                           TDS_TEXT("@remark", remark),
                                           TDS_TEXT("@settled_on", fits ? first->settled_on : NULL),
                                           TDS_TEXT("@withheld_reason", withheld),
                                           {0}};
        g_autoptr(cJSON) done = tds_call(tds, "etlrelay.relay_record_outcome", parameters, error);
        if (!done)
            return false;
    }
    return true;
}

bool outbox_purge(Tds *tds, gint64 keep_ms, bool *more, GError **error)
{
    const TdsParameter parameters[] = {TDS_NUMBER("@keep_seconds", keep_ms / SECOND_MS), {0}};
    g_autoptr(cJSON) rows = tds_call(tds, "etlrelay.relay_purge_outbox", parameters, error);
    *more = tds_number(rows, "0.purged") > 0;
    return rows != NULL;
}

bool outbox_purge_audit(Tds *tds, gint64 keep_ms, gint64 *after_id, bool *more, GError **error)
{
    const TdsParameter parameters[] = {
        TDS_NUMBER("@keep_seconds", keep_ms / SECOND_MS), TDS_NUMBER("@after_id", *after_id), {0}};
    g_autoptr(GError) fault = NULL;
    g_autoptr(cJSON) rows = tds_call(tds, "etlrelay.relay_purge_audit", parameters, &fault);
    *more = json_text(rows, "0.after_id") != NULL;
    *after_id = tds_number(rows, "0.after_id");
    return rows || fail(error, "keep_audit cannot be applied: %s%s", fault->message,
                        tds_is_alive(tds) ? " (is the user in the role etlrelay_purger?)" : "");
}
