#include "api/cli/sbatch_lines.h"

#include <string.h>

#define MARK "#SBATCH"

typedef struct {
    const char *name;
    char letter;
    bool is_flag; /* it takes a value only after "=", if at all */
} Option;

// clang-format off
#define VALUED(name, letter) {name, letter, false}
#define FLAG(name, letter) {name, letter, true}
static const Option options[] = {
    VALUED("account", 'A'), VALUED("acctg-freq", 0), VALUED("array", 'a'), VALUED("batch", 0),
    VALUED("bb", 0), VALUED("bbf", 0), VALUED("begin", 'b'), VALUED("chdir", 'D'),
    VALUED("cluster-constraint", 0), VALUED("clusters", 'M'), VALUED("comment", 0),
    VALUED("constraint", 'C'), VALUED("container", 0), VALUED("container-id", 0),
    FLAG("contiguous", 0), VALUED("core-spec", 'S'), VALUED("cores-per-socket", 0),
    VALUED("cpu-freq", 0), VALUED("cpus-per-gpu", 0), VALUED("cpus-per-task", 'c'),
    VALUED("deadline", 0), VALUED("delay-boot", 0), VALUED("dependency", 'd'),
    VALUED("distribution", 'm'), VALUED("error", 'e'), VALUED("exclude", 'x'), FLAG("exclusive", 0),
    VALUED("export", 0), VALUED("export-file", 0), VALUED("extra", 0),
    VALUED("extra-node-info", 'B'), FLAG("get-user-env", 0), VALUED("gid", 0),
    VALUED("gpu-bind", 0), VALUED("gpu-freq", 0), VALUED("gpus", 'G'), VALUED("gpus-per-node", 0),
    VALUED("gpus-per-socket", 0), VALUED("gpus-per-task", 0), VALUED("gres", 0),
    VALUED("gres-flags", 0), VALUED("hint", 0), FLAG("hold", 'H'), FLAG("ignore-pbs", 0),
    VALUED("input", 'i'), VALUED("job-name", 'J'), VALUED("kill-on-invalid-dep", 0),
    VALUED("licenses", 'L'), VALUED("mail-type", 0), VALUED("mail-user", 0), VALUED("mcs-label", 0),
    VALUED("mem", 0), VALUED("mem-bind", 0), VALUED("mem-per-cpu", 0), VALUED("mem-per-gpu", 0),
    VALUED("mincpus", 0), VALUED("network", 0), FLAG("nice", 0), FLAG("no-kill", 'k'),
    FLAG("no-requeue", 0), VALUED("nodefile", 'F'), VALUED("nodelist", 'w'), VALUED("nodes", 'N'),
    VALUED("ntasks", 'n'), VALUED("ntasks-per-core", 0), VALUED("ntasks-per-gpu", 0),
    VALUED("ntasks-per-node", 0), VALUED("ntasks-per-socket", 0), VALUED("open-mode", 0),
    VALUED("output", 'o'), FLAG("overcommit", 'O'), FLAG("oversubscribe", 's'), FLAG("parsable", 0),
    VALUED("partition", 'p'), VALUED("prefer", 0), VALUED("priority", 0), VALUED("profile", 0),
    FLAG("propagate", 0), VALUED("qos", 'q'), FLAG("quiet", 'Q'), FLAG("reboot", 0),
    FLAG("requeue", 0), VALUED("reservation", 0), VALUED("segment", 0), VALUED("signal", 0),
    VALUED("sockets-per-node", 0), FLAG("spread-job", 0), VALUED("switches", 0),
    VALUED("tasks-per-node", 0), FLAG("test-only", 0), VALUED("thread-spec", 0),
    VALUED("threads-per-core", 0), VALUED("time", 't'), VALUED("time-min", 0), VALUED("tmp", 0),
    VALUED("tres-bind", 0), VALUED("tres-per-task", 0), VALUED("uid", 0), FLAG("use-min-nodes", 0),
    FLAG("verbose", 'v'), FLAG("wait", 'W'), VALUED("wait-all-nodes", 0), VALUED("wckey", 0),
    VALUED("workdir", 0), VALUED("wrap", 0),
};
// clang-format on

/* A long option may be cut short, as long as only one begins so. */
static const Option *find_long(const char *name)
{
    const Option *found = NULL;
    int count = 0;
    for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++) {
        if (g_str_equal(option->name, name)) {
            return option;
        }
        if (g_str_has_prefix(option->name, name)) {
            found = option;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

static const Option *find_short(char letter)
{
    for (const Option *option = options; option < options + G_N_ELEMENTS(options); option++) {
        if (option->letter == letter) {
            return option;
        }
    }
    return NULL;
}

/* Moves `words` on past the option and its value. */
static Directive take_directive(char ***words)
{
    const char *word = *(*words)++;
    Directive directive = {0};
    const Option *option = NULL;
    if (g_str_has_prefix(word, "--")) {
        size_t length = strcspn(word, "=");
        directive.written = g_strndup(word, length);
        directive.value = word[length] ? g_strdup(word + length + 1) : NULL;
        option = find_long(directive.written + 2);
    } else if (word[0] == '-' && (option = word[1] ? find_short(word[1]) : NULL) &&
               !(option->is_flag && word[2])) {
        directive.written = g_strndup(word, 2);
        directive.value = word[2] ? g_strdup(word + 2) : NULL;
    } else {
        option = NULL;
        directive.written = g_strdup(word);
    }
    directive.name = option ? option->name : NULL;
    bool takes_next = option ? !option->is_flag : word[0] == '-' && **words && ***words != '-';
    if (takes_next && !directive.value && **words) {
        directive.value = g_strdup(*(*words)++);
    }
    if (option && !option->is_flag && !directive.value) {
        directive.value = g_strdup("");
    }
    return directive;
}

static void directive_clear(void *data)
{
    g_free(((Directive *)data)->written);
    g_free(((Directive *)data)->value);
}

static bool add_line(GArray *directives, const char *rest, const Directive *place, GError **error)
{
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_shell_parse_argv(rest, NULL, &words, &cause)) {
        return place->is_comment || cause->code == G_SHELL_ERROR_EMPTY_STRING ||
               fail(error, ERROR_INPUT, "a quote is not closed");
    }
    for (char **next = words; *next;) {
        Directive directive = take_directive(&next);
        directive.line = place->line;
        directive.is_comment = place->is_comment;
        g_array_append_val(directives, directive);
    }
    return true;
}

GArray *sbatch_directives(const char *path, const char *text, GError **error)
{
    g_autoptr(GArray) directives = g_array_new(FALSE, FALSE, sizeof(Directive));
    g_array_set_clear_func(directives, directive_clear);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    bool is_past = false;
    for (int i = 0; lines[i]; i++) {
        const char *start = lines[i] + strspn(lines[i], " \t");
        is_past |= *start && *start != '#';
        Directive place = {.line = i + 1, .is_comment = is_past || start != lines[i]};
        if (g_str_has_prefix(start, MARK) &&
            !add_line(directives, start + strlen(MARK), &place, error)) {
            g_prefix_error(error, "%s:%d: ", path, place.line);
            return NULL;
        }
    }
    return g_steal_pointer(&directives);
}
