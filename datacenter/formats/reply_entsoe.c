/* Day-ahead prices from the ENTSO-E Transparency Platform. */
#include "datacenter/formats/reply_parts.h"

#include <libxml/parser.h>
#include <math.h>
#include <string.h>

#include "datacenter/formats/number.h"

#define INTERVAL_COUNT_LIMIT 2000000
#define DAY_AHEAD "A01"
#define REPEATS_OMITTED_POINTS "A03"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlParserCtxt, xmlFreeParserCtxt)

static bool is_named(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

/* The first element of this name among `node` and its later siblings. */
static xmlNode *first_from(xmlNode *node, const char *name)
{
    while (node && !is_named(node, name)) {
        node = node->next;
    }
    return node;
}

static xmlNode *child(const xmlNode *parent, const char *name)
{
    return parent ? first_from(parent->children, name) : NULL;
}

static xmlNode *next_alike(const xmlNode *node)
{
    return first_from(node->next, (const char *)node->name);
}

/* Trimmed in place. `fallback` stands for a child that is absent or empty. */
static const char *text_of(const xmlNode *parent, const char *name, const char *fallback)
{
    const xmlNode *node = child(parent, name);
    bool has_text = node && node->children && node->children->type == XML_TEXT_NODE;
    return has_text ? g_strstrip((char *)node->children->content) : fallback;
}

/* Such as PT15M or PT1H. Returns 0 for anything else. */
static Time parse_resolution(const char *text)
{
    double count = 0;
    const char *unit = g_str_has_prefix(text, "PT") ? number_scan(text + 2, &count) : NULL;
    double seconds = count * (g_strcmp0(unit, "M") == 0 ? MINUTE_S : 0) +
                     count * (g_strcmp0(unit, "H") == 0 ? HOUR_S : 0);
    return seconds >= MINUTE_S && seconds <= DAY_S ? (Time)seconds : 0;
}

static bool place_points(const xmlNode *period, Sample *samples, Time count, GError **error)
{
    for (xmlNode *point = child(period, "Point"); point; point = next_alike(point)) {
        gint64 position;
        if (!g_ascii_string_to_signed(text_of(point, "position", ""), 10, 1, count, &position,
                                      NULL) ||
            !number_parse(text_of(point, "price.amount", ""), '.',
                          &samples[position - 1].point.value)) {
            return fail(error, ERROR_INPUT,
                        "line %ld: a Point needs a position from 1 to %" G_GINT64_FORMAT
                        " and a number as price.amount",
                        xmlGetLineNo(point), count);
        }
        samples[position - 1].line = xmlGetLineNo(point);
    }
    return true;
}

static bool add_period(const xmlNode *period, bool repeats, GArray *all, GError **error)
{
    const xmlNode *interval = child(period, "timeInterval");
    Time start;
    Time end;
    if (!time_parse(text_of(interval, "start", ""), NULL, &start, error) ||
        !time_parse(text_of(interval, "end", ""), NULL, &end, error)) {
        g_prefix_error(error, "line %ld: ", xmlGetLineNo(period));
        return false;
    }
    Time step_s = parse_resolution(text_of(period, "resolution", ""));
    Time count = step_s ? (end - start) / step_s : 0;
    if (count < 1 || all->len + count > INTERVAL_COUNT_LIMIT) {
        return fail(error, ERROR_INPUT,
                    "line %ld: a Period needs a resolution such as PT15M and an end after its "
                    "start, and a reply holds at most %d intervals",
                    xmlGetLineNo(period), INTERVAL_COUNT_LIMIT);
    }
    g_array_set_size(all, all->len + count);
    Sample *samples = &g_array_index(all, Sample, all->len - count);
    for (Time i = 0; i < count; i++) {
        samples[i] = (Sample){.point = {start + i * step_s, start + (i + 1) * step_s, NAN, false},
                              .line = xmlGetLineNo(period)};
    }
    if (!place_points(period, samples, count, error)) {
        return false;
    }
    for (Time i = 1; repeats && i < count; i++) {
        if (isnan(samples[i].point.value)) {
            samples[i].point.value = samples[i - 1].point.value;
        }
    }
    return true;
}

/* Germany and Austria have a second, local auction, and some zones have intraday ones. */
static bool is_main_auction(const xmlNode *series)
{
    const char *sequence =
        text_of(series, "classificationSequence_AttributeInstanceComponent.position", "1");
    return strcmp(sequence, "1") == 0 &&
           strcmp(text_of(series, "contract_MarketAgreement.type", DAY_AHEAD), DAY_AHEAD) == 0;
}

static bool add_series(const xmlNode *series, Reply *reply, GError **error)
{
    const char *zone = text_of(series, "in_Domain.mRID", NULL);
    g_autofree char *unit = g_strconcat(text_of(series, "currency_Unit.name", "EUR"), "/",
                                        text_of(series, "price_Measure_Unit.name", "MWH"), NULL);
    if (!reply->unit) {
        reply->unit = g_strdup(unit);
        reply->zone = g_strdup(zone);
    }
    if (strcmp(reply->unit, unit) != 0 || g_strcmp0(reply->zone, zone) != 0) {
        return fail(error, ERROR_INPUT, "line %ld: the reply mixes zones or units; ask for one",
                    xmlGetLineNo(series));
    }
    bool repeats = strcmp(text_of(series, "curveType", ""), REPEATS_OMITTED_POINTS) == 0;
    for (xmlNode *period = child(series, "Period"); period; period = next_alike(period)) {
        if (!add_period(period, repeats, reply->samples, error)) {
            return false;
        }
    }
    return true;
}

static bool add_document(const xmlNode *root, Reply *reply, GError **error)
{
    bool refused = is_named(root, "Acknowledgement_MarketDocument");
    if (!refused && !is_named(root, "Publication_MarketDocument")) {
        return fail(error, ERROR_INPUT, "this is <%s>, not a price document of ENTSO-E",
                    root->name);
    }
    reply->provenance.service = "ENTSO-E";
    reply->kind = SIGNAL_PRICE;
    if (refused) {
        const xmlNode *reason = child(root, "Reason");
        g_autofree char *text = g_strescape(text_of(reason, "text", "no reason"), "\"");
        return fail(error, ERROR_INPUT, REPLY_COMPLAINT "%.500s", text);
    }
    Time issued_at;
    if (time_parse(text_of(root, "createdDateTime", ""), NULL, &issued_at, NULL)) {
        reply->provenance.issued_at = issued_at;
    }
    for (xmlNode *series = child(root, "TimeSeries"); series; series = next_alike(series)) {
        if (is_main_auction(series) && !add_series(series, reply, error)) {
            return false;
        }
    }
    return reply->unit || fail(error, ERROR_INPUT,
                               "the reply holds no series of the day-ahead auction, sequence 1");
}

bool reply_parse_entsoe(const char *text, Reply *reply, GError **error)
{
    xmlInitParser();
    g_autoptr(xmlParserCtxt) parser = xmlNewParserCtxt();
    g_autoptr(xmlDoc) document =
        xmlCtxtReadDoc(parser, (const xmlChar *)text, NULL, "UTF-8",
                       XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                           XML_PARSE_NODICT | XML_PARSE_NOCDATA | XML_PARSE_BIG_LINES);
    if (!document) {
        const xmlError *problem = xmlCtxtGetLastError(parser);
        return fail(error, ERROR_INPUT, "line %d is not valid XML: %.*s", problem->line,
                    (int)strcspn(problem->message, "\n"), problem->message);
    }
    return add_document(xmlDocGetRootElement(document), reply, error);
}
