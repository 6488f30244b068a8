#include "datacenter/agent/journal.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "models/codec_list.h"

/* The kernel applies a new limit a moment after the write, and shows the old one until then. */
#define SETTLING_S 2
#define ENTRY_LIMIT 1000000
#define PRIVATE_MODE 0600

typedef struct {
    char *path;
    double original;
    double value;
} Setting;

typedef struct {
    int pid;
    double start_ticks;
    int thread;
    char *original;
    char *cpus;
} Pin;

static const Field setting_fields[] = {
    {FIELD(Setting, path, FIELD_TEXT), .required = true},
    {FIELD(Setting, original, FIELD_NUMBER), .required = true, .max = 1e15},
    {0},
};
static const Field pin_fields[] = {
    {FIELD(Pin, pid, FIELD_INT), .required = true, .min = 1, .max = G_MAXINT},
    {FIELD(Pin, start_ticks, FIELD_NUMBER), .required = true, .max = 1e15},
    {FIELD(Pin, thread, FIELD_INT), .required = true, .min = 1, .max = G_MAXINT},
    {FIELD(Pin, original, FIELD_TEXT), .required = true},
    {FIELD(Pin, cpus, FIELD_TEXT), .required = true},
    {0},
};
static const Setting blank_setting;
static const Pin blank_pin;
static const ListType setting_list = {setting_fields, &blank_setting, sizeof(Setting), ENTRY_LIMIT};
static const ListType pin_list = {pin_fields, &blank_pin, sizeof(Pin), ENTRY_LIMIT};

typedef struct {
    int64_t value;
    double until_s;
} Restored;

struct Journal {
    char *path;
    char *boot;
    GArray *settings;
    guint stuck;          /* so many of the first settings could not be undone */
    GArray *pins;         /* those of one process are together */
    GHashTable *restored; /* by path */
};

static cpu_set_t set_of(const char *list)
{
    cpu_set_t set = {0};
    cpu_set_add_list(&set, list);
    return set;
}

bool journal_is_empty(const Journal *journal)
{
    return journal->settings->len + journal->pins->len == 0;
}

static bool save(const Journal *journal, GError **error)
{
    if (journal_is_empty(journal)) {
        unlink(journal->path);
        return true;
    }
    json_auto_t *json = json_pack("{s:s, s:o, s:o}", "boot", journal->boot, "settings",
                                  codec_encode_list(&setting_list, journal->settings), "pins",
                                  codec_encode_list(&pin_list, journal->pins));
    g_autofree char *text = json_dumps(json, JSON_STYLE);
    return g_file_set_contents_full(journal->path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                    PRIVATE_MODE, error);
}

/* A thread that began meanwhile has inherited a pin, and gets that pin's original. One that
 * someone else has moved stays where they put it. */
static void unpin_thread(const GuestThread *thread, const Pin *pins, const Pin *end)
{
    g_autofree char *present = cpu_set_to_list(&thread->cpus);
    const Pin *inherited = NULL;
    const Pin *own = NULL;
    for (const Pin *pin = pins; pin < end; pin++) {
        own = pin->thread == thread->id ? pin : own;
        inherited = !inherited && strcmp(pin->cpus, present) == 0 ? pin : inherited;
    }
    const Pin *pin = own ? own : inherited;
    if (pin && strcmp(pin->cpus, present) == 0) {
        cpu_set_t original = set_of(pin->original);
        if (sched_setaffinity(thread->id, sizeof original, &original) != 0 && errno != ESRCH) {
            g_warning("cannot give thread %d its CPUs back: %s", thread->id, g_strerror(errno));
        }
    }
}

static void unpin(GArray *pins)
{
    for (guint first = 0, next = 0; first < pins->len; first = next) {
        const Pin *pin = &g_array_index(pins, Pin, first);
        while (next < pins->len && g_array_index(pins, Pin, next).pid == pin->pid) {
            next++;
        }
        if ((double)process_start_ticks(pin->pid) == pin->start_ticks) {
            g_autoptr(GArray) threads = guest_threads(pin->pid);
            for (guint i = 0; i < threads->len; i++) {
                unpin_thread(&g_array_index(threads, GuestThread, i), pin, pin + (next - first));
            }
        }
    }
    for (guint i = 0; i < pins->len; i++) {
        codec_clear(pin_fields, &g_array_index(pins, Pin, i));
    }
    g_array_set_size(pins, 0);
}

void journal_undo(Journal *journal)
{
    if (journal_is_empty(journal)) {
        return;
    }
    for (guint i = journal->settings->len; i-- > 0;) {
        Setting *setting = &g_array_index(journal->settings, Setting, i);
        g_autoptr(GError) error = NULL;
        int64_t original = (int64_t)setting->original;
        if (kernel_write(setting->path, original, &error)) {
            Restored restored = {original, uptime_s() + SETTLING_S};
            g_hash_table_replace(journal->restored, setting->path,
                                 g_memdup2(&restored, sizeof restored));
            g_array_remove_index(journal->settings, i);
        } else if (i >= journal->stuck) {
            g_warning("cannot restore a setting, and will keep trying: %s", error->message);
        }
    }
    journal->stuck = journal->settings->len;
    unpin(journal->pins);
    save(journal, NULL);
}

