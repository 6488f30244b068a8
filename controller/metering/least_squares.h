/* Linear regression that minimises relative errors, so that small values count as much as large. */
#pragma once

#include <glib.h>

#define REGRESSION_COLUMN_LIMIT 20

typedef struct {
    double values[REGRESSION_COLUMN_LIMIT];
    double target; /* above zero */
} RegressionRow;

/* Fits the columns whose bits are set in `columns`, and sets the other coefficients to zero.
 * Returns the sum of squared relative errors, or INFINITY if the rows cannot tell the columns apart
 * or one has an unknown value. */
double least_squares(const RegressionRow *rows, int count, unsigned columns,
                     double coefficients[REGRESSION_COLUMN_LIMIT]);

/* Adds candidates to `columns`, best first, while each explains more than chance would. */
unsigned select_columns(const RegressionRow *rows, int count, unsigned columns,
                        unsigned candidates);

double regression_predict(const RegressionRow *row,
                          const double coefficients[REGRESSION_COLUMN_LIMIT]);
