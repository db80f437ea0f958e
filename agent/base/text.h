/* Small operations on valid UTF-8. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TEXT_CUT_MARK " […]"

/* Lengths are in UTF-16 units, the strictest measure that any service applies. */
gsize text_length(const char *text);

/* A copy of at most `limit` units that ends in TEXT_CUT_MARK if anything was left out. */
char *text_cut(const char *text, gsize limit);

/* A copy in which control characters are spaces, so it cannot drive a terminal or forge a line. */
char *text_one_line(const char *text);

/* A copy without what a terminal or a web page adds: colour codes, and no-break spaces. */
char *text_plain(const char *text);

/* The word in the NULL-terminated list that takes the fewest edits to reach. */
const char *text_nearest(const char *word, const char *const *choices);

/* The position in the NULL-terminated list, whatever the letter case; -1 if absent. */
int text_index(const char *word, const char *const *choices);

/* The items between commas, trimmed, without the empty ones. `list` may be NULL. */
GStrv text_items(const char *list);

/* Past the byte order mark that Windows tools put first. */
char *text_skip_bom(char *text);

/* A copy that is the same for any letter case. */
char *text_fold(const char *text);

bool text_equal_folded(const char *left, const char *right);

/* A count from 0 up, with thousands parted by commas. */
char *text_of_count(gint64 count);

/* False if `text` is NULL. */
bool text_contains(const char *text, const char *part);

/* Hands ownership of `value` to `slot` and frees what it held. */
void text_replace(char **slot, char *value);

/* 32 hex digits that identify the NULL-terminated list of parts. */
char *text_digest(const char *first, ...) G_GNUC_NULL_TERMINATED;

/* 64 bits that identify the NULL-terminated list of parts. The spool stores it. */
gint64 text_hash(const char *first, ...) G_GNUC_NULL_TERMINATED;

/* Copies `text`, which may be NULL, into `slot` unless that holds a text already. */
void text_set_if_absent(char **slot, const char *text);
