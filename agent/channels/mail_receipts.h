/* Who already has a mail that others still lack, so that a retry goes only to those. This is an
 * email channel's memory. */
#pragma once

#include "agent/base/json.h"

/* The recipients who lack the notification. */
GStrv mail_receipts_missing(const char *memory, const char *notification_id, GStrv recipients);

/* Adds to those who have it, and returns when the first got it: NO_NUMBER if no one has. */
gint64 mail_receipts_add(char **memory, const char *notification_id, const GPtrArray *recipients);

void mail_receipts_forget(char **memory, const char *notification_id);
