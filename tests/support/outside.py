"""The variables of a deployment whose every service is on loopback."""

import os

from tests.support.standins.cloudflare import CloudflareStandIn
from tests.support.standins.github import GitHubStandIn


def bucket_variables(s3_server, prefix):
    """A new bucket, for `TCAB_R2` or `TCAB_ARTIFACTS`."""
    return {
        f"{prefix}_BUCKET": s3_server.create_bucket(),
        f"{prefix}_ENDPOINT": s3_server.endpoint,
        f"{prefix}_ACCESS_KEY_ID": s3_server.access_key_id,
        f"{prefix}_SECRET_ACCESS_KEY": s3_server.secret_access_key,
    }


def outside_variables(github: GitHubStandIn, cloudflare: CloudflareStandIn, s3_server, wrangler):
    return {
        "TCAB_ENV": "prod",
        "PATH": f"{wrangler.parent}{os.pathsep}{os.environ['PATH']}",
        **github.environment,
        **cloudflare.environment,
        **bucket_variables(s3_server, "TCAB_R2"),
        **bucket_variables(s3_server, "TCAB_ARTIFACTS"),
    }
