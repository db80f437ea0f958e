/* A sentence in the form that the phrases of the rules are written for. */
#pragma once

#include "agent/base/phrases.h"

/* The 8 is for the ^, and for a last character that crosses the limit. */
enum { MAX_SENTENCE_BYTES = 2000, PLAIN_SIZE = MAX_SENTENCE_BYTES + 8 + PHRASES_PADDING };

/* Folded, with one kind of quote and one kind of blank, after a ^ for phrases to anchor on. */
void plain_copy(Slice sentence, char plain[PLAIN_SIZE]);

/* Blanks names and paths, so that a table called "Login failed" decides nothing. */
void plain_blank_names(char *text);

bool plain_follows_word(const char *text, const char *at);
