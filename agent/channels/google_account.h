/* A Google service account: its key, and how that asks for an access token. */
#pragma once

#include "agent/base/json.h"

typedef struct GoogleAccount GoogleAccount;

GoogleAccount *google_account_new(const char *key_json, GError **error);
void google_account_free(GoogleAccount *account);

const char *google_account_email(const GoogleAccount *account);
const char *google_account_token_url(const GoogleAccount *account);

/* The form to post to the token address. */
char *google_account_token_form(const GoogleAccount *account, const char *scope);
