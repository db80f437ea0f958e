#include "agent/diagnosis/candidates.h"

#include "agent/diagnosis/classify.h"
#include "agent/diagnosis/sentences.h"

#include <string.h>

enum {
    MAX_MESSAGE_BYTES = 1 << 20,
    MAX_RUN_BYTES = 2 << 20,
    /* Still read of each message once the run's share is spent. */
    MIN_MESSAGE_BYTES = 4 << 10,
    MAX_CANDIDATES_PER_RANK = 64,
    MAX_PREAMBLE_BYTES = 400,
    MAX_OPENING_BYTES = 80,
    MIN_LETTER_BYTES = 3,
};

typedef struct {
    GArray *candidates;
    guint kept[RANK_DECISIVE];
} Collection;

/* Neighbouring sentences that belong together. */
typedef struct {
    Slice text;
    const Rule *rule;
} Passage;

static bool has_words(Slice text)
{
    guint letters = 0;
    const char *end = text.start + text.length;
    for (const char *at = text.start; at < end && letters < MIN_LETTER_BYTES;) {
        const char *next = g_utf8_next_char(at);
        letters += g_unichar_isalpha(g_utf8_get_char(at)) ? (guint)(next - at) : 0;
        at = next;
    }
    return letters >= MIN_LETTER_BYTES;
}

static Rank rank_of(const Rule *rule)
{
    return rule ? rule->rank : RANK_NONE;
}

static bool is_wrapper(const Rule *rule)
{
    return rule && rule->rank <= RANK_ASIDE;
}

static void judge_by_code(Candidate *candidate, const Rule *code)
{
    candidate->rank = candidate->piece.unknown_rank;
    candidate->category = candidate->piece.category;
    if (!code)
        return;
    /* A code covers the whole message, so words that a rule knows must come first. */
    if (candidate->rank == RANK_UNKNOWN)
        candidate->rank = MIN(code->rank, RANK_GENERAL);
    if (code->category)
        candidate->category = code->category;
    candidate->link = code->link;
}

static void judge_by_words(Candidate *candidate, const Rule *words, const Rule *code)
{
    bool code_decides = rank_of(code) >= RANK_SPECIFIC && words->rank >= RANK_GENERAL &&
                        words->rank != RANK_DECISIVE;
    candidate->rank = MIN(code_decides ? code->rank : words->rank, RANK_SPECIFIC);
    candidate->category = code_decides ? code->category : words->category;
    candidate->link = words->link;
    candidate->decisive = words->rank == RANK_DECISIVE;
}

static bool names_pipeline_column(Slice text)
{
    return slice_holds(text, "].Columns[") || slice_holds(text, "column status");
}

static void keep(Collection *collection, const Piece *piece, const Rule *code,
                 const Passage *passage)
{
    if (!has_words(passage->text))
        return;
    Candidate candidate = {.piece = *piece};
    candidate.piece.text = passage->text;
    if (passage->rule)
        judge_by_words(&candidate, passage->rule, code);
    else
        judge_by_code(&candidate, code);
    if (candidate.rank >= RANK_GENERAL && names_pipeline_column(passage->text))
        candidate.link = LINK_SUBJECT;
    /* A CATCH block may print the real error and raise one of its own, so it is not ruled out. */
    if (piece->minor)
        candidate.rank =
            MIN(candidate.rank, candidate.rank >= RANK_SPECIFIC ? RANK_LATENT : RANK_ASIDE);
    if (collection->kept[candidate.rank]++ < MAX_CANDIDATES_PER_RANK)
        g_array_append_val(collection->candidates, candidate);
}

static bool ends_with_stop(Slice text)
{
    return strchr(".!\"'", text.start[text.length - 1]);
}

/* What follows a warning, or a symbolic name such as DTS_E_PROCESSINPUTFAILED, on its line is more
 * of the same, in whichever language. */
static bool continues_wrapper(const Passage *passage, const Sentence *sentence)
{
    Rank rank = passage->rule->rank;
    Slice opening = slice_between(passage->text, 0, MIN(passage->text.length, MAX_OPENING_BYTES));
    bool takes_line =
        rank == RANK_ASIDE || (rank == RANK_FOLLOW_UP && slice_holds(opening, "DTS_"));
    return takes_line && !sentence->starts_line && rank_of(sentence->rule) <= rank &&
           !slice_holds(sentence->text, "DTS_");
}

static bool continues(const Passage *passage, const Sentence *sentence)
{
    if (is_wrapper(passage->rule))
        return continues_wrapper(passage, sentence);
    if (!sentence->rule)
        return true;
    if (is_wrapper(sentence->rule))
        return false;
    if (passage->text.length > MAX_PREAMBLE_BYTES && sentence->rule->rank > rank_of(passage->rule))
        return false;
    bool same_kind =
        !passage->rule || g_strcmp0(passage->rule->category, sentence->rule->category) == 0;
    return !sentence->starts_line || (same_kind && !ends_with_stop(passage->text));
}

static void extend(Passage *passage, const Sentence *sentence)
{
    passage->text.length = sentence->text.start + sentence->text.length - passage->text.start;
    if (rank_of(sentence->rule) > rank_of(passage->rule))
        passage->rule = sentence->rule;
}

static void take_piece(const Piece *piece, void *collection)
{
    const Rule *code = classify_codes(piece->code, piece->state);
    Passage passage = {0};
    Sentence sentence;
    for (gsize offset = 0; sentence_next(piece->text, &offset, &sentence);) {
        if (passage.text.start && continues(&passage, &sentence)) {
            extend(&passage, &sentence);
            continue;
        }
        if (passage.text.start)
            keep(collection, piece, code, &passage);
        passage = (Passage){sentence.text, sentence.rule};
    }
    if (passage.text.start)
        keep(collection, piece, code, &passage);
}

GArray *candidates_of(const ErrorMessage *messages, gsize count)
{
    Collection collection = {.candidates = g_array_new(FALSE, FALSE, sizeof(Candidate))};
    PieceSink sink = {.take = take_piece, .context = &collection};
    gsize bytes_left = MAX_RUN_BYTES;
    for (gsize i = 0; i < count; i++) {
        gsize limit = CLAMP(bytes_left, MIN_MESSAGE_BYTES, MAX_MESSAGE_BYTES);
        const char *text = messages[i].text;
        gsize length = slice_valid_part((Slice){text, strnlen(text, limit)}).length;
        unwrap(&messages[i], length, &sink);
        bytes_left -= MIN(length, bytes_left);
    }
    return collection.candidates;
}
