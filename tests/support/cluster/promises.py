"""What must hold once a cluster has settled, whatever happened to it on the way."""

from models.snapshot.documents import INDEX_KEY


def find_broken_promises(cluster):
    """Covers every run that the cluster was ever given."""
    cluster.reader.look()
    listed = {entry.id: entry.links for entry in cluster.reader.open_snapshot().runs()}
    broken = list(cluster.reader.faults)
    for run_id, wish in cluster.operator.runs.items():
        run = cluster.operator.run(run_id)
        if wish.is_published:
            promises = _of_publication(cluster, run_id, run, listed.get(run_id))
        else:
            promises = _of_privacy(cluster, run_id, run)
        broken += (f"{promise}: {run_id} {run}" for promise, kept in promises.items() if not kept)
    return broken + [promise for promise, kept in _of_cluster(cluster).items() if not kept]


def _of_publication(cluster, run_id, run, links):
    kind = cluster.operator.runs[run_id].kind
    repositories = _repositories_of(cluster, run_id)
    deployments = cluster.cloudflare.of_branch(run_id)
    source, build = run["sourceRepo"], run["playableBuild"]
    return {
        "The publication succeeded": (run["publication"] or {}).get("status") == "SUCCEEDED",
        "The run is public": run["published"] and run["visibility"] == "PUBLIC",
        "It has its links": (bool(source), bool(build)) == kind.releases,
        "The snapshot has them": links
        and (links.source_repo, links.playable_build) == (source, build),
        "It has no second repository": len(repositories) == kind.has_repository,
        "The source link leads to its commit": all(
            (source or "").endswith(f"/{each.name}") and _head_of(each) == run["commitId"]
            for each in repositories
        ),
        "The repository is public, with its homepage and without Actions": all(
            not each.private and (each.homepage or None) == build and not each.pushed_with_actions
            for each in repositories
        ),
        "It has no second deployment": len(deployments) == kind.has_build,
        "The build link leads to its build": not build
        or (cluster.cloudflare.files_at(build) or {}).get("run.txt") == run_id.encode(),
    }


def _of_privacy(cluster, run_id, run):
    was_withdrawn = cluster.operator.runs[run_id].is_withdrawn
    return {
        "The withdrawal succeeded": not was_withdrawn or run["withdrawal"]["status"] == "SUCCEEDED",
        "The API says so": run["visibility"] == ("WITHDRAWN" if was_withdrawn else "PRIVATE"),
        "The run is private": not (run["published"] or run["sourceRepo"] or run["playableBuild"]),
        "Its repository is private": all(r.private for r in _repositories_of(cluster, run_id)),
        "It has no deployment": not cluster.cloudflare.of_branch(run_id),
        "No public object names it": not any(
            run_id in key or run_id.encode() in data for key, data in cluster.reader.objects.items()
        ),
    }


def _of_cluster(cluster):
    key, objects = cluster.operator.planted_key, cluster.reader.objects
    builds = (each.files for each in cluster.cloudflare.deployments.values())
    public = [data for files in (objects, *builds) for data in files.values()]
    logs = "".join(process.stderr for process in (*cluster.servers, *cluster.workers.started))
    secrets = (key, cluster.github.token, cluster.cloudflare.token, cluster.site.token)
    return {
        "No work is left": cluster.is_settled(),
        "No worker ended by itself": all(w.popen.poll() is None for w in cluster.workers.running),
        "The site was built from the last snapshot": cluster.site.built_from == objects[INDEX_KEY],
        "The planted key is not public": not any(key.encode() in data for data in public),
        "No log holds a secret": not any(secret in logs for secret in secrets),
        "No log tells of a bug": "unexpected error" not in logs,
    }


def _repositories_of(cluster, run_id):
    return [each for each in cluster.github.repositories.values() if run_id in each.description]


def _head_of(repository):
    head = repository.path / "refs/heads/main"
    return head.read_text().strip() if head.exists() else None
