#include "agent/web/web_settings.h"

#include <openssl/err.h>
#include <openssl/pem.h>

static const Setting SETTINGS[] = {
    {"listen", .fallback = "127.0.0.1:8377"},
    {"public_url", .type = SETTING_URL},
    {"user", .fallback = "admin", .pattern = "^[^:]+$", .expects = "a name without a colon"},
    {"password", .secret = true, .pattern = "^.{12,}$", .expects = "at least 12 characters long"},
    {"certificate_file", .type = SETTING_FILE},
    {"key_file", .type = SETTING_FILE},
    {"behind_proxy", .type = SETTING_FLAG},
    {0},
};

bool host_is_loopback(const char *host)
{
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1") ||
           (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

static void read_listen(WebSettings *settings, const Section *section)
{
    g_autofree char *url = g_strconcat("//", section_text(section, "listen"), NULL);
    g_autofree char *user = NULL, *host = NULL, *path = NULL;
    g_uri_split(url, G_URI_FLAGS_NONE, NULL, &user, &host, &settings->port, &path, NULL, NULL,
                NULL);
    settings->host = g_strdup(g_strcmp0(host, "localhost") == 0 ? "127.0.0.1" : host);
    if (!host || !g_hostname_is_ip_address(settings->host) || settings->port < 0 || user || *path)
        section_fault(section, "listen",
                      "listen must be an IP address and a port, such as 127.0.0.1:8377, "
                      "0.0.0.0:8377 or [::1]:8377");
}

/* Returns whether it leads here from other machines. */
static bool read_public_url(WebSettings *settings, const Section *section)
{
    const char *url = section_text(section, "public_url");
    g_autoptr(GUri) uri = url ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    if (!uri)
        return false;
    if (g_uri_get_userinfo(uri) || g_uri_get_query(uri) || g_uri_get_fragment(uri))
        section_fault(section, "public_url",
                      "public_url goes into every notice; take out its user name, ? or #");
    settings->public_url = g_strconcat(url, g_str_has_suffix(url, "/") ? "" : "/", NULL);
    return !host_is_loopback(g_uri_get_host(uri));
}

static void check_certificate(const WebSettings *settings, const Section *section)
{
    BIO *certificate_file = BIO_new_file(settings->certificate_file, "r");
    BIO *key_file = BIO_new_file(settings->key_file, "r");
    X509 *certificate = PEM_read_bio_X509(certificate_file, NULL, NULL, NULL);
    /* The empty passphrase keeps OpenSSL from asking for one. */
    EVP_PKEY *key = PEM_read_bio_PrivateKey(key_file, NULL, NULL, "");
    if (!certificate)
        section_fault(section, "certificate_file", "certificate_file must be in PEM form");
    else if (!key || !X509_check_private_key(certificate, key))
        section_fault(section, "key_file",
                      "key_file must hold that certificate's key, in PEM form with no passphrase");
    EVP_PKEY_free(key);
    X509_free(certificate);
    BIO_free(key_file);
    BIO_free(certificate_file);
    ERR_clear_error();
}

static void check_protection(const WebSettings *settings, const Section *section, bool is_linked)
{
    const bool is_open = !host_is_loopback(settings->host);
    const bool behind_proxy = section_flag(section, "behind_proxy");
    if ((is_open || is_linked || behind_proxy) && !settings->password)
        section_fault(section, NULL,
                      "other machines could reach this dashboard; add password or password_file");
    if (!settings->certificate_file != !settings->key_file)
        section_fault(section, NULL, "TLS needs both certificate_file and key_file");
    else if (settings->certificate_file)
        check_certificate(settings, section);
    else if (is_open && !behind_proxy)
        section_fault(section, "listen",
                      "the password would cross the network unencrypted; add certificate_file and "
                      "key_file, or behind_proxy = yes if a proxy in front provides TLS");
}

WebSettings *web_settings_new(Section *section, bool for_serving)
{
    const gsize faults_before = section->file->faults->len;
    if (!section_resolve(section, (const Setting *[]){SETTINGS, NULL}, for_serving))
        return NULL;
    WebSettings *settings = g_new(WebSettings, 1);
    *settings = (WebSettings){.user = section_text(section, "user"),
                              .password = section_text(section, "password"),
                              .certificate_file = section_text(section, "certificate_file"),
                              .key_file = section_text(section, "key_file")};
    read_listen(settings, section);
    const bool is_linked = read_public_url(settings, section);
    if (for_serving && section->file->faults->len == faults_before)
        check_protection(settings, section, is_linked);
    if (section->file->faults->len > faults_before)
        g_clear_pointer(&settings, web_settings_free);
    return settings;
}

void web_settings_free(WebSettings *settings)
{
    g_free(settings->host);
    g_free(settings->public_url);
    g_free(settings);
}
