/* Standard input as lines, in the batches that it arrives in. */
#pragma once

#include "agent/events/event.h"

typedef struct Input Input;

Input *input_new(void);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* Waits for more input, and returns an array of the Event on its whole lines; NULL at the end.
 * A bad line is reported by its number, and left out. */
GPtrArray *input_read_events(Input *input);

/* Whether a line was bad, or reading failed. */
bool input_had_faults(const Input *input);

/* The number of the first line in the latest batch. */
gint64 input_batch_line(const Input *input);
