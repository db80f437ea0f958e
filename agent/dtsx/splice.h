/* Edits to a document that change no byte but their own. Deleting undoes inserting exactly. */
#pragma once

#include "agent/dtsx/document.h"

typedef struct Splices Splices;

/* The document's root must have a child, which shows how the file is laid out. */
Splices *splices_new(const Document *document);
void splices_free(Splices *splices);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Splices, splices_free)

/* Adds children before the child `before`, or last if that is NULL, and opens <parent /> for them.
 * `xml` is laid out as Visual Studio does it: two spaces a level, and an attribute a line. */
void splices_insert(Splices *splices, const Element *parent, const Element *before,
                    const char *xml);

/* Inserts `text` unchanged at a byte offset of the document's text. */
void splices_insert_text(Splices *splices, gsize offset, const char *text);

void splices_delete(Splices *splices, const Element *element);

/* Deletes all children, and makes the element <element /> again. */
void splices_close(Splices *splices, const Element *element);

/* The file with the edits, which must not overlap. */
GBytes *splices_apply(Splices *splices, GError **error);
