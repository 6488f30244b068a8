/* The columns of a Tally, for the queries that sum the ledger. */
#pragma once

#include "sql/ledger.h"
#include "sql/query.h"

/* Writes out FLAG(column), INTEGER(column) or NUMBER(column) for each, with commas between. */
// clang-format off
#define TALLY_EACH(FLAG, INTEGER, NUMBER)                                                        \
    FLAG("modelled") "," FLAG("simulated") "," FLAG("synthetic") "," FLAG("estimated") ","         \
    INTEGER("it_energy_j") "," INTEGER("energy_j") "," NUMBER("carbon_g") "," NUMBER("revenue") ","\
    NUMBER("energy_cost") "," NUMBER("carbon_tax") "," NUMBER("operating_cost") ","                \
    NUMBER("sales_tax") "," NUMBER("corporation_tax") "," NUMBER("carbon_saved_g") ","             \
    NUMBER("cost_saved") "," NUMBER("water_l") "," INTEGER("measured_j") "," INTEGER("network_j")  \
    "," INTEGER("onsite_j") "," NUMBER("core_s") "," NUMBER("embodied_g")
// clang-format on

#define COLUMN_NAME(column) column
#define TALLY_COLUMNS TALLY_EACH(COLUMN_NAME, COLUMN_NAME, COLUMN_NAME)

#define SUM_OF_FLAGS(column) "bool_or(" column ") AS " column
#define SUM_OF_INTEGERS(column) "sum(" column ")::bigint AS " column
#define SUM_OF_NUMBERS(column) "sum(" column ") AS " column
#define TALLY_SUMS TALLY_EACH(SUM_OF_FLAGS, SUM_OF_INTEGERS, SUM_OF_NUMBERS)

Tally row_tally(Row row);
