#include "agent/dtsx/document.h"

#include "agent/base/fault.h"
#include "agent/base/text.h"

#include <libxml/parser.h>
#include <libxml/parserInternals.h>

#define NESTING_LIMIT 256
enum { ELEMENT_LIMIT = 1000 * 1000, NAME_BYTES = 100 * 1000 };
enum { DECLARATION_BYTES = 200, PARSER_MESSAGE_LIMIT = 200, ATTRIBUTE_FIELDS = 5 };

typedef struct {
    Document *document;
    xmlParserCtxt *parser;
    const char *unlisted;
    Element *open;
    int depth;
    GError *error;
} Reader;

/* NULL stands for UTF-8. */
static char *encoding_of(const char *bytes, gsize size)
{
    const xmlCharEncoding marked = xmlDetectCharEncoding((const guchar *)bytes, (int)MIN(size, 4));
    if (marked == XML_CHAR_ENCODING_UTF16LE || marked == XML_CHAR_ENCODING_UTF16BE)
        return g_strdup(marked == XML_CHAR_ENCODING_UTF16LE ? "UTF-16LE" : "UTF-16BE");
    g_autoptr(GRegex) declaration =
        g_regex_new("^<\\?xml[^>]*\\sencoding\\s*=\\s*[\"'](?!utf)([\\w.-]+)",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const gssize head = (gssize)MIN(size, DECLARATION_BYTES);
    return g_regex_match_full(declaration, bytes, head, 0, 0, &match, NULL)
               ? g_match_info_fetch(match, 1)
               : NULL;
}

static GBytes *convert(GBytes *bytes, const char *to, const char *from, GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    char *converted = g_convert(data, (gssize)size, to, from, NULL, &size, error);
    return converted ? g_bytes_new_take(converted, size) : NULL;
}

/* Some code pages spell one character in two ways, and only one would come back. */
static GBytes *to_utf8(GBytes *bytes, const char *encoding)
{
    g_autoptr(GBytes) text = convert(bytes, "UTF-8", encoding, NULL);
    g_autoptr(GBytes) back = text ? convert(text, encoding, "UTF-8", NULL) : NULL;
    return back && g_bytes_equal(back, bytes) ? g_steal_pointer(&text) : NULL;
}

static bool decode(Document *self, GBytes *bytes, GError **error)
{
    gsize size;
    const char *data = g_bytes_get_data(bytes, &size);
    if (!size)
        return fail(error, "it is empty");
    self->encoding = encoding_of(data, size);
    g_autoptr(GBytes) text = self->encoding ? to_utf8(bytes, self->encoding) : g_bytes_ref(bytes);
    data = text ? g_bytes_get_data(text, &size) : NULL;
    if (!data || !g_utf8_validate_len(data, size, NULL))
        return fail(error, "it is not %s text; if it is a package, save it again as UTF-8",
                    self->encoding ? self->encoding : "UTF-8");
    g_string_append_len(self->text, data, (gssize)size);
    return true;
}

/* The first fault is the one to tell. */
static void refuse(Reader *reader, const char *reason)
{
    if (!reader->error)
        fail(&reader->error, "%s", reason);
    xmlStopParser(reader->parser);
}

static const char *keep(Document *self, const xmlChar *name)
{
    return name ? g_string_chunk_insert_const(self->strings, (const char *)name) : NULL;
}

/* For each attribute libxml2 gives its name, prefix, namespace, value, and the value's end. */
static const char **keep_attributes(Document *self, const xmlChar **fields, int count)
{
    const char **attributes = g_new0(const char *, 2 * (gsize)count + 1), **at = attributes;
    for (; count--; fields += ATTRIBUTE_FIELDS) {
        char *value = g_string_chunk_insert_len(self->strings, (const char *)fields[3],
                                                fields[4] - fields[3]);
        /* The one reference that it leaves unresolved. */
        char *to = value;
        for (const char *from = value; *from; from += *from == '&' ? strlen("&#38;") : 1)
            *to++ = *from;
        *to = '\0';
        *at++ = keep(self, fields[0]);
        *at++ = value;
    }
    return attributes;
}

static gsize tag_start(const char *text, gsize inside)
{
    while (text[inside] != '<')
        inside--;
    return inside;
}

static void element_free(void *element)
{
    g_free(((Element *)element)->attributes);
    g_free(element);
}

/* The parser stands at the tag's closing > or />. */
static void on_start(void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count G_GNUC_UNUSED, const xmlChar **namespaces G_GNUC_UNUSED,
                     int attribute_count, int defaulted G_GNUC_UNUSED, const xmlChar **attributes)
{
    Reader *reader = data;
    Document *self = reader->document;
    Element *parent = reader->open;
    if (++reader->depth > NESTING_LIMIT) {
        refuse(reader, "its elements nest deeper than the limit of " G_STRINGIFY(NESTING_LIMIT));
        return;
    }
    if (parent && parent->depth == 1 && g_strcmp0(parent->name, reader->unlisted) == 0)
        return;
    if (self->elements->len == ELEMENT_LIMIT) {
        refuse(reader, "outside its control flow, it is over the limit of a million elements");
        return;
    }
    const gsize at = xmlByteConsumed(reader->parser);
    Element *element = g_new(Element, 1);
    *element = (Element){.name = keep(self, name),
                         .attributes = keep_attributes(self, attributes, attribute_count),
                         .parent = parent,
                         .depth = reader->depth - 1,
                         .start = tag_start(self->text->str, at - 1),
                         .content_start = at + (self->text->str[at] == '/' ? 2 : 1)};
    g_ptr_array_add(self->elements, element);
    reader->open = element;
    if (parent) {
        *(parent->last ? &parent->last->next : &parent->first) = element;
        parent->last = element;
    } else {
        self->root = element;
        self->prefix = keep(self, prefix);
        self->uri = keep(self, uri);
    }
}

/* The parser stands just past the element. */
static void on_end(void *data, const xmlChar *name G_GNUC_UNUSED,
                   const xmlChar *prefix G_GNUC_UNUSED, const xmlChar *uri G_GNUC_UNUSED)
{
    Reader *reader = data;
    Element *element = reader->open;
    if (--reader->depth != element->depth)
        return;
    element->end = xmlByteConsumed(reader->parser);
    element->content_end = element->end == element->content_start
                               ? element->end
                               : tag_start(reader->document->text->str, element->end - 1);
    reader->open = element->parent;
}

/* Without a document type there is no entity to load or to expand. */
static void on_doctype(void *data, const xmlChar *name G_GNUC_UNUSED,
                       const xmlChar *public_id G_GNUC_UNUSED,
                       const xmlChar *system_id G_GNUC_UNUSED)
{
    refuse(data, "it has a DOCTYPE, which SSIS never writes; delete that declaration");
}

static void on_error(void *data, const xmlError *problem)
{
    Reader *reader = data;
    /* SSIS takes any text as a namespace. */
    if (reader->error || problem->level < XML_ERR_ERROR || problem->code == XML_WAR_NS_URI)
        return;
    g_autofree char *message = g_utf8_make_valid(problem->message ? problem->message : "", -1);
    g_autofree char *brief = text_cut(g_strstrip(message), PARSER_MESSAGE_LIMIT);
    fail(&reader->error, "it is not well-formed XML: line %d: %s", problem->line, brief);
}

static bool read_elements(Document *self, const char *unlisted, GError **error)
{
    xmlParserCtxt *parser = xmlCreateMemoryParserCtxt(self->text->str, (int)self->text->len);
    if (!parser)
        return fail(error, "there is not enough memory to read it");
    Reader reader = {.document = self, .parser = parser, .unlisted = unlisted};
    /* A script task's compiled code can pass libxml2's own limit on one text. */
    xmlCtxtUseOptions(parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
    *parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                   .startElementNs = on_start,
                                   .endElementNs = on_end,
                                   .internalSubset = on_doctype,
                                   .serror = (xmlStructuredErrorFunc)on_error};
    parser->userData = &reader;
    /* libxml2 slows down with the square of the number of different names. */
    xmlDictSetLimit(parser->dict, NAME_BYTES);
    const bool parsed = xmlParseDocument(parser) == 0;
    if (reader.error && xmlDictGetUsage(parser->dict) > NAME_BYTES) {
        g_clear_error(&reader.error);
        fail(&reader.error, "its different tag and attribute names are over the limit of %d KB",
             NAME_BYTES / 1000);
    }
    xmlFreeParserCtxt(parser);
    if (!reader.error)
        return parsed || fail(error, "it is not well-formed XML");
    g_propagate_error(error, reader.error);
    return false;
}

Document *document_parse(GBytes *bytes, const char *unlisted, GError **error)
{
    g_autoptr(Document) self = g_new0(Document, 1);
    self->text = g_string_new(NULL);
    self->strings = g_string_chunk_new(1 << 12);
    self->elements = g_ptr_array_new_with_free_func(element_free);
    return decode(self, bytes, error) && read_elements(self, unlisted, error)
               ? g_steal_pointer(&self)
               : NULL;
}

void document_free(Document *document)
{
    g_string_free(document->text, TRUE);
    g_free(document->encoding);
    g_string_chunk_free(document->strings);
    g_ptr_array_unref(document->elements);
    g_free(document);
}

GBytes *document_encode(const Document *document, GString *text, GError **error)
{
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    return document->encoding ? convert(bytes, document->encoding, "UTF-8", error)
                              : g_steal_pointer(&bytes);
}

char *document_content(const Document *document, const Element *element)
{
    return g_strstrip(g_strndup(document->text->str + element->content_start,
                                element->content_end - element->content_start));
}

bool document_find_attribute(const Document *document, const Element *element, const char *name,
                             AttributeSpan *span)
{
    static const char WHITESPACE[] = " \t\r\n";
    const char *text = document->text->str;
    /* The parser has checked the tag, so every attribute has its equals sign and both quotes. */
    gsize offset = element->start + strcspn(text + element->start, " \t\r\n/>");
    while (true) {
        offset += strspn(text + offset, WHITESPACE);
        if (text[offset] == '/' || text[offset] == '>')
            return false;
        const gsize name_length = strcspn(text + offset, " \t\r\n=");
        const char *colon = memchr(text + offset, ':', name_length);
        const gsize prefix_length = colon ? (gsize)(colon + 1 - text) - offset : 0;
        const char *opening_quote = text + offset + strcspn(text + offset, "\"'");
        const gsize value_end = (gsize)(strchr(opening_quote + 1, *opening_quote) - text);
        if (name_length - prefix_length == strlen(name) &&
            strncmp(text + offset + prefix_length, name, strlen(name)) == 0) {
            *span = (AttributeSpan){offset, prefix_length, value_end};
            return true;
        }
        offset = value_end + 1;
    }
}

const Element *element_first(const Element *element)
{
    return element ? element->first : NULL;
}

const Element *element_child(const Element *element, const char *name)
{
    const Element *child = element_first(element);
    while (child && strcmp(child->name, name) != 0)
        child = child->next;
    return child;
}

const Element *element_child_with(const Element *element, const char *name, const char *attribute,
                                  const char *value)
{
    const Element *child = element_first(element);
    while (child && (strcmp(child->name, name) != 0 ||
                     g_strcmp0(element_value(child, attribute), value) != 0))
        child = child->next;
    return child;
}

const char *element_value(const Element *element, const char *attribute)
{
    for (const char **at = element ? element->attributes : NULL; at && *at; at += 2)
        if (strcmp(*at, attribute) == 0)
            return at[1];
    return NULL;
}

bool element_is_closed(const Element *element)
{
    return element && element->content_start == element->end;
}

bool element_flag(const Element *element, const char *attribute)
{
    const char *value = element_value(element, attribute);
    return value && text_index(value, (const char *[]){"True", "-1", "1", NULL}) >= 0;
}
