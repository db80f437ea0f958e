#include "agent/diagnosis/cause_text.h"

#include <string.h>

static bool is_blank(const char *character)
{
    if (!(*character & 0x80))
        return *character <= ' ' || *character == 0x7F;
    const gunichar wide = g_utf8_get_char(character);
    return g_unichar_iscntrl(wide) || g_unichar_isspace(wide);
}

static GString *one_line(Slice text)
{
    enum { MOST_CHARACTERS = 2 * MAX_CAUSE_CHARACTERS + 1, MOST_BYTES_WITH_BLANK = 5 };
    char line[MOST_CHARACTERS * MOST_BYTES_WITH_BLANK];
    gssize length = 0;
    bool blank_due = false;
    const char *at = text.start;
    for (guint characters = 0; at < text.start + text.length && characters < MOST_CHARACTERS;) {
        if (is_blank(at)) {
            blank_due = length > 0;
            at = g_utf8_next_char(at);
            continue;
        }
        if (blank_due)
            line[length++] = ' ';
        do
            line[length++] = *at++;
        while ((*at & 0xC0) == 0x80 && at < text.start + text.length);
        blank_due = false;
        characters++;
    }
    return g_string_new_len(line, length);
}

/* An apostrophe inside a word is no quote. */
static guint count_quotes(const char *text, const char *quote)
{
    guint count = 0;
    for (const char *at = text; (at = strstr(at, quote)); at++)
        count += !(*at == '\'' && at > text && g_ascii_isalpha(at[-1]) &&
                   g_unichar_isalpha(g_utf8_get_char(at + 1)) && at[-1] != 'N');
    return count;
}

static bool is_unopened(const char *line, const char *opening, const char *closing)
{
    const guint closed = count_quotes(line, closing);
    return strcmp(opening, closing) == 0 ? closed % 2 : closed > count_quotes(line, opening);
}

/* The line ends in a NUL. */
static bool drop_unopened_quote(Slice *line)
{
    static const char *const pairs[][2] = {
        {"\"", "\""}, {"'", "'"}, {"«", "»"}, {"“", "”"}, {"„", "“"}};
    static const char *const stops[] = {"", ".", "。", ")", " .", ". ."};
    for (gsize i = 0; i < G_N_ELEMENTS(stops); i++) {
        Slice before_stop = *line;
        if (!slice_drop_suffix(&before_stop, stops[i]))
            continue;
        for (gsize j = 0; j < G_N_ELEMENTS(pairs); j++) {
            Slice rest = before_stop;
            if (slice_drop_suffix(&rest, pairs[j][1]) &&
                is_unopened(line->start, pairs[j][0], pairs[j][1])) {
                *line = rest;
                return true;
            }
        }
    }
    return false;
}

static void trim(GString *line)
{
    g_string_erase(line, 0, (gssize)strspn(line->str, ".,;: "));
    Slice kept = {line->str, line->len};
    /* Bounded, since each round reads the whole line. */
    for (int round = 0; round < 8; round++) {
        if (!slice_drop_suffix(&kept, " ") && !slice_drop_suffix(&kept, ";") &&
            !slice_drop_suffix(&kept, " .") && !drop_unopened_quote(&kept))
            break;
        g_string_truncate(line, kept.length);
    }
}

static void cut_to_limit(GString *cause)
{
    if (cause->len <= MAX_CAUSE_CHARACTERS || g_utf8_strlen(cause->str, -1) <= MAX_CAUSE_CHARACTERS)
        return;
    const char *end = g_utf8_offset_to_pointer(cause->str, MAX_CAUSE_CHARACTERS - 1);
    g_string_append(g_string_truncate(cause, end - cause->str), "…");
}

void cause_append(GString *cause, Slice passage)
{
    g_autoptr(GString) line = one_line(passage);
    trim(line);
    if (strstr(cause->str, line->str))
        return;
    if (strstr(line->str, cause->str))
        g_string_truncate(cause, 0);
    if (cause->len > 0) {
        bool stopped = g_str_has_suffix(cause->str, ".") || g_str_has_suffix(cause->str, "。");
        g_string_append(cause, stopped ? " " : ". ");
    }
    cut_to_limit(g_string_append(cause, line->str));
}
