#pragma once

#include "api/http/request.h"

bool post_host(Request *request, GError **error);
bool delete_host(Request *request, GError **error);
