/* Reads a text a sentence at a time. */
#pragma once

#include "agent/base/slice.h"
#include "agent/diagnosis/rules.h"

typedef struct {
    Slice text;
    const Rule *rule; /* NULL if none fits */
    bool starts_line;
} Sentence;

/* Gives the sentence at the offset and moves past it; false at the end of the text. */
bool sentence_next(Slice text, gsize *offset, Sentence *sentence);
