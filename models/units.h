#pragma once

#define MINUTE_S 60
#define HOUR_S 3600
#define DAY_S 86400
#define YEAR_S (365 * DAY_S)
#define J_PER_KWH 3.6e6
#define KWH_PER_MWH 1e3
#define G_PER_KG 1e3
#define G_PER_TONNE 1e6
#define MIB_PER_GIB 1024
#define BYTES_PER_GB 1e9
#define BYTES_PER_GBIT 1.25e8
#define BYTES_PER_GIB 1073741824.0
