/* The connection managers that a package can log through: its own, and its project's. */
#pragma once

#include "agent/dtsx/document.h"

typedef enum { DRIVER_OLE_DB, DRIVER_ADO_NET } Driver;

typedef struct {
    char *name;
    char *id;
    Driver driver;
    const char *objection; /* why it cannot be used; NULL if it can */
} Connection;

/* Both give an array of Connection. A project's are the .conmgr files in its folder. */
GPtrArray *connections_of_package(const Element *root);
GPtrArray *connections_of_project(const char *folder);

/* The package's own hide the project's. NULL if there is none of that name. */
const Connection *connections_find(const GPtrArray *own, const GPtrArray *project,
                                   const char *name);

/* The end of a refusal: which ones could be used. */
char *connections_choices(const GPtrArray *own, const GPtrArray *project);
