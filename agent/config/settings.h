/* Checks a section against tables of settings. Each module keeps the table of its own. */
#pragma once

#include "agent/config/ini.h"

typedef enum {
    SETTING_TEXT,
    SETTING_PATH, /* relative to the configuration file */
    SETTING_FILE, /* a path that must be readable */
    SETTING_URL,
    SETTING_FLAG,
    SETTING_INTEGER,
    SETTING_DECIMAL,
    SETTING_DURATION, /* read as milliseconds */
    SETTING_REGEX,    /* may be repeated; read as one expression a line */
    SETTING_PATTERNS, /* the text of a PatternList */
} SettingType;

/* A table ends with an entry whose key is NULL. */
typedef struct {
    const char *key;
    SettingType type;
    bool required;
    bool secret; /* also has the _file and _env forms, and is masked in all output */
    const char *fallback;
    double least, most;  /* for numbers and durations */
    const char *pattern; /* that a text must match */
    const char *expects; /* completes "KEY must be ..." */
} Setting;

/* Fills the section's values from the NULL-terminated list of tables, and adds to the file's
 * faults. Without `need_secrets`, a file or variable that cannot be read is no fault. Returns
 * whether the section is free of faults. */
bool section_resolve(Section *section, const Setting *const *tables, bool need_secrets);

/* The value that picks a section's further table, such as a channel's type, before resolving. */
int section_choice(Section *section, const char *key, const char *const *choices,
                   const char *fallback);

/* NULL when the setting is absent and has no fallback. */
const char *section_text(const Section *section, const char *key);
gint64 section_integer(const Section *section, const char *key);
bool section_flag(const Section *section, const char *key);

/* The comma-separated items of a text, trimmed. */
GStrv section_list(const Section *section, const char *key);

/* Reports a fault at the line of `key`, or at the header if the key is absent. */
void section_fault(const Section *section, const char *key, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
