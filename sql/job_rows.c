#include "sql/job_rows.h"

Attempt row_attempt(Row row)
{
    return (Attempt){
        .number = (int)row_int(row, "number"),
        .launched = row_time(row, "launched"),
        .ready = row_time(row, "ready"),
        .started = row_time(row, "started"),
        .exited = row_time(row, "exited"),
        .ended = row_time(row, "ended"),
        .outcome = row_choice(row, "outcome", outcome_names),
        .exit_code = (int)row_int(row, "exit_code"),
        .epilog_began = row_has(row, "epilog_began") ? row_time(row, "epilog_began") : 0,
    };
}

Placement row_placement(Row row)
{
    return (Placement){
        .pool = NO_INDEX,
        .start = row_time(row, "planned_start"),
        .end = row_time(row, "planned_end"),
        .frequency_ghz = row_has(row, "frequency_ghz") ? row_number(row, "frequency_ghz") : 0,
    };
}
