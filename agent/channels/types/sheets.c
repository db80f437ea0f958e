/* Appends a row to a Google Sheet for each failure.
 *
 * A send is a chain of requests: a token, a look for the header, a look for the notification's id
 * where an earlier attempt may have written it unseen, then the append. */
#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/channels/access_token.h"
#include "agent/channels/channel.h"
#include "agent/channels/google_account.h"

#define SCOPE "https://www.googleapis.com/auth/spreadsheets"

/* Google allows 60 reads a minute, and a send can take one besides the look for the header. */
enum { CELL_LIMIT = 50000, SENDS_PER_MINUTE = 55, RECALLED_ROWS = 100 };

typedef enum { STAGE_HEADER, STAGE_REPEAT, STAGE_APPEND } Stage;

typedef struct {
    GoogleAccount *account;
    AccessToken token;
    gint64 header_seen_until_ms;

    /* A process that died may have left a row for a notification that the spool counts as untried.
     */
    bool has_sent;
    GHashTable *last_ids; /* at the foot of the tab, when it was read */

    /* Of the send in flight. */
    Stage stage;
    bool probing;
    bool token_renewed;
    bool needs_header;
    gsize cell_limit;
} Sheet;

static const char *const HEADINGS[] = {"Time",  "Server", "Package", "Task",
                                       "Error", "Cause",  "Summary", "Notice id"};

static const Setting SETTINGS[] = {
    {"spreadsheet_id", .required = true, .pattern = "^[A-Za-z0-9_-]+$",
     .expects = "the part of the sheet's address between /d/ and the next /"},
    {"key", .required = true, .secret = true,
     .expects = "or rather key_file = the service account's JSON key"},
    {"tab", .type = SETTING_TEXT},
    {"url", SETTING_URL, .fallback = "https://sheets.googleapis.com"},
    {0},
};

static void open_channel(Channel *channel)
{
    g_autoptr(GError) error = NULL;
    GoogleAccount *account = google_account_new(section_text(channel->section, "key"), &error);
    if (!account) {
        section_fault(channel->section, "key", "%s", error->message);
        return;
    }
    Sheet *sheet = g_new0(Sheet, 1);
    sheet->account = account;
    sheet->last_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    channel->state = sheet;
    channel->per_minute = SENDS_PER_MINUTE;
}

static void free_sheet(gpointer state)
{
    Sheet *sheet = state;
    google_account_free(sheet->account);
    g_free(sheet->token.text);
    g_hash_table_unref(sheet->last_ids);
    g_free(sheet);
}

static char *range_url(const Section *section, const char *cells, const char *suffix)
{
    g_autoptr(GString) range = g_string_new(section_text(section, "tab"));
    if (range->len) {
        g_string_replace(range, "'", "''", 0);
        g_string_append(g_string_prepend_c(range, '\''), "'!");
    }
    g_autofree char *escaped = g_uri_escape_string(g_string_append(range, cells)->str, NULL, FALSE);
    return http_url(section_text(section, "url"), "/v4/spreadsheets/%s/values/%s%s",
                    section_text(section, "spreadsheet_id"), escaped, suffix);
}

static char *format_rows(const Sheet *sheet, const Notification *notification)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    cJSON *rows = cJSON_AddArrayToObject(body, "values");
    if (sheet->needs_header)
        cJSON_AddItemToArray(rows, cJSON_CreateStringArray(HEADINGS, G_N_ELEMENTS(HEADINGS)));
    cJSON *row = cJSON_CreateArray();
    cJSON_AddItemToArray(rows, row);
    g_autofree char *time =
        notification->at_ms == NO_NUMBER ? NULL : clock_format_rfc3339(notification->at_ms);
    const char *texts[G_N_ELEMENTS(HEADINGS)] = {time,
                                                 notification->server,
                                                 notification->package,
                                                 notification->task,
                                                 notification->error,
                                                 notification->cause,
                                                 notification->summary,
                                                 notification->id};
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        /* A blank cell can make Sheets shift later rows to the right. */
        const char *text = texts[i];
        g_autofree char *cell = text_cut(text && *text ? text : "(none)", sheet->cell_limit);
        cJSON_AddItemToArray(row, cJSON_CreateString(cell));
    }
    return cJSON_PrintUnformatted(body);
}

static void on_sheet_reply(void *context, const HttpReply *reply);

static void request_stage(Send *send)
{
    /* RAW keeps every cell text, so none becomes a formula. */
    static const char *const REQUESTS[][2] = {
        [STAGE_HEADER] = {"A1:H1", ""},
        [STAGE_REPEAT] = {"H:H", ""},
        [STAGE_APPEND] = {"A1", ":append?valueInputOption=RAW&insertDataOption=INSERT_ROWS"}};
    const Sheet *sheet = send->channel->state;
    g_autofree char *url =
        range_url(send->channel->section, REQUESTS[sheet->stage][0], REQUESTS[sheet->stage][1]);
    g_autofree char *body =
        sheet->stage == STAGE_APPEND ? format_rows(sheet, send->notification) : NULL;
    const char *token = sheet->token.text;
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", token, NULL);
    send_request(send,
                 (HttpRequest){.url = url,
                               .body = body,
                               .headers = {authorization, HTTP_JSON},
                               .secret = token,
                               .at_most_once = sheet->stage == STAGE_APPEND},
                 on_sheet_reply);
}

