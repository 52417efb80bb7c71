"""The database's side of publishing: requests, the workers' progress and a run's secrets."""
