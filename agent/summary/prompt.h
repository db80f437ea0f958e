/* All that a model is ever sent. */
#pragma once

#include "agent/notifications/notification.h"

char *prompt_instructions(const char *language);

/* The facts of a failure as JSON, so that no error text can pose as an instruction. */
char *prompt_for(const Notification *failure);
