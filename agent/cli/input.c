#include "agent/cli/input.h"

#include "agent/base/os.h"
#include "agent/events/event_line.h"

#include <errno.h>
#include <string.h>

enum { CHUNK_BYTES = 1 << 20 };

struct Input {
    char chunk[CHUNK_BYTES];
    GString *line; /* so far; past the limit it stops growing */
    gint64 lines_done;
    gint64 batch_line;
    bool ended;
    bool had_faults;
};

Input *input_new(void)
{
    Input *input = g_new0(Input, 1);
    input->line = g_string_new(NULL);
    return input;
}

void input_free(Input *input)
{
    g_string_free(input->line, TRUE);
    g_free(input);
}

static void end_line(Input *input, GPtrArray *events)
{
    g_autoptr(GError) error = NULL;
    const GString *line = input->line;
    Event *event = event_from_line(line->str, line->len, &error);
    input->lines_done++;
    if (event)
        g_ptr_array_add(events, event);
    if (error)
        g_warning("line %" G_GINT64_FORMAT ": %s", input->lines_done, error->message);
    else if (!g_utf8_validate_len(line->str, line->len, NULL))
        g_warning("line %" G_GINT64_FORMAT ": kept, but bytes that are not UTF-8 were replaced",
                  input->lines_done);
    input->had_faults |= error != NULL;
    g_string_truncate(input->line, 0);
}

GPtrArray *input_read_events(Input *input)
{
    if (input->ended)
        return NULL;
    GPtrArray *events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    const gssize size = os_read_input(input->chunk, sizeof input->chunk);
    input->batch_line = input->lines_done + 1;
    if (size < 0) {
        g_warning("cannot read standard input: %s", g_strerror(errno));
        input->had_faults = true;
    }
    const char *end = input->chunk + MAX(size, 0);
    for (const char *at = input->chunk; at < end;) {
        const char *line_end = memchr(at, '\n', end - at);
        if (input->line->len <= EVENT_LINE_LIMIT)
            g_string_append_len(input->line, at, (line_end ? line_end : end) - at);
        if (line_end)
            end_line(input, events);
        at = line_end ? line_end + 1 : end;
    }
    input->ended = size <= 0;
    if (input->ended)
        end_line(input, events);
    return events;
}

bool input_had_faults(const Input *input)
{
    return input->had_faults;
}

gint64 input_batch_line(const Input *input)
{
    return input->batch_line;
}
