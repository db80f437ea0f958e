/* Regular expressions that compile on first use and have a bound on their work.
 * PCRE2 is used directly because GRegex offers no limits. Text must be valid UTF-8. */
#pragma once

#include "agent/base/slice.h"

/* Fragments for patterns: the quotation marks of all supported languages, and a label's colon. */
#define QUOTES "'\"„“”«»‘’「」"
#define QUOTE "[" QUOTES "]"
#define COLON "\\h?[:：]\\h*+"

/* After a lazy repeat: fails on reaching the words. Given the pattern's own opening words, it
 * keeps a text that repeats them from being read many times over. */
#define NOT_PAST(words) "(?:(?=" words ")(*PRUNE)(*F))?"

/* As a first alternative: where the text matches, the search goes on after it. PCRE2 otherwise
 * tries the whole pattern at each character. No match may start within such a text. */
#define PASS_OVER(text) text "(*SKIP)(*F)|"

/* In a built-in pattern . also matches a line break. */
typedef struct {
    const char *source;
    /* Optional: a part of every match that is much quicker to search for than the whole. */
    const char *hallmark;
    void *compiled, *compiled_hallmark;
} Pattern;

/* clang-format off */
#define PATTERN(regex) {.source = (regex)}
#define PATTERN_WITH(part, regex) {.source = (regex), .hallmark = (part)}
/* clang-format on */

typedef enum { MATCH_NONE, MATCH_FOUND, MATCH_GAVE_UP } MatchResult;

typedef struct {
    gsize start;
    gsize end;
    gsize work; /* done so far by a user's pattern; start at 0 and keep it for one text */
} Match;

/* For a user's pattern, whose cost is unknown: it gives up rather than outgrow linear time. */
Pattern *pattern_new_metered(const char *regex, GError **error);

MatchResult pattern_match_at(Pattern *pattern, Slice text, gsize offset, Match *match);
MatchResult pattern_search(Pattern *pattern, Slice text, gsize offset, Match *match);

/* A named group of this thread's latest match, which must be one of this pattern in this text. */
Slice pattern_group(Pattern *pattern, Slice text, const char *name);
