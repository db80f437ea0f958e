/* A notification as a mail: its headers, its two bodies and its file of errors. */
#pragma once

#include "agent/channels/mail_account.h"
#include "agent/http/smtp.h"
#include "agent/notifications/notification.h"

/* The Message-ID depends only on the notification's id, the channel's name and the sender's domain.
 */
Mail *mail_from_notification(const Notification *notification, const MailAccount *account,
                             const char *channel);
void mail_free(Mail *mail);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mail, mail_free)
