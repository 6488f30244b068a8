#include "datacenter/slurm/survey.h"

#include <string.h>

/* What is assumed of a job without a time limit, and of busy cores whose job cannot be seen. */
#define UNLIMITED_JOB_S DAY_S
#define UNSEEN_JOB_S HOUR_S

/* Of the waiting jobs, in Slurm's order. */
#define WAITING_LIMIT 5000

/* Beyond any cluster, and low enough that no sum overflows. */
#define COUNT_LIMIT (G_MAXINT / 4)
#define DURATION_LIMIT_S ((Time)10 * YEAR_S)

static const char *const ended_states[] = {
    "BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
    "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT",  NULL,
};

/* Why a job may wait that starts as soon as there is room. */
static const char *const ready_reasons[] = {"None", "Priority", "Resources", NULL};

static const char *const usable_states[] = {"idle",       "mixed",   "allocated",
                                            "completing", "planned", NULL};

/* Cuts the next line of `*text` that has `count` fields. The last may hold the separator. */
static bool next_row(char **text, char **fields, int count)
{
    for (char *line; (line = strsep(text, "\n"));) {
        for (int i = 0; i < count - 1; i++) {
            fields[i] = strsep(&line, "|");
        }
        fields[count - 1] = line;
        if (line) {
            return true;
        }
    }
    return false;
}

static int64_t number_of(const char *text)
{
    return g_ascii_strtoll(text, NULL, 10);
}

static int count_of(const char *text)
{
    int64_t number = number_of(text);
    return (int)CLAMP(number, 0, COUNT_LIMIT);
}

static void add_count(int *sum, int count)
{
    *sum = MIN(*sum + count, COUNT_LIMIT);
}

static Time time_of(const char *text)
{
    return g_ascii_isdigit(*text) ? MIN(number_of(text), TIME_NEVER) : TIME_NEVER;
}

/* From [[D-]H:]M:S. TIME_NEVER for a word such as UNLIMITED. */
static Time duration_of(const char *text)
{
    if (!g_ascii_isdigit(*text)) {
        return TIME_NEVER;
    }
    const char *dash = strchr(text, '-');
    g_auto(GStrv) parts = g_strsplit(dash ? dash + 1 : text, ":", -1);
    Time seconds = 0;
    for (char **part = parts; *part; part++) {
        seconds = MIN(seconds, DURATION_LIMIT_S) * MINUTE_S + count_of(*part);
    }
    seconds += dash ? (Time)count_of(text) * DAY_S : 0;
    return MIN(seconds, DURATION_LIMIT_S);
}

