/* The scripts that install and remove the schema, made from the files of tsql/. Each is one batch
 * and one transaction, so it does all or nothing in any client. */
#pragma once

#include <stdbool.h>

/* Each version after the first has its file in tsql/migrations/. */
enum { SCHEMA_VERSION = 4 };

/* With `for_pasting`, it refuses master, where a new query window starts. */
char *script_install(bool for_pasting);

/* Tables that hold data stay, with the roles and the schema, unless `drop_data`. The script
 * returns one row, whose column `kept` says whether they did. */
char *script_uninstall(bool drop_data);
