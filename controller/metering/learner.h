/* All that is learnt of one server model from its hosts, and what of it should be in force. */
#pragma once

#include "controller/metering/attribution.h"
#include "controller/metering/calibration.h"
#include "controller/metering/migration_power.h"

typedef struct {
    const ServerModel *model;
    Calibration *calibration;
    MigrationPower migration_power;
    bool has_fit;
    PowerFit fit;
    int news; /* samples and moves since the last review */
    Time reviewed;
    Time adopted; /* when the model in force last changed, or 0 */
} Learner;

void learner_init(Learner *learner, const ServerModel *model);
void learner_clear(Learner *learner);

/* Teaches the calibration, and returns the reading's energy by the best estimate so far. */
Energy learner_observe(Learner *learner, Steadiness *host, const HostReading *reading);

void learner_observe_move(Learner *learner, double estimated_j, const MigrationEnd *source,
                          const MigrationEnd *destination);

/* Fits again if enough is new, and says whether it did. */
bool learner_review(Learner *learner, Time now);

/* The model's new `fitted` key, which may be empty; NULL if what is in force is close enough or
 * was changed within the hour. */
json_t *learner_adopt(Learner *learner, Time now);

/* The fit, or null, and the migrations, as the API shows them. */
json_t *learner_describe(const Learner *learner);

json_t *learner_to_json(const Learner *learner);

/* Fits at once, since the configured curve may have changed. */
bool learner_from_json(const json_t *json, Learner *learner, GError **error);