static bool has_setting(const char *settings, const char *pattern)
{
    return g_regex_match_simple(pattern, settings, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

bool survey_abilities(Tools *tools, Abilities *abilities, GError **error)
{
    g_autofree char *settings =
        tools_run(tools, (const char *[]){"scontrol", "show", "config", NULL}, NULL, error);
    if (settings) {
        abilities->sets_frequency = has_setting(settings, "^CpuFreqGovernors +=.*UserSpace") &&
                                    has_setting(settings, "^TaskPlugin +=.*(affinity|cgroup)");
        abilities->accounts_energy =
            has_setting(settings, "^AccountingStorageType +=.*slurmdbd") &&
            has_setting(settings, "^AcctGatherEnergyType += acct_gather_energy/(?!none|gpu$)");
    }
    return settings != NULL;
}

static bool is_this_machine(const char *host)
{
    const char *own = g_get_host_name();
    size_t length = strcspn(host, ".");
    return g_str_equal(host, "localhost") ||
           (length == strcspn(own, ".") && g_ascii_strncasecmp(host, own, length) == 0);
}

/* A trailing * marks a node that does not answer, and $ one under maintenance. */
static bool takes_jobs(const char *state)
{
    g_autofree char *word = g_strndup(state, strcspn(state, "+~#%!-"));
    return strlen(state) <= strlen(word) + 1 && g_strv_contains(usable_states, word);
}

enum {
    NODE_PARTITION,
    NODE_AVAIL,
    NODE_STATE,
    NODE_CPUS,
    NODE_USE,
    NODE_TIME,
    NODE_SHARE,
    NODE_HOST
};

static void add_node(Survey *survey, char *const *fields, const Pool *pool)
{
    int cores = count_of(fields[NODE_CPUS]);
    if (survey->nodes++ == 0) {
        survey->partition = g_strdup(fields[NODE_PARTITION]);
        survey->is_up = g_str_equal(fields[NODE_AVAIL], "up");
        survey->shares_cores = g_str_has_prefix(fields[NODE_SHARE], "FORCE") &&
                               !g_str_equal(fields[NODE_SHARE], "FORCE:1");
        survey->max_time_s = duration_of(fields[NODE_TIME]);
    }
    survey->has_controller |= is_this_machine(fields[NODE_HOST]);
    survey->most_node_cores = MAX(survey->most_node_cores, cores);
    if (takes_jobs(fields[NODE_STATE])) {
        survey->usable_nodes += cores >= pool->model->cores;
        add_count(&survey->usable_cores, cores);
        add_count(&survey->busy_cores, count_of(fields[NODE_USE]));
    }
}

static bool read_nodes(const Surveyor *surveyor, Survey *survey, GError **error)
{
    const char *wanted = surveyor->pool->slurm->partition;
    const char *arguments[] = {"sinfo",
                               "--noheader",
                               "--Node",
                               "--format=%P|%a|%T|%c|%C|%l|%h|%n",
                               wanted ? "--partition" : NULL,
                               wanted,
                               NULL};
    g_autofree char *text = tools_run(surveyor->tools, arguments, NULL, error);
    char *fields[NODE_HOST + 1];
    for (char *rest = text; next_row(&rest, fields, G_N_ELEMENTS(fields));) {
        char *default_mark = strchr(fields[NODE_PARTITION], '*');
        if (default_mark) {
            *default_mark = '\0';
        }
        if (wanted || default_mark) {
            add_node(survey, fields, surveyor->pool);
        }
    }
    return text && (survey->nodes > 0 ||
                    fail(error, ERROR_NOT_FOUND, "Slurm shows no nodes in the partition %s",
                         wanted ? wanted : "that is its default"));
}

static void listed_clear(void *data)
{
    g_free(((Listed *)data)->state);
    g_free(((Listed *)data)->reason);
}

static void add_own(Survey *survey, const char *name, const Listed *listed)
{
    GArray *namesakes = g_hash_table_lookup(survey->own, name);
    if (!namesakes) {
        namesakes = g_array_new(FALSE, FALSE, sizeof(Listed));
        g_array_set_clear_func(namesakes, listed_clear);
        g_hash_table_insert(survey->own, g_strdup(name), namesakes);
    }
    g_array_append_vals(namesakes, listed, 1);
}

/* Fills `booked` with cores by Slurm's id. Only the account's own names are read, so that nobody
 * else can pass a job off as Sunward's. */
static bool read_own(const Surveyor *surveyor, Survey *survey, GHashTable *booked, GError **error)
{
    const char *arguments[] = {
        "squeue", "--noheader", "--all", "--me", "--states=all", "--format=%A|%T|%e|%j|%r", NULL};
    enum {
        ID,
        STATE,
        END,
        NAME,
        REASON,
        COUNT
    };
    g_autofree char *text = tools_run(surveyor->tools, arguments, NULL, error);
    char *fields[COUNT];
    for (char *rest = text; next_row(&rest, fields, COUNT);) {
        int cores = surveyor->booked_cores(surveyor->context, fields[NAME]);
        if (cores > 0) {
            add_own(survey, fields[NAME],
                    &(Listed){number_of(fields[ID]), g_strdup(fields[STATE]),
                              g_strdup(fields[REASON]),
                              !g_strv_contains(ended_states, fields[STATE]), time_of(fields[END])});
            g_hash_table_insert(booked, g_strdup(fields[ID]), GINT_TO_POINTER(cores));
        }
    }
    return text != NULL;
}

enum {
    JOB_ID,
    JOB_STATE,
    JOB_CORES,
    JOB_START,
    JOB_END,
    JOB_LIMIT,
    JOB_REASON
};

/* A job of Sunward's that has to wait needs its cores later than its booking says. */
static void add_waiting(Survey *survey, char *const *fields, bool is_own)
{
    const char *reason = fields[JOB_REASON];
    bool is_timed = g_str_equal(reason, "BeginTime") && time_of(fields[JOB_START]) != TIME_NEVER;
    bool is_ready = g_strv_contains(ready_reasons, reason);
    if (is_own ? is_ready && !g_str_equal(reason, "None") : is_ready || is_timed) {
        Time limit_s = duration_of(fields[JOB_LIMIT]);
        ForeignLoad load = {count_of(fields[JOB_CORES]), false,
                            is_timed ? time_of(fields[JOB_START]) : 0,
                            limit_s == TIME_NEVER ? UNLIMITED_JOB_S : limit_s};
        g_array_append_vals(survey->loads, &load, load.cores > 0);
    }
}

static void add_running(Survey *survey, int cores, Time end)
{
    g_array_append_vals(survey->loads, &(ForeignLoad){cores, true, .time = end}, cores > 0);
}

static bool read_queue(const Surveyor *surveyor, Survey *survey, GHashTable *booked, Time now,
                       GError **error)
{
    const char *arguments[] = {"squeue",
                               "--noheader",
                               "--all",
                               "--array",
                               "--noconvert",
                               "--sort=-p,i",
                               "--states=PENDING,CONFIGURING,RUNNING,COMPLETING",
                               "--format=%A|%T|%C|%S|%e|%l|%r",
                               "--partition",
                               survey->partition,
                               NULL};
    g_autofree char *text = tools_run(surveyor->tools, arguments, NULL, error);
    char *fields[JOB_REASON + 1];
    int seen_cores = 0;
    guint running = 0;
    for (char *rest = text; next_row(&rest, fields, G_N_ELEMENTS(fields));) {
        int own_cores = GPOINTER_TO_INT(g_hash_table_lookup(booked, fields[JOB_ID]));
        if (!g_str_equal(fields[JOB_STATE], "PENDING")) {
            bool has_limit = duration_of(fields[JOB_LIMIT]) != TIME_NEVER;
            Time end = has_limit ? time_of(fields[JOB_END]) : TIME_NEVER;
            int seen_before = seen_cores;
            add_count(&seen_cores, count_of(fields[JOB_CORES]));
            add_running(survey, seen_cores - seen_before - own_cores,
                        end == TIME_NEVER ? time_ceil(now, HOUR_S) + UNLIMITED_JOB_S : end);
            running++;
        } else if (survey->loads->len < running + WAITING_LIMIT) {
            add_waiting(survey, fields, own_cores > 0);
        }
    }
    add_running(survey, survey->busy_cores - seen_cores,
                time_floor(now, HOUR_S) + 2 * UNSEEN_JOB_S);
    return text != NULL;
}

Survey *survey_take(const Surveyor *surveyor, Time now, GError **error)
{
    g_autoptr(Survey) survey = g_new0(Survey, 1);
    survey->loads = g_array_new(FALSE, FALSE, sizeof(ForeignLoad));
    survey->own =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) booked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool taken = read_own(surveyor, survey, booked, error) && read_nodes(surveyor, survey, error) &&
                 read_queue(surveyor, survey, booked, now, error);
    return taken ? g_steal_pointer(&survey) : NULL;
}

void survey_free(Survey *survey)
{
    if (survey) {
        g_free(survey->partition);
        g_array_unref(survey->loads);
        g_hash_table_unref(survey->own);
        g_free(survey);
    }
}

const Listed *survey_find(const Survey *survey, const char *name, int64_t id)
{
    const GArray *namesakes = g_hash_table_lookup(survey->own, name);
    const Listed *found = NULL;
    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        const Listed *listed = &g_array_index(namesakes, Listed, i);
        bool is_better = !found || (listed->is_live == found->is_live ? listed->id > found->id
                                                                      : listed->is_live);
        if (id ? listed->id == id : is_better) {
            found = listed;
        }
    }
    return found;
}

