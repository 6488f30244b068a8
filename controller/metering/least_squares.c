#include "controller/metering/least_squares.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

#define RANK_TOLERANCE 1e-6
#define NOISE_FLOOR 1e-10 /* of a squared relative error; nothing below it is worth a column */
#define SPARE_ROWS 2

double regression_predict(const RegressionRow *row,
                          const double coefficients[REGRESSION_COLUMN_LIMIT])
{
    double sum = 0;
    for (int column = 0; column < REGRESSION_COLUMN_LIMIT; column++) {
        sum += coefficients[column] == 0 ? 0 : coefficients[column] * row->values[column];
    }
    return sum;
}

/* Fills a column of the matrix to a length of one, and returns what it was divided by. */
static double fill_column(const RegressionRow *rows, int count, int column, double *cells)
{
    double squares = 0;
    for (int i = 0; i < count; i++) {
        cells[i] = rows[i].values[column] / rows[i].target;
        squares += cells[i] * cells[i];
    }
    double length = sqrt(squares);
    for (int i = 0; i < count; i++) {
        cells[i] /= length;
    }
    return length;
}

double least_squares(const RegressionRow *rows, int count, unsigned columns,
                     double coefficients[REGRESSION_COLUMN_LIMIT])
{
    memset(coefficients, 0, REGRESSION_COLUMN_LIMIT * sizeof *coefficients);
    int width = __builtin_popcount(columns);
    if (count < width) {
        return INFINITY;
    }
    g_autofree double *matrix = g_new(double, (size_t)count *(width + 1));
    double *solution = matrix + (size_t)count * width;
    double lengths[REGRESSION_COLUMN_LIMIT] = {0};
    for (int column = 0, used = 0; column < REGRESSION_COLUMN_LIMIT; column++) {
        if (columns >> column & 1) {
            lengths[column] = fill_column(rows, count, column, matrix + (size_t)count * used++);
            if (!(lengths[column] > 0)) {
                return INFINITY;
            }
        }
    }
    for (int i = 0; i < count; i++) {
        solution[i] = 1;
    }
    lapack_int pivots[REGRESSION_COLUMN_LIMIT] = {0};
    lapack_int rank = 0;
    if (LAPACKE_dgelsy(LAPACK_COL_MAJOR, count, width, 1, matrix, count, solution, count, pivots,
                       RANK_TOLERANCE, &rank) != 0 ||
        rank < width) {
        return INFINITY;
    }
    for (int column = 0, used = 0; column < REGRESSION_COLUMN_LIMIT; column++) {
        coefficients[column] = columns >> column & 1 ? solution[used++] / lengths[column] : 0;
    }
    double squares = 0;
    for (int i = 0; i < count; i++) {
        double miss = regression_predict(&rows[i], coefficients) / rows[i].target - 1;
        squares += miss * miss;
    }
    return squares;
}

/* The Bayesian information criterion; lower is better. */
static double score(const RegressionRow *rows, int count, unsigned columns)
{
    double coefficients[REGRESSION_COLUMN_LIMIT];
    double squares = least_squares(rows, count, columns, coefficients);
    return count * log(squares / count + NOISE_FLOOR) + __builtin_popcount(columns) * log(count);
}

unsigned select_columns(const RegressionRow *rows, int count, unsigned columns, unsigned candidates)
{
    double best_score = score(rows, count, columns);
    while (__builtin_popcount(columns) + SPARE_ROWS < count) {
        unsigned best = columns;
        for (int column = 0; column < REGRESSION_COLUMN_LIMIT; column++) {
            unsigned tried = columns | (candidates & 1U << column);
            double tried_score = tried == columns ? INFINITY : score(rows, count, tried);
            if (tried_score < best_score) {
                best_score = tried_score;
                best = tried;
            }
        }
        if (best == columns) {
            break;
        }
        columns = best;
    }
    return columns;
}
