#include "agent/summary/reuse.h"

#include "agent/base/text.h"
#include "agent/summary/prompt.h"
#include "agent/summary/vet.h"
#include "agent/summary/words.h"

#include <string.h>

/* Parts SalesETL into Sales and ETL, and sales_raw into sales and raw. */
#define PART_OF_NAME "[A-Z]?[a-z]{3,}|[A-Z]{2,}(?![a-z])"

static const char *fact(const cJSON *facts, const char *key)
{
    return json_text(facts, key) ? json_text(facts, key) : "";
}

/* Such a name means nothing else in a sentence, as Sales or Load might. */
static bool is_unmistakable(const char *name)
{
    return g_regex_match_simple("_|\\p{L}[-.]?\\d|\\p{Ll} ?\\p{Lu}", name, 0, 0);
}

/* Models name the package and the task although told not to. False if that cannot be mended. */
static bool rename_place(char **summary, const char *key, const cJSON *first, const cJSON *facts)
{
    const char *old_name = fact(first, key), *name = fact(facts, key);
    if (strcmp(old_name, name) == 0 || !words_contain(*summary, old_name) ||
        words_contain(fact(facts, "cause"), old_name))
        return true;
    if (*name && is_unmistakable(old_name)) {
        text_replace(summary, words_replace(*summary, old_name, name));
        return true;
    }
    /* "The load" is prose, though a task be named Load. */
    return g_str_is_ascii(old_name) && !strstr(*summary, old_name);
}

/* Catches paraphrase too: "the sales load" is wrong for a package named Payroll. */
static bool borrows_from(const char *summary, const char *foreign, const char *own_words)
{
    g_autoptr(GPtrArray) parts = words_matching(foreign, PART_OF_NAME);
    for (guint i = 0; i < parts->len; i++) {
        g_autofree char *part = g_ascii_strdown(parts->pdata[i], -1);
        if (!strstr(own_words, part) && words_contain(summary, part))
            return true;
    }
    return false;
}

char *reuse_summary(const char *summary, const Notification *first,
                    const Notification *notification)
{
    static const char *const PLACES[] = {"package", "task", "component"};
    static const char *const SUBJECTS[] = {"package", "table", "column", "cause"};
    g_autofree char *first_prompt = prompt_for(first);
    g_autofree char *prompt = prompt_for(notification);
    if (strcmp(first_prompt, prompt) == 0)
        return g_strdup(summary);

    g_autoptr(cJSON) first_facts = cJSON_Parse(first_prompt);
    g_autoptr(cJSON) facts = cJSON_Parse(prompt);
    g_autofree char *text = g_strdup(summary);
    for (gsize i = 0; i < G_N_ELEMENTS(PLACES); i++)
        if (!rename_place(&text, PLACES[i], first_facts, facts))
            return NULL;

    /* The words of the instructions, such as load and data, belong to no one failure. */
    g_autofree char *instructions = prompt_instructions("");
    g_autofree char *both = g_strconcat(instructions, prompt, NULL);
    g_autofree char *own_words = g_ascii_strdown(both, -1);
    for (gsize i = 0; i < G_N_ELEMENTS(SUBJECTS); i++)
        if (borrows_from(text, fact(first_facts, SUBJECTS[i]), own_words))
            return NULL;
    g_autofree char *tidy = vet_tidy(text);
    return vet_flaw(tidy, prompt) ? NULL : g_steal_pointer(&tidy);
}
