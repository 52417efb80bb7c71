"""A stand-in for the deploy hook of the public site."""

import secrets

from tests.support.standins.server import Reply, StandIn


class SiteStandIn(StandIn):
    """A call of the hook sets `built_from` to what `read_index` returns.

    Each call is one of the month's `builds_left`, of which the free plan has 500.
    """

    routes = (("POST", "/deploy_hooks/.+", "build"),)

    def __init__(self, read_index):
        super().__init__()
        self.token = secrets.token_hex(16)
        self.built_from = None
        self.builds_left = 500
        self._read_index = read_index

    @property
    def environment(self):
        return {"TCAB_SITE_DEPLOY_HOOK_URL": f"{self.url}/deploy_hooks/{self.token}"}

    def refuse(self, status, message):
        return Reply(status, {"success": False})

    def is_authorized(self, request):
        return request.path.endswith(self.token)

    def build(self, request):
        with self.lock:
            if not self.builds_left:
                return self.refuse(429, None)
            self.builds_left -= 1
            self.built_from = self._read_index()
        return Reply(200, {"success": True})
