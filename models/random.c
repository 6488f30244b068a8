#include "models/random.h"

/* SplitMix64, of Steele, Lea and Flood. */
uint64_t random_next(Random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

int random_below(Random *random, int limit)
{
    return (int)(((random_next(random) >> 32) * (uint64_t)limit) >> 32);
}

double random_ratio(Random *random)
{
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

void random_shuffle(Random *random, int *values, int count)
{
    for (int last = count - 1; last > 0; last--) {
        int chosen = random_below(random, last + 1);
        int value = values[chosen];
        values[chosen] = values[last];
        values[last] = value;
    }
}
