"""Opens the hosts that the settings name."""

from dataclasses import dataclass

from jobs.hosts.embedded import EmbeddedBuilds, EmbeddedSource
from jobs.hosts.github import GitHub
from jobs.hosts.interfaces import BuildHost, SourceHost
from jobs.hosts.pages import Pages
from models.settings import Settings


@dataclass(frozen=True)
class Hosts:
    source: SourceHost
    builds: BuildHost

    def close(self) -> None:
        self.source.close()
        self.builds.close()


def open_hosts(settings: Settings) -> Hosts:
    if settings.github_org and settings.pages_project:
        return Hosts(GitHub(settings), Pages(settings, settings.pages_project))
    return Hosts(EmbeddedSource(settings), EmbeddedBuilds(settings, "runs"))
