"""The arguments and options that several commands take."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print the result as CSV.")]
RunId = Annotated[str, typer.Argument(metavar="ID", help="The run's id.")]
Reason = Annotated[str, typer.Option(help="Why. It goes to the audit log, and is not published.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Stop after this many.")]
