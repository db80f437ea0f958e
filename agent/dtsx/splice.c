#include "agent/dtsx/splice.h"

typedef struct {
    gsize from, to;
    char *text;
} Splice;

struct Splices {
    const Document *document;
    const char *text;
    GArray *list;
    char *line_break, *indent; /* both empty if elements do not start lines */
    bool attribute_lines;
};

static gsize blank_start(const char *text, gsize end)
{
    while (g_ascii_isspace(text[end - 1]))
        end--;
    return end;
}

/* Where the last line break begins in the white space before `end`; `end` if there is none. */
static gsize line_break_start(const char *text, gsize end)
{
    for (gsize at = end - 1; g_ascii_isspace(text[at]); at--)
        if (text[at] == '\n' || text[at] == '\r')
            return text[at] == '\n' && text[at - 1] == '\r' ? at - 1 : at;
    return end;
}

static void splice_clear(void *splice)
{
    g_free(((Splice *)splice)->text);
}

Splices *splices_new(const Document *document)
{
    const char *text = document->text->str;
    const Element *root = document->root;
    const gsize line = line_break_start(text, root->first->start);
    const gsize indent = line + strspn(text + line, "\r\n");
    Splices *self = g_new(Splices, 1);
    *self = (Splices){.document = document,
                      .text = text,
                      .list = g_array_new(FALSE, FALSE, sizeof(Splice)),
                      .line_break = g_strndup(text + line, indent - line),
                      /* Capped, since every added line repeats it. */
                      .indent = g_strndup(text + indent, MIN(root->first->start - indent, 16)),
                      .attribute_lines =
                          indent > line &&
                          root->start + strcspn(text + root->start, "\r\n") < root->content_start};
    g_array_set_clear_func(self->list, splice_clear);
    return self;
}

void splices_free(Splices *splices)
{
    g_array_unref(splices->list);
    g_free(splices->line_break);
    g_free(splices->indent);
    g_free(splices);
}

static void add(Splices *self, gsize from, gsize to, const char *text)
{
    const Splice splice = {from, to, g_strdup(text)};
    g_array_append_val(self->list, splice);
}

static void start_line(const Splices *self, GString *out, gsize depth)
{
    g_string_append(out, self->line_break);
    while (depth--)
        g_string_append(out, self->indent);
}

static void lay_out(const Splices *self, GString *out, const char *xml, int depth)
{
    g_auto(GStrv) lines = g_strsplit(xml, "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        const gsize spaces = strspn(*line, " ");
        if ((*line)[spaces] == '<' || self->attribute_lines)
            start_line(self, out, depth + spaces / 2);
        else
            g_string_append_c(out, ' ');
        g_string_append(out, *line + spaces);
    }
}

void splices_insert(Splices *splices, const Element *parent, const Element *before, const char *xml)
{
    g_autoptr(GString) out = g_string_new(element_is_closed(parent) ? ">" : "");
    lay_out(splices, out, xml, parent->depth + 1);
    if (element_is_closed(parent)) {
        const char *name = splices->text + parent->start + 1;
        start_line(splices, out, parent->depth);
        g_string_append_printf(out, "</%.*s>", (int)strcspn(name, " \t\r\n/"), name);
        add(splices, parent->end - strlen("/>"), parent->end, out->str);
        return;
    }
    const gsize next = before ? before->start : parent->content_end;
    const gsize at = (*splices->line_break ? line_break_start : blank_start)(splices->text, next);
    add(splices, at, at, out->str);
}

void splices_insert_text(Splices *splices, gsize offset, const char *text)
{
    add(splices, offset, offset, text);
}

void splices_delete(Splices *splices, const Element *element)
{
    add(splices, line_break_start(splices->text, element->start), element->end, "");
}

void splices_close(Splices *splices, const Element *element)
{
    add(splices, element->content_start - strlen(">"), element->end, "/>");
}

static int compare_places(const void *left, const void *right)
{
    const gsize a = ((const Splice *)left)->from, b = ((const Splice *)right)->from;
    return (a > b) - (a < b);
}

GBytes *splices_apply(Splices *splices, GError **error)
{
    GString *out = g_string_new(NULL);
    gsize done = 0;
    g_array_sort(splices->list, compare_places);
    for (guint i = 0; i < splices->list->len; i++) {
        const Splice *splice = &g_array_index(splices->list, Splice, i);
        g_string_append_len(out, splices->text + done, (gssize)(splice->from - done));
        g_string_append(out, splice->text);
        done = splice->to;
    }
    g_string_append(out, splices->text + done);
    return document_encode(splices->document, out, error);
}
