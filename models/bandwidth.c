#include "models/bandwidth.h"

#include <math.h>

#include "models/stores.h"

/* What each transfer leaves of the weight of those before it. */
#define KEPT_SHARE 0.8

static int index_of(const Fleet *fleet, SitePair pair)
{
    return pair.from * fleet->site_count + pair.to;
}

static bool is_recent(const LinkHistory *history, Time now)
{
    return history->transfers > 0 && now - history->measured < BANDWIDTH_MEMORY_S;
}

LinkHistory *bandwidths_history(Bandwidths *bandwidths, const Fleet *fleet, SitePair pair)
{
    if (!bandwidths->links) {
        bandwidths->links = g_new0(LinkHistory, (fleet->site_count * fleet->site_count));
    }
    return &bandwidths->links[index_of(fleet, pair)];
}

bool bandwidths_learn(Bandwidths *bandwidths, const Fleet *fleet, SitePair pair, double size_bytes,
                      double duration_s)
{
    if (size_bytes < BANDWIDTH_SAMPLE_MIN_BYTES || duration_s <= 0) {
        return false;
    }
    LinkHistory *history = bandwidths_history(bandwidths, fleet, pair);
    double kept = is_recent(history, bandwidths->now) ? KEPT_SHARE : 0;
    history->size_bytes = kept * history->size_bytes + size_bytes;
    history->duration_s = kept * history->duration_s + duration_s;
    history->transfers++;
    history->measured = bandwidths->now;
    return true;
}

double bandwidth_configured_gbit_per_s(const Fleet *fleet, SitePair pair)
{
    return fmin(network_link(fleet->network, pair.from, pair.to)->gbit_per_s,
                fleet->data->host_gbit_per_s);
}

double bandwidth_learned_gbit_per_s(const Bandwidths *bandwidths, const Fleet *fleet, SitePair pair)
{
    if (!bandwidths || !bandwidths->links) {
        return NAN;
    }
    const LinkHistory *history = &bandwidths->links[index_of(fleet, pair)];
    return is_recent(history, bandwidths->now)
               ? history->size_bytes / history->duration_s / BYTES_PER_GBIT
               : NAN;
}

double bandwidth_gbit_per_s(const Bandwidths *bandwidths, const Fleet *fleet, SitePair pair)
{
    double learned = bandwidth_learned_gbit_per_s(bandwidths, fleet, pair);
    return isnan(learned) ? bandwidth_configured_gbit_per_s(fleet, pair) : learned;
}
