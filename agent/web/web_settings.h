/* The [web] section. */
#pragma once

#include "agent/config/settings.h"

typedef struct {
    char *host;       /* an IP address */
    int port;         /* 0 for any that is free */
    char *public_url; /* ends in a slash; may be NULL */
    const char *user;
    const char *password;         /* may be NULL only where no other machine can connect */
    const char *certificate_file; /* NULL without TLS */
    const char *key_file;
} WebSettings;

/* NULL if the section has errors. Without `for_serving`, secrets and files may be missing. */
WebSettings *web_settings_new(Section *section, bool for_serving);
void web_settings_free(WebSettings *settings);

/* Whether this name or IP address can only mean the machine that uses it. */
bool host_is_loopback(const char *host);
