#include "agent/masking/sheet.h"

#include "agent/masking/mask.h"

void sheet_hide(Sheet *sheet, gsize start, gsize end)
{
    if (!sheet->hidden)
        sheet->hidden = g_malloc0(sheet->text.length + 1);
    memset(sheet->hidden + start, 1, end - start);
}

gsize sheet_hide_match(Sheet *sheet, MatchResult result, const Match *match, gsize offset)
{
    bool usable = result == MATCH_FOUND && match->start < match->end && match->end > offset;
    gsize end = usable ? match->end : sheet->text.length;
    sheet_hide(sheet, usable ? match->start : offset, end);
    return end;
}

static gsize hide_matches_between(Sheet *sheet, Pattern *pattern, gsize offset, gsize end)
{
    Match match = {0};
    while (offset < end) {
        MatchResult result =
            pattern_search(pattern, slice_between(sheet->text, 0, end), offset, &match);
        if (result == MATCH_NONE)
            return end;
        offset = sheet_hide_match(sheet, result, &match, offset);
    }
    return offset;
}

void sheet_hide_all_matches(Sheet *sheet, Pattern *pattern)
{
    hide_matches_between(sheet, pattern, 0, sheet->text.length);
}

void sheet_hide_in_words_with(Sheet *sheet, const char *sign, Pattern *pattern)
{
    const char *text = sheet->text.start;
    gsize done = 0;
    for (const char *found; (found = strstr(text + done, sign));) {
        gsize start = found - text;
        gsize end = start;
        while (start > done && !g_ascii_isspace(text[start - 1]))
            start--;
        while (text[end] && !g_ascii_isspace(text[end]))
            end++;
        done = hide_matches_between(sheet, pattern, start, end);
    }
}

/* Asterisks beside hidden text join its mark, so that marks never grow. */
static char *write_marks(const Sheet *sheet)
{
    const char *text = sheet->text.start;
    const guint8 *hidden = sheet->hidden;
    const gsize length = sheet->text.length;
    GString *masked = g_string_sized_new(length);
    gsize done = 0;
    for (const guint8 *found; (found = memchr(hidden + done, 1, length - done));) {
        gsize start = found - hidden;
        while (start > done && text[start - 1] == '*')
            start--;
        g_string_append_len(masked, text + done, (gssize)(start - done));
        g_string_append(masked, MASK_MARK);
        done = start;
        while (hidden[done] || text[done] == '*')
            done++;
    }
    g_string_append(masked, text + done);
    return g_string_free(masked, FALSE);
}

char *sheet_take_changes(Sheet *sheet)
{
    char *masked = sheet->hidden ? write_marks(sheet) : NULL;
    g_clear_pointer(&sheet->hidden, g_free);
    if (masked && strcmp(masked, sheet->text.start) == 0)
        g_clear_pointer(&masked, g_free);
    return masked;
}
