"""nginx with deploy/one-server/nginx.conf, in which only names, ports and paths are replaced."""

import subprocess

from tests.support.deploy_files import DEPLOY
from tests.support.services.programs import NGINX
from tests.support.services.server import HOST, Server, is_listening

# The first two resolve everywhere. A build is asked for by its Host header.
NAMES = {
    "cabinet.example.com": "localhost",
    "files.example.net": HOST,
    "builds.example.net": "builds.localhost",
}
_SPOOLS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Proxy(Server):
    def __init__(self, backend_port, artifacts_port):
        self._ports = {":8787": f":{backend_port}", ":8790": f":{artifacts_port}"}

    @property
    def certificate(self):
        return self.folder / "fullchain.pem"

    def prepare(self):
        names = f"subjectAltName=DNS:localhost,IP:{HOST},DNS:*.builds.localhost"
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=tcab -keyout privkey.pem"
        command = ["openssl", *request.split(), "-addext", names, "-out", self.certificate]
        subprocess.run(command, cwd=self.folder, capture_output=True, check=True)

    def command(self):
        site = (DEPLOY / "one-server/nginx.conf").read_text(encoding="utf-8")
        paths = dict.fromkeys(["/etc/ssl/tcab", "/var/log/nginx"], str(self.folder))
        listen = {"listen 443": f"listen {HOST}:{self.port}"}
        for old, new in (NAMES | self._ports | paths | listen).items():
            assert old in site
            site = site.replace(old, new)
        spools = "".join(f"{name}_temp_path {name};" for name in _SPOOLS)
        process = "daemon off; master_process off; pid nginx.pid; events {}"
        whole = f"{process} http {{ access_log off; {spools}\n{site}}}"
        (self.folder / "nginx.conf").write_text(whole, encoding="utf-8")
        return [NGINX.require(), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def is_ready(self):
        return is_listening(self.port)
