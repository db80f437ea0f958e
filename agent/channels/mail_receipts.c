/* The memory is {"NOTIFICATION ID": {"since": WALL_MS, "has": {"ADDRESS": true}}}, oldest first. */
#include "agent/channels/mail_receipts.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"

/* A retry of an older notification goes to everyone again, under its old Message-ID. */
enum { MAX_NOTIFICATIONS = 500 };

static cJSON *parse(const char *memory)
{
    g_autoptr(cJSON) receipts = cJSON_Parse(memory);
    return cJSON_IsObject(receipts) ? g_steal_pointer(&receipts) : cJSON_CreateObject();
}

static void store(char **memory, const cJSON *receipts)
{
    text_replace(memory, receipts->child ? cJSON_PrintUnformatted(receipts) : NULL);
}

GStrv mail_receipts_missing(const char *memory, const char *notification_id, GStrv recipients)
{
    g_autoptr(cJSON) receipts = parse(memory);
    const cJSON *has = json_at(cJSON_GetObjectItem(receipts, notification_id), "has");
    g_autoptr(GStrvBuilder) missing = g_strv_builder_new();
    for (char **recipient = recipients; *recipient; recipient++)
        if (!cJSON_HasObjectItem(has, *recipient))
            g_strv_builder_add(missing, *recipient);
    return g_strv_builder_end(missing);
}

gint64 mail_receipts_add(char **memory, const char *notification_id, const GPtrArray *recipients)
{
    g_autoptr(cJSON) receipts = parse(*memory);
    cJSON *receipt = cJSON_GetObjectItem(receipts, notification_id);
    if (!receipt && !recipients->len)
        return NO_NUMBER;
    if (!receipt) {
        receipt = cJSON_AddObjectToObject(receipts, notification_id);
        json_add_integer(receipt, "since", clock_wall_ms());
        cJSON_AddObjectToObject(receipt, "has");
    }
    for (guint i = 0; i < recipients->len; i++)
        cJSON_AddTrueToObject(json_at(receipt, "has"), recipients->pdata[i]);
    const gint64 since_ms = json_integer(receipt, "since");
    if (cJSON_GetArraySize(receipts) > MAX_NOTIFICATIONS)
        cJSON_DeleteItemFromArray(receipts, 0);
    store(memory, receipts);
    return since_ms;
}

void mail_receipts_forget(char **memory, const char *notification_id)
{
    g_autoptr(cJSON) receipts = parse(*memory);
    cJSON_DeleteItemFromObject(receipts, notification_id);
    store(memory, receipts);
}
