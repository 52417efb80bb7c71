"""The sample catalog and runs, and the temporary cabinet that `tcab demo` serves them from."""
