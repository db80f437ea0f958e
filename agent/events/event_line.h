/* Events as text, one JSON object a line. */
#pragma once

#include "agent/events/event.h"

enum { EVENT_LINE_LIMIT = 16 << 20 };

/* Returns NULL without an error for an empty line. Bytes that are not UTF-8 become U+FFFD, so
 * that no alert is lost to them. */
Event *event_from_line(const char *line, gsize length, GError **error);
