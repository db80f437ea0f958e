/* Looks up text and codes in the rules. Each function returns NULL when no rule applies. */
#pragma once

#include "agent/base/slice.h"
#include "agent/diagnosis/rules.h"

/* The rule that best fits one sentence, going by its Oracle error number and its words. */
const Rule *classify_sentence(Slice sentence);

/* Takes a SQL Server error number or an HRESULT, signed or not, and a SQLSTATE. Either may be
 * missing. */
const Rule *classify_codes(gint64 code, Slice state);
