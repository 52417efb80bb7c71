"""The database's side of publishing: requests, progress, surfaces and each run's secrets."""
