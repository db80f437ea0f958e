#include "agent/http/transfer.h"

#include "agent/base/clock.h"
#include "agent/http/easy.h"

constexpr long CONNECT_TIMEOUT_S = 10;
constexpr long REQUEST_TIMEOUT_S = 30;
constexpr gsize MAX_REPLY_BYTES = 8 << 20;

#define TEXTS_OF(request) {&(request).url, &(request).body, &(request).ca_file, &(request).secret}

Transfer *transfer_new(const HttpRequest *request, HttpDone done, void *context)
{
    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.request = *request,
                           .headers = curl_slist_append(nullptr, "Expect:"),
                           .done = done,
                           .context = context,
                           .queued_ms = clock_steady_ms(),
                           .reply_body = g_string_new(nullptr)};
    const char **texts[] = TEXTS_OF(transfer->request);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_strdup(*texts[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(request->headers); i++)
        if (request->headers[i])
            transfer->headers = curl_slist_append(transfer->headers,
                                                  g_steal_pointer(&transfer->request.headers[i]));
    return transfer;
}

void transfer_free(Transfer *transfer)
{
    curl_easy_cleanup(transfer->easy);
    const char **texts[] = TEXTS_OF(transfer->request);
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free((char *)*texts[i]);
    curl_slist_free_all(transfer->headers);
    g_string_free(transfer->reply_body, TRUE);
    g_free(transfer);
}

static size_t append_reply_bytes(char *bytes, size_t, size_t count, void *data)
{
    GString *body = data;
    if (body->len < MAX_REPLY_BYTES)
        g_string_append_len(body, bytes, (gssize)count);
    return count;
}

void transfer_begin(Transfer *transfer)
{
    const HttpRequest *request = &transfer->request;
    CURL *easy = transfer->easy = easy_new(request->url, request->ca_file, transfer->network_error);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "etlrelay/" ETLRELAY_VERSION);
    curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, (long)request->connect_only);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT,
                     request->timeout_s ? request->timeout_s : REQUEST_TIMEOUT_S);
    /* When a reused connection dies without a reply, libcurl sends the request again unasked. */
    curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, (long)request->at_most_once);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, (long)request->at_most_once);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, append_reply_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer->reply_body);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    if (request->body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body);
}

void transfer_end(Transfer *transfer, CURLcode result)
{
    transfer->result = result;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &transfer->status);
    curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &transfer->retry_after_s);
    g_clear_pointer(&transfer->easy, curl_easy_cleanup);
}

bool transfer_has_failed(const Transfer *transfer)
{
    return !transfer->is_withdrawn && (transfer->result != CURLE_OK || transfer->status / 100 != 2);
}
