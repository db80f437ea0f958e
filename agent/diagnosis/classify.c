#include "agent/diagnosis/classify.h"

#include "agent/base/pattern.h"
#include "agent/diagnosis/plain.h"

#include <string.h>

static const Rule *const TEXT_RULES[] = {access_rules, data_rules, package_rules, wrapper_rules};
enum { TABLES = G_N_ELEMENTS(TEXT_RULES) };

/* A rule's id tells its place and its table. */
static void add_text_rules(PhraseIndex *index)
{
    for (guint table = 0; table < TABLES; table++)
        for (guint i = 0; TEXT_RULES[table][i].keys; i++)
            phrase_index_add(index, TEXT_RULES[table][i].keys, i * TABLES + table);
}

static const Rule *rule_for_code(const char *key)
{
    for (const Rule *rule = code_rules; rule->keys; rule++)
        if (strstr(rule->keys, key))
            return rule;
    return NULL;
}

static const Rule *better(const Rule *first, const Rule *second)
{
    return !first || (second && second->rank > first->rank) ? second : first;
}

const Rule *classify_codes(gint64 code, Slice state)
{
    char key[32];
    const Rule *rule = NULL;
    if (code != 0 && code >= G_MININT32 && code <= G_MAXUINT32) {
        bool is_hresult = code < 0 || code > G_MAXINT32;
        g_snprintf(key, sizeof key, is_hresult ? " 0x%08X " : " %u ", (guint32)code);
        rule = rule_for_code(key);
    }
    if (!rule && state.start) {
        g_snprintf(key, sizeof key, " [%.*s] ", (int)state.length, state.start);
        rule = rule_for_code(key);
    }
    return rule;
}

static const Rule *rule_for_oracle_code(const char *folded)
{
    const char *found = strstr(folded, "ora-");
    if (!found || strspn(found + strlen("ora-"), "0123456789") != 5)
        return NULL;
    char key[] = " ORA-00000 ";
    memcpy(key + strlen(" ORA-"), found + strlen("ora-"), 5);
    return rule_for_code(key);
}

/* Npgsql, MySQL, Db2 and COM write a code into the sentence, which explains unknown words. */
static const Rule *rule_for_embedded_code(Slice sentence)
{
    static Pattern pattern =
        PATTERN("(?:^|: )(?<state>\\d[\\dA-Z]{4}): |(?:SQLSTATE[=:] ?|ERROR \\d{4} \\()"
                "(?<state>[\\dA-Z]{5})\\b|(?:Exception \\(|HRESULT ?: )0x(?<code>8007[\\dA-F]{4})");
    if (!memchr(sentence.start, ':', sentence.length) && !slice_holds(sentence, "SQLSTATE="))
        return NULL;
    if (pattern_search(&pattern, sentence, 0, &(Match){0}) != MATCH_FOUND)
        return NULL;
    Slice code = pattern_group(&pattern, sentence, "code");
    g_autofree char *digits = g_strndup(code.start, code.length);
    const Rule *rule = classify_codes(digits ? g_ascii_strtoll(digits, NULL, 16) : 0,
                                      pattern_group(&pattern, sentence, "state"));
    return rule && rule->rank >= RANK_GENERAL ? rule : NULL;
}

typedef struct {
    const Rule *best;
    gsize best_offset;
    const Rule *overruling;
    gsize overruling_offset;
} Findings;

static void note_finding(Findings *findings, const Rule *rule, gsize offset)
{
    if (rule->rank > RANK_ASIDE) {
        if (better(findings->best, rule) != findings->best) {
            findings->best = rule;
            findings->best_offset = offset;
        }
    } else if (better(findings->overruling, rule) != findings->overruling ||
               (rule->rank == findings->overruling->rank && rule->category)) {
        findings->overruling = rule;
        findings->overruling_offset = offset;
    }
}

/* A wrapper stays one whatever names it holds, unless it goes on to give a reason. */
static const Rule *verdict_of(const Findings *findings, const char *text)
{
    if (!findings->overruling || !findings->best)
        return findings->best ? findings->best : findings->overruling;
    if (findings->overruling->rank == RANK_NOISE &&
        findings->best_offset < findings->overruling_offset)
        return findings->best;
    const char *colon = strpbrk(text + findings->overruling_offset, ":(");
    bool gives_reason = findings->overruling->rank < RANK_ASIDE && colon &&
                        colon < text + findings->best_offset &&
                        findings->best->rank >= RANK_GENERAL;
    return gives_reason ? findings->best : findings->overruling;
}

const Rule *classify_sentence(Slice sentence)
{
    char plain[PLAIN_SIZE];
    plain_copy(sentence, plain);
    const Rule *by_number = rule_for_oracle_code(plain);
    if (by_number)
        return by_number;
    plain_blank_names(plain);

    static PhraseIndex *index;
    Findings findings = {0};
    PhraseScan scan = phrase_scan(phrase_index_once(&index, add_text_rules), plain, strlen(plain));
    for (guint id; phrase_scan_next(&scan, &id);) {
        const char *found = plain + scan.offset;
        if (!g_ascii_isalnum(*found) || !plain_follows_word(plain, found))
            note_finding(&findings, &TEXT_RULES[id % TABLES][id / TABLES], scan.offset);
    }
    const Rule *rule = verdict_of(&findings, plain);
    if (rule && rule->rank != RANK_VAGUE)
        return rule;
    return better(rule, rule_for_embedded_code(sentence));
}
