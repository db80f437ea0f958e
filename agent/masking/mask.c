#include "agent/masking/mask.h"

#include "agent/base/phrases.h"
#include "agent/masking/mask_configured.h"
#include "agent/masking/mask_rules.h"

#include <string.h>

enum { MAX_PASSES = 6, MAX_OPTION_LENGTH = 48 };

typedef enum { CREDENTIAL_RULES, OPTION_RULES, VALUE_RULES, RULE_LISTS } RuleList;

static MaskRule *const RULES[RULE_LISTS] = {credential_rules, option_rules, value_rules};

/* A rule's id tells its list and its place there. */
static void add_triggers(PhraseIndex *index)
{
    for (RuleList list = 0; list < RULE_LISTS; list++)
        for (guint i = 0; RULES[list][i].triggers; i++)
            phrase_index_add(index, RULES[list][i].triggers, list * MAX_MASK_RULES + i);
}

static bool is_in_option_name(char byte)
{
    return g_ascii_isalnum(byte) || byte == '-' || byte == '_';
}

/* Moves an offset within an option's name back to the - or / that opens it. */
static bool rewind_to_option(const char *folded, gsize *offset)
{
    gsize start = *offset;
    while (start > 0 && *offset - start < MAX_OPTION_LENGTH && is_in_option_name(folded[start - 1]))
        start--;
    if (start > 0 && folded[start - 1] == '/')
        start--;
    *offset = start;
    return strchr("-/", folded[start]) && (start == 0 || strchr(" '", folded[start - 1]));
}

static void hide_by_rules(Sheet *sheet, MaskLevel level)
{
    static PhraseIndex *index;
    gsize done_up_to[RULE_LISTS * MAX_MASK_RULES] = {0};
    g_autofree char *folded = phrases_folded_copy(sheet->text);
    PhraseScan scan =
        phrase_scan(phrase_index_once(&index, add_triggers), folded, sheet->text.length);
    for (guint id; phrase_scan_next(&scan, &id);) {
        const RuleList list = id / MAX_MASK_RULES;
        gsize offset = scan.offset;
        if (offset < done_up_to[id] || (list == VALUE_RULES && level != MASK_VALUES))
            continue;
        if (list == OPTION_RULES) {
            /* One try for a name, however many triggers it holds. */
            done_up_to[id] = offset;
            while (is_in_option_name(folded[done_up_to[id]]))
                done_up_to[id]++;
            if (!rewind_to_option(folded, &offset))
                continue;
        }
        Match match = {0};
        Pattern *pattern = &RULES[list][id % MAX_MASK_RULES].pattern;
        MatchResult result = pattern_match_at(pattern, sheet->text, offset, &match);
        if (result != MATCH_NONE)
            done_up_to[id] = sheet_hide_match(sheet, result, &match, offset);
    }
}

static void find_secrets(Sheet *sheet, MaskLevel level)
{
    hide_by_rules(sheet, level);
    sheet_hide_in_words_with(sheet, "@", &login_at_host);
    sheet_hide_in_words_with(sheet, "==", &bare_key);
    sheet_hide_in_words_with(sheet, "Q~", &bare_key);
    mask_hide_configured(sheet);
}

static char *mask_once(const char *text, MaskLevel level)
{
    Sheet sheet = {.text = slice_of(text)};
    find_secrets(&sheet, level);
    char *masked = sheet_take_changes(&sheet);
    /* Addresses come last, or password@host would pass for one and the host be lost. */
    if (masked || level != MASK_VALUES)
        return masked;
    sheet_hide_in_words_with(&sheet, "@", &mail_address);
    sheet_hide_in_words_with(&sheet, "%40", &mail_address);
    return sheet_take_changes(&sheet);
}

char *mask_text(const char *text, MaskLevel level)
{
    /* The patterns trust their input to be UTF-8. */
    const Slice valid = slice_valid_part(slice_of(text));
    char *current = text[valid.length] ? g_utf8_make_valid(text, -1) : g_strdup(text);
    /* A mark shortens the text, which can bring more within a rule's reach. */
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        char *masked = mask_once(current, level);
        if (!masked)
            return current;
        g_free(current);
        current = masked;
    }
    g_free(current);
    return g_strdup(MASK_MARK);
}
