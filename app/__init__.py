"""What people run: the HTTP servers, the two sites, `tcab` and the operator's tools."""
