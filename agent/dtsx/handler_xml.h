/* The XML that is added, as docs/ssis.md describes it, and how it is recognised later. */
#pragma once

#include "agent/dtsx/connections.h"
#include "agent/dtsx/splice.h"

/* What else had to change to make room for a handler or a task, and so must change back. */
typedef enum {
    ROOM_MADE_LIST = 1, /* its list did not exist */
    ROOM_OPENED = 2,    /* what it or its new list went into was written <so /> */
} Room;

typedef struct {
    const char *prefix; /* of the DTS namespace */
    const char *package_id;
    const char *task_type;
    const Connection *connection;
} Target;

/* These append whole lines, laid out for splices_insert. With ROOM_MADE_LIST, the caller then
 * puts them into their list. */
void handler_xml_handler(GString *out, const Target *target, const char *event, Room room);
void handler_xml_task(GString *out, const Target *target, const char *event, Room room);
void handler_xml_wrap(GString *out, const Target *target, const char *list);

/* Adds System::InteractiveMode to `call`, the SqlTaskData of a task that 0.3.0 added, and keeps
 * its other settings. Returns false if the call lacks that binding and has been edited. */
bool handler_xml_upgrade_call(Splices *splices, const Document *package, const Element *call,
                              const char *event);

char *handler_xml_task_name(const char *event);

/* Whether a handler or a task came from here, and what it says of itself. */
bool handler_xml_is_ours(const Element *element);
Room handler_xml_room(const Element *element);
const char *handler_xml_connection_name(const Element *task);
