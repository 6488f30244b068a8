#include "models/provenance.h"

const char *const carbon_accounting_names[] = {"auto", "average", "marginal", NULL};
const char *const carbon_basis_names[] = {"auto", "lifecycle", "direct", NULL};

bool provenance_is_comparable(const Provenance *first, const Provenance *second)
{
    return (!first->accounting || !second->accounting || first->accounting == second->accounting) &&
           (!first->basis || !second->basis || first->basis == second->basis);
}

char *provenance_kind(const Provenance *provenance)
{
    return g_strconcat(provenance->accounting ? carbon_accounting_names[provenance->accounting]
                                              : "",
                       provenance->accounting && provenance->basis ? ", " : "",
                       provenance->basis ? carbon_basis_names[provenance->basis] : "", NULL);
}
