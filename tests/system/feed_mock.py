"""A local stand-in for the data services, and replies in their forms."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

HOUR = 3600
DE_LU = "10Y1001A1001A82H"


def this_hour():
    return int(time.time()) // HOUR * HOUR


def stamp(seconds, form="%Y-%m-%dT%H:%M:%SZ"):
    return time.strftime(form, time.gmtime(seconds))


def minutes(seconds):
    return stamp(seconds, "%Y-%m-%dT%H:%MZ")


@dataclass
class Call:
    case: str
    path: str
    query: dict
    headers: dict


@dataclass
class Answer:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class FeedMock:
    """Each case has an address of its own, and a function from a Call to a body or an Answer."""

    def __init__(self):
        self.cases = {}
        self.calls = []
        self.closing = threading.Event()
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                target = urlsplit(self.path)
                case, _, path = target.path[1:].partition("/")
                call = Call(case, f"/{path}", dict(parse_qsl(target.query)), dict(self.headers))
                mock.calls.append(call)
                answer = mock.cases[case](call)
                answer = answer if isinstance(answer, Answer) else Answer(answer)
                body = answer.body
                body = json.dumps(body) if isinstance(body, dict) else body
                body = body.encode() if isinstance(body, str) else body
                try:
                    self.send_response(answer.status)
                    for name, value in {**answer.headers, "Content-Length": len(body)}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body)
                except ConnectionError:
                    pass

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.05,)).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def feed(self, case, service, respond, **settings):
        """A signal's setting."""
        self.cases[case] = respond
        url = f"http://127.0.0.1:{self.server.server_port}/{case}"
        return {"feed": {"service": service, "url": url, **settings}}

    def calls_to(self, case):
        return [call for call in self.calls if call.case == case]

    def hang(self, _):
        self.closing.wait()
        return {}


def electricity_maps(key, start, values, zone="DE", basis="direct"):
    items = [{"datetime": stamp(start + i * HOUR, "%Y-%m-%dT%H:%M:%S.000Z"),
              "carbonIntensity": value} for i, value in enumerate(values)]
    if key != "forecast":
        items = [{**item, "zone": zone, "emissionFactorType": basis, "isEstimated": False}
                 for item in items]
    return {"zone": zone, key: items}


def watttime(start, values, forecast=False):
    meta = {"region": "CAISO_NORTH", "signal_type": "co2_moer", "units": "lbs_co2_per_mwh",
            "data_point_period_seconds": 300}
    return {"data": [{"point_time": stamp(start + i * 300), "value": value}
                     for i, value in enumerate(values)],
            "meta": {**meta, "generated_at": stamp(start)} if forecast else meta}


def neso(start, intensities):
    """`intensities` are pairs of forecast and actual."""
    return {"data": [{"from": minutes(start + i * 1800), "to": minutes(start + (i + 1) * 1800),
                      "intensity": {"forecast": forecast, "actual": actual, "index": "low"}}
                     for i, (forecast, actual) in enumerate(intensities)]}


def energy_charts(start, step_s, **columns):
    count = len(next(iter(columns.values())))
    return {"unix_seconds": [start + i * step_s for i in range(count)], **columns,
            "license_info": "CC BY 4.0", "deprecated": False}


def entsoe_series(start, count, step_minutes, prices, sequence=1):
    """`prices` are by position."""
    points = "".join(f"<Point><position>{position}</position><price.amount>{price}</price.amount>"
                     "</Point>" for position, price in prices.items())
    auction = "classificationSequence_AttributeInstanceComponent.position"
    return (f"<TimeSeries><in_Domain.mRID>{DE_LU}</in_Domain.mRID>"
            "<currency_Unit.name>EUR</currency_Unit.name>"
            "<price_Measure_Unit.name>MWH</price_Measure_Unit.name>"
            f"<{auction}>{sequence}</{auction}><curveType>A03</curveType><Period><timeInterval>"
            f"<start>{minutes(start)}</start>"
            f"<end>{minutes(start + count * step_minutes * 60)}</end>"
            f"</timeInterval><resolution>PT{step_minutes}M</resolution>{points}</Period>"
            "</TimeSeries>")


def entsoe(*series):
    return f"<Publication_MarketDocument>{''.join(series)}</Publication_MarketDocument>"


def entsoe_refusal(text):
    return ("<Acknowledgement_MarketDocument><Reason><code>999</code>"
            f"<text>{text}</text></Reason></Acknowledgement_MarketDocument>")


def open_meteo(start, temperatures):
    return {"utc_offset_seconds": 0, "hourly_units": {"temperature_2m": "°C"},
            "hourly": {"time": [start + i * HOUR for i in range(len(temperatures))],
                       "temperature_2m": temperatures,
                       "relative_humidity_2m": [60] * len(temperatures)}}
