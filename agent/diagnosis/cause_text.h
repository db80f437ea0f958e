/* Makes a cause fit for one line of a notice. */
#pragma once

#include "agent/base/slice.h"

enum { MAX_CAUSE_CHARACTERS = 1000 };

/* Adds a passage, less line breaks and the quotes that its envelope left, unless the cause has it
 * already. What goes beyond the limit is cut, with a mark. */
void cause_append(GString *cause, Slice passage);
