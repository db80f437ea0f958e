#include "agent/events/event_line.h"

#include "agent/base/fault.h"
#include "agent/base/text.h"

#include <string.h>

enum { ESCAPE_LENGTH = 6 };

/* The UTF-16 unit of a \uXXXX escape, or -1. */
static int escaped_unit(const char *text)
{
    if (text[0] != '\\' || text[1] != 'u')
        return -1;
    int unit = 0;
    for (int i = 2; i < ESCAPE_LENGTH; i++) {
        if (!g_ascii_isxdigit(text[i]))
            return -1;
        unit = unit * 16 + g_ascii_xdigit_value(text[i]);
    }
    return unit;
}

/* cJSON ends a string at \u0000 and refuses half a surrogate pair. Both occur in error text. */
static void replace_unreadable_escapes(char *text)
{
    while ((text = strchr(text, '\\')) && text[1]) {
        const int unit = escaped_unit(text);
        const bool is_high = unit >= 0xD800 && unit <= 0xDBFF;
        if (is_high && (escaped_unit(text + ESCAPE_LENGTH) & ~0x3FF) == 0xDC00)
            text += ESCAPE_LENGTH;
        else if (unit == 0 || (unit >= 0xD800 && unit <= 0xDFFF))
            for (int i = 2; i < ESCAPE_LENGTH; i++)
                text[i] = "\\uFFFD"[i];
        text += 2;
    }
}

Event *event_from_line(const char *line, gsize length, GError **error)
{
    if (length > EVENT_LINE_LIMIT) {
        fail(error, "the line is over %d MiB long", EVENT_LINE_LIMIT >> 20);
        return NULL;
    }
    g_autofree char *valid = g_utf8_make_valid(line, (gssize)length);
    char *text = g_strstrip(text_skip_bom(valid));
    if (!*text)
        return NULL;
    replace_unreadable_escapes(text);
    const char *stopped_at = text;
    g_autoptr(cJSON) json = cJSON_ParseWithOpts(text, &stopped_at, true);
    if (json)
        return event_accept(json, error);
    if (memchr(line, '\0', length))
        fail(error, "the text is not UTF-8 (it has NUL bytes, as UTF-16 does); save it as UTF-8");
    else
        fail(error, "not valid JSON near column %ld; write one whole object a line",
             g_utf8_strlen(text, stopped_at - text) + 1);
    return NULL;
}
