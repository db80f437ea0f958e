#include "agent/diagnosis/fingerprint.h"

#include "agent/base/pattern.h"
#include "agent/masking/mask.h"

#include <string.h>

enum { FINGERPRINT_DIGITS = 16 };

/* Error codes and the 2 of Address2 tell failures apart. */
#define LASTING_NUMBER                                                                             \
    "(?:0x[[:xdigit:]]{8}\\b|[A-Z]{3}-\\d{5}\\b|(?<=[A-Za-z])\\d{1,2}(?![\\d:-]))"
#define PLAIN_WORDS "(?:^| )[^\\d-]*(?: |\\z)"

/* clang-format off */
static Pattern changing_part = PATTERN_WITH("[\\d-]",
    PASS_OVER(PLAIN_WORDS) PASS_OVER(LASTING_NUMBER)
    "[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}|"
    "(?<![^\\W_])(?=[A-Fa-f]{0,32}\\d)[[:xdigit:]]{8,}+|\\d++(?:[-:.,/T]\\d++)*+(?: [AP]M)?");
/* clang-format on */

static void add_text(GChecksum *checksum, Slice text)
{
    g_checksum_update(checksum, (const guchar *)text.start, (gssize)text.length);
    g_checksum_update(checksum, (const guchar *)"\n", 1);
}

static void add_lasting_parts(GChecksum *checksum, Slice text)
{
    gsize offset = 0;
    Match match = {0};
    for (; pattern_search(&changing_part, text, offset, &match) == MATCH_FOUND; offset = match.end)
        add_text(checksum, slice_between(text, offset, match.start));
    add_text(checksum, slice_between(text, offset, text.length));
}

char *fingerprint_of(const Diagnosis *diagnosis)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *cause = mask_text(diagnosis->cause, MASK_VALUES);
    add_text(checksum, slice_of(diagnosis->category));
    add_lasting_parts(checksum, slice_of(cause));
    /* "Query timeout expired" in two tasks is two failures, while a server that is down is one. */
    bool shared_fault = strcmp(diagnosis->category, "connection") == 0;
    if (diagnosis->task && !shared_fault && !strpbrk(cause, "'\""))
        add_text(checksum, slice_of(diagnosis->task));
    return g_strndup(g_checksum_get_string(checksum), FINGERPRINT_DIGITS);
}
