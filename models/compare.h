#pragma once

/* -1, 0 or 1, for sorting numbers of any type. Evaluates its arguments twice. */
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))
