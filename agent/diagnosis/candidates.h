/* Every passage of a run's errors that could be the cause. */
#pragma once

#include "agent/diagnosis/unwrap.h"

typedef struct {
    Piece piece;          /* its text is the passage */
    Rank rank;            /* at most RANK_SPECIFIC */
    const char *category; /* may be NULL */
    Link link;
    bool decisive;
} Candidate;

/* Returns Candidates in the order raised, pointing into the messages. Of a flood, only the first
 * of each rank are kept. */
GArray *candidates_of(const ErrorMessage *messages, gsize count);
