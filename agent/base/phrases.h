/* Finds any of thousands of phrases in one pass over a text, with nothing to compile. */
#pragma once

#include "agent/base/slice.h"

/* Text is read many bytes at a time, so this much room must follow it. */
enum { PHRASES_PADDING = 16 };

typedef struct PhraseIndex PhraseIndex;

typedef struct {
    const PhraseIndex *index;
    Slice folded;
    gsize offset; /* where the phrase last found starts */
    gsize next_offset;
    guint short_entry, long_entry; /* the next finds at the offset, or 0 */
} PhraseScan;

/* Lowers Latin and Cyrillic letters, and turns " into ' and ASCII white space into a blank.
 * Every character keeps its offset, so a find in the folded text points into the original.
 * The padding is filled with NULs. */
void phrases_fold(char *padded, gsize length);
char *phrases_folded_copy(Slice text);

/* Has `fill` add the phrases on first use. An index lives as long as the process. */
const PhraseIndex *phrase_index_once(PhraseIndex **index, void (*fill)(PhraseIndex *));

/* Phrases are separated by |. A * stands for a short stretch of any text. Each phrase needs
 * three bytes before its first *. */
void phrase_index_add(PhraseIndex *index, const char *phrases, guint id);

PhraseScan phrase_scan(const PhraseIndex *index, const char *folded, gsize length);
/* Gives the id of each phrase found, from left to right, and in one place the last added first. */
bool phrase_scan_next(PhraseScan *scan, guint *id);