/* A node's counters cover all that runs on it. Slurm's marks for "unknown" are above any joules. */
bool survey_energy(Tools *tools, const Survey *survey, const char *name, int64_t id, Time since,
                   int64_t *energy_j)
{
    TimeText start = time_format(since - HOUR_S);
    *strchr(start.text, 'Z') = '\0';
    const char *arguments[] = {
        "sacct",       "--noheader",
        "--parsable2", "--allocations",
        "--noconvert", "--format=JobIDRaw,End,NNodes,AllocCPUS,ConsumedEnergyRaw",
        "--starttime", start.text,
        "--name",      name,
        NULL};
    enum {
        ID,
        END,
        NODES,
        CORES,
        ENERGY,
        COUNT
    };
    g_autofree char *text = tools_run(tools, arguments, NULL, NULL);
    char *fields[COUNT];
    for (char *rest = text; next_row(&rest, fields, COUNT);) {
        if (number_of(fields[ID]) == id && time_of(fields[END]) != TIME_NEVER) {
            bool is_own = !survey->shares_cores &&
                          number_of(fields[CORES]) >=
                              (int64_t)count_of(fields[NODES]) * survey->most_node_cores;
            int64_t joules = number_of(fields[ENERGY]);
            *energy_j = is_own && joules > 0 && joules < G_MAXINT64 ? joules : 0;
            return true;
        }
    }
    return false;
}
