/* Built-in words for each category, used where no model has summarised a failure. */
#pragma once

typedef enum { LANGUAGE_ENGLISH, LANGUAGE_INDONESIAN } Language;

/* What happened, what to check first and whether a rerun may help. Takes a category of
 * diagnose(), or "business" for an error that a package raised about its own data. */
const char *explanation_for(const char *category, Language language);
