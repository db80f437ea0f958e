/* What counts as a secret. */
#pragma once

#include "agent/base/pattern.h"

/* The pattern is tried only where one of the triggers (see phrases.h) starts, and what it matches
 * after \K is hidden. To keep masking linear, a pattern either looks a bounded way ahead or
 * matches all that it reads. */
typedef struct {
    const char *triggers;
    Pattern pattern;
} MaskRule;

enum { MAX_MASK_RULES = 48 };

/* Each list ends with an empty rule. */
extern MaskRule credential_rules[];
extern MaskRule value_rules[];
/* These are tried from the start of the command-line option whose name holds the trigger. */
extern MaskRule option_rules[];

/* These have no trigger to start from, and are searched for in each word that holds their sign. */
extern Pattern bare_key;
extern Pattern login_at_host;
extern Pattern mail_address;
