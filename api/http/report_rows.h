/* The columns of a report, which are the same in JSON and CSV. */
#pragma once

#include "api/http/inventory.h"
#include "api/http/sheet.h"

/* What tells the row apart. A total has the keys, all null. */
void report_write_names(Sheet *sheet, const InventoryRow *row, LedgerGrouping group_by);

/* `has_market` says whether the fleet has any contract or residual mix. */
void report_write_figures(Sheet *sheet, const InventoryRow *row, const InventoryRow *total,
                          bool has_market);
