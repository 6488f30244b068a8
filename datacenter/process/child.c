#include "datacenter/process/child.h"

#include <signal.h>
#include <unistd.h>

void add_word(GStrvBuilder *words, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *word = g_strdup_vprintf(format, values);
    va_end(values);
    g_strv_builder_add(words, word);
}

void detach_child(G_GNUC_UNUSED void *unused)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    setsid();
}
