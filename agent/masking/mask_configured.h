/* The secrets and patterns that the configuration adds through mask.h. */
#pragma once

#include "agent/masking/sheet.h"

void mask_hide_configured(Sheet *sheet);
