/* Packs the public vector-packing instances, which have more dimensions than a scenario can hold.
 * SUNWARD_DATA names the data's folder; an argument sets the steps for each instance.
 * This is a long benchmark. */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "lbalancer/packing.h"

#define DEFAULT_STEPS 10000000

typedef struct {
    int instances;
    int known;   /* those whose optimum is published */
    int optimal; /* of those */
    int better;  /* than the best published heuristic */
    int worse;
    long bins;
    long published_bins;
    int skipped;
} Tally;

static char *run_tar(const char *options, const char *archive)
{
    const char *command[] = {"tar", options, archive, "--wildcards", "*.vbp", NULL};
    char *text = NULL;
    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &text, NULL, NULL,
                 NULL);
    g_assert_true(text && *text);
    return text;
}

/* Dimensions, capacities, kinds, and then each kind's sizes and count. 0 for negative sizes. */
static int pack(char **text, int64_t steps)
{
    int dimensions = (int)strtol(*text, text, 10);
    double capacity[PACKING_DIMENSION_LIMIT];
    for (int d = 0; d < dimensions; d++) {
        capacity[d] = g_ascii_strtod(*text, text);
    }
    bool negative = false;
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) capacities = g_array_new(FALSE, FALSE, sizeof(double));
    int count = 0;
    for (long kinds = strtol(*text, text, 10); kinds > 0; kinds--) {
        double size[PACKING_DIMENSION_LIMIT];
        for (int d = 0; d < dimensions; d++) {
            size[d] = g_ascii_strtod(*text, text);
            negative |= size[d] < 0;
        }
        for (long copies = strtol(*text, text, 10); copies > 0; copies--, count++) {
            g_array_append_vals(sizes, size, dimensions);
            g_array_append_vals(capacities, capacity, dimensions);
        }
    }
    Packing packing = {.dimensions = dimensions,
                       .item_count = count,
                       .sizes = (double *)sizes->data,
                       .bin_count = count,
                       .capacities = (double *)capacities->data};
    g_autofree int *bin_of = g_new(int, count);
    return negative ? 0 : packing_solve(&packing, steps, bin_of).bins;
}

static void add_instance(Tally *tally, const char *line, int bins)
{
    g_auto(GStrv) cells = g_strsplit(line, "\t", 5);
    long optimum = strtol(cells[2], NULL, 10);
    long published = strtol(cells[3], NULL, 10);
    if (bins == 0) {
        tally->skipped++;
        return;
    }
    g_assert_cmpint(bins, >=, optimum);
    tally->instances++;
    tally->known += optimum > 0;
    tally->optimal += bins == optimum;
    tally->better += bins < published;
    tally->worse += bins > published;
    tally->bins += bins;
    tally->published_bins += published;
}

static void run_set(const char *data, const char *name, int64_t steps)
{
    g_autofree char *archive = g_strdup_printf("%s/packing/vector_%s.tar.gz", data, name);
    g_autofree char *path = g_strdup_printf("%s/packing/vector_%s_optima.tsv", data, name);
    g_autofree char *table = NULL;
    g_assert_true(g_file_get_contents(path, &table, NULL, NULL));
    g_autofree char *listing = run_tar("-tzf", archive);
    g_autofree char *contents = run_tar("-xzOf", archive);
    g_auto(GStrv) members = g_strsplit(g_strstrip(listing), "\n", -1);
    char *next = contents;
    Tally tally = {0};
    clock_t start = clock();
    for (char **member = members; *member; member++) {
        *strrchr(*member, '.') = '\0';
        g_autofree char *key = g_strdup_printf("\n%s\t", strrchr(*member, '/') + 1);
        add_instance(&tally, strstr(table, key), pack(&next, steps));
    }
    printf("%s: %d instances (%d more skipped for negative sizes), optimal on %d of %d known\n"
           "  against the best published heuristic: better on %d, worse on %d, %ld bins to %ld\n"
           "  %.1f CPU s\n",
           name, tally.instances, tally.skipped, tally.optimal, tally.known, tally.better,
           tally.worse, tally.bins, tally.published_bins,
           (double)(clock() - start) / CLOCKS_PER_SEC);
}

int main(int count, char **arguments)
{
    const char *data = g_getenv("SUNWARD_DATA");
    if (!data) {
        puts("skipped: SUNWARD_DATA does not name the public data");
        return 0;
    }
    int64_t steps = count > 1 ? g_ascii_strtoll(arguments[1], NULL, 10) : DEFAULT_STEPS;
    run_set(data, "panigrahy", steps);
    run_set(data, "triplet", steps);
    return 0;
}
