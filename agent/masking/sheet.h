/* A text, and which of its bytes are to be hidden. Every rule reads the same unchanged text, so
 * rules cannot spoil each other's context and their order does not matter. */
#pragma once

#include "agent/base/pattern.h"

typedef struct {
    Slice text;     /* ends in a NUL */
    guint8 *hidden; /* one flag a byte; NULL until something is hidden */
} Sheet;

void sheet_hide(Sheet *sheet, gsize start, gsize end);

/* Hides a match, or all from the offset on if the engine gave up. Returns where to go on. */
gsize sheet_hide_match(Sheet *sheet, MatchResult result, const Match *match, gsize offset);

void sheet_hide_all_matches(Sheet *sheet, Pattern *pattern);
void sheet_hide_in_words_with(Sheet *sheet, const char *sign, Pattern *pattern);

/* The text with marks for what is hidden; NULL if it stays the same. Leaves the sheet blank. */
char *sheet_take_changes(Sheet *sheet);
