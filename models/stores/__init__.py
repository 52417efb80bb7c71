"""Object stores, as a folder or on S3, and the runs' uploaded trees that they hold."""
