/* A job as the API shows it. Its spec is copied as it is stored, without being parsed. */
#pragma once

#include "api/http/sheet.h"

/* The members of the document, into an object that is open. */
void sheet_job(Sheet *sheet, const JobRecord *record, const Fleet *fleet);

bool reply_job(Request *request, unsigned status, const JobRecord *record);
