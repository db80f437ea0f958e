#include "agent/channels/google_account.h"

#include "agent/base/clock.h"
#include "agent/base/fault.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>

#define TOKEN_AUDIENCE "https://oauth2.googleapis.com/token"

enum { ASSERTION_LIFE_S = 3600 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

struct GoogleAccount {
    cJSON *key_file;
    EVP_PKEY *key;
};

void google_account_free(GoogleAccount *account)
{
    cJSON_Delete(account->key_file);
    EVP_PKEY_free(account->key);
    g_free(account);
}

GoogleAccount *google_account_new(const char *key_json, GError **error)
{
    GoogleAccount *account = g_new0(GoogleAccount, 1);
    account->key_file = cJSON_Parse(key_json);
    const char *pem = json_text(account->key_file, "private_key");
    g_autoptr(BIO) source = BIO_new_mem_buf(pem ? pem : "", -1);
    account->key = PEM_read_bio_PrivateKey(source, NULL, NULL, "");
    if (account->key && EVP_PKEY_is_a(account->key, "RSA") && google_account_email(account))
        return account;
    google_account_free(account);
    fail(error, "this is no service account's JSON key with a client_email and a private_key; "
                "download one in the Google Cloud console and name it in key_file");
    return NULL;
}

const char *google_account_email(const GoogleAccount *account)
{
    return json_text(account->key_file, "client_email");
}

const char *google_account_token_url(const GoogleAccount *account)
{
    const char *url = json_text(account->key_file, "token_uri");
    return url ? url : TOKEN_AUDIENCE;
}

static void append_base64url(GString *jwt, const void *bytes, gsize length)
{
    g_autofree char *encoded = g_base64_encode(bytes, length);
    g_strdelimit(g_strdelimit(encoded, "+", '-'), "/", '_');
    g_string_append(jwt, jwt->len ? "." : "");
    g_string_append_len(jwt, encoded, (gssize)strcspn(encoded, "="));
}

static void append_part(GString *jwt, const cJSON *part)
{
    g_autofree char *text = cJSON_PrintUnformatted(part);
    append_base64url(jwt, text, strlen(text));
}

static void append_signature(GString *jwt, EVP_PKEY *key)
{
    g_autoptr(EVP_MD_CTX) signer = EVP_MD_CTX_new();
    size_t length = EVP_PKEY_get_size(key);
    g_autofree guchar *signature = g_malloc0(length);
    /* If signing fails, Google refuses the signature and the channel reports a bad key. */
    if (EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) == 1)
        EVP_DigestSign(signer, signature, &length, (const guchar *)jwt->str, jwt->len);
    append_base64url(jwt, signature, length);
}

char *google_account_token_form(const GoogleAccount *account, const char *scope)
{
    const gint64 now_s = clock_wall_ms() / SECOND_MS;
    const char *key_id = json_text(account->key_file, "private_key_id");
    g_autoptr(cJSON) header = cJSON_CreateObject();
    json_add_text(header, "alg", "RS256");
    json_add_text(header, "typ", "JWT");
    if (key_id)
        json_add_text(header, "kid", key_id);
    g_autoptr(cJSON) claims = cJSON_CreateObject();
    json_add_text(claims, "iss", google_account_email(account));
    json_add_text(claims, "scope", scope);
    json_add_text(claims, "aud", TOKEN_AUDIENCE);
    json_add_integer(claims, "iat", now_s);
    json_add_integer(claims, "exp", now_s + ASSERTION_LIFE_S);

    g_autoptr(GString) jwt = g_string_new(NULL);
    append_part(jwt, header);
    append_part(jwt, claims);
    append_signature(jwt, account->key);
    return g_strconcat(
        "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion=", jwt->str,
        NULL);
}
