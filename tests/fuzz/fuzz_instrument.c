/* Whatever a package holds, a second run changes nothing and removal gives back its bytes. */
#include "agent/dtsx/package.h"

#include <stdint.h>

#define HEAD                                                                                       \
    "<D:Executable xmlns:D='www.microsoft.com/SqlServer/Dts'>\r\n"                                 \
    " <D:Property D:Name='PackageFormatVersion'>8</D:Property><D:ConnectionManagers>"              \
    "<D:ConnectionManager D:ObjectName='Log' D:DTSID='1' D:CreationName='OLEDB'/>"                 \
    "</D:ConnectionManagers>"

/* Low bytes stand for whole tags, which chance would never spell. */
static const char *const TAGS[] = {"<D:EventHandlers",
                                   "</D:EventHandlers>",
                                   "<D:EventHandler D:EventName='OnError'",
                                   "</D:EventHandler>",
                                   "<D:Executables",
                                   "</D:Executables>",
                                   "<D:DesignTimeProperties/>",
                                   "/>",
                                   "<!--x-->"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GString *text = g_string_new(HEAD);
    for (size_t i = 0; i < size; i++)
        if (data[i] < G_N_ELEMENTS(TAGS))
            g_string_append(text, TAGS[data[i]]);
        else
            g_string_append_c(text, (char)data[i]);
    g_autoptr(GBytes) before = g_string_free_to_bytes(g_string_append(text, "</D:Executable>"));
    g_autoptr(GPtrArray) project = g_ptr_array_new();
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    const Instrumenting wanted = {"Log", project};
    g_autoptr(GBytes) after = package_instrument(before, &wanted, notes, NULL);
    if (!after)
        return 0;
    g_autoptr(GBytes) again = package_instrument(after, &wanted, notes, NULL);
    g_autoptr(GBytes) bare = package_restore(before, NULL);
    g_autoptr(GBytes) restored = package_restore(after, NULL);
    g_assert(again && g_bytes_equal(again, after));
    g_assert(!bare || (restored && g_bytes_equal(restored, bare)));
    return 0;
}
