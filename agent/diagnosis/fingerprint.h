/* Recognises a failure when it comes again. */
#pragma once

#include "agent/diagnosis/diagnose.h"

/* Sixteen hex digits that depend on no row value, time, counter or id. */
char *fingerprint_of(const Diagnosis *diagnosis);
