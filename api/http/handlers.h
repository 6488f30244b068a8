/* What the table in routes.c points to. */
#pragma once

#include "api/http/request.h"

/* submit.c */
bool prepare_job(Request *request, GError **error);
bool commit_jobs(Request *const *requests, size_t count, GError **error);
bool post_job(Request *request, GError **error);

/* jobs.c */
bool get_jobs(Request *request, GError **error);
bool get_job(Request *request, GError **error);
bool delete_job(Request *request, GError **error);
bool get_explanation(Request *request, GError **error);

/* logs.c */
bool get_logs(Request *request, GError **error);

/* sites.c */
bool get_sites(Request *request, GError **error);

/* hosts.c */
bool get_hosts(Request *request, GError **error);
bool get_host(Request *request, GError **error);
bool patch_host(Request *request, GError **error);

/* host_reports.c */
#define REPORT_LIMIT_BYTES ((size_t)16 * 1024 * 1024)
bool commit_reports(Request *const *requests, size_t count, GError **error);

/* server_models.c */
bool get_server_models(Request *request, GError **error);

/* vms.c */
bool get_vms(Request *request, GError **error);
bool get_vm(Request *request, GError **error);
bool patch_vm(Request *request, GError **error);

/* migrations.c */
bool get_migrations(Request *request, GError **error);
bool post_migration(Request *request, GError **error);
bool get_migration(Request *request, GError **error);
bool delete_migration(Request *request, GError **error);
bool purge_migration(Request *request, GError **error);

/* balancer.c */
bool get_plans(Request *request, GError **error);
bool get_plan(Request *request, GError **error);
bool approve_plan(Request *request, GError **error);
bool reject_plan(Request *request, GError **error);
bool get_balancer(Request *request, GError **error);
bool patch_balancer(Request *request, GError **error);

/* dashboard.c */
bool get_carbon(Request *request, GError **error);
bool get_profit(Request *request, GError **error);

/* projects.c */
bool get_projects(Request *request, GError **error);
bool get_project(Request *request, GError **error);

/* reservations.c */
bool get_reservations(Request *request, GError **error);
bool post_reservation(Request *request, GError **error);
bool get_reservation(Request *request, GError **error);
bool delete_reservation(Request *request, GError **error);

/* Whether the reservation that the job names exists, and admits it. It needs the database. */
bool reservation_check_job(const Request *request, const JobSpec *spec, GError **error);

/* policy.c */
bool get_policy(Request *request, GError **error);
bool patch_policy(Request *request, GError **error);

/* tokens.c */
bool get_tokens(Request *request, GError **error);
bool post_token(Request *request, GError **error);
bool delete_token(Request *request, GError **error);
bool get_caller(Request *request, GError **error);

/* auditor.c */
bool get_audit(Request *request, GError **error);

/* metrics.c */
bool get_metrics(Request *request, GError **error);
bool get_status(Request *request, GError **error);

/* streams.c */
bool get_events(Request *request, GError **error);

/* emissions.c */
bool get_emissions(Request *request, GError **error);
bool get_best_emissions(Request *request, GError **error);
bool get_average_emissions(Request *request, GError **error);
bool post_average_emissions(Request *request, GError **error);
bool get_locations(Request *request, GError **error);

/* emissions_forecast.c */
bool get_emissions_forecasts(Request *request, GError **error);
bool post_emissions_forecasts(Request *request, GError **error);

/* service.c */
bool get_health(Request *request, GError **error);
bool get_openapi(Request *request, GError **error);
