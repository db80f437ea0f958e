#include "agent/cli/log.h"

#include "agent/base/clock.h"
#include "agent/base/text.h"
#include "agent/cli/progress.h"
#include "agent/masking/mask.h"

#include <stdio.h>

enum { WARNING = 4, INFORMATIONAL = 6 };

static bool is_service;

char *log_safe_line(const char *text)
{
    g_autofree char *masked = mask_text(text, MASK_CREDENTIALS);
    return text_one_line(masked);
}

static void write_line(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                       gpointer data G_GNUC_UNUSED)
{
    if (level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
        return;
    g_autofree char *line = log_safe_line(message);
    g_autofree char *time = is_service ? clock_format_rfc3339(clock_wall_ms()) : NULL;
    progress_clear();
    /* The journal adds the time itself, and reads a priority. */
    if (is_service && g_log_writer_is_journald(fileno(stderr)))
        fprintf(stderr, "<%d>%s\n", level & G_LOG_LEVEL_MESSAGE ? INFORMATIONAL : WARNING, line);
    else
        fprintf(stderr, "%s %s\n", time ? time : "etlrelay:", line);
}

void log_init(void)
{
    g_log_set_default_handler(write_line, NULL);
}

void log_show_times(void)
{
    is_service = true;
}
