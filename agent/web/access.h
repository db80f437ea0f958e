/* Who may ask what. */
#pragma once

#include "agent/web/exchange.h"
#include "agent/web/web_settings.h"

/* Whether the reply tells if a password is right. */
bool access_tries_password(const WebSettings *settings, const Request *request);

/* The refusal, or a reply with no status if the request may go on. */
Reply access_check(const WebSettings *settings, const Request *request);
