"""Executes GraphQL requests. It knows how fields are declared, and none of the fields."""
