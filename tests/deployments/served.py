"""A real `rollcast serve`, seen from outside."""

import re
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import psutil

from tests.processes import DEADLINE, ROLLCAST, eventually, finish, start

FREE_PORTS = ("--prefect-port", "0", "--mlflow-port", "0")


@dataclass
class Served:
    process: subprocess.Popen
    prefect: str
    mlflow: str
    mlflow_page: str
    http: httpx.Client

    def family(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return finish(self.process)

    def post(self, path, **body):
        def answer():
            # Prefect answers 503 while its store is busy, and its own clients ask again.
            response = self.http.post(f"{self.prefect}/api/{path}", json=body)
            return response.status_code != 503 and response

        return eventually(answer, "Prefect's store").raise_for_status().json()

    def deployment(self, flow):
        return self.post("deployments/filter", flows={"name": {"any_": [flow]}})[0]

    def runs(self, *states):
        named = {"state": {"name": {"any_": states}}} if states else {}
        return self.post("flow_runs/filter", flow_runs=named, sort="EXPECTED_START_TIME_ASC")

    def start_run(self, flow, **body):
        return self.post(f"deployments/{self.deployment(flow)['id']}/create_flow_run", **body)["id"]

    def state(self, run):
        return self.post("flow_runs/filter", flow_runs={"id": {"any_": [run]}})[0]["state"]

    def ending(self, run):
        over = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
        eventually(lambda: self.state(run)["type"] in over, "the run to end")
        return self.state(run)

    def tracked(self):
        """The MLflow runs of the project `sales`, as its UI gets them."""
        api = f"{self.mlflow}/api/2.0/mlflow"
        found = self.http.get(f"{api}/experiments/get-by-name?experiment_name=sales").json()
        ids = [found["experiment"]["experiment_id"]]
        return self.http.post(f"{api}/runs/search", json={"experiment_ids": ids}).json()["runs"]


@contextmanager
def served(folder, *arguments, **variables):
    process = start(ROLLCAST, "serve", *FREE_PORTS, *arguments, cwd=folder, **variables)
    login = variables.get("ROLLCAST_AUTH")
    try:
        greeting = ""
        while "Ready" not in greeting:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            greeting += line
        prefect, mlflow = re.findall(r"http://[\d.]+:\d+", greeting)[:2]
        auth = login and tuple(login.split(":"))
        with httpx.Client(timeout=DEADLINE, auth=auth, trust_env=False) as http:
            yield Served(
                process, prefect, mlflow, re.search(r"MLflow.* (http\S+)", greeting)[1], http
            )
    finally:
        if process.returncode is None:
            process.terminate()
            finish(process)
