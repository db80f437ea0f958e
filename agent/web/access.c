#include "agent/web/access.h"

#include "agent/base/text.h"

#include <openssl/crypto.h>

/* Any site can point a name of its own at 127.0.0.1, and a proxy can bring anyone here. */
static bool is_from_this_machine(const Request *request)
{
    g_autofree char *url = g_strconcat("//", request_header(request, "Host"), NULL);
    g_autofree char *host = NULL;
    g_uri_split(url, G_URI_FLAGS_NONE, NULL, NULL, &host, NULL, NULL, NULL, NULL, NULL);
    static const char *const OF_PROXIES[] = {"Forwarded",        "X-Forwarded-For",
                                             "X-Forwarded-Host", "X-Forwarded-Proto",
                                             "X-Real-IP",        "Via"};
    for (gsize i = 0; i < G_N_ELEMENTS(OF_PROXIES); i++)
        if (request_header(request, OF_PROXIES[i]))
            return false;
    return host && host_is_loopback(host);
}

/* Digests have one length, so the time taken tells nothing of the password. */
static bool has_credential(const WebSettings *settings, const Request *request)
{
    char *password = NULL;
    char *user = MHD_basic_auth_get_username_password(request->connection, &password);
    g_autofree char *given = text_digest(user ? user : "", password, NULL);
    g_autofree char *right = text_digest(settings->user, settings->password, NULL);
    MHD_free(user);
    MHD_free(password);
    return CRYPTO_memcmp(given, right, strlen(right)) == 0;
}

static bool is_own_origin(const WebSettings *settings, const Request *request, const char *origin)
{
    const char *authority = strstr(origin, "://");
    g_autofree char *root = g_strconcat(origin, "/", NULL);
    return (authority &&
            g_strcmp0(authority + strlen("://"), request_header(request, "Host")) == 0) ||
           (settings->public_url && g_str_has_prefix(settings->public_url, root));
}

static bool is_from_another_site(const WebSettings *settings, const Request *request)
{
    const char *site = request_header(request, "Sec-Fetch-Site");
    const char *origin = request_header(request, "Origin");
    if (site)
        return !g_str_equal(site, "same-origin") && !g_str_equal(site, "none");
    return origin && !is_own_origin(settings, request, origin);
}

static bool needs_password(const WebSettings *settings, const Request *request)
{
    return settings->password && !g_str_equal(request->path, "/healthz");
}

bool access_tries_password(const WebSettings *settings, const Request *request)
{
    return needs_password(settings, request) && request_header(request, "Authorization");
}

Reply access_check(const WebSettings *settings, const Request *request)
{
    /* A link in a chat or a mail opens the page, which holds no data itself. */
    const bool opens_page = !request->is_post && g_str_equal(request->path, "/");
    const char *type = request_header(request, "Content-Type");
    if (!settings->password && !is_from_this_machine(request))
        return reply_error(MHD_HTTP_FORBIDDEN,
                           "without a password in [web], this dashboard answers only to localhost "
                           "and 127.0.0.1, and not through a proxy");
    if (!opens_page && is_from_another_site(settings, request))
        return reply_error(MHD_HTTP_FORBIDDEN, "another site may not use this dashboard");
    if (needs_password(settings, request) && !has_credential(settings, request))
        return reply_error(MHD_HTTP_UNAUTHORIZED, "sign in with the user and password of [web]");
    /* No browser lets another site send this type without asking first. */
    if (request->is_post && !(type && g_str_has_prefix(type, "application/json")))
        return reply_error(MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                           "send JSON, with Content-Type: application/json");
    return (Reply){0};
}
