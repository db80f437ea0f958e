/* The one place where secrets are taken out of text. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define MASK_MARK "***"

typedef enum {
    MASK_CREDENTIALS, /* passwords, tokens, keys and the user's own patterns */
    MASK_VALUES,      /* those, plus mail addresses and row values that an error quotes */
} MaskLevel;

/* Returns a masked copy, in valid UTF-8. Masking twice changes nothing. Thread-safe. */
char *mask_text(const char *text, MaskLevel level);

/* These two widen every later mask_text. */
void mask_add_secret(const char *secret);
bool mask_add_pattern(const char *regex, GError **error);

/* Of the patterns ever added, only these hold from now on. Secrets stay masked. */
void mask_keep_patterns(const char *const *regexes);
