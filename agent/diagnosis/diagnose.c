/* Chooses the cause among the candidates of a whole run. */
#include "agent/diagnosis/diagnose.h"

#include "agent/diagnosis/candidates.h"
#include "agent/diagnosis/cause_text.h"
#include "agent/diagnosis/fingerprint.h"
#include "agent/diagnosis/names.h"

#include <string.h>

enum { MAX_JOINED_PASSAGES = 3 };

typedef struct {
    const Candidate *first;
    const Candidate *end;
} Field;

static bool is_category(const Candidate *candidate, const char *category)
{
    return g_strcmp0(candidate->category, category) == 0;
}

static bool same_message(const Candidate *one, const Candidate *other)
{
    return one->piece.message == other->piece.message;
}

/* As in "Access is denied.", which does not say to what. */
static bool is_bare_reason(const Candidate *candidate)
{
    Slice text = candidate->piece.text;
    const char *quote = memchr(text.start, '\'', text.length);
    if (!quote)
        quote = memchr(text.start, '"', text.length);
    bool names_something = quote && quote + strlen("\".\".") < text.start + text.length;
    return candidate->link == LINK_NONE && !names_something &&
           !memchr(text.start, '\\', text.length);
}

static bool beats(const Candidate *later, const Candidate *best)
{
    /* An unknown message after a known fault is more often its wrapper than its reason. */
    if (later->rank == RANK_UNKNOWN && best->rank == RANK_VAGUE)
        return same_message(later, best);
    if (later->rank != best->rank)
        return later->rank > best->rank;
    /* A network error's inner "Access is denied" is a detail of it, not a matter of rights. */
    if (best->decisive && !later->decisive && !is_category(later, best->category))
        return false;
    /* So is the "Access denied" that a client prints before its verdict on a sign-in. */
    if (later->decisive && is_category(best, "permission") && is_bare_reason(best) &&
        is_category(later, "login"))
        return same_message(later, best);
    return later->piece.innermost_last && same_message(later, best);
}

static const Candidate *best_of(Field field)
{
    const Candidate *best = field.first;
    for (const Candidate *at = field.first; at < field.end; at++)
        if (beats(at, best))
            best = at;
    return best;
}

static bool is_reason_for(const Candidate *reason, const Candidate *subject)
{
    if (subject->link != LINK_SUBJECT || reason->rank < RANK_LATENT || !is_bare_reason(reason))
        return false;
    return is_category(reason, subject->category) ||
           (is_category(subject, "file") && is_category(reason, "permission"));
}

/* Two passages that only together say what went wrong. The second may be missing. */
typedef struct {
    const Candidate *lead;
    const Candidate *partner;
    const char *category;
} Cause;

static Cause link_up(Field field, const Candidate *best)
{
    for (const Candidate *at = field.first; at < field.end; at++) {
        if (at < best && at->link == LINK_LOST_PASSWORD && is_category(best, "login"))
            return (Cause){at, best, at->category};
        if (is_reason_for(best, at))
            return (Cause){best, at, best->category};
        if (is_reason_for(at, best))
            return (Cause){at, best, at->category};
    }
    return (Cause){best, NULL, best->category};
}

/* A vague error or a follow-up that names a kind of fault does so for an unknown cause too. */
static const char *category_from_context(Field field)
{
    const Candidate *best = NULL;
    for (const Candidate *at = field.first; at < field.end; at++) {
        bool tells = at->category && (at->rank == RANK_VAGUE || at->rank == RANK_FOLLOW_UP);
        if (tells && (!best || at->rank > best->rank))
            best = at;
    }
    return best ? best->category : "other";
}

static bool adds_to(const Candidate *other, const Candidate *lead)
{
    if (other == lead || other->rank != RANK_SPECIFIC || !same_message(other, lead) ||
        !is_category(other, lead->category))
        return false;
    /* An outer exception mostly repeats the inner one, but may say what that leaves out. */
    bool says_more = !is_bare_reason(other) || other->piece.text.length > lead->piece.text.length;
    return !slice_holds(lead->piece.text, "Exception") || (is_bare_reason(lead) && says_more);
}

/* One statement can raise several errors of a kind, such as one for each unknown column. */
static void append_equals(GString *text, Field field, const Candidate *lead)
{
    int joined = 1;
    for (const Candidate *at = field.first; at < field.end && joined < MAX_JOINED_PASSAGES; at++) {
        if (adds_to(at, lead)) {
            cause_append(text, at->piece.text);
            joined++;
        }
    }
}

static Specificity get_specificity(Rank rank)
{
    if (rank <= RANK_VAGUE)
        return rank == RANK_VAGUE ? SPECIFICITY_VAGUE : SPECIFICITY_WRAPPER;
    return rank >= RANK_GENERAL ? SPECIFICITY_SPECIFIC : SPECIFICITY_UNCLASSIFIED;
}

static void describe(Diagnosis *diagnosis, const GArray *candidates)
{
    const Candidate *first = &g_array_index(candidates, Candidate, 0);
    Field field = {first, first + candidates->len};
    Cause cause = link_up(field, best_of(field));
    GString *text = g_string_new(NULL);
    cause_append(text, cause.lead->piece.text);
    if (cause.partner)
        cause_append(text, cause.partner->piece.text);
    else
        append_equals(text, field, cause.lead);
    diagnosis->cause = g_string_free(text, FALSE);
    diagnosis->category = cause.category ? cause.category : category_from_context(field);
    diagnosis->specificity = get_specificity(cause.lead->rank);
    names_find(diagnosis, cause.lead, candidates);
}

/* The messages were empty, or nothing but envelopes. */
static void describe_without_candidates(Diagnosis *diagnosis, const ErrorMessage *message)
{
    g_autofree char *valid = g_utf8_make_valid(message->text, -1);
    GString *text = g_string_new(NULL);
    cause_append(text, slice_of(valid));
    if (text->len == 0)
        g_string_append(text, "No error text was recorded.");
    diagnosis->cause = g_string_free(text, FALSE);
    diagnosis->category = "other";
    diagnosis->task = g_strdup(message->task);
}

Diagnosis *diagnose(const ErrorMessage *messages, gsize count)
{
    g_autoptr(GArray) candidates = candidates_of(messages, count);
    Diagnosis *diagnosis = g_new0(Diagnosis, 1);
    if (candidates->len > 0)
        describe(diagnosis, candidates);
    else
        describe_without_candidates(diagnosis, messages);
    diagnosis->fingerprint = fingerprint_of(diagnosis);
    return diagnosis;
}

void diagnosis_free(Diagnosis *diagnosis)
{
    if (!diagnosis)
        return;
    g_free(diagnosis->cause);
    g_free(diagnosis->task);
    g_free(diagnosis->component);
    g_free(diagnosis->table);
    g_free(diagnosis->column);
    g_free(diagnosis->fingerprint);
    g_free(diagnosis);
}
