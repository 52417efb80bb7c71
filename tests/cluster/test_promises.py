"""The check that every scenario ends with can fail."""

from tests.support.cluster.operator import SOURCE_ONLY
from tests.support.cluster.promises import find_broken_promises


def test_check_sees_a_second_repository_a_stray_build_and_a_broken_snapshot(
    cluster, operator, settle
):
    cluster.workers.scale_to(1)
    run_id = operator.publish_new(SOURCE_ONLY)
    settle()
    document = cluster.reader.open_snapshot().find_run(run_id).document.key
    content = cluster.bucket.read(document)
    cluster.github.add_repository("second", description=run_id)
    stray = cluster.cloudflare.add_deployment(run_id)
    with cluster.r2.turn:
        cluster.bucket.delete([document])
    cluster.reader.look()
    with cluster.r2.turn:
        cluster.bucket.put(document, content, content_type="application/json")

    broken = "\n".join(find_broken_promises(cluster))

    del cluster.github.repositories["second"], cluster.cloudflare.deployments[stray.id]
    cluster.reader.faults.clear()
    assert "no second repository" in broken
    assert "no second deployment" in broken
    assert f"{document}: is missing" in broken
