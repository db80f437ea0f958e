#include "agent/base/slice.h"

bool slice_holds(Slice text, const char *part)
{
    return memmem(text.start, text.length, part, strlen(part)) != NULL;
}

/* Most errors are all ASCII, which GLib would check a byte at a time. */
static gsize skip_ascii_words(Slice text)
{
    gsize offset = 0;
    for (guint64 word; offset + sizeof word <= text.length; offset += sizeof word) {
        memcpy(&word, text.start + offset, sizeof word);
        if (word & 0x8080808080808080U)
            break;
    }
    return offset;
}

Slice slice_valid_part(Slice text)
{
    const gsize ascii = skip_ascii_words(text);
    const char *end;
    g_utf8_validate_len(text.start + ascii, text.length - ascii, &end);
    return slice_between(text, 0, end - text.start);
}
