#include "agent/base/text.h"

#include <string.h>

enum { LONGEST_WORD = 64, DIGEST_DIGITS = 32 };

static gsize units_at(const char *character)
{
    return (guchar)*character >= 0xF0 ? 2 : 1;
}

gsize text_length(const char *text)
{
    gsize units = 0;
    for (; *text; text = g_utf8_next_char(text))
        units += units_at(text);
    return units;
}

char *text_cut(const char *text, gsize limit)
{
    /* No character has fewer bytes than units. */
    if (strlen(text) <= limit)
        return g_strdup(text);
    const gsize mark_units = text_length(TEXT_CUT_MARK);
    const char *keep_until = text;
    gsize units = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        units += units_at(at);
        if (units > limit)
            return g_strdup_printf("%.*s%s", (int)(keep_until - text), text,
                                   limit >= mark_units ? TEXT_CUT_MARK : "");
        if (units + mark_units <= limit)
            keep_until = g_utf8_next_char(at);
    }
    return g_strdup(text);
}

/* Control characters, line separators, and the marks that reverse the direction of text. */
static bool disturbs_a_line(gunichar character)
{
    return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *text_one_line(const char *text)
{
    GString *line = g_string_sized_new(strlen(text));
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        g_string_append_unichar(line, disturbs_a_line(character) ? ' ' : character);
    }
    return g_strchomp(g_string_free(line, FALSE));
}

char *text_plain(const char *text)
{
    GString *plain = g_string_sized_new(strlen(text));
    while (*text) {
        const gsize ordinary = strcspn(text, "\x1B\xC2");
        g_string_append_len(plain, text, (gssize)ordinary);
        text += ordinary;
        const gsize code = strncmp(text, "\x1B[", 2) == 0 ? 2 + strspn(text + 2, "0123456789;") : 0;
        if (code && text[code] == 'm') {
            text += code + 1;
        } else if (strncmp(text, "\u00A0", 2) == 0) {
            g_string_append_c(plain, ' ');
            text = g_utf8_next_char(text);
        } else if (*text) {
            g_string_append_c(plain, *text++);
        }
    }
    return g_string_free(plain, FALSE);
}

static gsize edit_distance(const char *word, const char *other)
{
    const gsize length = MIN(strlen(word), LONGEST_WORD);
    gsize row[LONGEST_WORD + 1];
    for (gsize i = 0; i <= length; i++)
        row[i] = i;
    for (; *other; other++) {
        gsize diagonal = row[0]++;
        for (gsize i = 1; i <= length; i++) {
            const gsize replaced = diagonal + (g_ascii_tolower(word[i - 1]) != *other);
            const gsize moved = MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = MIN(replaced, moved);
        }
    }
    return row[length];
}

const char *text_nearest(const char *word, const char *const *choices)
{
    const char *nearest = choices[0];
    for (; *choices; choices++)
        if (edit_distance(word, *choices) < edit_distance(word, nearest))
            nearest = *choices;
    return nearest;
}

int text_index(const char *word, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(word, choices[i]) == 0)
            return i;
    return -1;
}

GStrv text_items(const char *list)
{
    g_auto(GStrv) parts = g_strsplit(list ? list : "", ",", -1);
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (*g_strstrip(*part))
            g_strv_builder_add(items, *part);
    return g_strv_builder_end(items);
}

char *text_skip_bom(char *text)
{
    return g_utf8_get_char(text) == 0xFEFF ? g_utf8_next_char(text) : text;
}

bool text_contains(const char *text, const char *part)
{
    return text && strstr(text, part);
}

void text_replace(char **slot, char *value)
{
    g_free(*slot);
    *slot = value;
}

char *text_digest(const char *first, ...)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    va_list parts;
    va_start(parts, first);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        g_checksum_update(checksum, (const guchar *)part, (gssize)strlen(part) + 1);
    va_end(parts);
    return g_strndup(g_checksum_get_string(checksum), DIGEST_DIGITS);
}

char *text_fold(const char *text)
{
    return g_str_is_ascii(text) ? g_ascii_strdown(text, -1) : g_utf8_casefold(text, -1);
}

bool text_equal_folded(const char *left, const char *right)
{
    g_autofree char *a = text_fold(left);
    g_autofree char *b = text_fold(right);
    return strcmp(a, b) == 0;
}

char *text_of_count(gint64 count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" G_GINT64_FORMAT, count);
    for (gsize at = text->len; at > 3; at -= 3)
        g_string_insert_c(text, (gssize)at - 3, ',');
    return g_string_free(text, FALSE);
}

/* FNV-1a, as GLib's string hash has only 32 bits and its checksums cost ten times as much. */
gint64 text_hash(const char *first, ...)
{
    guint64 hash = 0xCBF29CE484222325U;
    va_list parts;
    va_start(parts, first);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        do
            hash = (hash ^ (guchar)*part) * 0x100000001B3U;
        while (*part++);
    va_end(parts);
    return (gint64)hash;
}

void text_set_if_absent(char **slot, const char *text)
{
    if (!*slot)
        *slot = g_strdup(text);
}
