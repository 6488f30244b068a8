/* Runs each seed in a process of its own, so that a crash or a hang names its seed too. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/faults/trial.h"

#define CPU_LIMIT_S 30
/* So many seeds must exercise all that is tallied. */
#define THOROUGH_SEEDS 300

static const char *const tally_names[TALLY_COUNT] = {
    [TALLY_TURNS] = "turns",
    [TALLY_JOBS] = "jobs",
    [TALLY_SUCCESSES] = "successes",
    [TALLY_RETRIES] = "retries",
    [TALLY_SAVES] = "saves",
    [TALLY_JOB_MOVES] = "moves of jobs",
    [TALLY_THROTTLES] = "changes of pace",
    [TALLY_VM_MOVES] = "moves of VMs",
    [TALLY_SLEEPS] = "sleeps",
    [TALLY_CRASHES] = "crashes",
    [TALLY_HOST_FAULTS] = "host faults",
    [TALLY_FENCES] = "fences",
    [TALLY_CLOCK_STEPS] = "clock steps",
};

static bool passes(int64_t seed, int64_t *tallies)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_LIMIT_S, CPU_LIMIT_S + 1});
        trial_run(seed, false, tallies);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        g_error("cannot run a seed: %s", g_strerror(errno));
    }
    if (WIFSIGNALED(status)) {
        printf("FAILED: %s\n", g_strsignal(WTERMSIG(status)));
    }
    if (status != 0) {
        printf("seed %" PRId64 " failed; replay it with: %s --trace %" PRId64 "\n", seed,
               program_invocation_name, seed);
    }
    return status == 0;
}

/* Returns whether each is above 0. */
static bool print_tallies(const int64_t *tallies)
{
    bool has_all = true;
    for (Tally tally = 0; tally < TALLY_COUNT; tally++) {
        printf("%12" PRId64 " %s\n", tallies[tally], tally_names[tally]);
        has_all &= tallies[tally] > 0;
    }
    return has_all;
}

static bool run_seeds(int64_t first, int count, bool keeps_going)
{
    int64_t *tallies = mmap(NULL, TALLY_COUNT * sizeof *tallies, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int failures = 0;
    for (int64_t seed = first; seed < first + count; seed++) {
        failures += !passes(seed, tallies);
        if (failures > 0 && !keeps_going) {
            return false;
        }
    }
    printf("%d seeds from %" PRId64 ", of which %d failed\n", count, first, failures);
    if (!print_tallies(tallies) && count >= THOROUGH_SEEDS) {
        puts("FAILED: something that the seeds should exercise never happened");
        return false;
    }
    return failures == 0;
}

int main(int argc, char **argv)
{
    gint64 first = 1;
    gint64 traced = -1;
    int count = THOROUGH_SEEDS;
    gboolean keeps_going = FALSE;
    const GOptionEntry entries[] = {
        {"seeds", 0, 0, G_OPTION_ARG_INT, &count, "How many seeds to run", "COUNT"},
        {"first", 0, 0, G_OPTION_ARG_INT64, &first, "The first of them", "SEED"},
        {"keep-going", 0, 0, G_OPTION_ARG_NONE, &keeps_going, "Go on after a failure", NULL},
        {"trace", 0, 0, G_OPTION_ARG_INT64, &traced, "Print every step of one seed", "SEED"},
        {0},
    };
    g_autoptr(GOptionContext) options = g_option_context_new("- run the core under seeded faults");
    g_option_context_add_main_entries(options, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(options, &argc, &argv, &error) || argc > 1 || count < 1) {
        fprintf(stderr, "%s\n", error ? error->message : "bad usage; see --help");
        return 2;
    }
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (traced < 0) {
        return run_seeds(first, count, keeps_going) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    int64_t tallies[TALLY_COUNT] = {0};
    setlinebuf(stdout);
    trial_run(traced, true, tallies);
    print_tallies(tallies);
    return EXIT_SUCCESS;
}
