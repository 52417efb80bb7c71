"""The GraphQL schema: its types and mutations, and the engine that executes requests."""

# The scalars and enums are registered first, or Strawberry would make up its own.
from resolvers import scalars

__all__ = ["scalars"]
