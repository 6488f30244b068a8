#pragma once

#include "api/http/request.h"

bool get_report(Request *request, GError **error);
