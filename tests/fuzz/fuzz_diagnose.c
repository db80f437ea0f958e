/* Any run gets a category and a cause of one bounded line. A form feed separates its messages. */
#include "agent/diagnosis/diagnose.h"

#include <stdint.h>
#include <string.h>

enum { MAX_MESSAGES = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_text(const char *text)
{
    g_assert(!text || g_utf8_validate(text, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    g_autofree char *text = g_utf8_make_valid((const char *)data, (gssize)size);
    g_auto(GStrv) texts = g_strsplit(text, "\f", MAX_MESSAGES);
    ErrorMessage messages[MAX_MESSAGES];
    gsize count = 0;
    for (; texts[count]; count++)
        messages[count] = (ErrorMessage){"Task", (gint64)strlen(texts[count]), texts[count]};

    g_autoptr(Diagnosis) diagnosis = diagnose(messages, count);
    check_text(diagnosis->cause);
    check_text(diagnosis->task);
    check_text(diagnosis->component);
    check_text(diagnosis->table);
    check_text(diagnosis->column);
    g_assert(*diagnosis->cause && !strpbrk(diagnosis->cause, "\r\n"));
    g_assert(g_utf8_strlen(diagnosis->cause, -1) <= 1000);
    g_assert(diagnosis->category && diagnosis->fingerprint);
    return 0;
}
