#include "agent/dtsx/folder.h"

#include "agent/base/os.h"
#include "agent/base/text.h"
#include "agent/dtsx/files.h"

/* Visual Studio copies packages into these at every build. */
static const char *const BUILD_FOLDERS[] = {"bin", "obj", NULL};

static void scan(Folder *self, const char *top, const char *below, const char *output, bool built)
{
    g_autofree char *folder = g_build_filename(top, below, NULL);
    g_autoptr(GPtrArray) names = files_list(folder);
    if (!names && !built)
        g_ptr_array_add(self->unreadable, g_strdup(below));
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *relative = g_build_filename(below, name, NULL);
        g_autofree char *path = g_build_filename(top, relative, NULL);
        const bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
        if (is_folder ? *name == '.' || (output && os_is_same_file(path, output))
                      : !files_has_extension(name, ".dtsx"))
            continue;
        /* A link may lead out of the folder, or round in a circle. */
        const bool is_link = g_file_test(path, G_FILE_TEST_IS_SYMLINK);
        if (is_folder && !is_link)
            scan(self, top, relative, output, built || text_index(name, BUILD_FOLDERS) >= 0);
        else
            g_ptr_array_add(built || is_link ? self->left_out : self->packages,
                            g_steal_pointer(&relative));
    }
}

Folder *folder_scan(const char *path, const char *output)
{
    Folder *self = g_new(Folder, 1);
    *self = (Folder){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                     g_ptr_array_new_with_free_func(g_free)};
    scan(self, path, "", output, false);
    return self;
}

void folder_free(Folder *folder)
{
    g_ptr_array_unref(folder->packages);
    g_ptr_array_unref(folder->left_out);
    g_ptr_array_unref(folder->unreadable);
    g_free(folder);
}
