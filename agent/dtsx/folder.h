/* The packages in a folder and below it. */
#pragma once

#include <glib.h>

/* Paths are relative to the folder, and in order of name. */
typedef struct {
    GPtrArray *packages;
    GPtrArray *left_out;   /* packages in build folders, and links */
    GPtrArray *unreadable; /* folders */
} Folder;

/* Does not enter hidden folders, nor `output`, which may be NULL. */
Folder *folder_scan(const char *path, const char *output);
void folder_free(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_free)
