"""`sunward pack`, and through it the files that describe VMs."""

import csv
import json
import os
import subprocess
import tarfile
from collections import Counter
from pathlib import Path

import pytest

SUNWARD = os.environ.get("SUNWARD_BIN", Path(__file__).parents[2] / "build" / "sunward")
DATA = Path(os.environ.get("SUNWARD_DATA", "")).resolve()
needs_data = pytest.mark.skipif(
    not os.environ.get("SUNWARD_DATA"), reason="SUNWARD_DATA does not name the public data"
)

HEADER = "name,cpu_ghz,memory_gib"
TWO_VMS = f"{HEADER}\na,1,1\nb,1,1\n"
BITBRAINS_HEADER = (
    "Timestamp [ms];\tCPU cores;\tCPU capacity provisioned [MHZ];\tCPU usage [MHZ];\t"
    "Memory capacity provisioned [KB]\n"
)


@pytest.fixture
def pack(tmp_path):
    """Packs onto sites east and west. Returns the result and the rows, or else the message."""
    def run(files, vms=None, status=0, hosts=3, cores=2, memory_gib=8):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content)
        model = {"cores": cores, "memory_gib": memory_gib, "frequencies_ghz": [1.65],
                 "power_w": [1, 2]}
        sites = [
            {"name": name, "carbon": {"constant": 1}, "price": {"constant": 1},
             "cooling": {"pue": 1}, "hosts": [{"name": name, "model": "m", "count": hosts}]}
            for name in ("east", "west")
        ]
        workload = {"vms": vms or {"file": "vms.csv"}}
        scenario = {"server_models": {"m": model}, "sites": sites, "workload": workload}
        (tmp_path / "fleet.json").write_text(json.dumps(scenario))
        command = [SUNWARD, "pack", "fleet.json", "--json", "--placements", "out.csv"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert result.returncode == status, result.stderr
        if status:
            assert not (tmp_path / "out.csv").exists()
            return result.stderr
        with open(tmp_path / "out.csv") as file:
            return json.loads(result.stdout), {row["vm"]: row for row in csv.DictReader(file)}

    return run


def test_fills_hosts_exactly(pack):
    assert 1.1 + 1.1 + 1.1 > 2 * 1.65
    result, rows = pack({"vms.csv": HEADER + "\n" + "".join(f"v{i},1.1,1\n" for i in range(18))})
    assert result == {"hosts": 6, "lower_bound": 6, "vms": 18}
    assert set(Counter(row["host"] for row in rows.values()).values()) == {3}


def test_beats_first_fit_in_both_dimensions(pack):
    sizes = [(1.6, 1), (1.6, 1), (0.85, 3.5), (0.85, 3.5), (0.85, 3.5), (0.85, 3.5)]
    lines = "".join(f"v{i},{cpu},{memory}\n" for i, (cpu, memory) in enumerate(sizes))
    result, rows = pack({"vms.csv": f"{HEADER}\n{lines}"})
    assert result["hosts"] == 2
    assert rows["v0"]["host"] != rows["v1"]["host"]


def test_keeps_rules(pack):
    result, rows = pack({"vms.csv": f"""{HEADER},host,managed,pins,sites,affinity,anti_affinity
fixed,1,1,west-3,false,,,,
pinned,1,1,east-1,,east-2 east-3,,,
shop,1,1,,,,west,shop,
cart,1,1,,,,,shop,
web1,0.1,1,,,,,,web
web2,0.1,1,,,,,,web
"""})
    host = {name: row["host"] for name, row in rows.items()}
    assert result["hosts"] == 2
    assert host["fixed"] == host["shop"] == host["cart"] == "west-3"
    assert host["pinned"] in ("east-2", "east-3")
    assert host["web1"] != host["web2"]


def test_names_stay_text(pack):
    _, rows = pack({"vms.csv": f'{HEADER}\n"a,""b""",1,1\n=1+1,1,1\n'})
    assert set(rows) == {'a,"b"', "'=1+1"}


@pytest.mark.parametrize("content, message", [
    (f"{HEADER}\na,1,9\n", "the VM a needs 1 GHz and 9 GiB"),
    (HEADER + "\n" + "".join(f"v{i},2,1\n" for i in range(7)), "more than the fleet's 6 hosts"),
    (f"{HEADER},affinity,anti_affinity\na,1,1,g,x\nb,1,1,g,x\n", "affinity group g holds VMs"),
    (f"{HEADER}\na,1,1\na,1,1\n", 'vms.csv:3: name: the VM on line 2 is also "a"'),
    (f"{HEADER}\na,-1,1\n", "vms.csv:2: cpu_ghz: must be at least 0"),
    (f"{HEADER}\na,,1\n", "vms.csv:2: cpu_ghz: is required"),
    (f"{HEADER},host\na,1,1,north-1\n", 'vms.csv:2: host: "north-1" is not a host'),
    (f"{HEADER},sites\na,1,1,north\n", 'vms.csv:2: sites: "north" is not a site'),
    (f"{HEADER},colour\na,1,1,red\n", 'vms.csv:1: unknown column "colour"'),
    ("name,cpu_ghz\na,1\n", "vms.csv:1: the column memory_gib is required"),
    (f"{HEADER}\n", "vms.csv:1: lists no VM"),
])
def test_refuses_bad_vms(pack, content, message):
    assert message in pack({"vms.csv": content}, status=2)


@pytest.mark.parametrize("content, message", [
    ("time,a\n2030-01-01T00:00Z,1\n", 'usage.csv:1: the VM "b" has no column'),
    ("time,a,b\n2030-01-01T00:00Z,1,101\n", "usage.csv:2: b: must be from 0 to 100"),
    ("time,a,b\n2030-01-01T00:00Z,1,\n", "usage.csv:2: b: the first sample needs a value"),
    ("time,a,b\n2030-01-01T00:00Z,1,1\n2030-01-01T00:00Z,2,2\n", "usage.csv:3: time: line 2"),
])
def test_refuses_bad_usage(pack, content, message):
    files = {"vms.csv": TWO_VMS, "usage.csv": content}
    assert message in pack(files, {"file": "vms.csv", "usage": "usage.csv"}, status=2)


def test_sorts_usage_by_time(pack):
    usage = "time,b,a\n2030-01-01T00:05Z,,2\n2030-01-01T00:00Z,1,5%\n"
    _, rows = pack({"vms.csv": TWO_VMS, "u.csv": usage}, {"file": "vms.csv", "usage": "u.csv"})
    assert rows["a"]["time"] == "2030-01-01T00:00:00Z"


def test_reads_planetlab(pack):
    files = {"20110420/one_a": "1\n2\n", "20110420/two_b": "3\r\n4\r\n"}
    result, rows = pack(files, {"usage": "20110420"})
    assert (result["hosts"], rows["one_a"]["time"]) == (2, "2011-04-20T00:00:00Z")
    assert pack({}, {"usage": "20110420", "cpu_ghz": 1})[0]["hosts"] == 1


def test_names_the_line_of_a_bad_trace(pack):
    assert "day/one:2: a line" in pack({"day/one": "1\n2 3\n"}, {"usage": "day"}, status=2)


def test_reads_bitbrains(pack):
    row = "1376314800;\t1;\t1000.000;\t10.5;\t5242880.0\n"
    files = {"fast/1.csv": BITBRAINS_HEADER + row, "fast/2.csv": BITBRAINS_HEADER + row}
    result, rows = pack(files, {"usage": "fast"})
    assert (result["hosts"], rows["2"]["time"]) == (2, "2013-08-12T13:35:00Z")


def test_reads_bitbrains_in_capitals_and_milliseconds(pack):
    text = BITBRAINS_HEADER.upper() + "1376314800000;\t1;\t1000.000;\t10.5;\t5242880.0\n"
    for vms in ({"usage": "fast"}, {"file": "fast/1.CSV"}):
        assert pack({"fast/1.CSV": text}, vms)[1]["1"]["time"] == "2013-08-12T13:35:00Z"


def test_a_row_of_sums_is_no_vm(pack):
    vms = "name,cpu_ghz,memory_gib\na,1,1\nb,1.5,1\n"
    assert "vms.csv:4: \"Total\" is the sum" in pack({"vms.csv": vms + "Total,2.5,2\n"}, status=2)
    assert pack({"vms.csv": vms + "total,1,1\n"})[0]["vms"] == 3


def test_usage_in_fractions_is_not_taken_for_percent(pack):
    files = {"vms.csv": "name,cpu_ghz,memory_gib\na,1,1\n"}
    vms = {"file": "vms.csv", "usage": "usage.csv"}
    usage = "time;a\n2030-01-01T00:00Z;0,4{}\n".format
    assert "may be in fractions" in pack({**files, "usage.csv": usage("")}, vms, status=2)
    assert pack({**files, "usage.csv": usage(" %")}, vms)[0]["vms"] == 1


@needs_data
def test_reads_the_published_traces(pack, tmp_path):
    with tarfile.open(DATA / "vms" / "planetlab-20110303.tar.gz") as archive:
        archive.extractall(tmp_path)
    large = {"hosts": 20, "cores": 64, "memory_gib": 256}
    assert pack({}, {"usage": "20110303"}, **large)[0]["vms"] == 1052
    assert pack({}, {"usage": str(DATA / "vms" / "bitbrains-one-vm.csv")}, **large)[0]["vms"] == 1
    converted = {"file": str(DATA / "vms" / "bitbrains-vms.csv"),
                 "usage": str(DATA / "vms" / "bitbrains-usage.csv.gz")}
    assert pack({}, converted, **large)[0]["vms"] == 34
