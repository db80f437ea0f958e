/* Lets the summary of one run's failure serve another run with the same cause. */
#pragma once

#include "agent/notifications/notification.h"

/* `summary` was written for the notification `first`. Returns it as it should read for
 * `notification`, or NULL if it speaks of something that only `first` has. */
char *reuse_summary(const char *summary, const Notification *first,
                    const Notification *notification);
