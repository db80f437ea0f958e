/* One request as libcurl runs it. Private to this directory. */
#pragma once

#include "agent/http/http.h"

#include <curl/curl.h>

typedef struct {
    HttpRequest request; /* with copies of its texts, and with its headers in `headers` */
    struct curl_slist *headers;
    HttpDone done;
    void *context;
    gint64 queued_ms;
    guint known_failure_count; /* of request.queue, when the request was made */

    CURL *easy;        /* only while it runs, as a handle is larger than most requests */
    bool is_withdrawn; /* it never started, and has no result */
    CURLcode result;
    long status;
    curl_off_t retry_after_s;
    GString *reply_body;
    char network_error[CURL_ERROR_SIZE];
} Transfer;

Transfer *transfer_new(const HttpRequest *request, HttpDone done, void *context);
void transfer_free(Transfer *transfer);

/* Creates `easy`, whose CURLINFO_PRIVATE is the transfer. */
void transfer_begin(Transfer *transfer);

/* Stores the outcome, and frees `easy`. */
void transfer_end(Transfer *transfer, CURLcode result);

/* It was sent, and got no 2xx reply. */
bool transfer_has_failed(const Transfer *transfer);
