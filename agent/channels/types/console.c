/* Prints notifications on standard output. */
#include "agent/base/os.h"
#include "agent/channels/channel.h"
#include "agent/notifications/notification_text.h"

#include <errno.h>
#include <stdio.h>

static void send_notification(Send *send)
{
    g_autoptr(GArray) lines = notification_format_lines(send->notification);
    for (guint i = 0; i < lines->len; i++) {
        g_autofree char *line =
            notification_line_format_plain(&g_array_index(lines, NotificationLine, i));
        puts(line);
    }
    putchar('\n');
    if (fflush(stdout) == 0 && !ferror(stdout))
        send_delivered(send);
    else
        send_finish(send, SEND_RETRY, "cannot write to standard output: %s", g_strerror(errno));
    clearerr(stdout);
}

const ChannelType console_channel = {
    .name = "console",
    .settings = (const Setting[]){{0}},
    .kinds = KINDS_ALL,
    .at_once = 64,
    .is_ready = os_output_ready,
    .send = send_notification,
    .probe = send_delivered,
};
