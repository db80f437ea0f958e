/* Takes the envelopes off a message. */
#pragma once

#include "agent/base/pattern.h"
#include "agent/diagnosis/diagnose.h"
#include "agent/diagnosis/rules.h"

/* Text with no envelope left, and what the envelopes said about it. */
typedef struct {
    Slice text;
    const char *task;
    Slice source;
    gint64 code;
    Slice state;
    const char *category; /* for text that no rule knows; may be NULL */
    Rank unknown_rank;    /* likewise */
    guint message;        /* counts the run's errors, of which one job step may hold many */
    bool minor;
    bool innermost_last;
} Piece;

typedef struct {
    void (*take)(const Piece *piece, void *context);
    void *context;
    guint messages_seen;
} PieceSink;

/* Hands over the pieces of the message's first length bytes, in order. They point into it. */
void unwrap(const ErrorMessage *message, gsize length, PieceSink *sink);
