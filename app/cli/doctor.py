"""`tcab doctor`."""

from typing import Annotated

import typer

from app.cli.options import AsJson
from app.cli.terminal import show, show_json
from app.doctor.findings import ProcessRole, Status


def doctor(
    role: Annotated[
        ProcessRole, typer.Option(help="The process that these settings are for.")
    ] = ProcessRole.SERVER,
    as_json: AsJson = False,
) -> None:
    """Check each configured service, credential and program, and say how to mend what fails."""
    from app.doctor.examination import examine

    findings = examine(role)
    is_healthy = all(finding.status is not Status.FAULT for finding in findings)
    if as_json:
        show_json({"healthy": is_healthy, "checks": [finding._asdict() for finding in findings]})
    else:
        for check, status, message in findings:
            for number, line in enumerate(message.splitlines()):
                label = "" if number else f"{status:<8} {check}"
                show(f"{label:<24}{line}")
    if not is_healthy:
        raise typer.Exit(1)
