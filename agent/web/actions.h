/* The calls of the API that change something. None does after a wrong parameter. */
#pragma once

#include "agent/web/call.h"

Reply action_acknowledge(Call *call);
Reply action_resolve(Call *call);
Reply action_mute(Call *call);
Reply action_unmute(Call *call);
