"""A whole deployment on loopback, in its real process layout, for fault tests and the soak."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import sqlalchemy as sa

from models.accounts.accounts import create_account
from models.common.clock import now
from models.common.enums import Role
from models.database.connection import Database
from models.database.shared_values import find_shared_value
from models.snapshot.documents import INDEX_KEY
from models.snapshot.schedule import HOOK_DUE_AT
from models.tables.publishing import Job
from tests.support.api import Client
from tests.support.catalog import write_catalog
from tests.support.cluster.operator import Operator
from tests.support.cluster.reader import Reader
from tests.support.cluster.workers import WorkerProcesses
from tests.support.outside import bucket_variables
from tests.support.processes import Tcab
from tests.support.services.postgres import Postgres
from tests.support.services.programs import require_wrangler
from tests.support.services.redis import RedisServer
from tests.support.services.s3 import S3Server
from tests.support.standins.cloudflare import PROJECT, CloudflareStandIn
from tests.support.standins.github import ORG, GitHubStandIn
from tests.support.standins.s3_gate import S3Gate
from tests.support.standins.site import SiteStandIn
from tests.support.workers import is_idle, skip_hook_wait, skip_waits


class Cluster:
    """Two API processes without release credentials, and no worker until a test starts one.

    The workers reach their buckets through the gates `r2` and `artifacts`.
    """

    def __init__(self, folder, **worker_variables):
        self._folder = folder
        self._worker_variables = worker_variables

    def __enter__(self):
        with ExitStack() as stack:
            variables = self._start_stores(stack)
            self._start_hosts(stack)
            self._start_servers(stack, variables)
            self.reader = stack.enter_context(Reader(self.bucket, self.r2, self.operator.runs))
            self.workers = stack.enter_context(
                WorkerProcesses(self._folder, variables | self._for_workers())
            )
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def heal(self):
        for host in (self.github, self.cloudflare, self.r2, self.artifacts, self.site):
            host.heal()

    def is_settled(self):
        """Whether all work is done, the call of the site's hook included."""
        if not is_idle(self.db):
            return False
        with self.db.read() as session:
            return find_shared_value(session, HOOK_DUE_AT) is None and is_idle(self.db)

    def skip_waits(self):
        """Make every retry due now. Leases and offers are left to lapse by themselves."""
        skip_waits(self.db)
        skip_hook_wait(self.db)

    def crash(self):
        """Kill every worker, and skip the time in which their leases and offers would lapse."""
        self.workers.scale_to(0)
        self.reader.look()
        self.heal()
        with self.db.write() as session:
            session.exec(sa.update(Job).values(due_at=now(), offer_at=now()))

    def _start_stores(self, stack):
        # A commit outlives a crash of the server, though not one of the machine.
        stores = Postgres(settings={"synchronous_commit": "on"}), RedisServer(), S3Server()
        self.postgres, self.redis, self._s3 = _enter_together(stack, stores)
        url = self.postgres.create_database()
        self.db = stack.enter_context(closing(Database(url)))
        variables = {
            "AWS_EC2_METADATA_DISABLED": "true",
            "TCAB_ENV": "prod",
            "TCAB_BACKEND_DATABASE_URL": url,
            "TCAB_REDIS_URL": self.redis.url,
            "TCAB_GITHUB_ORG": ORG,
            "TCAB_PAGES_PROJECT": PROJECT,
            **bucket_variables(self._s3, "TCAB_R2"),
            **bucket_variables(self._s3, "TCAB_ARTIFACTS"),
        }
        self.bucket = self._s3.open_bucket(variables["TCAB_R2_BUCKET"])
        return variables

    def _start_hosts(self, stack):
        self.github = stack.enter_context(GitHubStandIn(self._folder / "github"))
        self.cloudflare = stack.enter_context(CloudflareStandIn())
        self.r2 = stack.enter_context(S3Gate(self._s3.endpoint))
        self.artifacts = stack.enter_context(S3Gate(self._s3.endpoint))
        self.site = stack.enter_context(SiteStandIn(lambda: self.bucket.read(INDEX_KEY)))

    def _start_servers(self, stack, variables):
        checkout = write_catalog(self._folder / "checkout")
        starts = [
            Tcab(self._folder / name, **variables, TCAB_BACKEND_CHECKOUT=checkout).serve()
            for name in ("api-0", "api-1")
        ]
        self.servers = _enter_together(stack, starts)
        token = create_account(self.db, "operator", Role.OPERATOR, by=None).secret
        clients = [Client(server.url, token) for server in self.servers]
        for client in clients:
            stack.callback(client.http.close)
        self.operator = Operator(clients)

    def _for_workers(self):
        return {
            "PATH": f"{require_wrangler().parent}{os.pathsep}{os.environ['PATH']}",
            "TCAB_R2_ENDPOINT": self.r2.url,
            "TCAB_ARTIFACTS_ENDPOINT": self.artifacts.url,
            **self.github.environment,
            **self.cloudflare.environment,
            **self.site.environment,
            "TCAB_SITE_DEPLOY_SPACING_SECONDS": "0",
            **self._worker_variables,
        }


def _enter_together(stack, contexts):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(stack.enter_context, contexts))
