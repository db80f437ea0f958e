/* The wrappings that tools put around an error. */
#pragma once

#include "agent/base/pattern.h"
#include "agent/diagnosis/rules.h"

/* An envelope's own words are cut out, which splits the text into pieces for the envelopes after
 * it. Named groups of the separator describe the piece that follows:
 *   code, state  an error number or HRESULT, and a SQLSTATE
 *   source       the task or component
 *   minor        set if the piece is a warning or printed output
 * A separator must be case-sensitive at its start and look a bounded way ahead. */
typedef struct {
    const char *triggers; /* phrases, one of which the message must hold */
    Pattern separator;
    Pattern lead; /* optional: words of the envelope at the end of the piece before */
    bool describes_previous;
    bool new_message;     /* each piece is an error of its own */
    bool innermost_last;  /* of equally good pieces the last is the cause */
    Rank outside;         /* optional: the best rank for unknown text that is not described */
    const char *category; /* optional: for described text that no rule knows */
} Envelope;

/* From the outermost to the innermost, at most 32, ending with an empty one. */
extern Envelope envelopes[];
