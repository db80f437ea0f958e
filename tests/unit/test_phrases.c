/* The phrase index against a plain search, on seeded texts of few letters. */
#include "agent/base/phrases.h"

#include "tests/unit/unit.h"

enum { SEED = 20270102, PHRASES = 300, ROUNDS = 300 };

static char *phrases[PHRASES];

static char *random_word(GRand *random, int shortest, int longest)
{
    char *word = g_strnfill(g_rand_int_range(random, shortest, longest + 1), ' ');
    for (char *at = word; *at; at++)
        *at = "ab "[g_rand_int_range(random, 0, 3)];
    return word;
}

static void add_random_phrases(PhraseIndex *index)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (guint id = 0; id < PHRASES; id++) {
        phrases[id] = random_word(random, 3, 9);
        phrase_index_add(index, phrases[id], id);
    }
}

TEST(a_scan_finds_what_a_plain_search_does_in_the_stated_order)
{
    static PhraseIndex *index;
    phrase_index_once(&index, add_random_phrases);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED + 1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *text = random_word(random, 0, 50);
        g_autofree char *upper = g_ascii_strup(text, -1);
        g_autofree char *folded = phrases_folded_copy(slice_of(upper));
        PhraseScan scan = phrase_scan(index, folded, strlen(text));
        guint found;
        for (gsize offset = 0; text[offset]; offset++)
            for (guint id = PHRASES; id-- > 0;)
                if (g_str_has_prefix(text + offset, phrases[id])) {
                    assert_true(phrase_scan_next(&scan, &found));
                    assert_int_equal(found, id);
                    assert_int_equal(scan.offset, offset);
                }
        assert_false(phrase_scan_next(&scan, &found));
    }
}

static void add_phrase_with_gap(PhraseIndex *index)
{
    phrase_index_add(index, "log for*is full", 0);
}

static bool is_found_across(int gap_bytes)
{
    static PhraseIndex *index;
    g_autofree char *text = g_strdup_printf("Log for%*sis full", gap_bytes, "");
    g_autofree char *folded = phrases_folded_copy(slice_of(text));
    PhraseScan scan =
        phrase_scan(phrase_index_once(&index, add_phrase_with_gap), folded, strlen(text));
    return phrase_scan_next(&scan, &(guint){0});
}

TEST(a_gap_is_of_up_to_160_bytes)
{
    assert_true(is_found_across(0));
    assert_true(is_found_across(160));
    assert_false(is_found_across(161));
}

TEST(folding_is_the_same_at_every_offset)
{
    for (int indent = 0; indent <= PHRASES_PADDING; indent++) {
        g_autofree char *text = g_strdup_printf("%*s@AZ[\"É×\tЖЯ表", indent, "");
        g_autofree char *folded = phrases_folded_copy(slice_of(text));
        assert_string_equal(folded + indent, "@az['é× жя表");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scan_finds_what_a_plain_search_does_in_the_stated_order),
        cmocka_unit_test(a_gap_is_of_up_to_160_bytes),
        cmocka_unit_test(folding_is_the_same_at_every_offset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
