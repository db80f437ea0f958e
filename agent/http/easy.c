#include "agent/http/easy.h"

CURL *easy_new(const char *url, const char *ca_file, char *error)
{
    CURL *easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, error);
    if (ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
    }
    return easy;
}

char *easy_problem(CURLcode result, const char *error, const char *address_key)
{
    g_autofree char *words = g_utf8_make_valid(*error ? error : curl_easy_strerror(result), -1);
    /* A problem is logged whenever its text changes, so the text must not hold a stopwatch. */
    g_autoptr(GRegex) elapsed = g_regex_new(" after \\d+ (ms|milliseconds)\\b", 0, 0, NULL);
    g_autofree char *steady = g_regex_replace_literal(elapsed, words, -1, 0, "", 0, NULL);
    switch (result) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return g_strdup_printf("%s (the certificate must be current and for this host; name a "
                               "private authority in ca_file)",
                               steady);
    case CURLE_SSL_CACERT_BADFILE:
        return g_strdup_printf("%s (ca_file must hold certificates in PEM form)", steady);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
        return g_strdup_printf("%s (check %s, the network and any firewall)", steady, address_key);
    default:
        return g_steal_pointer(&steady);
    }
}
