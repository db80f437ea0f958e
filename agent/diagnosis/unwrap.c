#include "agent/diagnosis/unwrap.h"

#include "agent/base/phrases.h"
#include "agent/diagnosis/envelopes.h"

enum { MAX_LEAD_BYTES = 300 };

typedef struct {
    guint32 triggered; /* a bit for each envelope */
    PieceSink *sink;
} Unwrapping;

static void open_piece(const Unwrapping *unwrapping, const Piece *piece, guint layer);

static void add_triggers(PhraseIndex *index)
{
    for (guint layer = 0; envelopes[layer].triggers; layer++)
        phrase_index_add(index, envelopes[layer].triggers, layer);
}

static guint32 triggered_envelopes(Slice text)
{
    static PhraseIndex *index;
    g_autofree char *folded = phrases_folded_copy(text);
    PhraseScan scan = phrase_scan(phrase_index_once(&index, add_triggers), folded, text.length);
    guint32 triggered = 0;
    for (guint layer; phrase_scan_next(&scan, &layer);)
        triggered |= 1U << layer;
    return triggered;
}

static gint64 number_in(Slice digits)
{
    g_autofree char *text = g_strndup(digits.start, digits.length);
    return g_ascii_strtoll(text, NULL, g_str_has_prefix(text, "0x") ? 16 : 10);
}

/* Reads the groups of the separator that has just matched. */
static Piece described_piece(Envelope *envelope, const Piece *parent)
{
    Piece piece = *parent;
    Slice code = pattern_group(&envelope->separator, parent->text, "code");
    Slice state = pattern_group(&envelope->separator, parent->text, "state");
    Slice source = pattern_group(&envelope->separator, parent->text, "source");
    if (code.start || state.start) {
        piece.code = code.start ? number_in(code) : 0;
        piece.state = state;
    }
    if (source.length)
        piece.source = source;
    if (pattern_group(&envelope->separator, parent->text, "minor").start)
        piece.minor = true;
    if (envelope->category)
        piece.category = envelope->category;
    piece.innermost_last = envelope->innermost_last;
    return piece;
}

static Piece outside_piece(const Envelope *envelope, const Piece *parent)
{
    Piece piece = *parent;
    if (envelope->outside) {
        piece.unknown_rank = MIN(piece.unknown_rank, envelope->outside);
        piece.code = 0;
    }
    return piece;
}

static Slice without_lead(Envelope *envelope, Slice text)
{
    if (!envelope->lead.source)
        return text;
    gsize from = text.length - MIN(text.length, MAX_LEAD_BYTES);
    while (from < text.length && (text.start[from] & 0xC0) == 0x80)
        from++;
    Match lead = {0};
    if (pattern_search(&envelope->lead, text, from, &lead) == MATCH_FOUND)
        text.length = lead.start;
    return text;
}

static void split_piece(const Unwrapping *unwrapping, const Piece *parent, guint layer)
{
    Envelope *envelope = &envelopes[layer];
    Piece current = *parent;
    gsize offset = 0;
    Match match = {0};
    while (pattern_search(&envelope->separator, parent->text, offset, &match) == MATCH_FOUND) {
        Piece described = described_piece(envelope, parent);
        Piece next = envelope->describes_previous ? outside_piece(envelope, parent) : described;
        if (envelope->describes_previous)
            current = described;
        else if (offset == 0)
            current = outside_piece(envelope, parent);
        current.text = without_lead(envelope, slice_between(parent->text, offset, match.start));
        open_piece(unwrapping, &current, layer + 1);
        if (envelope->new_message)
            unwrapping->sink->messages_seen++;
        current = next;
        offset = match.end;
    }
    current.text = slice_between(parent->text, offset, parent->text.length);
    open_piece(unwrapping, &current, layer + 1);
}

static void open_piece(const Unwrapping *unwrapping, const Piece *piece, guint layer)
{
    if (piece->text.length == 0)
        return;
    while (envelopes[layer].triggers && !(unwrapping->triggered & 1U << layer))
        layer++;
    if (envelopes[layer].triggers) {
        split_piece(unwrapping, piece, layer);
        return;
    }
    Piece bare = *piece;
    bare.message = unwrapping->sink->messages_seen;
    unwrapping->sink->take(&bare, unwrapping->sink->context);
}

void unwrap(const ErrorMessage *message, gsize length, PieceSink *sink)
{
    Piece whole = {
        .text = {message->text, length},
        .task = message->task,
        .code = message->code,
        .unknown_rank = RANK_UNKNOWN,
    };
    Unwrapping unwrapping = {triggered_envelopes(whole.text), sink};
    sink->messages_seen++;
    open_piece(&unwrapping, &whole, 0);
}
