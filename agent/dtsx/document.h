/* An XML file as its own text, with the place of each element in it. Edits splice that text,
 * since writing a tree out again would respell all the rest. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Names are without their prefixes. */
typedef struct Element Element;
struct Element {
    const char *name;
    const char **attributes; /* name, value, …, NULL */
    Element *parent, *first, *last, *next;
    int depth;
    gsize start, end;                 /* of the whole element */
    gsize content_start, content_end; /* both are `end` in <this /> */
};

typedef struct {
    GString *text;  /* UTF-8, with the byte order mark if there is one */
    char *encoding; /* the file's own; NULL for UTF-8 */
    Element *root;
    const char *prefix, *uri; /* the root's; either may be NULL */
    GStringChunk *strings;
    GPtrArray *elements;
} Document;

/* Checks the whole file, but lists nothing inside the root's child `unlisted`, if one is named. */
Document *document_parse(GBytes *bytes, const char *unlisted, GError **error);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* An edited text as bytes in the file's encoding. Takes the text. */
GBytes *document_encode(const Document *document, GString *text, GError **error);

/* What stands between the element's tags, trimmed. */
char *document_content(const Document *document, const Element *element);

/* Byte offsets in the document's text. */
typedef struct {
    gsize start;
    gsize prefix_length; /* with the colon; 0 without a prefix */
    gsize value_end;     /* of the closing quote */
} AttributeSpan;

/* Finds the attribute `name`, with any prefix, in the start tag of `element`. */
bool document_find_attribute(const Document *document, const Element *element, const char *name,
                             AttributeSpan *span);

/* All of these accept a NULL element. */
const Element *element_first(const Element *element);
const Element *element_child(const Element *element, const char *name);
const Element *element_child_with(const Element *element, const char *name, const char *attribute,
                                  const char *value);
const char *element_value(const Element *element, const char *attribute);

/* Whether it is written <element />. */
bool element_is_closed(const Element *element);

/* Whether the attribute is true, in any way that SSIS writes it. */
bool element_flag(const Element *element, const char *attribute);
