/* Tables and coloured lines for people, on standard output. All text is masked and loses its
 * control characters. Colour appears only on a terminal, and never with NO_COLOR. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_BAD, TONE_FAINT, TONE_STRONG } Tone;

typedef struct Table Table;

/* A heading that starts with '>' aligns its column to the right. If all are empty, the table has
 * no heading row. */
Table *table_new(const char *first_heading, ...) G_GNUC_NULL_TERMINATED;
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* These fill the next cell, row by row. NULL and NO_NUMBER show as a dash. */
void table_text(Table *table, Tone tone, const char *text);
void table_take(Table *table, Tone tone, char *text); /* frees the text */
void table_count(Table *table, Tone tone, gint64 count);

/* Adds an indented line under the row just filled, which widens no column. NULL adds none. */
void table_note(Table *table, const char *text);

bool table_is_empty(const Table *table);

/* Prints nothing if there is no row. */
void table_print(const Table *table);

/* One line, outside any table. */
void table_print_line(Tone tone, const char *text);

/* A line of which only the mark before it, which is never a user's text, has the tone. */
void table_print_marked(Tone tone, const char *mark, const char *text);
