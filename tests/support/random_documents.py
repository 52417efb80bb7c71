"""Makes random, valid GraphQL documents from the schema."""

import json

from graphql import (
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    get_named_type,
)

from resolvers.engine.fields import SQL_FIELD


def _has_own_resolver(field):
    declared = field.extensions["strawberry-definition"]
    return declared.base_resolver is not None and SQL_FIELD not in declared.metadata


class DocumentMaker:
    """`random` decides; `samples` has the values to try for an argument, by its name."""

    def __init__(self, schema, random, samples):
        self.schema, self.random, self.samples = schema, random, samples
        self.variables = {}
        self.fragments = []
        self.aliases = 0

    def query(self):
        body = self.selections(self.schema.query_type, depth=0)
        declared = ", ".join(f"${name}: {kind}" for name, (kind, _) in self.variables.items())
        head = f"query ({declared})" if declared else "query"
        return "\n".join([f"{head} {body}", *self.fragments])

    def values(self):
        """Fresh values for the same document, so that cached plans meet other variables."""
        return {name: draw() for name, (_, draw) in self.variables.items()}

    def chance(self, probability):
        return self.random.random() < probability

    def selections(self, kind, depth):
        names = [
            name
            for name, field in kind.fields.items()
            if depth < 5 or not isinstance(get_named_type(field.type), GraphQLObjectType)
        ]
        count = self.random.randint(1, 2 if depth in (0, 4) else 4)
        # A field with its own resolver leaves the whole document unplanned, so pick few.
        weights = [0.2 if _has_own_resolver(kind.fields[name]) else 1 for name in names]
        picked = self.random.choices([*names, "__typename"], [*weights, 1], k=count)
        return "{ " + " ".join(self.selection(kind, name, depth) for name in picked) + " }"

    def selection(self, kind, name, depth):
        if self.chance(0.08):
            condition = f"on {kind.name}" if self.chance(0.5) else ""
            return f"... {condition} {self.directive()} {self.selections(kind, depth + 1)}"
        if self.chance(0.08):
            body = self.selections(kind, depth + 1)
            fragment = f"f{len(self.fragments)}"
            self.fragments.append(f"fragment {fragment} on {kind.name} {body}")
            return f"...{fragment} {self.directive()}" + f" ...{fragment}" * self.chance(0.2)
        if name == "__typename":
            return name
        field = kind.fields[name]
        arguments = self.arguments(field.args)
        alias = ""
        # Two uses of a field merge only if their arguments are the same.
        if field.args or self.chance(0.1):
            self.aliases += 1
            alias = f"a{self.aliases}{'_long' * 20 * self.chance(0.2)}: "
        inner = get_named_type(field.type)
        body = self.selections(inner, depth + 1) if isinstance(inner, GraphQLObjectType) else ""
        return f"{alias}{name}{f'({arguments})' if arguments else ''} {self.directive()} {body}"

    def directive(self):
        if self.chance(0.85):
            return ""
        condition = self.variable("Boolean!", lambda: self.chance(0.5))
        return f"@{self.random.choice(['skip', 'include'])}(if: {condition})"

    def arguments(self, definitions):
        given = [name for name, each in definitions.items() if self.is_given(each)]
        return ", ".join(f"{name}: {self.literal(name, definitions[name].type)}" for name in given)

    def is_given(self, definition):
        required = isinstance(definition.type, GraphQLNonNull) and definition.default is None
        many_siblings = isinstance(get_named_type(definition.type), GraphQLInputObjectType)
        return required or self.chance(0.6 if many_siblings else 0.2)

    def literal(self, name, kind):
        if self.chance(0.5):
            return self.variable(str(kind), lambda: self.value(name, kind))
        inner = kind.of_type if isinstance(kind, GraphQLNonNull) else kind
        if isinstance(inner, GraphQLInputObjectType):
            return f"{{{self.arguments(inner.fields)}}}"
        if isinstance(inner, GraphQLList):
            items = [self.literal(name, inner.of_type) for _ in range(self.random.randint(0, 3))]
            return f"[{', '.join(items)}]"
        value = self.value(name, kind)
        return value if value and isinstance(inner, GraphQLEnumType) else json.dumps(value)

    def variable(self, kind, draw):
        name = f"v{len(self.variables)}"
        self.variables[name] = (kind, draw)
        return f"${name}"

    def value(self, name, kind):
        if isinstance(kind, GraphQLNonNull):
            kind = kind.of_type
        elif self.chance(0.15):
            return None
        if isinstance(kind, GraphQLList):
            return [self.value(name, kind.of_type) for _ in range(self.random.randint(0, 3))]
        if isinstance(kind, GraphQLInputObjectType):
            given = {key: each for key, each in kind.fields.items() if self.chance(0.15)}
            return {key: self.value(key, each.type) for key, each in given.items()}
        if isinstance(kind, GraphQLEnumType):
            return self.random.choice(list(kind.values))
        return (
            self.chance(0.5) if kind.name == "Boolean" else self.random.choice(self.samples[name])
        )
