import json
import os
import re
import shlex
import signal
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import httpx

from tests.servers import wait_until


def test_everything_that_the_demo_prints_works_until_ctrl_c(tmp_path):
    environment = os.environ | {
        "TMPDIR": str(tmp_path),
        "SUREFIX_DATABASE_URL": f"sqlite:///{tmp_path}/real.db",
    }
    command = [sys.executable, "-m", "surefix.cli", "demo", "--seconds", "120"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as demo:
        try:
            output = ""
            for line in demo.stdout:
                output += line
                if "Ctrl-C" in line:
                    break
            check_fixes(output)
            check_curl_line(output)
            check_events(output)
            check_links(output)
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert list(tmp_path.iterdir()) == []


def check_fixes(output):
    errors_m = [float(error) for error in re.findall(r"\) +([\d.]+) m +[\d.]+ m", output)]
    assert len(errors_m) >= 5, output
    assert sorted(errors_m)[2] < 1.5


def check_curl_line(output):
    _, url, *options = shlex.split(re.search("curl .*", output)[0])
    headers = dict(header.split(": ") for header in options[1:-2:2])
    fix = httpx.post(url, headers=headers, json=json.loads(options[-1]), trust_env=False).json()
    assert (fix["status"], fix["point"]["floor"]) == ("ok", 0)
    assert fix["zone"] and fix["wgs84"]


def check_events(output):
    assert len(re.findall(r"^  (enter|exit) +\w+ +floor \d  \w", output, re.MULTILINE)) >= 4, output
    _, url, _, authorization, _ = shlex.split(re.search(r"curl \S+/events .*", output)[0])
    with httpx.stream("GET", url, headers=[authorization.split(": ")], timeout=30, trust_env=False) as stream:
        line = next(line for line in stream.iter_lines() if line.startswith("data: "))
    assert json.loads(line.removeprefix("data: "))["type"] in ("enter", "exit")


def check_links(output):
    url, code, site = re.search(r"(\S+)/#code=(\S+)&site=(\S+)", output).groups()
    key = httpx.post(f"{url}/v1/pairings/redeem", json={"code": code}, trust_env=False).json()["key"]
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, trust_env=False) as admin:
        assert "<html" in admin.get("/").text
        assert [bool(floor["plan"]) for floor in admin.get(f"/v1/sites/{site}").json()["floors"]] == [
            True,
            True,
        ]
        assert len(admin.get(f"/v1/sites/{site}/live").json()) == 5
        wait_until(lambda: admin.get(f"/v1/sites/{site}/history/heatmap").raise_for_status().json()["cells"])
    [code] = parse_qs(urlsplit(re.search(r"surefix://\S+", output)[0]).query)["code"]
    paired = httpx.post(f"{url}/v1/pairings/redeem", json={"code": code}, trust_env=False).json()
    assert (paired["role"], paired["site"]) == ("surveyor", site)