static bool load(Journal *journal, GError **error)
{
    /* A power cut can leave the file empty, and has reset the settings too. */
    json_auto_t *json = json_load_file(journal->path, 0, NULL);
    if (g_strcmp0(json_string_value(json_object_get(json, "boot")), journal->boot) != 0) {
        return true;
    }
    return codec_decode_list(&setting_list, json_object_get(json, "settings"), journal->path,
                             journal->settings, error) &&
           codec_decode_list(&pin_list, json_object_get(json, "pins"), journal->path, journal->pins,
                             error);
}

static void release(Journal *journal)
{
    codec_free_list(&setting_list, journal->settings);
    codec_free_list(&pin_list, journal->pins);
    g_hash_table_unref(journal->restored);
    g_free(journal->path);
    g_free(journal->boot);
    g_free(journal);
}

Journal *journal_open(const char *path, GError **error)
{
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){
        .path = g_strdup(path),
        .boot = kernel_text("/proc/sys/kernel/random", "boot_id"),
        .settings = g_array_new(FALSE, FALSE, sizeof(Setting)),
        .pins = g_array_new(FALSE, FALSE, sizeof(Pin)),
        .restored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    if (!(journal->boot || fail(error, ERROR_FAILED, "cannot read the boot's id from /proc")) ||
        !load(journal, error)) {
        release(journal);
        return NULL;
    }
    journal_undo(journal);
    return journal;
}

void journal_free(Journal *journal)
{
    if (journal) {
        journal_undo(journal);
        release(journal);
    }
}

int64_t journal_original(Journal *journal, const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    for (guint i = 0; i < journal->settings->len; i++) {
        const Setting *setting = &g_array_index(journal->settings, Setting, i);
        if (strcmp(setting->path, path) == 0) {
            return (int64_t)setting->original;
        }
    }
    const Restored *restored = g_hash_table_lookup(journal->restored, path);
    return restored && uptime_s() < restored->until_s ? restored->value
                                                      : kernel_number(directory, name);
}

void journal_plan_setting(Journal *journal, const char *directory, const char *name, int64_t value)
{
    Setting setting = {g_build_filename(directory, name, NULL),
                       (double)journal_original(journal, directory, name), (double)value};
    g_array_append_val(journal->settings, setting);
}

void journal_plan_pin(Journal *journal, const Guest *guest, const GuestThread *thread,
                      const cpu_set_t *cpus)
{
    Pin pin = {guest->pid, (double)guest->start_ticks, thread->id, cpu_set_to_list(&thread->cpus),
               cpu_set_to_list(cpus)};
    g_array_append_val(journal->pins, pin);
}

static void forget_settings_from(Journal *journal, guint first)
{
    for (guint i = first; i < journal->settings->len; i++) {
        g_free(g_array_index(journal->settings, Setting, i).path);
    }
    g_array_set_size(journal->settings, first);
}

/* Pins come first, so that no other VM is on a core by the time that it slows. `written` counts the
 * settings that need undoing. */
static bool apply(Journal *journal, guint *written, GError **error)
{
    for (guint i = *written; i < journal->settings->len; i++) {
        const Setting *setting = &g_array_index(journal->settings, Setting, i);
        if (setting->original < 0) {
            return fail(error, ERROR_FAILED, "cannot read %s", setting->path);
        }
    }
    if (!save(journal, error)) {
        return false;
    }
    for (guint i = 0; i < journal->pins->len; i++) {
        const Pin *pin = &g_array_index(journal->pins, Pin, i);
        cpu_set_t cpus = set_of(pin->cpus);
        if (sched_setaffinity(pin->thread, sizeof cpus, &cpus) != 0 && errno != ESRCH) {
            return fail(error, ERROR_FAILED, "cannot pin thread %d: %s", pin->thread,
                        g_strerror(errno));
        }
    }
    for (; *written < journal->settings->len; ++*written) {
        const Setting *setting = &g_array_index(journal->settings, Setting, *written);
        if (!kernel_write(setting->path, (int64_t)setting->value, error)) {
            return false;
        }
    }
    return true;
}

bool journal_commit(Journal *journal, GError **error)
{
    guint written = journal->stuck;
    if (apply(journal, &written, error)) {
        return true;
    }
    forget_settings_from(journal, written);
    journal_undo(journal);
    save(journal, NULL);
    return false;
}

bool journal_pins_moved(const Journal *journal)
{
    for (guint i = 0; i < journal->pins->len; i++) {
        const Pin *pin = &g_array_index(journal->pins, Pin, i);
        cpu_set_t pinned = set_of(pin->cpus);
        cpu_set_t present;
        if (sched_getaffinity(pin->thread, sizeof present, &present) == 0 &&
            !CPU_EQUAL(&present, &pinned)) {
            return true;
        }
    }
    return false;
}
