#pragma once

/* Tells the service manager, if one started the program, that it now serves. */
void readiness_announce(void);
