/* How fast each reader loads a generated, gzipped file, against only unpacking the same file. */
#include <glib/gstdio.h>
#include <stdio.h>
#include <time.h>
#include <zlib.h>

#include "datacenter/formats/file.h"
#include "datacenter/formats/jobs.h"
#include "datacenter/formats/signal.h"

#define START 1893456000
#define WIDE_COLUMNS 1000
#define REPEATS 5

typedef struct {
    const char *name;
    int rows;
    void (*write_row)(gzFile file, int row, GRand *random); /* row -1 is the header */
    bool (*read)(char *path, GError **error);
} Format;

static void write_swf(gzFile file, int row, GRand *random)
{
    int run_s = g_rand_int_range(random, 1, DAY_S);
    int tasks = g_rand_int_range(random, 1, 64);
    gzprintf(file, "%s%7d %9d 0 %6d %4d -1 -1 %4d %6d -1 1 7 7 -1 -1 -1 -1 -1\n",
             row < 0 ? ";" : "", row, row * MINUTE_S, run_s, tasks, tasks, 2 * run_s);
}

static void write_job(gzFile file, int row, GRand *random)
{
    if (row < 0) {
        gzputs(file, "name,submit,runtime_s,tasks,deadline,cpu_bound\n");
        return;
    }
    gzprintf(file, "j%d,%s,%d,4,%s,0.8\n", row, time_format(START + row).text,
             g_rand_int_range(random, 1, DAY_S), time_format(START + DAY_S + row).text);
}

static void write_price(gzFile file, int row, GRand *random)
{
    if (row < 0) {
        gzputs(file, "time,Price (EUR/MWh)\n");
        return;
    }
    gzprintf(file, "%s,%.2f\n", time_format(START + row * 5 * MINUTE_S).text,
             g_rand_double_range(random, 0, 200));
}

static void write_wide(gzFile file, int row, GRand *random)
{
    for (int column = 0; column < WIDE_COLUMNS; column++) {
        gzprintf(file, "%s%d%c", row < 0 ? "vm" : "",
                 row < 0 ? column : g_rand_int_range(random, 0, 100),
                 column + 1 < WIDE_COLUMNS ? ',' : '\n');
    }
}

static bool read_text(char *path, GError **error)
{
    g_autofree char *text = file_read_text(path, DATA_FILE_LIMIT_MIB, error);
    return text != NULL;
}

static bool read_jobs(char *path, GError **error)
{
    g_autoptr(Workload) workload = jobs_load(&(JobsSettings){.file = path, .start = START}, error);
    return workload != NULL;
}

static bool read_prices(char *path, GError **error)
{
    const SignalSettings settings = {.kind = SIGNAL_PRICE, .file = path, .exchange_rate = 1};
    g_autoptr(Series) series = signal_load(&settings, NULL, &(Provenance){0}, error);
    return series != NULL;
}

static bool read_numbers(char *path, GError **error)
{
    g_autoptr(CsvTable) table = csv_table_read(path, NULL, error);
    bool read = table != NULL;
    for (int cell = 0; read && cell < csv_table_rows(table) * WIDE_COLUMNS; cell++) {
        double number;
        read = csv_table_number(table, cell / WIDE_COLUMNS, cell % WIDE_COLUMNS, &number, error);
    }
    return read;
}

static double best_cpu_s(bool (*read)(char *, GError **), char *path)
{
    double best_s = G_MAXDOUBLE;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        g_autoptr(GError) error = NULL;
        clock_t start = clock();
        if (!read(path, &error)) {
            g_error("%s", error->message);
        }
        double cpu_s = (double)(clock() - start) / CLOCKS_PER_SEC;
        best_s = MIN(best_s, cpu_s);
    }
    return best_s;
}

int main(void)
{
    const Format formats[] = {
        {"jobs.swf.gz", 300000, write_swf, read_jobs},
        {"jobs.csv.gz", 100000, write_job, read_jobs},
        {"prices.csv.gz", YEAR_S / (5 * MINUTE_S), write_price, read_prices},
        {"wide.csv.gz", 2000, write_wide, read_numbers},
    };
    g_autofree char *folder = g_dir_make_tmp("sunward-XXXXXX", NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    printf("%-14s %8s %8s %12s %12s\n", "file", "rows", "CPU ms", "rows/CPU s", "x unpacking");
    for (const Format *format = formats; format < formats + G_N_ELEMENTS(formats); format++) {
        g_autofree char *path = g_build_filename(folder, format->name, NULL);
        gzFile file = gzopen(path, "wb");
        for (int row = -1; row < format->rows; row++) {
            format->write_row(file, row, random);
        }
        gzclose(file);
        double cpu_s = best_cpu_s(format->read, path);
        printf("%-14s %8d %8.1f %12.0f %12.1f\n", format->name, format->rows, cpu_s * 1e3,
               format->rows / cpu_s, cpu_s / best_cpu_s(read_text, path));
        g_remove(path);
    }
    return g_rmdir(folder);
}
