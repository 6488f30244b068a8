#include "api/http/documents.h"

double tally_measured_share(const Tally *tally)
{
    const Figures *figures = &tally->figures;
    return figures->measured_j > 0 ? (double)figures->measured_j / (double)figures->it_energy_j : 0;
}

json_t *bare_explanation(const char *summary)
{
    return json_pack("{ss sn sn s[] s[]}", "summary", summary, "chosen", "run_now", "alternatives",
                     "ruled_out");
}
