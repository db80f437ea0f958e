#include "agent/diagnosis/sentences.h"

#include "agent/diagnosis/classify.h"

static gsize skip_closing_marks(Slice text, gsize offset)
{
    static const char *const marks[] = {"\"", "'", ".", "”", "“", "»", " »", "\u00A0»", "。"};
    for (gsize i = 0; i < G_N_ELEMENTS(marks);) {
        bool found = slice_has_at(text, offset, marks[i]);
        offset += found ? strlen(marks[i]) : 0;
        i = found ? 0 : i + 1;
    }
    return offset;
}

/* The Bulk Insert Task joins its sentences with no blank. */
static bool starts_sentence(Slice text, gsize after_stop)
{
    static const char *const openings[] = {"The ", "Bulk ", "Cannot "};
    for (gsize i = 0; i < G_N_ELEMENTS(openings); i++)
        if (slice_has_at(text, after_stop, openings[i]))
            return true;
    return after_stop + 1 < text.length && text.start[after_stop] == ' ' &&
           !g_ascii_islower(text.start[after_stop + 1]);
}

/* Job history turns a line break into two blanks, so those end a sentence too. */
static bool has_two_blanks_at(Slice text, gsize offset)
{
    return offset + 1 < text.length && memcmp(text.start + offset, "  ", 2) == 0;
}

static gsize sentence_end(Slice text, gsize offset)
{
    const char *bytes = text.start;
    while (offset < text.length) {
        char byte = bytes[offset];
        if (byte == '\n' || byte == '\r' || has_two_blanks_at(text, offset))
            return offset;
        if (slice_has_at(text, offset, "。"))
            return skip_closing_marks(text, offset);
        if (byte != '.') {
            offset++;
            continue;
        }
        offset = skip_closing_marks(text, offset);
        if (starts_sentence(text, offset))
            return offset;
    }
    return offset;
}

/* As in "Connecting to host...". After a quote, the dots are where a long message was cut. */
static const Rule *progress_rule(Slice sentence)
{
    static const Rule progress = RULE(NULL, NOISE, "");
    bool trails_off = sentence.length > 3 && slice_has_at(sentence, sentence.length - 3, "...");
    return trails_off && !slice_holds(sentence, "\"") ? &progress : NULL;
}

bool sentence_next(Slice text, gsize *offset, Sentence *sentence)
{
    gsize start = *offset;
    sentence->starts_line = false;
    for (; start < text.length && g_ascii_isspace(text.start[start]); start++)
        sentence->starts_line |= text.start[start] == '\n';
    if (start == text.length)
        return false;
    *offset = sentence_end(text, start);
    sentence->text = slice_between(text, start, *offset);
    sentence->rule = classify_sentence(sentence->text);
    if (!sentence->rule)
        sentence->rule = progress_rule(sentence->text);
    return true;
}