static void on_token(void *context, const HttpReply *reply)
{
    Send *send = context;
    Sheet *sheet = send->channel->state;
    if (access_token_take(&sheet->token, reply->json))
        request_stage(send);
    else if (text_contains(reply->body, "short-lived token"))
        send_finish(send, SEND_RETRY, "%s (set this machine's clock)", reply->problem);
    else
        send_failed(send, reply, "the key is wrong or revoked; download a new one");
}

static void request_token(Send *send)
{
    const GoogleAccount *account = ((Sheet *)send->channel->state)->account;
    g_autofree char *form = google_account_token_form(account, SCOPE);
    send_request(send, (HttpRequest){.url = google_account_token_url(account), .body = form},
                 on_token);
}

static char *advice_for(const Sheet *sheet, const HttpReply *reply)
{
    if (text_contains(reply->body, "SERVICE_DISABLED"))
        return g_strdup("enable the Google Sheets API in the key's project");
    if (text_contains(reply->body, "above the limit of"))
        return g_strdup("the spreadsheet is full; name a new one in spreadsheet_id");
    if (text_contains(reply->body, "Unable to parse range"))
        return g_strdup("the spreadsheet has no tab of that name; check tab");
    if (reply->status == 403)
        return g_strdup_printf("share the spreadsheet with %s as an editor",
                               google_account_email(sheet->account));
    return g_strdup(reply->status == 401 ? "check key_file" : "check spreadsheet_id");
}

static void on_sheet_failure(Send *send, const HttpReply *reply)
{
    Sheet *sheet = send->channel->state;
    if (reply->status == 401 && !sheet->token_renewed) {
        sheet->token_renewed = true;
        request_token(send);
    } else if (text_contains(reply->body, "50000 characters") && sheet->cell_limit == CELL_LIMIT) {
        sheet->cell_limit /= 4;
        request_stage(send);
    } else {
        g_autofree char *advice = advice_for(sheet, reply);
        send_failed(send, reply, advice);
    }
}

/* Returns whether `id` is among them. */
static bool read_ids(Sheet *sheet, const cJSON *rows, const char *id)
{
    bool listed = false;
    int left = cJSON_GetArraySize(rows);
    for (const cJSON *row = rows ? rows->child : NULL; row; row = row->next, left--) {
        const char *cell = json_text(row, "0");
        listed |= g_strcmp0(cell, id) == 0;
        if (cell && !sheet->has_sent && left <= RECALLED_ROWS)
            g_hash_table_add(sheet->last_ids, g_strdup(cell));
    }
    return listed;
}

static Stage stage_after_header(const Sheet *sheet, const Send *send)
{
    const bool may_be_there = send->tried_before || !sheet->has_sent ||
                              g_hash_table_contains(sheet->last_ids, send->notification->id);
    return may_be_there && !sheet->needs_header ? STAGE_REPEAT : STAGE_APPEND;
}

/* A proxy's page must pass neither for an empty tab nor for a written row. A column of ids too
 * long to keep has no JSON either; there, a second row is better than none. */
static bool answers_stage(const HttpReply *reply, Stage stage)
{
    if (!http_succeeded(reply))
        return false;
    if (stage == STAGE_APPEND)
        return json_at(reply->json, "updates");
    return cJSON_IsObject(reply->json) || (stage == STAGE_REPEAT && *reply->body == '{');
}

static void on_sheet_reply(void *context, const HttpReply *reply)
{
    Send *send = context;
    Sheet *sheet = send->channel->state;
    const cJSON *rows = json_at(reply->json, "values");
    if (!answers_stage(reply, sheet->stage)) {
        on_sheet_failure(send, reply);
    } else if (sheet->probing) {
        send_delivered(send);
    } else if (sheet->stage == STAGE_HEADER) {
        sheet->needs_header = !json_at(rows, "0.0");
        sheet->stage = stage_after_header(sheet, send);
        request_stage(send);
    } else if (sheet->stage == STAGE_REPEAT && !read_ids(sheet, rows, send->notification->id)) {
        sheet->stage = STAGE_APPEND;
        request_stage(send);
    } else {
        /* Someone may clear the tab, so the header is looked for again after a lull. */
        sheet->header_seen_until_ms = clock_steady_ms() + MINUTE_MS;
        sheet->has_sent = true;
        send_delivered(send);
    }
}

static void begin(Send *send, bool probing)
{
    Sheet *sheet = send->channel->state;
    sheet->probing = probing;
    sheet->token_renewed = sheet->needs_header = false;
    sheet->cell_limit = CELL_LIMIT;
    sheet->stage = probing || clock_steady_ms() >= sheet->header_seen_until_ms
                       ? STAGE_HEADER
                       : stage_after_header(sheet, send);
    if (access_token_is_fresh(&sheet->token))
        request_stage(send);
    else
        request_token(send);
}

static void send_notification(Send *send)
{
    begin(send, false);
}

static void probe(Send *send)
{
    begin(send, true);
}

const ChannelType sheets_channel = {
    .name = "sheets",
    .settings = SETTINGS,
    .kinds = KIND_BIT(KIND_FAILED),
    .at_once = 1,
    .open = open_channel,
    .free_state = free_sheet,
    .send = send_notification,
    .probe = probe,
};
