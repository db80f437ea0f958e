/* A stretch of a text that someone else owns. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *start; /* NULL for none */
    gsize length;
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, strlen(text)};
}

static inline Slice slice_between(Slice text, gsize start, gsize end)
{
    return (Slice){text.start + start, end - start};
}

static inline bool slice_has_at(Slice text, gsize offset, const char *part)
{
    for (; *part; part++, offset++)
        if (offset == text.length || text.start[offset] != *part)
            return false;
    return true;
}

/* Returns whether the text had it. */
static inline bool slice_drop_suffix(Slice *text, const char *suffix)
{
    const gsize length = strlen(suffix);
    const bool found = text->length >= length && slice_has_at(*text, text->length - length, suffix);
    text->length -= found ? length : 0;
    return found;
}

bool slice_holds(Slice text, const char *part);

/* Up to the first byte that is not UTF-8. The text must hold no NUL. */
Slice slice_valid_part(Slice text);
