/* Masked text is valid UTF-8, and masking it again changes nothing. */
#include "agent/masking/mask.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    for (MaskLevel level = MASK_CREDENTIALS; level <= MASK_VALUES; level++) {
        g_autofree char *masked = mask_text(text, level);
        g_autofree char *again = mask_text(masked, level);
        g_assert(g_utf8_validate(masked, -1, NULL));
        g_assert_cmpstr(again, ==, masked);
    }
    return 0;
}
