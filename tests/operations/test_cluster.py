"""The whole cluster as processes, losing one part after another. tests/api has what replicas share."""

import json
import ssl
from concurrent.futures import ThreadPoolExecutor

from websockets.sync.client import connect

from benchmarks.processes import start_training, wait_for_job
from tests.operations.cluster import Cluster
from tests.operations.site import (
    SCAN,
    SITE,
    fetch_stored_scan_ids,
    get_batch_scan_ids,
    get_serving_model,
    put_batch,
)
from tests.servers import wait_until


def test_cluster_survives_the_failure_of_each_component(
    tmp_path, restore_site, postgres, broker, enter_context
):
    """One test, since each start of these seven processes takes many seconds."""
    data, database_url = tmp_path / "data", postgres.create_database()
    restore_site(data=data, database_url=database_url)
    cluster = Cluster(data, database_url, broker.url, enter_context)
    check_phones_reach_every_replica(cluster, data / "certificate.pem")
    check_concurrent_jobs_run_in_order(cluster)
    check_job_survives_outages(cluster, postgres, broker)
    check_killed_worker(cluster)
    check_killed_replica(cluster)


def is_served_by_all_replicas(cluster, number):
    wait_until(lambda: all(get_serving_model(replica.admin) == number for replica in cluster.replicas))


def check_phones_reach_every_replica(cluster, certificate):
    link = cluster.admin.post("/v1/pairings", json={"role": "locator"}).json()["link"]
    assert "fp=" in link and cluster.url.rpartition(":")[2] in link
    assert {get_serving_model(cluster.admin) for _ in range(10)} == {2}
    assert all("surefix_fixes_total{" in replica.admin.get("/metrics").text for replica in cluster.replicas)
    address = f"{cluster.url.replace('https', 'wss')}{SITE}/track?key={cluster.replicas[0].key}"
    with connect(address, ssl=ssl.create_default_context(cafile=certificate), proxy=None) as socket:
        socket.send(json.dumps(SCAN))
        assert json.loads(socket.recv())["track"]


def check_concurrent_jobs_run_in_order(cluster):
    def submit_job(replica, activate):
        return wait_for_job(replica.admin, start_training(replica.admin, "a", activate=activate))

    with ThreadPoolExecutor() as pool:
        kept, activated = pool.map(submit_job, cluster.replicas, ("never", "always"))
    assert {kept["model"], activated["model"]} == {3, 4}
    is_served_by_all_replicas(cluster, activated["model"])


def check_job_survives_outages(cluster, postgres, broker):
    admin, before = cluster.admin, get_serving_model(cluster.admin)
    put_batch(admin, 0).raise_for_status()
    job_id = start_training(admin, "a", activate="always")
    cluster.find_busy_worker()
    broker.stop()
    postgres.stop()
    try:
        assert put_batch(admin, 1).status_code == 503
        assert cluster.get_health() == [False, False]
        wait_until(lambda: not any(worker.process.children() for worker in cluster.workers))
        assert get_serving_model(admin) == before
    finally:
        postgres.start()
        broker.start()
    wait_until(cluster.is_ready)
    assert cluster.get_health() == [True, True]
    assert wait_for_job(admin, job_id)["state"] == "failed"
    assert not put_batch(admin, 1).json()["duplicate"]


def check_killed_worker(cluster):
    admin = cluster.admin
    lost = start_training(admin, "a")
    cluster.find_busy_worker().kill()
    waiting = start_training(admin, "a", activate="always")
    assert "train again" in wait_for_job(admin, lost)["error"]
    assert wait_for_job(admin, waiting)["model"] == 5
    is_served_by_all_replicas(cluster, 5)


def check_killed_replica(cluster):
    cluster.replicas[0].kill()
    assert {get_serving_model(cluster.admin) for _ in range(4)} == {5}
    assert put_batch(cluster.admin, 1).json()["duplicate"]
    assert fetch_stored_scan_ids(cluster.admin) == get_batch_scan_ids(0, 1)
