"""The schema's object types and queries, with one module for each subject."""
