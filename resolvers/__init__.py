"""The scalars and enums are registered first, since Strawberry would else make up its own."""

from resolvers import scalars

__all__ = ["scalars"]
