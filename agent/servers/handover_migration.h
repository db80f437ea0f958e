#pragma once

#include "agent/base/json.h"

/* Returns the record with the fields of HANDOVER_VERSION, converting one that 0.3.0 wrote. NULL if
 * `text` is NULL or no JSON object. */
cJSON *handover_parse_record(const char *text);
